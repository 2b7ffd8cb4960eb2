import * as aws from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { lookUpNetwork } from '../../../../src/operations/update/kubeadm/shared-network.js';
import { listCalls, mockCloud, OWNED } from '../../../aws/mock-cloud.js';
import { cluster } from '../../../manifests.js';

const to = (target) => ({ additionalRoutes: [{ cidr: '192.168.0.0/16', target }] });

async function lookUp(subnet, Vpcs = [{ VpcId: 'vpc-1' }]) {
  const { cloud, ec2 } = mockCloud();
  ec2.on(aws.DescribeVpcsCommand).resolves({ Vpcs });
  ec2.on(aws.DescribeAddressesCommand).resolves({
    Addresses: [{ AllocationId: 'eipalloc-1' }, { AllocationId: 'eipalloc-2', Tags: OWNED }],
  });
  ec2.on(aws.DescribeInstancesCommand).resolves({
    Reservations: [{ Instances: [{ InstanceId: 'i-1', VpcId: 'vpc-1', State: { Name: 'running' } }] }],
  });
  ec2.on(aws.DescribeInternetGatewaysCommand).resolves({
    InternetGateways: [
      { InternetGatewayId: 'igw-1', Attachments: [{ VpcId: 'vpc-1' }] },
      { InternetGatewayId: 'igw-2' },
    ],
  });
  ec2.on(aws.DescribeNatGatewaysCommand).resolves({
    NatGateways: [
      { NatGatewayId: 'nat-1', VpcId: 'vpc-1', State: 'available' },
      { NatGatewayId: 'nat-2', VpcId: 'vpc-2', State: 'available' },
      { NatGatewayId: 'nat-3', VpcId: 'vpc-1', State: 'deleted' },
    ],
  });
  ec2.on(aws.DescribeVpcPeeringConnectionsCommand).resolves({
    VpcPeeringConnections: [
      { VpcPeeringConnectionId: 'pcx-1', RequesterVpcInfo: { VpcId: 'vpc-2' }, AccepterVpcInfo: { VpcId: 'vpc-1' } },
    ],
  });
  ec2.on(aws.DescribeTransitGatewaysCommand).resolves({ TransitGateways: [{ TransitGatewayId: 'tgw-1' }] });
  const subnets = [{ name: 'a', zone: 'us-east-1a', type: 'Private', cidr: '10.0.1.0/24', ...subnet }];
  const { findings } = await lookUpNetwork(cluster({ subnets }), { ...cloud, region: 'us-east-1' });
  return {
    errors: findings.map(({ path, message }) => `${path.slice(3).join('.')}: ${message}`),
    calls: listCalls(ec2),
  };
}

test.each([
  ...['eipalloc-1', 'i-1', 'nat-1', 'tgw-1'].map((egress) => ({ egress })),
  ...['i-1', 'igw-1', 'nat-1', 'pcx-1', 'tgw-1'].map(to),
])('%j passes', async (subnet) => {
  expect((await lookUp(subnet)).errors).toEqual([]);
});

test.each([
  ['egress: the account has no nat-9 in us-east-1', { egress: 'nat-9' }],
  ['egress: the account has no nat-3', { egress: 'nat-3' }],
  ['egress: the account has no eipalloc-9', { egress: 'eipalloc-9' }],
  ['egress: nat-2 belongs to vpc-2, and the cluster is in vpc-1', { egress: 'nat-2' }],
  ["egress: is the cluster's own address", { egress: 'eipalloc-2' }],
  ['additionalRoutes.0.target: the account has no tgw-9', to('tgw-9')],
  ['additionalRoutes.0.target: igw-2 belongs to no VPC', to('igw-2')],
])('%s', async (start, subnet) => {
  expect((await lookUp(subnet)).errors).toEqual([expect.stringContaining(start)]);
});

test('a VPC that is yet to be made can have only a transit gateway or an address', async () => {
  expect((await lookUp(to('pcx-1'), [])).errors).toEqual([expect.stringContaining('kwarm is to make a new VPC')]);
  expect((await lookUp({ egress: 'eipalloc-1', ...to('tgw-1') }, [])).errors).toEqual([]);
});

test.each([{}, { egress: 'External' }, { id: 'subnet-1', egress: 'nat-9' }])('%j costs no call', async (subnet) => {
  expect(await lookUp(subnet)).toEqual({ errors: [], calls: [] });
});
