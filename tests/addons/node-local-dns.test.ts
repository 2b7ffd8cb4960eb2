import { DescribeInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { PORTS } from '../../src/api/names.js';
import { AssetBuilder } from '../../src/assets/builder.js';
import { findLingeringCache } from '../../src/operations/update/kubeadm/node-local-dns.js';
import { mockCloud } from '../aws/mock-cloud.js';
import { loadResolved, manifests } from '../manifests.js';
import { planManifests } from '../model/plans.js';

const MIRRORED = 'example.com/m/dns-k8s-dns-node-cache:1.26.0';
const withCache = (cache = {}, dns = {}, spec = {}, groupSpec = {}) =>
  manifests({ kubeDNS: { ...dns, nodeLocalDNS: { enabled: true, ...cache } }, ...spec }, groupSpec);
const listReleases = (plan) => parse(plan.fields('ClusterFile/addons.yaml').Contents).releases;
const findRelease = (plan) => listReleases(plan).find(({ name }) => name === 'node-local-dns');
const corefile = (...settings) => findRelease(planManifests(withCache(...settings))).objects[0].data.Corefile;

/** Each server block's zones, and whom it asks. */
const listForwards = (text) =>
  [...text.matchAll(/^(\S.*) \{$[^]*?forward \. ([^{\n]+)/gm)].map(([, zones, to]) => `${zones} -> ${to.trim()}`);

test('its image is listed, mirrored and pre-pulled, and kubelet and the DaemonSet agree on the nodes', () => {
  const documents = withCache({}, {}, { assets: { containerRegistry: 'example.com/m' } }, { warmPool: {} });
  const plan = planManifests(documents);
  const { kubelet, warmPoolImages } = plan.nodeConfig('nodes');
  const pod = findRelease(plan).objects[1].spec.template.spec;
  expect(new AssetBuilder(loadResolved(documents)).images().map(({ download }) => download)).toContain(MIRRORED);
  expect(warmPoolImages).toContain(MIRRORED);
  expect(pod.containers[0].image).toBe(MIRRORED);
  expect(kubelet).toMatchObject({ settings: { clusterDNS: ['169.254.20.10'] }, labels: pod.nodeSelector });
});

test('a group with a resolver of its own runs no cache', () => {
  const plan = planManifests(withCache({}, {}, {}, { kubelet: { clusterDNS: '100.64.0.10' } }));
  expect(plan.nodeConfig('nodes').kubelet.labels).not.toHaveProperty('kwarm/node-local-dns');
  expect(plan.nodeConfig('control').kubelet.labels).toHaveProperty('kwarm/node-local-dns');
});

test.each([true, false])('stub domains go to CoreDNS and the rest upstream, where kube-proxy is %s', (enabled) => {
  const dns = { serverIP: '100.64.0.53', upstreamNameservers: ['10.0.0.2'], stubDomains: { 'Corp.': ['10.9.0.2'] } };
  expect(listForwards(corefile({}, dns, { kubeProxy: { enabled } }))).toEqual([
    'cluster.local:53 -> 100.64.0.53',
    'in-addr.arpa:53 ip6.arpa:53 corp:53 -> 100.64.0.53',
    '.:53 -> 10.0.0.2',
  ]);
});

test("with forwardToKubeDNS all goes to CoreDNS, and the user's text is kept as it is", () => {
  const additionalConfig = 'a.test:53 {\n  template IN A {\n    answer "{{ .Name }} $& 60 IN A 10.0.0.1"\n  }\n}\n';
  const text = corefile({ forwardToKubeDNS: true, additionalConfig });
  expect(listForwards(text)).toEqual(['cluster.local:53 -> 100.64.0.10', '.:53 -> 100.64.0.10']);
  expect(text.endsWith(`}\n${additionalConfig}`)).toBe(true);
});

describe('while an instance sends its pods to the cache', () => {
  function observe(wanted, launchedWith = withCache()) {
    const { cloud, ec2 } = mockCloud();
    const Instances = [{ InstanceId: 'i-1', Tags: [{ Key: 'kwarm/node-config', Value: 'config' }] }];
    ec2.on(DescribeInstancesCommand).resolves({ Reservations: [{ Instances }] });
    cloud.configBase.read = async () => ({ text: stringify(planManifests(launchedWith).nodeConfig('nodes')) });
    return findLingeringCache(loadResolved(wanted).cluster, listReleases(planManifests(withCache())), cloud);
  }

  test('it stays installed, and goes once that instance is replaced', async () => {
    const { releases } = await observe(manifests());
    const plan = planManifests(manifests(), undefined, { lingeringReleases: releases });
    expect(findRelease(plan)).toEqual(findRelease(planManifests(withCache())));
    expect(await observe(manifests(), manifests())).toEqual({ releases: [], notices: [] });
  });

  test('its address cannot change', async () => {
    await expect(observe(withCache({ localIP: '169.254.25.10' }))).rejects.toThrow(
      'localIP: instances send their pods',
    );
  });
});

test("on the control plane's network, the cache takes no port of the controller or the API server", () => {
  const ports = [...corefile().matchAll(/(?:health|prometheus) \S*:(\d+)/g)].map(([, port]) => Number(port));
  expect(ports).toContain(3989);
  for (const port of [PORTS.apiServer, PORTS.join, PORTS.metrics]) expect(ports).not.toContain(port);
});
