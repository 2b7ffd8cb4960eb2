import type { Cloud } from '../../aws/cloud.js';
import { describeSubnets, describeVpcs } from '../../aws/network/describe.js';
import { batches } from '../../clients/aws/paging.js';
import { UNKNOWN } from '../../engine/values.js';
import type { GroupFootprint } from './footprint.js';

/** What the network decides for an instance whose launch template does not. */
export interface NetworkDefaults {
  /** The VPC makes every instance a dedicated one. */
  isDedicated: boolean;
  /** The subnets that give each instance a public address. */
  addressingSubnets: Set<string>;
}

/** `vpcId` is that of an existing VPC, for a plan that has yet to make the subnets. */
export async function readNetworkDefaults(
  groups: GroupFootprint[],
  cloud: Cloud,
  vpcId?: string,
): Promise<NetworkDefaults> {
  const ids = [...new Set(groups.flatMap(({ subnets }) => subnets))].filter((id) => id !== UNKNOWN);
  const found = batches(ids, 200).map((Values) => describeSubnets(cloud, [{ Name: 'subnet-id', Values }]));
  const subnets = (await Promise.all(found)).flat();
  const id = vpcId ?? subnets[0]?.VpcId;
  const [vpc] = id === undefined ? [] : await describeVpcs(cloud, [{ Name: 'vpc-id', Values: [id] }]);
  return {
    isDedicated: vpc?.InstanceTenancy === 'dedicated',
    addressingSubnets: new Set(subnets.flatMap((each) => (each.MapPublicIpOnLaunch ? (each.SubnetId ?? []) : []))),
  };
}
