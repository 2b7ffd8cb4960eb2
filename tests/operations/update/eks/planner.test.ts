import * as EC2 from '@aws-sdk/client-ec2';
import * as EKS from '@aws-sdk/client-eks';
import { GetInstanceProfileCommand } from '@aws-sdk/client-iam';
import { SSMClient } from '@aws-sdk/client-ssm';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { plan } from '../../../../src/library/index.js';
import * as kubernetesApi from '../../../../src/operations/access/kubernetes-api.js';
import { buildGroupPolicy } from '../../../../src/operations/group-policy.js';
import { planUpgrade } from '../../../../src/operations/update/pins/upgrade.js';
import { ClusterState } from '../../../../src/state/cluster-state.js';
import { openStore } from '../../../../src/state/open-store.js';
import { SUBNET } from '../../../api/eks-manifests.js';
import { awsError, listCalls } from '../../../aws/mock-cloud.js';
import { AWS_NODE } from '../../../kube/eks-workloads.js';
import { DESCRIBED, eksManifests } from '../../../model/eks/plans.js';
import { account } from '../account.js';

const OPTIONS = { state: 's3://state', name: 'test.example.com' };
const IMAGE = 'ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id';
const PROFILE = 'arn:aws:iam::111111111111:instance-profile/own';
const ROLE = {
  RoleName: 'mine',
  Arn: 'arn:aws:iam::111111111111:role/mine',
  RoleId: 'AROA1',
  CreateDate: new Date(10),
};
const OTHER_GROUP = 'sg-0aaaaaaaaaaaaaaaa';
const VPC = { vpcId: DESCRIBED.vpcId, clusterSecurityGroupId: DESCRIBED.securityGroup, subnetIds: [SUBNET] };

/** An account with an EKS cluster, and stored manifests for it. A test that adds a pool must mock the cluster's API. */
async function withEks(described = {}, groupSpec = {}) {
  const mocks = account();
  const [eks, ssm] = [mockClient(EKS.EKSClient), mockClient(SSMClient)];
  onTestFinished(() => [eks, ssm].forEach((mock) => mock.restore()));
  eks.resolves({});
  eks.on(EKS.DescribeClusterCommand).resolves({
    cluster: {
      name: 'prod',
      status: 'ACTIVE',
      version: '1.34',
      endpoint: 'https://prod.invalid',
      certificateAuthority: { data: DESCRIBED.certificateAuthority },
      kubernetesNetworkConfig: { ipFamily: 'ipv4', serviceIpv4Cidr: DESCRIBED.serviceCIDR },
      resourcesVpcConfig: VPC,
      accessConfig: { authenticationMode: 'API' },
      ...described,
    },
  });
  ssm.resolves({ Parameter: { Value: 'ami-1' } });
  mocks.ec2
    .on(EC2.DescribeSubnetsCommand)
    .resolves({ Subnets: [{ SubnetId: SUBNET, VpcId: DESCRIBED.vpcId, AvailabilityZone: 'us-east-1a' }] });
  mocks.iam
    .on(GetInstanceProfileCommand, { InstanceProfileName: 'own' })
    .resolves({ InstanceProfile: { Arn: PROFILE, Roles: [ROLE] } });
  const state = new ClusterState(await openStore(OPTIONS.state), OPTIONS.name);
  await state.create(eksManifests({}, groupSpec));
  return { ...mocks, eks, state };
}

const listEntries = ({ changes }) =>
  changes.flatMap(({ action, kind, name }) => (kind === 'EKSAccessEntry' ? `${action} ${name}` : []));

test('a plan takes the version, network and authority from EKS, and pins the image', async () => {
  const { state, ec2 } = await withEks({ status: 'UPDATING' });
  const { fields } = (await plan(OPTIONS)).changes.find(({ kind }) => kind === 'LaunchTemplate');
  expect(fields).toMatchObject({ Image: IMAGE, ImageID: 'ami-1', SecurityGroups: [`id:${DESCRIBED.securityGroup}`] });
  expect(fields.UserData).toContain(`certificateAuthority: ${DESCRIBED.certificateAuthority}\n`);
  expect(fields.UserData).toContain(`cidr: ${DESCRIBED.serviceCIDR}\n`);
  expect((await state.read()).machineImages).toEqual({ [IMAGE]: 'ami-1' });
  expect(listCalls(ec2).filter((call) => /Volumes|Route|Gateway|Addresses/.test(call))).toEqual([]);
});

test("a plan has the images of a pool's DaemonSets, or else a notice that says why not", async () => {
  await withEks({}, { warmPool: {} });
  const list = vi.fn().mockResolvedValueOnce([AWS_NODE]).mockRejectedValue(new Error('it has no access entry'));
  const client = vi.spyOn(kubernetesApi, 'createAdminClient').mockReturnValue({ list });
  onTestFinished(() => client.mockRestore());
  const [allowed, refused] = [await plan(OPTIONS), await plan(OPTIONS)].map(({ changes, notices }) => ({
    document: changes.find(({ kind }) => kind === 'WarmPoolWorkloads')?.fields.Contents,
    notices: notices.filter((notice) => notice.includes('DaemonSets')),
  }));
  expect(allowed).toEqual({ document: expect.stringContaining('"cni-init:1"'), notices: [] });
  expect(refused).toEqual({ document: undefined, notices: [expect.stringContaining('it has no access entry')] });
});

test("a plan asks EKS for the cluster once, and reads a pool's workloads at that endpoint", async () => {
  const { eks } = await withEks({}, { warmPool: {} });
  const client = vi.spyOn(kubernetesApi, 'createAdminClient').mockReturnValue({ list: async () => [] });
  onTestFinished(() => client.mockRestore());
  await plan(OPTIONS);
  expect(eks.commandCalls(EKS.DescribeClusterCommand)).toHaveLength(1);
  expect(client.mock.calls[0][0]).toMatchObject({ server: 'https://prod.invalid', ca: 'the authority' });
});

test('a group that can be empty is warned of several zones, which only AWS knows', async () => {
  const zones = { [SUBNET]: 'us-east-1a', 'subnet-2': 'us-east-1b' };
  const { ec2 } = await withEks({}, { minSize: 0, maxSize: 2, subnets: Object.keys(zones) });
  const Subnets = Object.entries(zones).map(([SubnetId, AvailabilityZone]) => ({
    SubnetId,
    AvailabilityZone,
    VpcId: VPC.vpcId,
  }));
  ec2.on(EC2.DescribeSubnetsCommand).resolves({ Subnets });
  expect((await plan(OPTIONS)).notices).toContainEqual(expect.stringContaining('spec.subnets: span 2 zones'));
});

test("upgrade cluster looks for the newest image of the control plane's release", async () => {
  await withEks();
  expect((await planUpgrade(OPTIONS)).images).toMatchObject([{ image: IMAGE, newest: 'ami-1' }]);
});

test.each([
  [
    'on aws-auth alone',
    { accessConfig: { authenticationMode: 'CONFIG_MAP' } },
    'authenticationMode=API_AND_CONFIG_MAP',
  ],
  ['on IPv6', { kubernetesNetworkConfig: { ipFamily: 'ipv6' } }, 'spec.eks.name: prod uses IPv6'],
  ['that is being created', { status: 'CREATING', endpoint: undefined }, 'aws eks wait cluster-active --name prod'],
  ['that is being deleted', { status: 'DELETING' }, 'has the status DELETING'],
  ['that is only registered', { connectorConfig: {} }, 'runs elsewhere'],
  ['in another VPC', { resourcesVpcConfig: { ...VPC, vpcId: 'vpc-2' } }, /subnets\[0\]: .*name a subnet of vpc-2/],
])('a cluster %s is refused, with the remedy', async (_, described, message) => {
  await withEks(described);
  await expect(plan(OPTIONS)).rejects.toThrow(message);
});

test('a cluster or a subnet that does not exist is refused', async () => {
  const { eks, ec2 } = await withEks();
  ec2.on(EC2.DescribeSubnetsCommand).resolves({});
  await expect(plan(OPTIONS)).rejects.toThrow(`spec.subnets[0]: us-east-1 has no subnet ${SUBNET}`);
  eks.on(EKS.DescribeClusterCommand).rejects(awsError('ResourceNotFoundException'));
  await expect(plan(OPTIONS)).rejects.toThrow('no EKS cluster prod in us-east-1');
});

test("a security group of another VPC is refused, and a second one with the cluster's tag gets a notice", async () => {
  const { ec2 } = await withEks({}, { additionalSecurityGroups: [OTHER_GROUP] });
  const Tags = [{ Key: 'kubernetes.io/cluster/prod', Value: 'owned' }];
  const putIn = (VpcId) =>
    ec2.on(EC2.DescribeSecurityGroupsCommand).resolves({
      SecurityGroups: [DESCRIBED.securityGroup, OTHER_GROUP].map((GroupId) => ({ GroupId, VpcId, Tags })),
    });
  putIn('vpc-2');
  await expect(plan(OPTIONS)).rejects.toThrow('additionalSecurityGroups[0]: is in vpc-2');
  putIn(DESCRIBED.vpcId);
  expect((await plan(OPTIONS)).notices).toContainEqual(expect.stringContaining('each have the tag'));
});

test.each([
  [false, true],
  [true, false],
])('with endpointPrivateAccess %s, whether a narrow public endpoint gets a notice is %s', async (isPrivate, isTold) => {
  const access = { endpointPrivateAccess: isPrivate, publicAccessCidrs: ['203.0.113.0/24'] };
  await withEks({ resourcesVpcConfig: { ...VPC, ...access } });
  expect((await plan(OPTIONS)).notices.join().includes('admits 203.0.113.0/24')).toBe(isTold);
});

test("a group's own image may trail the control plane, with a notice, and may not be ahead of it", async () => {
  const { ec2 } = await withEks({}, { image: 'ami-1' });
  const useRelease = (release) =>
    ec2.on(EC2.DescribeImagesCommand).resolves({
      Images: [
        {
          ImageId: 'ami-1',
          Name: `amazon-eks-node-al2023-x86_64-standard-${release}-v20260714`,
          Architecture: 'x86_64',
          RootDeviceName: 'root',
          BlockDeviceMappings: [{ DeviceName: 'root', Ebs: { VolumeSize: 20 } }],
        },
      ],
    });
  useRelease('1.31');
  expect((await plan(OPTIONS)).notices).toContainEqual(expect.stringContaining('kubelet of Kubernetes 1.31'));
  for (const release of ['1.30', '1.35']) {
    useRelease(release);
    await expect(plan(OPTIONS)).rejects.toThrow('which Kubernetes does not support');
  }
});

test("a profile's role gets an entry, unless someone else has made one that suits a node", async () => {
  const { eks } = await withEks({}, { iam: { profile: PROFILE } });
  const useEntry = (entry) =>
    eks
      .on(EKS.DescribeAccessEntryCommand)
      .resolves({ accessEntry: { type: 'EC2_LINUX', createdAt: new Date(20), ...entry } });
  expect(listEntries(await plan(OPTIONS))).toEqual(['create mine']);
  useEntry({});
  expect(listEntries(await plan(OPTIONS))).toEqual([]);
  useEntry({ tags: { 'kwarm/cluster-id': 'other' } });
  expect((await plan(OPTIONS)).notices).toContainEqual(expect.stringContaining('belongs to another kwarm cluster'));
  useEntry({ type: 'STANDARD' });
  await expect(plan(OPTIONS)).rejects.toThrow('iam.profile: the access entry of mine has the type STANDARD');
  useEntry({ createdAt: new Date(5) });
  await expect(plan(OPTIONS)).rejects.toThrow('is older than the role');
});

test('the entry of a profile that a group has given up stays until its last instance has gone', async () => {
  const { eks, ec2, state } = await withEks();
  const tags = { 'kwarm/cluster-id': (await state.read()).id, 'kwarm/role-id': ROLE.RoleId };
  eks.on(EKS.ListAccessEntriesCommand).resolves({ accessEntries: [ROLE.Arn] });
  eks
    .on(EKS.DescribeAccessEntryCommand)
    .resolves({ accessEntry: { accessEntryArn: 'entry', type: 'EC2_LINUX', tags } });
  expect(listEntries(await plan(OPTIONS))).toContain('delete mine');

  const Tags = [
    { Key: 'kops.k8s.io/instancegroup', Value: 'nodes' },
    { Key: 'kwarm/iam-role', Value: 'mine' },
  ];
  ec2.on(EC2.DescribeInstancesCommand).resolves({ Reservations: [{ Instances: [{ InstanceId: 'i-1', Tags }] }] });
  expect(listEntries(await plan(OPTIONS))).not.toContain('delete mine');
});

test("get policy gives a role the right to drain, and names EKS's managed policies", async () => {
  await withEks({}, { iam: { profile: PROFILE } });
  const onEvent = vi.fn();
  expect(await buildGroupPolicy('nodes', { ...OPTIONS, onEvent })).toContain('autoscaling:CompleteLifecycleAction');
  expect(onEvent.mock.lastCall[0].message).toContain('arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy');
});
