import { hasCode } from '../../clients/aws/error.js';
import { collect } from '../../clients/aws/paging.js';
import { type Cloud, readEach } from '../cloud.js';
import { deleteWhenUnused } from '../ec2-resource.js';
import { isOwned } from '../tags.js';
import {
  describeRouteTables,
  describeSecurityGroups,
  describeSubnets,
  describeVpcEndpoints,
  isLiveEndpoint,
} from './describe.js';

/**
 * Other people's resources that use one of the cluster's. EC2 then refuses the deletion, and does not say what blocks
 * it.
 */
export interface Dependents {
  id: string;
  /** Describes the dependents that will not go away by themselves. */
  listPermanent(cloud: Cloud): Promise<string[]>;
  /** The filter that finds the resource's network interfaces, which may still go away. */
  interfaceFilter?: string;
}

// Long enough for what was just deleted to leave EC2's lists.
const GRACE_SECONDS = 30;

/** Like `deleteWhenUnused`, but fails with the names of what is in the way. kwarm deletes none of that. */
export async function deleteOrReportDependents(
  cloud: Cloud,
  dependents: Dependents,
  call: () => Promise<unknown>,
): Promise<void> {
  const blockedBy = (users: string[], cause: Error): Error =>
    new Error(
      `${dependents.id} is still used by ${users.join(', ')}. Remove what is named, then run the command again.`,
      { cause },
    );
  try {
    await deleteWhenUnused(cloud, call, GRACE_SECONDS);
    return;
  } catch (error) {
    if (!hasCode(error, 'DependencyViolation')) throw error;
    const listPermanent = await dependents.listPermanent(cloud);
    if (listPermanent.length > 0) throw blockedBy(listPermanent, error);
  }
  try {
    await deleteWhenUnused(cloud, call);
  } catch (error) {
    if (!hasCode(error, 'DependencyViolation')) throw error;
    const interfaces = await describeInterfaces(cloud, dependents);
    throw interfaces.length > 0 ? blockedBy(interfaces, error) : error;
  }
}

/** A VPC's default security group and main route table go with it. */
export function vpcDependents(id: string): Dependents {
  const inVpc = [{ Name: 'vpc-id', Values: [id] }];
  const listPermanent = async (cloud: Cloud): Promise<string[]> => [
    ...(await describeEndpoints(cloud, id)),
    ...(await describeSecurityGroups(cloud, inVpc))
      .filter(({ GroupName, Tags }) => GroupName !== 'default' && !isOwned(Tags, cloud))
      .map(({ GroupId = '', GroupName = '' }) => `security group ${GroupId} (${GroupName})`),
    ...(await describeSubnets(cloud, inVpc))
      .filter(({ Tags }) => !isOwned(Tags, cloud))
      .map(({ SubnetId = '' }) => `subnet ${SubnetId}`),
    ...(await describeRouteTables(cloud, inVpc))
      .filter(({ Associations, Tags }) => !Associations?.some(({ Main }) => Main) && !isOwned(Tags, cloud))
      .map(({ RouteTableId = '' }) => `route table ${RouteTableId}`),
  ];
  return { id, listPermanent, interfaceFilter: 'vpc-id' };
}

export function subnetDependents(id: string, vpc: string): Dependents {
  return { id, listPermanent: (cloud) => describeEndpoints(cloud, vpc, id), interfaceFilter: 'subnet-id' };
}

export function securityGroupDependents(id: string): Dependents {
  const listPermanent = (cloud: Cloud): Promise<string[]> =>
    readEach(
      Object.entries({ inbound: 'ip-permission.group-id', outbound: 'egress.ip-permission.group-id' }),
      async ([direction, Name]) =>
        (await describeSecurityGroups(cloud, [{ Name, Values: [id] }]))
          .filter(({ GroupId, Tags }) => GroupId !== id && !isOwned(Tags, cloud))
          .map(
            ({ GroupId = '', GroupName = '' }) => `an ${direction} rule of security group ${GroupId} (${GroupName})`,
          ),
    );
  return { id, listPermanent, interfaceFilter: 'group-id' };
}

export function routeTableDependents(id: string): Dependents {
  const listPermanent = async (cloud: Cloud): Promise<string[]> =>
    (await describeRouteTables(cloud, [{ Name: 'route-table-id', Values: [id] }]))
      .flatMap(({ Associations = [] }) => Associations)
      .map(
        ({ SubnetId, GatewayId }) => `its association with ${SubnetId ?? GatewayId ?? 'the VPC, as its main table'}`,
      );
  return { id, listPermanent };
}

async function describeEndpoints(cloud: Cloud, vpc: string, subnet?: string): Promise<string[]> {
  return (await describeVpcEndpoints(cloud, [{ Name: 'vpc-id', Values: [vpc] }]))
    .filter(isLiveEndpoint)
    .filter(({ Tags, SubnetIds = [] }) => !isOwned(Tags, cloud) && (!subnet || SubnetIds.includes(subnet)))
    .map(({ VpcEndpointId = '', ServiceName = '' }) => `VPC endpoint ${VpcEndpointId} (${ServiceName})`);
}

async function describeInterfaces({ ec2 }: Cloud, { id, interfaceFilter }: Dependents): Promise<string[]> {
  if (!interfaceFilter) return [];
  const pages = ec2.paginateDescribeNetworkInterfaces({ Filters: [{ Name: interfaceFilter, Values: [id] }] });
  return (await collect(pages, (page) => page.NetworkInterfaces)).map(
    ({ NetworkInterfaceId = '', Attachment, Description }) =>
      `network interface ${NetworkInterfaceId} (${Attachment?.InstanceId ?? (Description || 'no description')})`,
  );
}
