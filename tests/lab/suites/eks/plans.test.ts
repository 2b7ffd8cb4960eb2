import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { createAccessEntry, createRole } from '../../eks/node-group.js';
import { labForSuite } from '../../suite.js';
import { BUCKET, isWrite } from '../faults/account.js';
import { EksCluster } from './eks-cluster.js';

// No instance boots. The cases follow one cluster, in order.
const lab = await labForSuite({ boots: () => false });
const { ec2, iam } = lab.aws;
const eks = await lab.startEks('prod');
const cluster = new EksCluster(lab, eks);
const { nodes } = cluster.groups;
const fail = (args, options) => cluster.kwarm(args, { ...options, reject: false, all: true });
const failure = (pattern) => ({ exitCode: 1, all: expect.stringMatching(pattern) });
const outsider = await createRole(lab, 'outsider', ['AdministratorAccess']);

function launchedImage(group) {
  const template = [...lab.cloud.templates.values()].find(
    ({ LaunchTemplateName }) => LaunchTemplateName === cluster.groupName(group),
  );
  return lab.cloud.images.find(({ ImageId }) => ImageId === template.versions.at(-1).LaunchTemplateData.ImageId).Name;
}

/** Checks that an update with the manifests as they are now fails before it changes anything outside the state store. */
async function expectRefusal(pattern) {
  await cluster.store();
  const since = lab.calls.length;
  expect(await fail(['update', 'cluster', '--yes'])).toMatchObject(failure(pattern));
  expect(lab.calls.slice(since).filter((call) => isWrite(call) && call.service !== 's3')).toEqual([]);
}

test('a cluster on aws-auth alone is refused with the remedy', async () => {
  eks.authenticationMode = 'CONFIG_MAP';
  onTestFinished(() => void (eks.authenticationMode = 'API_AND_CONFIG_MAP'));
  await expectRefusal(/aws-auth[^]*API_AND_CONFIG_MAP/);
});

test('a subnet of another VPC is refused', async () => {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.9.0.0/16' })).Vpc;
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.9.0.0/24', AvailabilityZone: 'us-east-1a' }))
    .Subnet;
  nodes.subnets = [SubnetId];
  onTestFinished(() => void (nodes.subnets = eks.subnetIds));
  await expectRefusal(new RegExp(`${SubnetId}[^]*${eks.vpcId}`));
});

test("groups get the image for the cluster's version and their hardware, and the tags of the cluster and its autoscaler", async () => {
  Object.assign(nodes, { minSize: 1, maxSize: 2 });
  cluster.groups.gpu = { ...nodes, machineType: 'g5.xlarge', minSize: 0 };
  await cluster.apply();
  expect(['nodes', 'gpu'].map(launchedImage)).toEqual([
    expect.stringContaining('x86_64-standard-1.34'),
    expect.stringContaining('x86_64-nvidia-1.34'),
  ]);
  const { Tags } = lab.cloud.groups.get(cluster.groupName('gpu')).config;
  expect(Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]))).toMatchObject({
    'kubernetes.io/cluster/prod': 'owned',
    'k8s.io/cluster-autoscaler/enabled': 'true',
    'k8s.io/cluster-autoscaler/prod': 'owned',
    'k8s.io/cluster-autoscaler/node-template/label/kwarm/instance-group': 'gpu',
  });
});

test('the exported kubeconfig lets kubectl in as the caller', async () => {
  const kubeconfig = join(process.env.HOME, 'exported.kubeconfig');
  await cluster.kwarm(['export', 'kubeconfig', '--kubeconfig', kubeconfig]);
  expect((await execa('kubectl', ['--kubeconfig', kubeconfig, 'auth', 'whoami'])).stdout).toContain('user/operator');
});

test('an identity without access is told so, and terminates nothing', async () => {
  const session = lab.cloud.credentials.issue('someone', outsider, { isInstance: false });
  const env = {
    AWS_ACCESS_KEY_ID: session.accessKeyId,
    AWS_SECRET_ACCESS_KEY: session.secretAccessKey,
    AWS_SESSION_TOKEN: session.sessionToken,
  };
  const instance = await lab.launched(cluster.groupName());
  const expectTold = async (pattern) => {
    for (const command of [
      ['validate', 'cluster'],
      ['rolling-update', 'cluster', '--force', '--yes'],
      ['delete', 'cluster', '--yes'],
    ])
      expect(await fail(command, { env, timeout: 60_000 }), command.join(' ')).toMatchObject(failure(pattern));
  };
  await expectTold(/access.entry/);
  await createAccessEntry(lab, { clusterName: eks.name, principalArn: outsider.Arn });
  await expect
    .poll(async () => (await fail(['validate', 'cluster'], { env })) && eks.tokenReviews.at(-1).authenticated)
    .toBe(true);
  await expectTold(/access.policy/);
  expect({ state: instance.lifecycleStates.at(-1), plan: await cluster.plan() }).toEqual({
    state: 'InService',
    plan: [],
  });
});

test('a role that is made again gets a new access entry', async () => {
  const findEntry = () => [...eks.accessEntries.values()].find(({ type }) => type === 'EC2_LINUX');
  const RoleName = findEntry().principalArn.split('/').at(-1);
  for (const { InstanceProfileName } of (await iam.listInstanceProfilesForRole({ RoleName })).InstanceProfiles)
    await iam.removeRoleFromInstanceProfile({ RoleName, InstanceProfileName });
  for (const { PolicyArn } of (await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies)
    await iam.detachRolePolicy({ RoleName, PolicyArn });
  for (const PolicyName of (await iam.listRolePolicies({ RoleName })).PolicyNames)
    await iam.deleteRolePolicy({ RoleName, PolicyName });
  await iam.deleteRole({ RoleName });
  await cluster.update();
  expect(findEntry().principalId).toBe((await iam.getRole({ RoleName })).Role.RoleId);
});

test('a rotated authority shows in the plan, and makes the instances stale', async () => {
  await eks.addSuccessorAuthority();
  const { impact } = await cluster.json('update', 'cluster');
  expect(impact.find(({ group }) => group === 'nodes')).toMatchObject({
    reasons: expect.arrayContaining([expect.stringMatching(/authority/i)]),
  });
  await cluster.update();
  expect((await cluster.json('rolling-update', 'cluster')).instances).toHaveLength(1);
});

test('an upgraded control plane shows in the plan, with the image for its version', async () => {
  eks.version = '1.35';
  expect((await cluster.kwarm(['update', 'cluster'], { all: true })).all).toContain('1.35');
  await cluster.update();
  expect(launchedImage('nodes')).toContain('standard-1.35');
});

test('`rollback` restores the earlier manifests', async () => {
  nodes.maxSize = 5;
  await cluster.apply();
  await cluster.kwarm(['rollback', 'cluster', '--yes']);
  expect({ maxSize: lab.cloud.groups.get(cluster.groupName()).config.MaxSize, plan: await cluster.plan() }).toEqual({
    maxSize: 2,
    plan: [],
  });
});

test('`restore state` rebuilds a lost store, through which the plan is empty and the groups are deleted', async () => {
  const state = join(process.env.HOME, 'rebuilt');
  const through = (...args) => lab.kwarm([...args, '--name', cluster.name, '--state', state]);
  await through('restore', 'state', '--region', lab.cloud.region, '--yes');
  expect(JSON.parse((await through('update', 'cluster', '-o', 'json')).stdout).changes).toEqual([]);
  await through('delete', 'cluster', '--yes');
  expect({
    groups: [...lab.cloud.groups.keys()],
    entries: [...eks.accessEntries.values()].map(({ type }) => type),
  }).toEqual({
    groups: [],
    entries: ['STANDARD', 'STANDARD'],
  });
});

test('the manifests of `create cluster --eks` and `create ig` apply', async () => {
  const run = (...args) => lab.kwarm([...args, '--state', `s3://${BUCKET}`], { env: { KWARM_CLUSTER_NAME: 'second' } });
  await run('create', 'cluster', '--eks', eks.name, '--region', lab.cloud.region);
  await run('create', 'ig', 'inference', '--subnet', eks.subnetIds[0]);
  await run('update', 'cluster', '--yes');
  expect(JSON.parse((await run('update', 'cluster', '-o', 'json')).stdout).changes).toEqual([]);
});
