import { expect, test } from 'vitest';
import { resolveKubeletOverrides } from '../../../../src/api/resolved/eks/kubelet.js';
import { resolveManifests } from '../../../../src/api/resolved/resolve.js';
import { UNKNOWN as UNKNOWN_SETTING } from '../../../../src/api/values/unknown.js';
import { AssetBuilder } from '../../../../src/assets/builder.js';
import { UNKNOWN } from '../../../../src/engine/values.js';
import { load } from '../../../manifests.js';
import { eksManifests, SUBNET } from '../../eks-manifests.js';

const DESCRIBED = {
  version: '1.34',
  endpoint: 'https://api.example.com',
  certificateAuthority: 'Q0E=',
  serviceCIDR: '172.20.0.0/16',
  vpcId: 'vpc-1',
  securityGroup: 'sg-1',
  subnets: [SUBNET, 'subnet-2'].map((id) => ({ id, zone: 'eu-west-1a' })),
};
const PULL_LIMITS = { registryPullQPS: 50, registryBurst: 100 };

const resolveGroup = (spec, described?) => resolveManifests(load(eksManifests({}, spec)), described).groups[0];

test("offline, what only AWS knows has the plan's placeholder, and a zone is absent", () => {
  const { cluster, groups } = resolveManifests(load(eksManifests()));
  expect(UNKNOWN_SETTING).toBe(UNKNOWN);
  expect(cluster).toMatchObject({
    kind: 'eks',
    name: 'prod-warm',
    clusterTagName: 'Prod_1',
    region: 'eu-west-1',
    kubernetesVersion: UNKNOWN,
    vpc: { id: UNKNOWN },
    iam: { allowContainerRegistry: true },
  });
  expect(groups[0].subnets).toEqual([{ name: SUBNET, id: SUBNET }]);
});

test("what AWS says changes only a group's zones and the version of its image", () => {
  const spec = { subnets: [SUBNET, 'subnet-2'], machineType: 'g5.xlarge', warmPool: {} };
  const offline = resolveGroup(spec);
  expect(resolveGroup(spec, DESCRIBED)).toEqual({
    ...offline,
    subnets: offline.subnets.map((subnet) => ({ ...subnet, zone: 'eu-west-1a' })),
    image: offline.image.replace(UNKNOWN, '1.34'),
  });
});

test.each([
  ['m6i.large', 'x86_64/standard'],
  ['m7g.large', 'arm64/standard'],
  ['g5.xlarge', 'x86_64/nvidia'],
  ['g5g.xlarge', 'arm64/nvidia'],
  ['g4ad.xlarge', 'x86_64/standard'],
  ['inf2.xlarge', 'x86_64/neuron'],
])('%s gets the image for %s', (machineType, family) => {
  expect(resolveGroup({ machineType }, DESCRIBED).image).toBe(
    `ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/${family}/recommended/image_id`,
  );
});

test("a GPU type gets the autoscaler's label, and no taint and no driver of kwarm's", () => {
  const { nodeLabels, taints, offersGpus, gpu } = resolveGroup({ machineType: 'g5.xlarge' });
  expect({ nodeLabels, taints, offersGpus, gpu }).toEqual({
    nodeLabels: { 'k8s.amazonaws.com/accelerator': 'nvidia', 'kwarm/instance-group': 'nodes' },
    taints: [],
    offersGpus: true,
  });
});

test.each([
  [{ subnets: [SUBNET, SUBNET] }, []],
  [{ subnets: [SUBNET, 'subnet-2'] }, ['AZRebalance']],
  [{ subnets: [SUBNET, 'subnet-2'], zoneRebalance: true }, []],
])('a group with %j suspends %j', (spec, processes) => {
  expect(resolveGroup(spec).suspendProcesses).toEqual(processes);
});

test('a pool that follows workloads is refreshed by hand', () => {
  expect(resolveGroup({ warmPool: { imagesFrom: [{ namespace: 'serving' }] } }).warmPool.refresh).toBe('Manual');
});

test('the subnet decides on a public address unless the group does', () => {
  const specs = [{}, { associatePublicIp: true }, { associatePublicIp: false }];
  expect(specs.map((spec) => resolveGroup(spec).hasPublicAddress)).toEqual([undefined, true, false]);
});

test.each([
  [{}, {}],
  [
    { registryPullQPS: 0, logLevel: 4 },
    { registryPullQPS: 0, logging: { verbosity: 4 } },
  ],
  [{ evictionHard: 'memory.available<1Gi' }, { evictionHard: { 'memory.available': '1Gi' } }],
  [{ shutdownGracePeriod: '15s' }, { shutdownGracePeriod: '15s', shutdownGracePeriodCriticalPods: '5s' }],
  [{ shutdownGracePeriodCriticalPods: '1m' }, { shutdownGracePeriod: '150s', shutdownGracePeriodCriticalPods: '1m' }],
  [
    { featureGates: { AllBeta: 'false' } },
    { featureGates: { AllBeta: false }, shutdownGracePeriod: '0s', shutdownGracePeriodCriticalPods: '0s' },
  ],
])('for the kubelet settings %j, nodeadm is given the pull limits and %j', (kubelet, overrides) => {
  expect(resolveKubeletOverrides(resolveGroup({ kubelet }))).toEqual({ ...PULL_LIMITS, ...overrides });
});

test('kubelet is allowed swap where the pool hibernates, on the same image', () => {
  const group = resolveGroup({ warmPool: { poolState: 'Hibernated' } });
  expect(resolveKubeletOverrides(group)).toEqual({ ...PULL_LIMITS, failSwapOn: false });
  expect(group.image).toBe(resolveGroup({}).image);
});

test("estimates see the stated thresholds over nodeadm's", () => {
  expect(resolveGroup({ kubelet: { evictionHard: 'nodefs.available<5%' } }).kubelet.evictionHard).toEqual({
    'memory.available': '100Mi',
    'nodefs.available': '5%',
    'nodefs.inodesFree': '5%',
  });
});

test('nodes download only Node.js and the images that the manifests name', () => {
  const hooks = [{ execContainer: { image: 'example.com/tune:1' } }];
  const warmPool = { additionalImages: ['example.com/serve:1'], warmUp: [{ name: 'a', image: 'example.com/jit:1' }] };
  const resolved = resolveManifests(load(eksManifests({ hooks }, { warmPool })));
  const assets = new AssetBuilder(resolved);
  const images = ['example.com/jit:1', 'example.com/serve:1', 'example.com/tune:1'];
  expect(assets.images().map(({ canonical }) => canonical)).toEqual(images);
  expect(assets.warmPoolImages(resolved.groups[0])).toEqual(images);
  expect(assets.files()).toMatchObject(
    ['arm64', 'x64'].map((name) => ({
      canonical: expect.stringMatching(`^https://nodejs.org/.*-${name}.tar.gz$`),
      sha256: expect.stringMatching(/^\w{64}$/),
    })),
  );
});
