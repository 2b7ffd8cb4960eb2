import type { IpPermission } from '@aws-sdk/client-ec2';
import { type Cloud, readEach } from '../cloud.js';
import { deleteWhenUnused } from '../ec2-resource.js';
import { deleteOrReportDependents, securityGroupDependents } from '../network/dependents.js';
import { describeSecurityGroups } from '../network/describe.js';
import { isOwned } from '../tags.js';
import { defineLeftover, type Leftover, type ClusterIdTags } from './leftover.js';

/** The security groups that Kubernetes made for load balancers. */
export function serviceSecurityGroup(idTags: ClusterIdTags): Leftover {
  return defineLeftover({
    kind: 'KubernetesSecurityGroup',
    uses: ['VPC', 'SecurityGroup'],

    async list(cloud) {
      const groups = await readEach(Object.entries(idTags), ([key, value]) =>
        describeSecurityGroups(cloud, [{ Name: `tag:${key}`, Values: [value] }]),
      );
      return [...new Map(groups.map((group) => [group.GroupId, group])).values()]
        .filter(({ Tags }) => !isOwned(Tags, cloud))
        .map(({ GroupId: id = '', GroupName: name = id, Description }) => ({
          name,
          fields: { ID: id, Description },
          outputs: { id },
        }));
    },

    async delete({ outputs: { id } }, cloud) {
      await revokeRulesNaming(cloud, id);
      await deleteOrReportDependents(cloud, securityGroupDependents(id), () =>
        cloud.ec2.deleteSecurityGroup({ GroupId: id }),
      );
    },
  });
}

/**
 * Kubernetes adds ingress rules for this group to the nodes' group, which may be the user's. Only those rules are
 * revoked.
 */
async function revokeRulesNaming(cloud: Cloud, id: string): Promise<void> {
  const referrers = await describeSecurityGroups(cloud, [{ Name: 'ip-permission.group-id', Values: [id] }]);
  for (const { GroupId, IpPermissions: all = [] } of referrers) {
    const IpPermissions = all
      .filter(({ UserIdGroupPairs }) => UserIdGroupPairs?.some((pair) => pair.GroupId === id))
      .map(({ IpProtocol, FromPort, ToPort, UserIdGroupPairs }): IpPermission => ({
        IpProtocol,
        FromPort,
        ToPort,
        UserIdGroupPairs: UserIdGroupPairs?.filter((pair) => pair.GroupId === id),
      }));
    if (IpPermissions.length === 0) continue;
    await deleteWhenUnused(cloud, () => cloud.ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions }));
  }
}
