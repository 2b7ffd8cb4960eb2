import { expect, test } from 'vitest';
import { cluster, controlPlane, listManifestErrors, load, manifests } from '../../../manifests.js';
import { eksManifests, SUBNET } from '../../eks-manifests.js';

const CRI = 'plugins."io.containerd.grpc.v1.cri"';
const adding = (key, value) => ({ containerd: { configAdditions: { [key]: value } } });

test('two short manifests are whole, and get no notice', () => {
  const group = { machineType: 'g5.xlarge', minSize: 0, maxSize: 8, warmPool: { minSize: 2, maxSize: 2 } };
  expect(load(eksManifests({}, group)).notices).toEqual([]);
});

test('without eks, a Cluster still needs its version and its subnets', () => {
  expect(listManifestErrors(manifests({ kubernetesVersion: undefined, subnets: undefined }))).toEqual([
    'spec.kubernetesVersion: is missing; add it as a full version, such as 1.34.1',
    'spec.subnets: is missing; add it as a list',
  ]);
});

test.each([
  [{ name: 'prod' }, 'spec.eks.region: is missing; add it as a region, such as us-east-1'],
  [{ name: 'prod', region: 'us-east-1a' }, 'spec.eks.region: must be a region'],
  [{ name: 'arn:aws:eks:us-east-1:123456789012:cluster/prod', region: 'us-east-1' }, 'and not its ARN'],
  ['prod', 'spec.eks: must be a mapping'],
])('eks: %j has one error, and none that asks for a network', (eks, error) => {
  expect(listManifestErrors(eksManifests({ eks }))).toEqual([expect.stringContaining(error)]);
});

test.each([
  [{ warmPool: { refresh: 'Automatic' } }, /^spec.warmPool.refresh: .*rolling-update warmpool/],
  [{ warmPool: { spareNodes: 1 } }, /^spec.warmPool.spareNodes: needs kwarm's controller/],
  [{ warmPool: { reuseOnScaleIn: true } }, /^spec.warmPool.reuseOnScaleIn: needs kwarm's controller/],
  [adding(`${CRI}.registry.configs."a.io".auth.password`, 'hunter2'), /secret in user data.*dockerconfig`$/],
  [adding(`${CRI}.registry.mirrors."a.io".endpoint`, 'https://b.io'), /use containerd.registryMirrors$/],
  [adding(`${CRI}.sandbox_image`, 'a.io/pause:1'), /comes with the machine image/],
  [adding('grpc.address', '/run/other.sock'), /where kubelet on EKS looks/],
  [{ fileAssets: [{ path: '/etc/containerd/config.toml' }] }, /by nodeadm; use containerd.configAdditions$/],
  [{ fileAssets: [{ path: '/etc/kubernetes/kubelet/config.json' }] }, /by nodeadm; use kubelet$/],
  [{ fileAssets: [{ path: '/etc/eks/nodeadm.d/a.yaml' }] }, /write it from additionalUserData$/],
  [{ hooks: [{ name: 'nodeadm-run', disabled: true }] }, /^spec.hooks\[0\].name: .*needs to join EKS/],
  [{ sysctlParameters: ['vm.overcommit_memory=0'] }, /kubelet starts only if vm.overcommit_memory is 1/],
  [{ kubelet: { imageGCHighThresholdPercent: 70 } }, /must be below the high one/],
])('%j is refused on the Cluster and on a group', (spec, error) => {
  const expected = [expect.stringMatching(error)];
  expect(listManifestErrors(eksManifests(spec))).toEqual(expected);
  expect(listManifestErrors(eksManifests({}, spec))).toEqual(expected);
});

test.each([
  [{ subnets: [SUBNET, 'eu-west-1a'] }, /^spec.subnets\[1\]: must be a subnet's id on EKS/],
  [{ role: 'Bastion' }, /^spec.role: must be Node on EKS/],
  [{ mixedInstancesPolicy: { instances: ['g5.xlarge', 'm6i.large'] } }, /mixes types with NVIDIA GPUs and m6i.large/],
  [{ nodeLabels: { 'kwarm/instance-group': 'other' } }, /the prefix kwarm\/ is reserved/],
  [{ image: 'ssm:/aws/service/bottlerocket/aws-k8s-1.34/x86_64/latest/image_id' }, /^spec.image: has no nodeadm/],
  [{ image: 'ssm:/aws/service/eks/optimized-ami/1.32/amazon-linux-2/recommended/image_id' }, /has no nodeadm/],
  [{ image: 'amazon/amazon-eks-gpu-node-1.32-*' }, /has no nodeadm/],
  [{ maxSize: 50, warmPool: {} }, /^spec.warmPool: could hold 48 warm instances/],
  [
    { externalLoadBalancers: [{ targetGroupArn: 'arn:aws:elasticloadbalancing:us-east-1:1:targetgroup/a/1' }] },
    /must be in the cluster's region, eu-west-1$/,
  ],
])('a group with %j is refused', (spec, error) => {
  expect(listManifestErrors(eksManifests({}, spec))).toEqual([expect.stringMatching(error)]);
});

test('a control-plane group is refused by its role', () => {
  expect(listManifestErrors([...eksManifests(), controlPlane({ subnets: [SUBNET] })])).toEqual([
    expect.stringMatching(/^spec.role: must be Node on EKS/),
  ]);
});

test.each([
  ['node-role.kubernetes.io/worker', true],
  ['node-restriction.kubernetes.io/team', true],
  ['kops.k8s.io/instancegroup', true],
  ['kubernetes.io/role', true],
  ['k8s.io/team', true],
  ['topology.kubernetes.io/rack', true],
  ['mynode.kubernetes.io/team', true],
  ['node.kubernetes.io/lifecycle', false],
  ['team.kubelet.kubernetes.io/name', false],
  ['kubernetes.io/os', false],
  ['beta.kubernetes.io/instance-type', false],
  ['failure-domain.beta.kubernetes.io/zone', false],
  ['k8s.amazonaws.com/accelerator', false],
  ['x-k8s.io/team', false],
  ['kubernetes.io', false],
])('whether kubelet would exit on the label %s is %s', (key, isRefused) => {
  const refusal = expect.stringContaining(`spec.nodeLabels["${key}"]: kubelet sets the labels on EKS`);
  expect(listManifestErrors(eksManifests({}, { nodeLabels: { [key]: 'a' } }))).toEqual(isRefused ? [refusal] : []);
});

test("the same label is allowed where kwarm's controller sets it", () => {
  expect(listManifestErrors(manifests({}, { nodeLabels: { 'node-role.kubernetes.io/worker': '' } }))).toEqual([]);
});

test.each([
  [{ image: 'ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id' }, []],
  [{ image: 'amazon/amazon-eks-node-al2023-x86_64-standard-1.34-*' }, []],
  [{ image: '099720109477/ubuntu-eks/k8s_1.34/*' }, [/probably has no nodeadm/]],
  [{ kubelet: { maxPods: 737 } }, []],
  [{ containerd: { registryMirrors: { '*': ['https://123456789012.dkr.ecr.eu-west-1.amazonaws.com'] } } }, []],
  [{ securityGroupOverride: 'sg-1' }, [/does not change sg-1; let it reach the cluster's API/]],
])('a group with %j gets the notices %s', (spec, notices) => {
  expect(load(eksManifests({}, spec)).notices).toEqual(notices.map((each) => expect.stringMatching(each)));
});

test("a whole cluster of kwarm's that gains eks has every refusal reported at once", () => {
  const [{ spec }, group] = eksManifests();
  expect(listManifestErrors([cluster(spec), group]).map((error) => error.split(':')[0])).toEqual(
    expect.arrayContaining(['spec.kubernetesVersion', 'spec.networkCIDR', 'spec.subnets', 'spec.kubernetesApiAccess']),
  );
});

test.each([
  [{ manifest: '[Unit]\nAfter=multi-user.target', useRawManifest: true }, true],
  [{ requires: ['nodeadm-run.service'] }, true],
  [{ requires: ['nodeadm-run.service', 'kubelet.service'] }, false],
  [{ manifest: '[Install]\nWantedBy=multi-user.target', useRawManifest: true }, false],
])('a hook with %j would wait for the kubelet that waits for it: %s', (hook, isRefused) => {
  const hooks = [{ name: 'a', manifest: 'ExecStart=/bin/true', ...hook }];
  const refusal = expect.stringMatching(/^spec.hooks\[0\]: needs .* only after kubelet/);
  expect(listManifestErrors(eksManifests({}, { hooks }))).toEqual(isRefused ? [refusal] : []);
});

test.each([
  ['/usr/bin/nodeadm init -c file:///etc/node.yaml', true],
  ['nodeadm init --skip run', false],
  ['# nodeadm init comes later', false],
])('user data with the line %j would wait for the kubelet that waits for it: %s', (line, isRefused) => {
  const additionalUserData = [{ name: 'a.sh', type: 'text/x-shellscript', content: `#!/bin/sh\n${line}\n` }];
  const refusal = expect.stringMatching(/^spec.additionalUserData\[0\].content: runs `nodeadm init`/);
  expect(listManifestErrors(eksManifests({}, { additionalUserData }))).toEqual(isRefused ? [refusal] : []);
});
