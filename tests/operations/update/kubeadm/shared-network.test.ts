import * as aws from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { lookUpNetwork } from '../../../../src/operations/update/kubeadm/shared-network.js';
import { mockCloud, OWNED } from '../../../aws/mock-cloud.js';
import { cluster } from '../../../manifests.js';

const range = (CidrBlock, State = 'associated') => ({ CidrBlock, CidrBlockState: { State } });
const subnet = (SubnetId, CidrBlock, Tags = []) => ({ SubnetId, CidrBlock, Tags, AvailabilityZone: 'us-east-1a' });
const one = (more) => ({ subnets: [{ name: 'a', zone: 'us-east-1a', type: 'Private', ...more }] });

function lookUp(spec, more = []) {
  const { cloud, ec2 } = mockCloud();
  const CidrBlockAssociationSet = [range('10.0.0.0/16'), range('10.1.0.0/16', 'disassociated'), ...more];
  ec2.on(aws.DescribeVpcsCommand, { VpcIds: ['vpc-1'] }).resolves({ Vpcs: [{ CidrBlockAssociationSet }] });
  ec2.on(aws.DescribeSubnetsCommand).resolves({
    Subnets: [
      subnet('subnet-1', '10.0.1.0/24'),
      subnet('subnet-2', '10.0.2.0/24', OWNED),
      subnet('subnet-3', '10.0.3.0/24', [{ Key: 'kubernetes.io/cluster/other', Value: 'shared' }]),
    ],
  });
  ec2.on(aws.DescribeAddressesCommand).resolves({ Addresses: [{ PublicIp: '192.0.2.1', Tags: OWNED }] });
  const manifest = cluster({ networkID: 'vpc-1', ...one({ id: 'subnet-1' }), ...spec });
  return lookUpNetwork(manifest, { ...cloud, region: 'us-east-1' });
}

async function listFindings(spec, more = []) {
  const { findings } = await lookUp(spec, more);
  return findings.map(({ severity, path, message }) => `${severity} ${path.slice(1).join('.')}: ${message}`);
}

test("an existing subnet, and one that is already the cluster's own, pass", async () => {
  expect(await listFindings({})).toEqual([]);
  expect(await listFindings(one({ cidr: '10.0.2.0/24' }))).toEqual([]);
});

test.each([
  ['error networkID: us-east-1 has no VPC', { networkID: 'vpc-2' }],
  ['error additionalNetworkCIDRs.0: must be a range of vpc-1', { additionalNetworkCIDRs: ['10.1.0.0/16'] }],
  ['error subnets.0.id: vpc-1 has no subnet', one({ id: 'subnet-9' })],
  ['error subnets.0.zone: must be us-east-1a', one({ id: 'subnet-1', zone: 'us-east-1b' })],
  ['error subnets.0.cidr: must be 10.0.1.0/24', one({ id: 'subnet-1', cidr: '10.0.9.0/24' })],
  ['error subnets.0.cidr: must lie within', one({ cidr: '10.1.0.0/24' })],
  ['error subnets.0.cidr: overlaps subnet-1', one({ cidr: '10.0.0.0/23' })],
  ['error subnets.0.type: vpc-1 has no internet gateway', one({ cidr: '10.0.9.0/24', type: 'Public' })],
  ['error subnets.0.publicIP: the account has no', one({ cidr: '10.0.9.0/24', publicIP: '192.0.2.2' })],
  ["error subnets.0.publicIP: is the cluster's own", one({ cidr: '10.0.9.0/24', publicIP: '192.0.2.1' })],
  ['notice subnets.0.id: is tagged for a cluster', one({ id: 'subnet-3' })],
])('%s', async (start, spec) => {
  expect(await listFindings(spec)).toEqual([expect.stringContaining(start)]);
});

test("a range of the VPC that the manifest does not name must still be clear of the pods'", async () => {
  expect(await listFindings({}, [range('100.96.0.0/16')])).toEqual([expect.stringContaining('podCIDR')]);
});

test("a VPC's ranges are sorted, so that the order in which EC2 lists them changes no node config", async () => {
  const { facts } = await lookUp({}, [range('10.9.0.0/16'), range('10.2.0.0/16')]);
  expect(facts.vpcRanges).toEqual(['10.0.0.0/16', '10.2.0.0/16', '10.9.0.0/16']);
});
