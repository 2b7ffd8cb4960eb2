import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from './kwarm.js';

const ARN = 'arn:aws:eks:eu-north-1:123456789012:cluster/Prod_1';

async function withCluster() {
  const session = cli();
  const { stderr } = await session.kwarm('create cluster prod-warm --eks prod --region us-east-1');
  expect(stderr).toContain('To add a group: kwarm create ig NAME --name prod-warm');
  return session;
}

test('a cluster and a group are created, edited, listed and previewed without AWS', async () => {
  const { kwarm } = await withCluster();
  await kwarm('create ig gpu --subnet subnet-1 --set spec.machineType=g5.xlarge');
  await kwarm('edit ig gpu --set spec.warmPool.minSize=1');
  expect((await kwarm('edit cluster --set spec.kubernetesVersion=1.34.1')).stderr).toContain('does not apply on EKS');
  expect((await kwarm('get clusters')).stdout).toMatch(/prod-warm +aws +eks\/prod +us-east-1$/);
  expect((await kwarm('get ig')).stdout).toMatch(/gpu +Node +g5.xlarge +2 +2 +1 +subnet-1$/);
  const { stdout: input } = await kwarm('get all -o yaml');
  expect((await kwarm('preview -f -', { input })).stdout).toContain('/amazon-linux-2023/x86_64/nvidia/');
});

test('the example plans only what its group needs', async () => {
  const { stdout } = await cli().kwarm('preview -f examples/eks.yaml -o json');
  const kinds = new Set(JSON.parse(stdout).changes.map(({ kind }) => kind));
  expect([...kinds]).toEqual(expect.arrayContaining(['EKSAccessEntry', 'LaunchTemplate', 'WarmPool']));
  expect([...kinds].filter((kind) => /VPC|Subnet|SecurityGroup|LoadBalancer|Volume/.test(kind))).toEqual([]);
});

test.each([
  ['--eks Prod_1 --region us-west-2', { AWS_REGION: 'eu-west-1' }, 'us-west-2'],
  [`--eks ${ARN}`, { AWS_REGION: 'eu-west-1' }, 'eu-north-1'],
  ['--eks Prod_1', { AWS_REGION: 'eu-west-1', AWS_DEFAULT_REGION: 'eu-west-2' }, 'eu-west-1'],
  ['--eks Prod_1', { AWS_DEFAULT_REGION: 'eu-west-2' }, 'eu-west-2'],
  ['--eks Prod_1', {}, 'ap-south-1'],
])('create cluster %s, under %j and a profile, is in %s', async (flags, env, region) => {
  const { kwarm, file } = cli();
  const profile = { AWS_PROFILE: 'work', AWS_CONFIG_FILE: file('[profile work]\nregion = ap-south-1\n') };
  const { stdout } = await kwarm(`create cluster ${flags} --dry-run -o json`, { env: { ...profile, ...env } });
  const { metadata, spec } = JSON.parse(stdout);
  expect({ metadata, spec }).toEqual({ metadata: { name: 'prod-1' }, spec: { eks: { name: 'Prod_1', region } } });
});

test.each([
  ['--eks prod', 'Say where EKS cluster prod is, with --region or AWS_REGION'],
  [`--eks ${ARN} --region us-east-1`, 'names a cluster in eu-north-1, but --region says us-east-1'],
  ['--eks prod --zones us-east-1a --node-size m6i.large', '--eks cannot go with --zones, --node-size'],
  ['c.example.com --zones us-east-1a --region us-east-1', '--region goes with --eks'],
  ['c.example.com', 'give --zones for a new cluster'],
])('create cluster %s is refused', async (flags, message) => {
  const { exitCode, stderr } = await cli().kwarm(`create cluster ${flags}`);
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining(message) });
});

test.each([
  [{ 'subnet-a': false, 'subnet-b': true, 'subnet-c': false }, ['subnet-a', 'subnet-c']],
  [{ 'subnet-a': true, 'subnet-b': true }, ['subnet-a', 'subnet-b']],
])('where the subnets of EKS map public addresses as in %j, a group gets %j', async (subnets, chosen) => {
  const { kwarm } = await withCluster();
  const { stdout, stderr } = await kwarm('create ig gpu -o json', {
    env: { AWS_ENDPOINT_URL: await fakeAws(subnets) },
  });
  expect(JSON.parse(stdout).spec.subnets).toEqual(chosen);
  expect(stderr).toContain('gets subnets of EKS cluster prod: subnet-a (us-east-1a)');
});

test('where AWS cannot be asked, a group needs its subnets from a flag', async () => {
  const { kwarm } = await withCluster();
  expect((await kwarm('create ig gpu')).stderr).toContain("Give the ids of the group's subnets with --subnet");
  expect((await kwarm('create ig gpu --set spec.subnets=[subnet-1]')).exitCode).toBe(0);
});

/** Answers DescribeCluster and DescribeSubnets. `subnets` says of each whether it maps public addresses. */
async function fakeAws(subnets) {
  const cluster = {
    status: 'ACTIVE',
    version: '1.34',
    endpoint: 'https://api.example.com',
    certificateAuthority: { data: 'Q0E=' },
    kubernetesNetworkConfig: { serviceIpv4Cidr: '172.20.0.0/16' },
    resourcesVpcConfig: { vpcId: 'vpc-1', subnetIds: Object.keys(subnets) },
  };
  const items = Object.entries(subnets).map(
    ([id, isPublic]) =>
      `<item><subnetId>${id}</subnetId><availabilityZone>us-east-1${id.at(-1)}</availabilityZone><mapPublicIpOnLaunch>${isPublic}</mapPublicIpOnLaunch></item>`,
  );
  const xml = `<DescribeSubnetsResponse><subnetSet>${items.join('')}</subnetSet></DescribeSubnetsResponse>`;
  const server = createServer(({ url }, response) => {
    const isEks = url === '/clusters/prod';
    response.setHeader('content-type', isEks ? 'application/json' : 'text/xml');
    response.end(isEks ? JSON.stringify({ cluster }) : xml);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
