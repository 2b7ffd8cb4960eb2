import { TAGS } from '../../../api/names.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { buildArn, clusterTagCondition, permit, type Statement } from '../../../api/statements.js';
import { roleSlug } from '../../../api/settings/group.js';
import type { ModelContext } from '../../context.js';
import { drainHookPermission } from '../../iam/hook-permissions.js';

/**
 * What the controller needs to admit nodes, to handle their termination, to refresh pools and, under kubenet, to route
 * to pods.
 */
export function controllerPermissions(context: ModelContext<KubeadmCluster>): Statement[] {
  const always = [
    permit(['autoscaling:DescribeAutoScalingGroups', 'autoscaling:DescribeWarmPool', 'ec2:DescribeInstances'], '*'),
    // To find a group's current node config, and to tell which parked instances are stale.
    permit(['ec2:DescribeLaunchTemplateVersions'], '*'),
    drainHookPermission(context),
    ...refreshPermissions(context),
  ];
  if (context.cluster.networkPlugin !== 'kubenet') return always;
  const routes = ['ec2:CreateRoute', 'ec2:DeleteRoute', 'ec2:ReplaceRoute'];
  return [
    ...always,
    permit(['ec2:DescribeRouteTables'], '*'),
    permit(routes, buildArn(context, 'ec2', 'route-table/*'), clusterTagCondition(context)),
    permit(['ec2:ModifyInstanceAttribute'], buildArn(context, 'ec2', 'instance/*'), clusterTagCondition(context)),
  ];
}

/**
 * IAM cannot tell a parked instance from a serving one. The tags keep it to this cluster's workers. It is granted with
 * or without a pool, so that adding one changes nothing of the control plane's.
 */
function refreshPermissions(context: ModelContext): Statement[] {
  const workers = clusterTagCondition(context, { [TAGS.role]: roleSlug('Node') });
  return [
    permit(['autoscaling:DescribeScalingActivities'], '*'),
    permit(['autoscaling:PutWarmPool', 'ec2:TerminateInstances'], '*', workers),
  ];
}
