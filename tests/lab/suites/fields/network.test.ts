import { describe, expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { inventory } from '../../inventory.js';
import { labForSuite } from '../../suite.js';

const lab = await labForSuite({ boots: () => false });
const { ec2, elb } = lab.aws;
const [A, B] = ['us-east-1a', 'us-east-1b'];
const ANYONE = ['0.0.0.0/0', '::/0'];

/** All but the state store. */
const account = async () => ({ ...(await inventory(lab)), Buckets: [] });

function clusterWith(name, spec) {
  const cluster = new Cluster(lab, name);
  Object.assign(cluster.spec, { networking: { cni: {} }, ...spec });
  return cluster;
}

/** The table that a subnet is associated with, as destination to target. */
function listRoutes({ Subnets, RouteTables }, range) {
  const { SubnetId } = Subnets.find(({ CidrBlock }) => CidrBlock === range);
  const { Routes } = RouteTables.find(({ Associations = [] }) =>
    Associations.some((each) => each.SubnetId === SubnetId),
  );
  const target = (route) => route.NatGatewayId ?? route.TransitGatewayId ?? route.GatewayId;
  return Object.fromEntries(Routes.map((route) => [route.DestinationCidrBlock, target(route)]));
}

/** A VPC as a network team would hand it over: a public and a private subnet, with their gateways and routes. */
async function makeVpc() {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.8.0.0/16' })).Vpc;
  await ec2.associateVpcCidrBlock({ VpcId, CidrBlock: '10.9.0.0/16' });
  const GatewayId = (await ec2.createInternetGateway({})).InternetGateway.InternetGatewayId;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId: GatewayId });
  const subnet = async (CidrBlock, target) => {
    const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock, AvailabilityZone: A })).Subnet;
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', ...target });
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    return SubnetId;
  };
  const open = await subnet('10.8.0.0/24', { GatewayId });
  const { AllocationId } = await ec2.allocateAddress({ Domain: 'vpc' });
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId: open, AllocationId })).NatGateway;
  const closed = await subnet('10.8.1.0/24', { NatGatewayId });
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'api', Description: 'Who reaches the API' });
  const spare = await ec2.allocateAddress({ Domain: 'vpc' });
  return { VpcId, GatewayId, NatGatewayId, GroupId, open, closed, spare };
}

describe('a shared VPC', async () => {
  const vpc = await makeVpc();
  const sharing = (name) =>
    clusterWith(name, {
      networkID: vpc.VpcId,
      networkCIDR: '10.8.0.0/16',
      additionalNetworkCIDRs: ['10.9.0.0/16'],
      api: { loadBalancer: { type: 'Public', securityGroupOverride: vpc.GroupId, subnets: [{ name: 'open-a' }] } },
      subnets: [
        { name: A, zone: A, type: 'Private', id: vpc.closed },
        { name: 'open-a', zone: A, type: 'Utility', id: vpc.open },
        { name: 'more', zone: A, type: 'Private', cidr: '10.9.0.0/24', egress: vpc.NatGatewayId },
        { name: 'open-b', zone: B, type: 'Utility', cidr: '10.8.2.0/24' },
        { name: 'closed-b', zone: B, type: 'Private', publicIP: vpc.spare.PublicIp },
      ],
    });

  test('is left as it was', async () => {
    const before = await account();
    const cluster = sharing('shared.lab.test');
    const since = lab.calls.length;
    await cluster.apply();
    const during = await account();
    expect.soft(listRoutes(during, '10.9.0.0/24')['0.0.0.0/0']).toBe(vpc.NatGatewayId);
    expect.soft(listRoutes(during, '10.8.2.0/24')['0.0.0.0/0']).toBe(vpc.GatewayId);
    const own = during.NatGateways.find(
      (each) => each.NatGatewayId === listRoutes(during, '10.8.128.0/18')['0.0.0.0/0'],
    );
    expect.soft(own.NatGatewayAddresses).toMatchObject([{ AllocationId: vpc.spare.AllocationId }]);
    const { LoadBalancers } = await elb.describeLoadBalancers({});
    expect.soft(LoadBalancers.find(({ Scheme }) => Scheme === 'internet-facing')).toMatchObject({
      AvailabilityZones: [{ SubnetId: vpc.open }],
      SecurityGroups: expect.arrayContaining([vpc.GroupId]),
    });

    await cluster.delete();
    expect.soft(await account()).toEqual(before);
    // Nor was anything changed and put back: what is not the cluster's is named only as a place or a target.
    const idsIn = (value) => JSON.stringify(value).match(/\b[a-z]+-[0-9a-f]{8,}/g) ?? [];
    const theirs = new Set(idsIn(before));
    const naming = lab.calls
      .slice(since)
      .filter(({ service, action }) => service === 'ec2' && !/^(Describe|Get)/.test(action))
      .filter(({ params }) => idsIn(params).some((id) => theirs.has(id)));
    expect([...new Set(naming.map(({ action }) => action))].sort()).toEqual([
      'CreateNatGateway',
      'CreateRoute',
      'CreateRouteTable',
      'CreateSecurityGroup',
      'CreateSubnet',
    ]);
    const tables = naming.filter(({ action }) => action === 'CreateRoute').map(({ params }) => params.RouteTableId);
    expect(tables.filter((id) => theirs.has(id))).toEqual([]);
  });

  test('that the manifest describes wrongly is refused before any write', async () => {
    const before = await account();
    const cluster = sharing('mistaken.lab.test');
    cluster.spec.subnets[2].cidr = '10.8.0.0/25';
    await expect(cluster.apply()).rejects.toThrow(`spec.subnets[2].cidr: overlaps ${vpc.open}`);
    expect(await account()).toEqual(before);
  });
});

describe("a VPC of the cluster's own", async () => {
  const { TransitGatewayId } = (await ec2.createTransitGateway({})).TransitGateway;
  const more = (name, cidr) => ({ name, zone: A, type: 'Private', cidr });
  const cluster = clusterWith('own.lab.test', {
    additionalNetworkCIDRs: ['172.21.0.0/16', '172.22.0.0/16'],
    topology: { dns: { type: 'None' } },
    kubernetesApiAccess: ANYONE,
    sshAccess: ANYONE,
    nodePortAccess: ['2001:DB8::/32'],
    subnets: [
      more(A, '172.21.0.0/20'),
      { name: 'utility', zone: A, type: 'Utility' },
      { ...more('more', '172.22.0.0/20'), additionalRoutes: [{ cidr: '192.168.0.0/16', target: TransitGatewayId }] },
    ],
  });
  let before;

  test('gets its ranges, NAT, routes and IPv6 rules', async () => {
    before = await account();
    await cluster.apply();
    const now = await account();
    expect(listRoutes(now, '172.22.0.0/20')).toMatchObject({
      '0.0.0.0/0': expect.stringMatching(/^nat-/),
      '192.168.0.0/16': TransitGatewayId,
    });
    const rules = now.SecurityGroups.flatMap(({ IpPermissions = [] }) => IpPermissions).flatMap(
      ({ FromPort, Ipv6Ranges = [] }) => Ipv6Ranges.map(({ CidrIpv6 }) => `${FromPort} ${CidrIpv6}`),
    );
    expect(new Set(rules)).toEqual(new Set(['22 ::/0', '443 ::/0', '30000 2001:db8::/32']));
  });

  test('loses a range, its subnet and its route in one apply, and keeps a route that was added by hand', async () => {
    const { RouteTables } = await account();
    const { RouteTableId } = RouteTables.find(({ Routes }) => Routes.some((each) => each.TransitGatewayId));
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '10.200.0.0/16', TransitGatewayId });
    cluster.spec.additionalNetworkCIDRs.pop();
    cluster.spec.subnets.pop();
    const since = lab.calls.length;
    await cluster.apply();
    const actions = lab.calls.slice(since).map(({ action }) => action);
    expect(actions.filter((name) => /^(DeleteSubnet|DisassociateVpc)/.test(name))).toEqual([
      'DeleteSubnet',
      'DisassociateVpcCidrBlock',
    ]);
    const routes = listRoutes(await account(), '172.21.0.0/20');
    expect({ removed: routes['192.168.0.0/16'], remaining: routes['10.200.0.0/16'] }).toEqual({
      removed: undefined,
      remaining: TransitGatewayId,
    });
  });

  test('gains an S3 endpoint on each of its route tables, after a notice', async () => {
    cluster.spec.s3Endpoint = true;
    await cluster.store();
    const { stderr } = await cluster.kwarm(['update', 'cluster']);
    expect(stderr).toContain('Adding the S3 endpoint resets open connections to S3');
    await cluster.update();
    const { VpcEndpoints, RouteTables } = await account();
    const routed = RouteTables.filter(({ Routes }) => Routes.some(({ GatewayId }) => GatewayId?.startsWith('vpce-')));
    expect({ endpoints: VpcEndpoints.length, routed: routed.length }).toEqual({ endpoints: 1, routed: 2 });
  });

  test('gains a zone with an assigned range, and nothing that exists changes', async () => {
    const listRanges = async () =>
      (await account()).Subnets.filter(({ Tags = [] }) => Tags.some(({ Value }) => Value === cluster.name))
        .map(({ CidrBlock }) => CidrBlock)
        .sort();
    expect(await listRanges()).toEqual(['172.20.0.0/19', '172.21.0.0/20']);
    // Laid out afresh, the utility subnet would now be a /20.
    cluster.spec.subnets.push({ name: B, zone: B, type: 'Private', egress: 'External' });
    await cluster.store();
    const changes = await cluster.plan();
    expect(changes.filter(({ kind }) => kind !== 'NetworkLoadBalancer')).toMatchObject([
      { action: 'create', kind: 'Subnet', name: `${B}.${cluster.name}` },
    ]);
    await cluster.update();
    expect(await listRanges()).toEqual(['172.20.0.0/19', '172.20.128.0/17', '172.21.0.0/20']);
  });

  test('is deleted whole', async () => {
    await cluster.delete();
    expect(await account()).toEqual(before);
  });
});

describe('a network plugin', () => {
  test('Calico gets its rules, and then cannot be exchanged', async () => {
    const cluster = clusterWith('calico.lab.test', { networking: { calico: {} } });
    await cluster.apply();
    const rules = (await account()).SecurityGroups.flatMap(({ IpPermissions = [] }) => IpPermissions);
    expect(rules.map(({ IpProtocol }) => IpProtocol)).toContain('4');
    cluster.spec.networking = { calico: { ipipMode: 'Always' } };
    await expect(cluster.apply()).rejects.toThrow('made with the encapsulation IPIPCrossSubnet');
    await cluster.delete();
  });

  test("the VPC CNI's pods are limited by the instance type, and its leaked interface goes with the cluster", async () => {
    const before = await account();
    const cluster = clusterWith('vpc.lab.test', { networking: { amazonvpc: {} }, nonMasqueradeCIDR: '172.20.0.0/16' });
    await cluster.apply();
    const { Groups, Subnets } = await account();
    const { Tags, VPCZoneIdentifier } = Groups.find((each) => each.AutoScalingGroupName === cluster.groupName());
    expect(Tags.find(({ Key }) => Key.endsWith('/resources/pods')).Value).toBe('17');
    const owner = Subnets.find(({ SubnetId }) => SubnetId === VPCZoneIdentifier).Tags.filter(
      ({ Key }) => Key === 'kwarm/cluster-id',
    );
    const { NetworkInterface: leaked } = await ec2.createNetworkInterface({
      SubnetId: VPCZoneIdentifier,
      Description: 'aws-K8S-i-0123456789abcdef0',
      TagSpecifications: [{ ResourceType: 'network-interface', Tags: owner }],
    });
    await cluster.delete();
    const { NetworkInterfaces } = await ec2.describeNetworkInterfaces({});
    expect(NetworkInterfaces.map((each) => each.NetworkInterfaceId)).not.toContain(leaked.NetworkInterfaceId);
    expect(await account()).toEqual(before);
  });
});
