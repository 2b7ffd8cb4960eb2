import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from './kwarm.js';

const ARN = 'arn:aws:eks:eu-north-1:123456789012:cluster/Prod_1';

/** By sort of subnet, the target of its own table's default route. `main` has no table, and the VPC's has a NAT gateway. */
const TARGETS = {
  private: '<natGatewayId>nat-1</natGatewayId>',
  public: '<gatewayId>igw-1</gatewayId>',
  unaddressed: '<gatewayId>igw-1</gatewayId>',
  blackhole: '<natGatewayId>nat-2</natGatewayId><state>blackhole</state>',
  isolated: undefined,
};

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
  expect((await kwarm('get clusters')).stdout).toMatch(
    /^NAME +CLOUD +KUBERNETES +ZONES +REGION +EKS\nprod-warm +aws +- +- +us-east-1 +prod$/,
  );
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
  [
    { 'subnet-a': 'private', 'subnet-b': 'public', 'subnet-c': 'main', 'subnet-d': 'isolated' },
    ['subnet-a', 'subnet-c'],
  ],
  [{ 'subnet-a': 'public', 'subnet-b': 'unaddressed', 'subnet-c': 'blackhole' }, ['subnet-a']],
])('where the subnets of EKS are %j, a group gets %j', async (subnets, chosen) => {
  const { kwarm } = await withCluster();
  const { stdout, stderr } = await kwarm('create ig gpu -o json', {
    env: { AWS_ENDPOINT_URL: await fakeAws(subnets) },
  });
  expect(JSON.parse(stdout).spec.subnets).toEqual(chosen);
  expect(stderr).toContain('gets subnets of EKS cluster prod: subnet-a (us-east-1a)');
});

test('where no subnet of EKS has a way out, a group needs its subnets from a flag', async () => {
  const { kwarm } = await withCluster();
  const { stderr } = await kwarm('create ig gpu', {
    env: { AWS_ENDPOINT_URL: await fakeAws({ 'subnet-a': 'isolated' }) },
  });
  expect(stderr).toContain('--subnet, since none that EKS cluster prod lists would let a node reach the internet');
});

test('where AWS cannot be asked, a group needs its subnets from a flag', async () => {
  const { kwarm } = await withCluster();
  expect((await kwarm('create ig gpu')).stderr).toContain("Give the ids of the group's subnets with --subnet");
  expect((await kwarm('create ig gpu --set spec.subnets=[subnet-1]')).exitCode).toBe(0);
});

/** Answers DescribeCluster, DescribeSubnets and DescribeRouteTables. `subnets` gives the sort of each. */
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
    ([id, sort]) =>
      `<item><subnetId>${id}</subnetId><availabilityZone>us-east-1${id.at(-1)}</availabilityZone><mapPublicIpOnLaunch>${sort === 'public'}</mapPublicIpOnLaunch></item>`,
  );
  const tables = [
    formatRouteTable('<main>true</main>', TARGETS.private),
    ...Object.entries(subnets)
      .filter(([, sort]) => sort !== 'main')
      .map(([id, sort]) => formatRouteTable(`<subnetId>${id}</subnetId>`, TARGETS[sort])),
  ];
  const answers = {
    DescribeSubnets: `<subnetSet>${items.join('')}</subnetSet>`,
    DescribeRouteTables: `<routeTableSet>${tables.join('')}</routeTableSet>`,
  };
  const server = createServer(async (request, response) => {
    const action = new URLSearchParams(await text(request)).get('Action');
    response.setHeader('content-type', action ? 'text/xml' : 'application/json');
    response.end(action ? `<${action}Response>${answers[action]}</${action}Response>` : JSON.stringify({ cluster }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

function formatRouteTable(association, target) {
  const route = target ? `<item><destinationCidrBlock>0.0.0.0/0</destinationCidrBlock>${target}</item>` : '';
  return `<item><associationSet><item>${association}</item></associationSet><routeSet>${route}</routeSet></item>`;
}
