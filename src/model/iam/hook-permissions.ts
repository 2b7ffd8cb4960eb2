import { TAGS } from '../../api/names.js';
import { buildArn, clusterTagCondition, permit, type Statement } from '../../api/statements.js';
import { roleSlug } from '../../api/settings/group.js';
import type { ModelContext } from '../context.js';
import { withClusterSuffix } from '../names.js';

const MAX_NAMED_GROUPS = 16;

/** For workers. IAM has no key for the instance, so a group is as narrow as this gets. */
export function launchHookPermissions(context: ModelContext): Statement[] {
  const { cluster, groups } = context;
  const names = groups.filter((group) => group.warmPool?.enableLifecycleHook).map((group) => group.autoScalingGroup);
  if (names.length === 0) return [];
  const patterns = names.length > MAX_NAMED_GROUPS ? [withClusterSuffix(cluster, '*')] : names;
  const arns = patterns.map((name) => groupArn(context, name));
  return [permitHookActions(context, arns)];
}

/** For whoever drains, in every worker group. The tags say which those are. */
export function drainHookPermission(context: ModelContext): Statement {
  return permitHookActions(context, '*');
}

function permitHookActions(context: ModelContext, groups: string | string[]): Statement {
  const actions = ['autoscaling:CompleteLifecycleAction', 'autoscaling:RecordLifecycleActionHeartbeat'];
  return permit(actions, groups, clusterTagCondition(context, { [TAGS.role]: roleSlug('Node') }));
}

function groupArn(context: ModelContext, name: string): string {
  return buildArn(context, 'autoscaling', `autoScalingGroup:*:autoScalingGroupName/${name}`);
}
