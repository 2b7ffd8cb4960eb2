import { DescribeImagesCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { resolveManifests } from '../../../../src/api/resolved/resolve.js';
import { checkMachines, lookUpMachines } from '../../../../src/operations/update/lookups/machines.js';
import { listCalls, listInputs, mockCloud } from '../../../aws/mock-cloud.js';
import { load, manifests } from '../../../manifests.js';
import { planManifests } from '../../../model/plans.js';

const listed = (ImageId, more = {}) => ({
  ImageId,
  Architecture: 'x86_64',
  RootDeviceName: '/dev/sda1',
  BlockDeviceMappings: [{ DeviceName: '/dev/sda1', Ebs: { VolumeSize: 8 } }],
  ...more,
});

/** Looks up the image of the workers alone. */
async function lookUp(spec, region = 'us-east-1', Images = []) {
  const { cloud, ec2, ssm } = mockCloud();
  ec2.on(DescribeImagesCommand).resolves({ Images });
  const subnets = [{ name: 'a', zone: `${region}a`, type: 'Public', cidr: '10.0.32.0/19' }];
  const { notices, ...loaded } = load(manifests({ subnets }, spec));
  const { cluster, groups } = resolveManifests(loaded);
  const workers = { cluster, groups: groups.slice(1) };
  const machines = await lookUpMachines(workers, cloud);
  const findings = [...checkMachines(workers, machines)].filter(({ path }) => path[1] === 'image');
  return {
    id: [...machines.images.values()][0]?.id,
    asked: listInputs(ec2, DescribeImagesCommand).map(({ Owners, Filters }) => `${Owners}/${Filters?.[0].Values}`),
    ssm: listCalls(ssm),
    messages: [...notices.filter((text) => text.includes('spec.image')), ...findings.map(({ message }) => message)],
  };
}

test.for([
  ['amazon.com', 'us-east-1', ['137112412989']],
  ['amazon', 'us-east-1', ['137112412989', 'amazon']],
  ['amazon', 'us-gov-west-1', ['045324592363', 'amazon']],
  ['debian11', 'us-east-1', ['136693071363']],
  ['flatcar', 'us-east-1', ['075585003325']],
  ['redhat', 'us-east-1', ['309956199498']],
  ['redhat.com', 'us-gov-east-1', ['219670896067']],
  ['rocky', 'us-east-1', ['792107900819']],
  ['rockylinux', 'us-east-1', ['792107900819']],
  ['ubuntu', 'eu-west-1', ['099720109477']],
  ['ubuntu', 'us-gov-west-1', ['513442679011']],
  ['ubuntu', 'cn-north-1', ['837727238323']],
  ['self', 'us-east-1', ['self']],
  ['111122223333', 'cn-north-1', ['111122223333']],
])('the owner %s in %s is %j', async ([owner, region, accounts]) => {
  const { asked } = await lookUp({ image: `${owner}/a/b-*` }, region);
  expect(asked).toEqual(accounts.map((account) => `${account}/a/b-*`));
});

test("in GovCloud the default image is found by Canonical's account, without SSM", async () => {
  expect(await lookUp({ machineType: 'm7g.large' }, 'us-gov-west-1')).toMatchObject({
    asked: ['513442679011/ubuntu/images/hvm-ssd*/ubuntu-*-24.04-arm64-server-*'],
    ssm: [],
  });
});

test.for([
  ['centos/a', 'us-east-1', 'the owner must be an account id'],
  ['debian/a', 'cn-north-1', 'does not know the account of debian in the aws-cn partition'],
  ['099720109477/a', 'us-gov-west-1', 'in another partition, so write ubuntu in its place'],
  ['099720109477/a', 'us-east-1', 'check the name'],
])('%s is missing in %s, and the error says why', async ([image, region, advice]) => {
  expect((await lookUp({ image }, region)).messages).toEqual([expect.stringContaining(advice)]);
});

test.for([
  ['m6i.large', 'ami-x86'],
  ['m7g.large', 'ami-arm'],
])('a name that matches both architectures gives %s the image %s', async ([machineType, id]) => {
  const images = [
    listed('ami-x86', { CreationDate: '2025' }),
    listed('ami-arm', { CreationDate: '2026', Architecture: 'arm64' }),
  ];
  expect(await lookUp({ image: 'redhat/RHEL-*', machineType }, 'us-east-1', images)).toMatchObject({
    id,
    messages: [],
  });
});

const warmPool = { poolState: 'Hibernated' };

test("a Hibernated pool's default image is one that AWS lists for hibernation", () => {
  const { fields } = planManifests(manifests({ warmPool }));
  expect(fields('LaunchTemplate/nodes.test.example.com').Image).toBe(
    'ssm:/aws/service/canonical/ubuntu/server/22.04/stable/current/amd64/hvm/ebs-gp2/ami-id',
  );
  expect(fields('LaunchTemplate/control.masters.test.example.com').Image).toContain('/24.04/');
});

const NOBLE = 'ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20251212';

test.for([
  [{ warmPool, image: `ubuntu/${NOBLE}` }, NOBLE, ['for hibernation']],
  [{ warmPool, image: 'ami-1' }, NOBLE, ['for hibernation']],
  [{ warmPool, image: 'ami-1' }, 'debian-12-amd64-20251006', ['for hibernation']],
  [{ warmPool, image: 'ami-1' }, 'ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-20251212', []],
  [{ warmPool: {}, image: 'ami-1' }, NOBLE, []],
  [{ image: 'flatcar/Flatcar-stable-*' }, 'Flatcar-stable-4230.2.3-hvm', ['read-only']],
])('%j, which EC2 calls %s, has the notices %j', async ([spec, Name, notices]) => {
  const { messages } = await lookUp(spec, 'us-east-1', [listed('ami-1', { Name })]);
  expect(messages).toEqual(notices.map((text) => expect.stringContaining(text)));
});
