import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DescribeSubnetsCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { formatDocuments } from '../../../../src/api/reading/document.js';
import { lookUpSubnetRanges } from '../../../../src/operations/update/kubeadm/subnet-ranges.js';
import { preview } from '../../../../src/operations/update/preview.js';
import { mockCloud, OWNED } from '../../../aws/mock-cloud.js';
import { cluster, manifests } from '../../../manifests.js';
import { scratch } from '../../../scratch.js';

const zones = (letters, cidrs = {}) => ({
  subnets: [...letters].map((name) => ({ name, zone: `us-east-1${name}`, type: 'Public', cidr: cidrs[name] })),
});

async function previewSubnets(...specs) {
  const [files, from] = specs.map((spec) => {
    const path = join(scratch(), 'cluster.yaml');
    writeFileSync(path, formatDocuments(manifests(spec)));
    return [path];
  });
  const { changes, notices } = await preview({ files, from });
  const subnets = changes.filter(({ kind }) => kind === 'Subnet');
  return { subnets: subnets.map(({ action, name, fields }) => `${action} ${name[0]} ${fields.CIDR}`), notices };
}

test("without any range, a cluster gets kOps's VPC, and is told if that is then full", async () => {
  expect(await previewSubnets({ ...zones('ab'), networkCIDR: undefined })).toEqual({
    subnets: ['create a 172.20.0.0/17', 'create b 172.20.128.0/17'],
    notices: [expect.stringContaining('spec.subnets: the assigned ranges fill the VPC')],
  });
});

test('a preview from older manifests keeps their ranges, assigned or stated', async () => {
  expect((await previewSubnets(zones('abcd'), zones('acd'))).subnets).toEqual(['create b 10.0.192.0/18']);
  expect((await previewSubnets(zones('a'), zones('a', { a: '10.0.7.0/24' }))).subnets).toEqual([]);
  expect((await previewSubnets(zones('a', { a: '10.0.0.0/16' }), zones('a'))).subnets).toEqual([]);
});

test.each([
  ['subnets[2].cidr: is missing, and the VPC has no free addresses; add a range to additionalNetworkCIDRs', {}],
  ['subnets[2].cidr: overlaps subnet b, which has 10.0.128.0/17', { c: '10.0.200.0/24' }],
])('%s', async (message, cidrs) => {
  await expect(previewSubnets(zones('abc', cidrs), zones('ab'))).rejects.toThrow(message);
});

test('a range of the VPC cannot go while an assigned subnet lies in it', async () => {
  const before = { ...zones('ab', { a: '10.0.0.0/16' }), additionalNetworkCIDRs: ['10.1.0.0/16'] };
  await expect(previewSubnets({ ...before, additionalNetworkCIDRs: [] }, before)).rejects.toThrow(
    'subnets[1].cidr: is 10.1.0.0/17, which cannot move',
  );
});

test('in an existing VPC a preview cannot know the range, and takes a stated one for the same', async () => {
  const shared = (cidrs) => ({ ...zones('a', cidrs), networkID: 'vpc-1' });
  expect((await previewSubnets(shared())).subnets).toEqual(['create a (known after apply)']);
  expect((await previewSubnets(shared({ a: '10.0.7.0/24' }), shared())).subnets).toEqual([]);
});

test("an update keeps what AWS has, and goes around an existing VPC's other subnets", async () => {
  const { cloud, ec2 } = mockCloud();
  const Tags = [...OWNED, { Key: 'kwarm/name', Value: 'a.test.example.com' }];
  ec2.on(DescribeSubnetsCommand).resolves({ Subnets: [{ SubnetId: 'subnet-1', CidrBlock: '10.0.7.0/24', Tags }] });
  const network = { ranges: ['10.0.0.0/16'], subnets: new Map([['subnet-2', { range: '10.0.128.0/18', tags: {} }]]) };
  const manifest = cluster({ ...zones('ab'), networkID: 'vpc-1', networkCIDR: undefined });
  const { ranges, findings } = await lookUpSubnetRanges(manifest, network, cloud);
  expect({ ...Object.fromEntries(ranges), findings }).toEqual({ a: '10.0.7.0/24', b: '10.0.64.0/18', findings: [] });
});
