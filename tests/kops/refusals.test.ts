import { expect, test } from 'vitest';
import { schemas } from '../../src/api/validators.generated.js';
import { encryptionFile } from '../encryption-keys.js';
import { listManifestErrors, load, manifests } from '../manifests.js';
import { planManifests } from '../model/plans.js';

const withMember = (member) =>
  manifests({ etcdClusters: [{ name: 'main', etcdMembers: [{ instanceGroup: 'control', ...member }] }] });

function listAdvice({ lacks = {}, properties = {}, items }) {
  return [...Object.values(lacks), ...[...Object.values(properties), items ?? []].flat().flatMap(listAdvice)];
}

test('no refused field is told only to go', () => {
  const advice = Object.values(schemas).flatMap(listAdvice);
  expect(advice.length).toBeGreaterThan(100);
  expect(advice.filter((text) => text.split(' ').length < 6)).toEqual([]);
});

test.each([
  [{ networking: { flannel: {} } }, /flannel: .*would give the cluster Cilium.*networking.cni.*helmCharts/],
  [{ snapshotController: { enabled: true } }, /snapshotController: .*VolumeSnapshots do not work.*helmCharts/],
  [{ kubeAPIServer: { encryptionProviderConfig: '/a' } }, /stored unencrypted; set spec.encryptionConfig/],
  [{ kubelet: { anonymousAuth: true } }, /anonymousAuth: kwarm does not support true; .*needs a token/],
])('%j is refused with the loss and the way over', (spec, message) => {
  expect(listManifestErrors(manifests(spec))).toEqual([expect.stringMatching(message)]);
});

test('a file of encryption keys among the manifests is pointed to its own command', () => {
  expect(listManifestErrors([...manifests(), encryptionFile({ secrets: 'one' })])).toEqual([
    expect.stringMatching(/kind: holds keys.*create secret encryptionconfig/),
  ]);
});

test('an add-on that kwarm lacks is no obstacle while it is off', () => {
  expect(load(manifests({ karpenter: { enabled: false } })).notices).toEqual([
    expect.stringContaining('karpenter: is ignored'),
  ]);
});

test('no setting of the events etcd is refused, and it is kept as written', () => {
  const events = { name: 'events', backups: {}, etcdMembers: 7, manager: { env: [{ name: 'X' }] }, novel: true };
  const documents = manifests({ etcdClusters: [events, { name: 'main' }, events] });
  expect(planManifests(documents, manifests()).titles).toEqual([]);
  expect(load(documents).cluster.spec.etcdClusters[0]).toEqual(events);
  expect(listManifestErrors(manifests({ etcdClusters: [events, { name: 'main', novel: true }] }))).toEqual([
    expect.stringContaining('etcdClusters[1].novel'),
  ]);
});

const CONFIG_BASE = { configBase: 's3://state/test.example.com' };
const VPC_CNI = { networking: { amazonvpc: {} }, networkCIDR: '10.0.0.0/16' };
const withBackups = (backupStore) => ({ etcdClusters: [{ name: 'main', backups: { backupStore } }] });
const withOverride = (resource) => ({
  kubeAPIServer: { etcdServersOverrides: [`${resource}#https://127.0.0.1:4002`] },
});

test.each([
  [CONFIG_BASE, withBackups('s3://state/test.example.com/backups/etcd/main'), 'backups'],
  [{}, withOverride('/events'), 'etcdServersOverrides[0]'],
  [{}, { kubeControllerManager: { clusterCIDR: '100.96.0.0/11' } }, 'kubeControllerManager.clusterCIDR'],
  [VPC_CNI, { kubeProxy: { clusterCIDR: '10.0.0.0/16' } }, 'kubeProxy.clusterCIDR'],
])('beside %j, %j says what kwarm does anyway, and changes nothing', (base, spec, path) => {
  const documents = manifests({ ...base, ...spec });
  expect(load(documents).notices).toContainEqual(expect.stringContaining(`${path}: is ignored`));
  expect(planManifests(documents, manifests(base)).titles).toEqual([]);
});

test.each([
  [{ ...CONFIG_BASE, ...withBackups('s3://state-copy/etcd') }, /backupStore: is not in configBase's bucket.*replicate/],
  [withBackups('gs://state/etcd'), /backupStore: is not in configBase's bucket/],
  [withOverride('/pods'), /etcdServersOverrides\[0\]: without it this resource is in kwarm's one etcd/],
  [{ kubeProxy: { clusterCIDR: '10.0.0.0/16' } }, /clusterCIDR: .*from 100.96.0.0\/11; .*spec.podCIDR/],
  [{ ...VPC_CNI, kubeProxy: { clusterCIDR: '100.96.0.0/11' } }, /clusterCIDR: .*the VPC's subnets/],
])('%j asks for something else, and is refused', (spec, message) => {
  expect(listManifestErrors(manifests(spec))).toEqual([expect.stringMatching(message)]);
});

test("an existing VPC's range may be named twice, and a new one's may not", () => {
  const first = { networkCIDR: '10.0.0.0/16' };
  const twice = { ...first, additionalNetworkCIDRs: [first.networkCIDR] };
  const shared = { networkID: 'vpc-1' };
  expect(planManifests(manifests({ ...shared, ...twice }), manifests({ ...shared, ...first })).titles).toEqual([]);
  expect(listManifestErrors(manifests(twice))).toEqual([expect.stringContaining('overlaps')]);
});

test('a small etcd volume gets a notice, unless EBS has none of its type', () => {
  expect(load(withMember({ volumeSize: 2 })).notices).toEqual([expect.stringContaining('volumeSize: may fill')]);
  expect(listManifestErrors(withMember({ volumeSize: 2, volumeType: 'io1' }))).toEqual([
    expect.stringContaining('at least 4'),
  ]);
});

test("a hook's manifest may have sections of its own, which systemd merges", () => {
  const manifest = '[Unit]\nDescription=sync\n[Service]\nExecStart=/bin/true\n';
  expect(
    planManifests(manifests({ hooks: [{ name: 'sync.service', manifest }] })).nodeConfig('nodes').hooks,
  ).toMatchObject([{ manifest }]);
});

test('diversified spreads Spot over every listed type', () => {
  const policy = { instances: ['m5.large', 'm5a.large', 'm6i.large'], onDemandAboveBase: 0 };
  const plan = planManifests(
    manifests({}, { mixedInstancesPolicy: { ...policy, spotAllocationStrategy: 'diversified' } }),
  );
  expect(plan.fields('AutoscalingGroup/nodes.test.example.com')).toMatchObject({
    MixedSpotAllocationStrategy: 'lowest-price',
    MixedSpotInstancePools: 3,
  });
});

test('the gate of a feature that has become permanent reaches no component, unless it would turn it off', () => {
  const withGate = (value) => {
    const sections = ['kubeAPIServer', 'kubeControllerManager', 'kubeScheduler', 'kubeProxy', 'kubelet'];
    return manifests(Object.fromEntries(sections.map((name) => [name, { featureGates: { TTLAfterFinished: value } }])));
  };
  expect(JSON.stringify(planManifests(withGate('true')).changes)).not.toContain('TTLAfterFinished');
  expect(load(withGate('true')).notices).toEqual(Array(5).fill(expect.stringContaining('always on')));
  expect(listManifestErrors(withGate('false'))).toHaveLength(5);
});
