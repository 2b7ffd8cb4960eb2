import { expect, test } from 'vitest';
import { Document } from 'yaml';
import { configureCoreDns } from '../../../../src/nodeup/kubeadm/control-plane/core-dns.js';
import { manifests } from '../../../manifests.js';
import { planManifests } from '../../../model/plans.js';

const KUBEADMS = '.:53 {\n    forward . /etc/resolv.conf {\n       max_concurrent 1000\n    }\n}\n';
const SCALED = { hasCorefile: true, replicas: 5, managed: [] };

/** What a member with these settings applies, by kind. */
function applied(kubeDNS, live = SCALED, clusterDNSDomain = undefined) {
  const config = planManifests(manifests({ kubeDNS, clusterDNSDomain })).nodeConfig('control');
  const pod = { tolerations: [{ key: 'kubeadm' }], affinity: { kubeadm: {} }, containers: [{ name: 'coredns' }] };
  const documents = [
    { kind: 'Deployment', spec: { replicas: 2, template: { spec: pod } } },
    { kind: 'ConfigMap', data: { Corefile: KUBEADMS } },
    { kind: 'Service', spec: { clusterIP: '100.64.0.10' } },
  ].map((object) => new Document(object));
  const objects = configureCoreDns({ config, settings: config.controlPlane }, documents, live);
  return Object.fromEntries(JSON.parse(JSON.stringify(objects)).map((object) => [object.kind, object]));
}

test("upstream servers and stub domains go into kubeadm's Corefile, and a change restarts the pods", () => {
  const stubDomains = { 'Corp.example.': ['10.9.0.2', '10.9.0.3:5353'] };
  const { ConfigMap, Deployment } = applied({ upstreamNameservers: ['10.0.0.2', '10.0.0.3'], stubDomains });
  expect(ConfigMap.data.Corefile).toMatch(
    /^\.:53 \{\n +forward \. 10.0.0.2 10.0.0.3 \{[^]*^corp.example:53 \{[^}]*forward \. 10.9.0.2 10.9.0.3:5353\n/m,
  );
  expect(Deployment.spec.template.metadata).not.toEqual(applied({ stubDomains }).Deployment.spec.template.metadata);
});

test("a stub domain that contains the cluster's leaves the cluster's names in the main block", () => {
  const stubDomains = { com: ['10.9.0.1'], 'example.com': ['10.9.0.2'], 'ample.com': ['10.9.0.3'] };
  const { Corefile } = applied({ stubDomains }, SCALED, 'k8s.example.com').ConfigMap.data;
  expect(Corefile.match(/^\S+:53|forward \S+ \S+/gm)).toEqual([
    ...['.:53', 'forward example.com 10.9.0.2', 'forward com 10.9.0.1', 'forward . /etc/resolv.conf'],
    ...['ample.com:53', 'forward . 10.9.0.3'],
  ]);
});

test("the user's Corefile arrives as it was written", () => {
  const externalCoreFile = '.:53 {\n  health\n  ready\n  log . "{{ .Name }} {$X} $& $(Y)"\n}\n---\n';
  expect(applied({ externalCoreFile, stubDomains: { a: ['10.0.0.2'] } }).ConfigMap.data.Corefile).toBe(
    externalCoreFile,
  );
});

test("the pods' settings and the Service's address are the manifest's", () => {
  const term = { matchExpressions: [{ key: 'tier', operator: 'In', values: ['system'] }] };
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } };
  const { Deployment, Service } = applied({
    ...{ replicas: 3, cpuRequest: 0.5, memoryLimit: '1Gi', serverIP: '100.64.0.53', affinity },
    ...{ tolerations: [{ operator: 'Exists' }], podAnnotations: { a: 'on' } },
  });
  expect(Service.spec.clusterIP).toBe('100.64.0.53');
  expect(Deployment.spec.template.spec.affinity).toEqual(affinity);
  expect(Deployment.spec).toMatchObject({
    replicas: 3,
    template: {
      metadata: { annotations: { a: 'on' } },
      spec: {
        tolerations: [{ key: 'kubeadm' }, { operator: 'Exists' }],
        containers: [{ resources: { requests: { cpu: '0.5', memory: '70Mi' }, limits: { memory: '1Gi' } } }],
      },
    },
  });
});

test("what the manifest no longer decides goes back to kubeadm's, and what it never did stays the user's", () => {
  const reset = applied(undefined, { ...SCALED, managed: ['corefile', 'replicas'] });
  expect(reset).toMatchObject({ ConfigMap: { data: { Corefile: KUBEADMS } }, Deployment: { spec: { replicas: 2 } } });
  const { ConfigMap, Deployment } = applied({ memoryLimit: '1Gi' });
  expect({ ConfigMap, replicas: Deployment.spec.replicas }).toEqual({ ConfigMap: undefined, replicas: 5 });
});

test('fields that only say the defaults change nothing, and an image reaches the pools', () => {
  const kubeDNS = {
    provider: 'CoreDNS',
    cpuRequest: '100m',
    memoryLimit: 0,
    replicas: 0,
    nodeLocalDNS: { enabled: false },
  };
  expect(planManifests(manifests({ kubeDNS }), manifests()).titles).toEqual([]);
  const plan = planManifests(manifests({ kubeDNS: { coreDNSImage: 'example.com/dns:1' } }, { warmPool: {} }));
  expect(plan.nodeConfig('control').controlPlane.coreDns.image).toBe('example.com/dns:1');
  expect(plan.nodeConfig('nodes').warmPoolImages.filter((image) => image.includes('dns'))).toEqual([
    'example.com/dns:1',
  ]);
});
