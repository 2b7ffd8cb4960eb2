import type { Filter, RouteTable, SecurityGroup, Subnet, Vpc, VpcEndpoint } from '@aws-sdk/client-ec2';
import { collect } from '../../clients/aws/paging.js';
import type { Cloud } from '../cloud.js';

/** Reads by filters, which unlike a list of ids let a call succeed where one is missing. */

type Ec2 = Pick<Cloud, 'ec2'>;

export function describeVpcs({ ec2 }: Ec2, Filters: Filter[]): Promise<Vpc[]> {
  return collect(ec2.paginateDescribeVpcs({ Filters }), (page) => page.Vpcs);
}

export function describeSubnets({ ec2 }: Ec2, Filters: Filter[]): Promise<Subnet[]> {
  return collect(ec2.paginateDescribeSubnets({ Filters }), (page) => page.Subnets);
}

export function describeRouteTables({ ec2 }: Ec2, Filters: Filter[]): Promise<RouteTable[]> {
  return collect(ec2.paginateDescribeRouteTables({ Filters }), (page) => page.RouteTables);
}

export function describeSecurityGroups({ ec2 }: Ec2, Filters: Filter[]): Promise<SecurityGroup[]> {
  return collect(ec2.paginateDescribeSecurityGroups({ Filters }), (page) => page.SecurityGroups);
}

export function describeVpcEndpoints({ ec2 }: Ec2, Filters: Filter[]): Promise<VpcEndpoint[]> {
  return collect(ec2.paginateDescribeVpcEndpoints({ Filters }), (page) => page.VpcEndpoints);
}

/** EC2 writes the state in lower case, whatever the SDK's type says. */
export function isLiveEndpoint({ State }: VpcEndpoint): boolean {
  return !/^delet/i.test(State ?? '');
}
