import type { DescribeAddressesCommandInput } from '@aws-sdk/client-ec2';
import { collect } from '../../clients/aws/paging.js';
import type { Cloud } from '../cloud.js';
import { type TagList, type Tags, parseTags } from '../tags.js';

/** Something of the user's that a route leads to, or the address for a NAT gateway. */
export interface RouteTarget {
  /** The VPCs from which a route may lead to it. Absent where it belongs to none. */
  vpcs?: (string | undefined)[];
  tags: Tags;
}

interface Listed {
  id?: string;
  state?: string;
  vpcs?: RouteTarget['vpcs'];
  Tags: TagList;
}

/** EC2 goes on listing these for an hour or more. */
const GONE = ['deleting', 'deleted', 'failed', 'rejected', 'expired', 'shutting-down', 'terminated'];

/** By the id's prefix. A filter, unlike a list of ids, lets the call succeed where the id is missing or malformed. */
const READS: Record<string, (ec2: Cloud['ec2'], Values: string[]) => Promise<Listed[]>> = {
  async eipalloc(ec2, Values) {
    const request: DescribeAddressesCommandInput = { Filters: [{ Name: 'allocation-id', Values }] };
    const { Addresses = [] } = await ec2.describeAddresses(request);
    return Addresses.map(({ AllocationId: id, Tags }) => ({ id, Tags }));
  },

  async i(ec2, Values) {
    const pages = ec2.paginateDescribeInstances({ Filters: [{ Name: 'instance-id', Values }] });
    const all = await collect(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
    return all.map(({ InstanceId: id, State, VpcId, Tags }) => ({ id, state: State?.Name, vpcs: [VpcId], Tags }));
  },

  async igw(ec2, Values) {
    const pages = ec2.paginateDescribeInternetGateways({ Filters: [{ Name: 'internet-gateway-id', Values }] });
    const all = await collect(pages, (page) => page.InternetGateways);
    return all.map(({ InternetGatewayId: id, Attachments, Tags }) => ({ id, vpcs: [Attachments?.[0]?.VpcId], Tags }));
  },

  async nat(ec2, Values) {
    const pages = ec2.paginateDescribeNatGateways({ Filter: [{ Name: 'nat-gateway-id', Values }] });
    const all = await collect(pages, (page) => page.NatGateways);
    return all.map(({ NatGatewayId: id, State: state, VpcId, Tags }) => ({ id, state, vpcs: [VpcId], Tags }));
  },

  async pcx(ec2, Values) {
    const Filters = [{ Name: 'vpc-peering-connection-id', Values }];
    const pages = ec2.paginateDescribeVpcPeeringConnections({ Filters });
    const all = await collect(pages, (page) => page.VpcPeeringConnections);
    return all.map(({ VpcPeeringConnectionId: id, Status, RequesterVpcInfo, AccepterVpcInfo, Tags }) => ({
      id,
      state: Status?.Code,
      vpcs: [RequesterVpcInfo?.VpcId, AccepterVpcInfo?.VpcId],
      Tags,
    }));
  },

  async tgw(ec2, Values) {
    const pages = ec2.paginateDescribeTransitGateways({ Filters: [{ Name: 'transit-gateway-id', Values }] });
    const all = await collect(pages, (page) => page.TransitGateways);
    return all.map(({ TransitGatewayId: id, State: state, Tags }) => ({ id, state, Tags }));
  },
};

/** The targets that exist among these ids. It makes one call for each type of target. */
export async function findRouteTargets(ids: string[], { ec2 }: Pick<Cloud, 'ec2'>): Promise<Map<string, RouteTarget>> {
  const listed = await Promise.all(
    Object.entries(READS).map(async ([prefix, read]) => {
      const matchingIds = ids.filter((id) => id.startsWith(`${prefix}-`));
      return matchingIds.length > 0 ? read(ec2, matchingIds) : [];
    }),
  );
  const alive = listed.flat().filter(({ state = '' }) => !GONE.includes(state));
  return new Map(alive.map(({ id = '', vpcs, Tags }) => [id, { vpcs, tags: parseTags(Tags) }]));
}
