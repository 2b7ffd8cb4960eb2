import { TAGS } from '../../api/names.js';
import { type Role, roleSlug } from '../../api/settings/group.js';
import { actions, buildArn, clusterTagCondition, permit, type Statement } from '../../api/statements.js';
import type { AddonContext } from '../addon.js';

const ec2 = (names: string): string[] => actions('ec2', names);

/**
 * aws-node runs on every instance, and may touch only the cluster's interfaces. The controller uses the control plane's
 * statements too, to free the addresses of a worker that returns to its pool.
 */
export function listPermissions(context: AddonContext, role: Role): Statement[] {
  const { cluster, facts } = context;
  const interfaces = buildArn(context, 'ec2', 'network-interface/*');
  // A shared VPC's subnets and groups may be another account's.
  const inAnyAccount = (resource: string): string => buildArn(context, 'ec2', resource, { account: '*' });
  const owned = clusterTagCondition(context);
  const isWorker = role === 'Node';
  return [
    permit(ec2('DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces'), '*'),
    permit(ec2('DescribeSecurityGroups DescribeSubnets DescribeTags'), '*'),
    permit(ec2('CreateNetworkInterface'), interfaces, {
      StringEquals: { [`aws:RequestTag/${TAGS.clusterId}`]: facts.clusterId },
    }),
    permit(ec2('CreateTags'), interfaces, { StringEquals: { 'ec2:CreateAction': 'CreateNetworkInterface' } }),
    permit(
      ec2('CreateNetworkInterface'),
      inAnyAccount('subnet/*'),
      cluster.vpc.id ? { ArnLike: { 'ec2:Vpc': inAnyAccount(`vpc/${cluster.vpc.id}`) } } : owned,
    ),
    // An interface gets its instance's groups, which may be the user's. The control plane's would open etcd's ports.
    permit(
      ec2('CreateNetworkInterface ModifyNetworkInterfaceAttribute'),
      inAnyAccount('security-group/*'),
      isWorker ? { StringNotEquals: { 'aws:ResourceTag/Name': `masters.${cluster.name}` } } : undefined,
    ),
    permit(
      ec2(`AssignPrivateIpAddresses AttachNetworkInterface CreateTags DeleteNetworkInterface DetachNetworkInterface
        ModifyNetworkInterfaceAttribute UnassignPrivateIpAddresses`),
      interfaces,
      owned,
    ),
    permit(
      ec2('AttachNetworkInterface DetachNetworkInterface ModifyNetworkInterfaceAttribute'),
      buildArn(context, 'ec2', 'instance/*'),
      isWorker ? clusterTagCondition(context, { [TAGS.role]: roleSlug(role) }) : owned,
    ),
  ];
}
