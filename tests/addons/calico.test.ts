import { posix } from 'node:path';
import { describe, expect, test } from 'vitest';
import { rejectNetworkChangeOffline } from '../../src/operations/update/kubeadm/network-change.js';
import { cluster, controlPlane, group, listManifestErrors, loadResolved, manifests } from '../manifests.js';
import { buildModelContext, FACTS, planManifests } from '../model/plans.js';
import { allowedBy, findValues, listNotices, listReleases } from './plugin-plans.js';

const withCalico = (calico = {}, spec = {}, groupSpec = {}) =>
  manifests({ networking: { calico }, ...spec }, groupSpec);
const values = (...settings) => findValues(planManifests(withCalico(...settings)), 'calico');
const network = (...settings) => values(...settings).installation.calicoNetwork;

test("the definitions come before the operator, neither is ever uninstalled, and Cilium's chart is absent", () => {
  const releases = listReleases(planManifests(withCalico()));
  expect(releases.slice(0, 2)).toMatchObject([
    { name: 'calico-crds', essential: true },
    { name: 'calico', essential: true, needs: ['tigera-operator.calico-crds'] },
  ]);
  expect(releases.map(({ name }) => name)).not.toContain('cilium');
});

test('the operator needs no Service, no cluster DNS and no initialised Node', () => {
  const { kubernetesServiceEndpoint, dnsPolicy, tolerations } = values();
  expect({ kubernetesServiceEndpoint, dnsPolicy }).toEqual({
    kubernetesServiceEndpoint: { host: '(known after apply)', port: '443' },
    dnsPolicy: 'Default',
  });
  expect(tolerations.map(({ key }) => key)).toEqual(
    expect.arrayContaining(['node.kubernetes.io/not-ready', 'node.cloudprovider.kubernetes.io/uninitialized']),
  );
});

describe.each([
  [{}, 'IPIPCrossSubnet', 'Enabled', { ipip: true, pods: true }],
  [{ crossSubnet: false, majorVersion: 'v3' }, 'IPIPCrossSubnet', 'Enabled', { ipip: true, pods: true }],
  [{ ipipMode: 'Always', vxlanMode: 'Never' }, 'IPIP', 'Enabled', { ipip: true, pods: false }],
  [{ ipipMode: 'Never' }, 'None', 'Enabled', { ipip: false, pods: true }],
  [{ encapsulationMode: 'vxlan' }, 'VXLANCrossSubnet', 'Disabled', { ipip: false, pods: true }],
  [{ encapsulationMode: 'vxlan', vxlanMode: 'Always' }, 'VXLAN', 'Disabled', { ipip: false, pods: false }],
])('%j', (calico, encapsulation, bgp, admitted) => {
  test(`gives the pool the encapsulation ${encapsulation}`, () => {
    expect(network(calico)).toMatchObject({ bgp, ipPools: [{ cidr: '100.96.0.0/11', encapsulation }] });
  });

  test('opens the security groups to what the VPC will see', () => {
    const titles = planManifests(withCalico(calico)).titles.join('\n');
    expect({
      ipip: titles.includes('from-nodes.test.example.com-ingress-4-0to0-masters'),
      pods: titles.includes('from-100.96.0.0/11-ingress-all-0to0-nodes'),
    }).toEqual(admitted);
  });
});

test.each([
  [{}, 'quay.io/calico/node:v3.32.1'],
  [{ containerRegistry: 'example.com/registry' }, 'example.com/registry/quay.io-calico-node:v3.32.1'],
  [{ containerRegistry: 'example.com:5000' }, 'example.com:5000/quay.io-calico-node:v3.32.1'],
  [{ containerRegistry: 'example.com/a/b/' }, 'example.com/a/b/quay.io-calico-node:v3.32.1'],
  [{ containerProxy: 'proxy.example.com' }, 'proxy.example.com/calico/node:v3.32.1'],
  [{ containerProxy: 'proxy.example.com/quay' }, 'proxy.example.com/quay/calico/node:v3.32.1'],
  [{}, 'docker.io/calico/node:v3.32.1', 'docker.io'],
  [{ containerRegistry: 'example.com' }, 'example.com/own.io-5000-x-calico-node:v3.32.1', 'own.io:5000/x/'],
])('with %j, the operator starts exactly the listed images, such as %s', (assets, node, registry = undefined) => {
  const documents = withCalico({ registry }, { assets }, { warmPool: {} });
  const plan = planManifests(documents);
  const { installation, tigeraOperator: own } = findValues(plan, 'calico');
  // As operator 1.42 builds a reference.
  const reference = (name) =>
    `${posix.join(installation.registry, installation.imagePath || 'calico', (installation.imagePrefix ?? '') + name)}:v3.32.1`;
  const started = [
    ...['node', 'cni', 'typha', 'kube-controllers'].map(reference),
    `${own.registry}/${own.image}:${own.version}`,
  ];
  const isCalico = (name) => /calico|tigera/.test(name);
  const listed = buildModelContext(documents)
    .assets.images()
    .map(({ download }) => download);
  expect(reference('node')).toBe(node);
  expect(listed.filter(isCalico).sort()).toEqual(started.sort());
  expect(plan.nodeConfig('nodes').warmPoolImages.filter(isCalico)).toEqual(['cni', 'node'].map(reference));
});

test("MTU, WireGuard, metrics, logging and requests reach the operator's two resources", () => {
  const { installation, defaultFelixConfiguration } = values({
    mtu: 8912,
    wireguardEnabled: true,
    prometheusMetricsEnabled: true,
    typhaPrometheusMetricsEnabled: true,
    typhaPrometheusMetricsPort: 9095,
    logSeverityScreen: 'WARNING',
    cpuRequest: 1,
  });
  expect(installation).toMatchObject({ calicoNetwork: { mtu: 8912 }, nodeMetricsPort: 9091, typhaMetricsPort: 9095 });
  expect(installation.calicoNodeDaemonSet.spec.template.spec.containers[0].resources.requests).toEqual({ cpu: '1' });
  expect(defaultFelixConfiguration).toMatchObject({ wireguardEnabled: true, logSeverityScreen: 'Warning' });
});

test.each([
  [undefined, { firstFound: true }],
  ['kubernetes-internal-ip', { kubernetes: 'NodeInternalIP' }],
  ['interface=ens.*,eth0', { interface: 'ens.*,eth0' }],
  ['skip-interface=a=b', { skipInterface: 'a=b' }],
  ['can-reach=10.0.0.2', { canReach: '10.0.0.2' }],
  ['cidr=10.0.0.0/16, 10.1.0.0/16', { cidrs: ['10.0.0.0/16', '10.1.0.0/16'] }],
])('the detection method %s is put in the words of the operator', (ipv4AutoDetectionMethod, expected) => {
  expect(network({ ipv4AutoDetectionMethod }).nodeAddressAutodetectionV4).toEqual(expected);
});

test('the eBPF data plane turns kube-proxy off, and otherwise Calico follows its mode', () => {
  const plan = planManifests(withCalico({ bpfEnabled: true }));
  expect(plan.nodeConfig('control').controlPlane.kubeProxy).toBeUndefined();
  expect(findValues(plan, 'calico').installation.calicoNetwork.linuxDataplane).toBe('BPF');
  expect(network().linuxDataplane).toBe('Iptables');
  expect(network({}, { kubeProxy: { proxyMode: 'nftables' } }).linuxDataplane).toBe('Nftables');
});

test('Typha can run in any group but on no cordoned node, avoids tainted groups, and takes no spare node', () => {
  const spec = { networking: { calico: {} }, clusterAutoscaler: { enabled: true } };
  const tainted = group({ taints: ['team=a:NoSchedule'], warmPool: { spareNodes: 1 } }, 'team');
  const plan = planManifests([cluster(spec), controlPlane(), group(), tainted]);
  const { tolerations, affinity } = findValues(plan, 'calico').installation.typhaDeployment.spec.template.spec;
  const keys = tolerations.map(({ key }) => key);
  expect(keys).toContain('team');
  expect(keys.filter((key) => !key || key.endsWith('unschedulable'))).toEqual([]);
  expect(JSON.stringify(affinity)).toContain('"operator":"NotIn","values":["team"]');
  const content = plan.changes.find(({ kind, name }) => /Content/.test(kind) && name.includes('team'));
  expect(JSON.stringify(content.fields)).toContain('calico-typha');
});

describe('the source/destination check', () => {
  const own = { 'aws:ResourceTag/kwarm/cluster-id': FACTS.clusterId };
  const off = { 'ec2:Attribute/SourceDestCheck': 'false' };

  test("may be turned off by the control plane alone, on the cluster's instances, and nothing else changed", () => {
    const may = (role, keys) =>
      allowedBy('calico', withCalico(), role)('ModifyInstanceAttribute', 'instance/i-1', keys);
    expect({
      own: may('ControlPlane', { ...own, ...off }),
      foreign: may('ControlPlane', off),
      otherAttribute: may('ControlPlane', own),
      worker: may('Node', { ...own, ...off }),
    }).toEqual({ own: true, foreign: false, otherAttribute: false, worker: false });
  });

  test.each([
    [undefined, false],
    ['Enable', true],
    ['DoNothing', undefined],
  ])('under %s is set to %s by the controller', (awsSrcDstCheck, wanted) => {
    const plan = planManifests(withCalico({ awsSrcDstCheck, ipipMode: 'Always' }));
    expect(plan.nodeConfig('control').controlPlane.sourceDestCheck).toBe(wanted);
  });
});

test.each([
  [{ version: 'v3.25.0' }, {}, /calico\.version: .*lose the pin to v3\.25\.0.*helmCharts/],
  [{ registry: 'Not A Registry' }, {}, /calico\.registry: /],
  [{ encapsulationMode: 'none' }, {}, /calico\.encapsulationMode: .*IPv6/],
  [{ vxlanMode: 'Always' }, {}, /calico\.vxlanMode: needs encapsulationMode: vxlan/],
  [{ awsSrcDstCheck: 'Enable' }, {}, /calico\.awsSrcDstCheck: EC2 would drop/],
  [{ mtu: 100 }, {}, /calico\.mtu: must be at least 576/],
  [{ bpfEnabled: true }, { kubeProxy: { enabled: true } }, /kubeProxy\.enabled: Calico's eBPF/],
  [{}, { kubeProxy: { enabled: false } }, /kubeProxy\.enabled: nothing would serve Services/],
])('%j with %j is refused at its field', (calico, spec, message) => {
  expect(listManifestErrors(withCalico(calico, spec))).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{ crossSubnet: true }, 'crossSubnet'],
  [{ majorVersion: 'v3' }, 'majorVersion'],
  [{ typhaReplicas: 3 }, 'typhaReplicas'],
  [{ awsSrcDstCheck: 'DoNothing' }, 'awsSrcDstCheck'],
  [{ nftablesMode: 'Enabled' }, 'nftablesMode'],
  [{ prometheusMetricsPort: 9000 }, 'prometheusMetricsPort'],
])('%j plans, with a notice', (calico, field) => {
  expect(listNotices(withCalico(calico))).toEqual([expect.stringContaining(`calico.${field}`)]);
});

describe('on a running cluster', () => {
  const change = (from, to) => () =>
    rejectNetworkChangeOffline(...[from, to].map((networking) => loadResolved(manifests({ networking })).cluster));

  test.each([
    [{ calico: {} }, {}, 'the cluster runs on calico'],
    [{ calico: {} }, { amazonvpc: {} }, 'the cluster runs on calico'],
    [{ calico: {} }, { calico: { encapsulationMode: 'vxlan' } }, 'encapsulation IPIPCrossSubnet'],
    [{ calico: {} }, { calico: { bpfEnabled: true } }, 'made with this off'],
    [{ calico: { bpfEnabled: true } }, { calico: {} }, 'made with this on'],
  ])('%j cannot become %j, and the way over is named', (from, to, reason) => {
    expect(change(from, to)).toThrow(new RegExp(`${reason}.*create a new cluster beside it`));
  });

  test('MTU and WireGuard can change', () => {
    expect(change({ calico: {} }, { calico: { mtu: 1400, wireguardEnabled: true } })).not.toThrow();
  });
});
