import { expect, test } from 'vitest';
import { listManifestErrors, load, manifests } from '../../manifests.js';

const cache = (more) => ({ nodeLocalDNS: { enabled: true, ...more } });
const requiring = (requirement) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [requirement] }] },
    },
  },
});

test.each([
  ['provider: kwarm does not support KubeDNS; use CoreDNS', { provider: 'KubeDNS' }],
  ['domain: pods look for Services under cluster.local', { domain: 'example.internal' }],
  ['serverIP: must be an address in 100.64.0.0/13', { serverIP: '10.0.0.10' }],
  ['serverIP: must be an address in', { serverIP: '100.64.0.1' }],
  ['upstreamNameservers[0]: must be an IPv4 address', { upstreamNameservers: ['8.8.8.8 {\n}'] }],
  ['upstreamNameservers[0]: must be an IPv4 address', { upstreamNameservers: ['/etc/passwd'] }],
  ["upstreamNameservers[0]: is the cluster's own DNS", { upstreamNameservers: ['100.64.0.10'] }],
  ['has more than 15 servers', { upstreamNameservers: Array(16).fill('8.8.8.8') }],
  ['must be a DNS name', { stubDomains: { 'corp {\n}\n.': ['10.0.0.2'] } }],
  ['must be a DNS name', { stubDomains: { '{$HOME}': ['10.0.0.2'] } }],
  ["is the cluster's own domain", { stubDomains: { 'Cluster.local.': ['10.0.0.2'] } }],
  ['is listed twice', { stubDomains: { corp: ['10.0.0.2'], 'corp.': ['10.0.0.3'] } }],
  ['stubDomains.corp: is empty', { stubDomains: { corp: [] } }],
  ['memoryRequest: the request of 1Gi is above the limit of 170Mi', { memoryRequest: '1Gi' }],
  ["externalCoreFile: CoreDNS's probes would fail; add ready", { externalCoreFile: '.:53 {\n health\n # ready\n}' }],
  ['coreDNSImage: ', { coreDNSImage: 'Not An Image' }],
  ['tolerations[0]: has no key', { tolerations: [{ value: 'a' }] }],
  ['tolerations[0].tolerationSeconds: needs effect', { tolerations: [{ key: 'a', tolerationSeconds: 5 }] }],
  ['matchExpressions[0]: In needs values', requiring({ key: 'a', operator: 'In' })],
  ['matchExpressions[0]: the value must be', requiring({ key: 'a', operator: 'In', values: ['b c'] })],
  ['podAnnotations["a b"]: the key must be', { podAnnotations: { 'a b': 'c' } }],
  ['localIP: lies in 169.254.169.0/24', cache({ localIP: '169.254.169.254' })],
  ['localIP: lies in 10.0.0.0/16', cache({ localIP: '10.0.0.2' })],
  ['localIP: must be an IPv4 address', cache({ localIP: '169.254.20.10,100.64.0.10' })],
  ['add "health 169.254.20.10:3989"', cache({ externalCoreFile: '.:53 {\n health :8080\n}' })],
])('%s', (message, kubeDNS) => {
  expect(listManifestErrors(manifests({ kubeDNS }))).toEqual([expect.stringContaining(message)]);
});

test('all that kOps fills in is accepted, and what has no effect is named', () => {
  const kubeDNS = {
    ...{ cacheMaxConcurrent: 150, cacheMaxSize: 1000, cpuRequest: '100m', memoryLimit: '170Mi', memoryRequest: '70Mi' },
    ...{ domain: 'cluster.local', provider: 'CoreDNS', serverIP: '100.64.0.10', nodeLocalDNS: { enabled: false } },
  };
  expect(load(manifests({ kubeDNS })).notices).toEqual(Array(2).fill(expect.stringMatching(/cacheMax\w+: is ignored/)));
});
