import type { CreateSubnetCommandInput } from '@aws-sdk/client-ec2';
import { type Link, UNKNOWN } from '../../engine/values.js';
import { type AwsResource, required, cachedRead } from '../cloud.js';
import { toExisting, toLink, buildTagSpecifications, updateTags } from '../ec2-resource.js';
import { buildOwnerFilter, type Tags } from '../tags.js';
import { deleteOrReportDependents, subnetDependents } from './dependents.js';
import { describeSubnets } from './describe.js';

export const subnet: AwsResource<{ VPC?: Link; AvailabilityZone?: string; CIDR?: string; Tags: Tags }> = {
  kind: 'Subnet',
  uses: ['VPC', 'VPCCIDRBlock'],
  fixed: ['VPC', 'AvailabilityZone', 'CIDR'],
  // Between two offline plans, a range that was assigned in an existing VPC may be the one that is now stated.
  accepts: (field, found) => field === 'CIDR' && found === UNKNOWN,

  list: cachedRead(async (cloud) =>
    (await describeSubnets(cloud, buildOwnerFilter(cloud))).map(
      ({ SubnetId, Tags, VpcId, AvailabilityZone, CidrBlock }) =>
        toExisting(SubnetId, Tags, { VPC: toLink(VpcId), AvailabilityZone, CIDR: CidrBlock }),
    ),
  ),

  async create(name, { VPC, AvailabilityZone, CIDR, Tags }, cloud) {
    const TagSpecifications = buildTagSpecifications('subnet', name, Tags);
    const request: CreateSubnetCommandInput = { VpcId: VPC?.id, AvailabilityZone, CidrBlock: CIDR, TagSpecifications };
    return { id: required((await cloud.ec2.createSubnet(request)).Subnet?.SubnetId, 'the subnet id') };
  },

  update: updateTags,
  delete: ({ fields, outputs }, cloud) =>
    deleteOrReportDependents(cloud, subnetDependents(outputs.id, required(fields.VPC, "the subnet's VPC").id), () =>
      cloud.ec2.deleteSubnet({ SubnetId: outputs.id }),
    ),
};
