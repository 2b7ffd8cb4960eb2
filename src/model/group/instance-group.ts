import { TAGS } from '../../api/names.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { autoscalingGroup } from '../../aws/autoscaling/group.js';
import { task } from '../../engine/task.js';
import type { AwsTask, ModelContext } from '../context.js';
import { type Foundation, linkTo } from '../foundation.js';
import { groupTags } from '../tags.js';
import { modelLaunchTemplate } from './launch-template.js';
import { lifecycleHooks, modelHook } from './lifecycle-hooks.js';
import { nodeTemplateTags } from './node-template.js';
import { scalingFields } from './scaling.js';
import { modelWarmPool } from './warm-pool.js';

/** A group, then its hooks, then its pool: each may launch instances only once all that they need is there. */
export function modelGroup(context: ModelContext, foundation: Foundation, group: ResolvedGroup): AwsTask[] {
  const { cluster, facts } = context;
  const { autoScalingGroup: name, size, warmPool } = group;
  const template = modelLaunchTemplate(context, foundation, group);
  const LifecycleHooks = lifecycleHooks(cluster, group);
  const autoscalerTags = group.autoscaling?.hasNodeTemplate
    ? { ...foundation.autoscalerTags, ...nodeTemplateTags(context, group) }
    : {};
  // Instances inherit it, which tells the parked ones that were launched for another target.
  const target = group.capacityReservation?.id ?? group.capacityReservation?.resourceGroupArn;

  const scaling = task(
    autoscalingGroup,
    name,
    (read) => ({
      MinSize: size.min,
      // Lowering MaxSize below a roll's surge would make AWS terminate a node that has not been drained.
      MaxSize: Math.max(size.max, facts.surges.get(name) ?? 0),
      LaunchTemplate: read.link(template),
      LaunchTemplateVersion: read.output(template, 'version'),
      ...scalingFields(group),
      Subnets: foundation.subnets.map((subnet) => linkTo(read, subnet)),
      TargetGroups: [...foundation.targetGroups, ...group.targetGroupArns].map((each) => linkTo(read, each)),
      LoadBalancers: group.loadBalancerNames.map((each) => linkTo(read, each)),
      LifecycleHooks,
      Tags: groupTags(context, foundation, group, {
        ...autoscalerTags,
        ...(target && { [TAGS.reservation]: target }),
      }),
    }),
    foundation.after,
  );
  const hooks = LifecycleHooks.map((hook) => modelHook(cluster, scaling, hook));
  return [scaling, ...hooks, ...(warmPool ? [modelWarmPool(context, group, warmPool, [scaling, ...hooks])] : [])];
}
