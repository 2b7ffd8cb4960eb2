/** Moto keeps the network. The front adds the paging, filters, tokens and dependencies that it lacks. */
import { AwsError } from '../front/errors.js';
import { FORWARD } from '../front/forward.js';
import { ec2Page, matchesFilters } from './filters.js';
import { once } from './idempotency.js';
import { existingInstances } from './instances.js';

export async function DescribeSubnets(cloud, request) {
  const { SubnetIds, Filters } = request;
  const { Subnets = [] } = await cloud.moto.ec2.describeSubnets({ SubnetIds, Filters });
  return ec2Page(cloud, 'Subnets', Subnets, request, SubnetIds);
}

export async function DescribeNatGateways(cloud, request) {
  const { NatGatewayIds, Filter } = request;
  const { NatGateways = [] } = await cloud.moto.ec2.describeNatGateways({ NatGatewayIds });
  const gateways = NatGateways.filter((gateway) =>
    matchesFilters(gateway, Filter, {
      'nat-gateway-id': gateway.NatGatewayId,
      'subnet-id': gateway.SubnetId,
      'vpc-id': gateway.VpcId,
      state: gateway.State,
    }),
  );
  return ec2Page(cloud, 'NatGateways', gateways, request, NatGatewayIds);
}

export const CreateNatGateway = once((cloud, request) => cloud.moto.ec2.createNatGateway(request));

export async function DeleteNatGateway(cloud, { NatGatewayId }) {
  const { NatGateways = [] } = await cloud.moto.ec2.describeNatGateways({ NatGatewayIds: [NatGatewayId] });
  const held = NatGateways.filter(({ State }) => State !== 'deleted').flatMap((each) => each.NatGatewayAddresses);
  for (const { AssociationId } of held) if (AssociationId) await cloud.moto.ec2.disassociateAddress({ AssociationId });
  return FORWARD;
}

export async function DescribeVpcEndpoints(cloud, request) {
  const { VpcEndpointIds, Filters } = request;
  const { VpcEndpoints = [] } = await cloud.moto.ec2.describeVpcEndpoints({ VpcEndpointIds });
  const endpoints = VpcEndpoints.filter((each) =>
    matchesFilters(each, Filters, { 'vpc-endpoint-id': each.VpcEndpointId, 'vpc-id': each.VpcId }),
  );
  return ec2Page(cloud, 'VpcEndpoints', endpoints, request, VpcEndpointIds);
}

export const CreateVpcEndpoint = once((cloud, request) => cloud.moto.ec2.createVpcEndpoint(request));

export async function DeleteSubnet(cloud, { SubnetId }) {
  const { NatGateways = [] } = await cloud.moto.ec2.describeNatGateways({});
  const inUse =
    existingInstances(cloud).some(({ subnet }) => subnet.SubnetId === SubnetId) ||
    balancers(cloud).some(({ AvailabilityZones }) => AvailabilityZones.some((zone) => zone.SubnetId === SubnetId)) ||
    NatGateways.some((gateway) => gateway.SubnetId === SubnetId && gateway.State !== 'deleted');
  return unless(inUse, `The subnet '${SubnetId}' has dependencies and cannot be deleted.`);
}

export async function DeleteSecurityGroup(cloud, { GroupId }) {
  const { SecurityGroups } = await cloud.moto.ec2.describeSecurityGroups({});
  const rules = SecurityGroups.filter((group) => group.GroupId !== GroupId).flatMap((group) => [
    ...(group.IpPermissions ?? []),
    ...(group.IpPermissionsEgress ?? []),
  ]);
  const inUse =
    existingInstances(cloud).some(({ securityGroups }) => securityGroups.includes(GroupId)) ||
    balancers(cloud).some((balancer) => balancer.SecurityGroups?.includes(GroupId)) ||
    rules.some(({ UserIdGroupPairs = [] }) => UserIdGroupPairs.some((pair) => pair.GroupId === GroupId));
  return unless(inUse, `resource ${GroupId} has a dependent object`);
}

export function DetachInternetGateway(cloud, { VpcId }) {
  const inUse =
    existingInstances(cloud).some(
      (one) => one.subnet.VpcId === VpcId && one.publicAddress && one.state !== 'stopped',
    ) || balancers(cloud).some((balancer) => balancer.VpcId === VpcId && balancer.Scheme !== 'internal');
  return unless(inUse, `Network ${VpcId} has some mapped public address(es).`);
}

function balancers(cloud) {
  return [...cloud.balancers.loadBalancers.values()];
}

function unless(inUse, message) {
  if (inUse) throw new AwsError('DependencyViolation', message);
  return FORWARD;
}
