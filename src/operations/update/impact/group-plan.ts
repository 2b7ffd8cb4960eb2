import { autoscalingGroup } from '../../../aws/autoscaling/group.js';
import { lifecycleHook } from '../../../aws/autoscaling/lifecycle-hook.js';
import { warmPool } from '../../../aws/autoscaling/warm-pool.js';
import type { Cloud } from '../../../aws/cloud.js';
import { launchTemplate } from '../../../aws/compute/launch-template.js';
import { formatNodeConfigName, managedFile } from '../../../aws/s3/managed-file.js';
import { warmPoolContent, warmPoolWorkloads } from '../../../aws/s3/pool-content.js';
import type { GroupRole } from '../../../api/settings/group.js';
import { isMapping } from '../../../api/values/mapping.js';
import type { Change, Plan, PlannedTask, Removal } from '../../../engine/plan.js';
import type { Fields, Resource } from '../../../engine/resource.js';
import { getTaskKey } from '../../../engine/task.js';
import { Link } from '../../../engine/values.js';
import { parseGroupTags } from '../../group-tags.js';

/** One resource on both sides of a plan. A side is absent where the resource does not exist. */
export interface Transition {
  before?: Fields;
  after?: Fields;
  change?: Change;
}

/** The part of a plan that concerns one group. */
export interface GroupPlan {
  /** The manifest's name. */
  name: string;
  autoScalingGroup: string;
  role: GroupRole;
  /** Unknown offline, and for a new group. */
  desiredCapacity?: number;
  scaling: Transition;
  template: Transition;
  nodeConfig: Transition;
  pool: Transition;
  content: Transition;
  /** Empty where a controller publishes the workloads' images. */
  workloads: Transition;
  hooks: Transition[];
}

type Step = PlannedTask<Cloud> | Removal<Cloud>;

export function splitPlanByGroup({ tasks, removals }: Plan<Cloud>): GroupPlan[] {
  // A duplicate is removed under the name of the one that stays, so the tasks come last and win.
  const steps = [...removals, ...tasks];
  const byKey = new Map(steps.map((step) => [getTaskKey(identify(step)), step]));
  const find = (resource: Resource<Cloud>, name: string): Transition =>
    toTransition(byKey.get(getTaskKey({ resource, name })));
  const listSteps = (resource: Resource<Cloud>): Step[] => steps.filter((step) => identify(step).resource === resource);
  const hooks = indexHooks(listSteps(lifecycleHook).map(toTransition));

  return listSteps(autoscalingGroup).map((step) => {
    const { name: autoScalingGroup } = identify(step);
    const scaling = toTransition(step);
    const { Tags } = { ...scaling.before, ...scaling.after };
    const { name, role } = parseGroupTags(autoScalingGroup, isMapping(Tags) ? Tags : {});
    const template = 'needs' in step ? step.needs.find(({ resource }) => resource === launchTemplate) : undefined;
    const desiredCapacity = step.existing?.outputs.desiredCapacity;
    return {
      name,
      autoScalingGroup,
      role,
      desiredCapacity: desiredCapacity === undefined ? undefined : Number(desiredCapacity),
      scaling,
      template: template ? find(launchTemplate, template.name) : {},
      nodeConfig: find(managedFile, formatNodeConfigName(name)),
      pool: find(warmPool, autoScalingGroup),
      content: find(warmPoolContent, name),
      workloads: find(warmPoolWorkloads, name),
      hooks: hooks.get(autoScalingGroup) ?? [],
    };
  });
}

function identify(step: Step): { resource: Resource<Cloud>; name: string } {
  return 'task' in step ? step.task : { resource: step.resource, name: step.existing.name };
}

function toTransition(step: Step | undefined): Transition {
  if (!step) return {};
  const { existing, change } = step;
  const after = 'task' in step ? { ...existing?.fields, ...change?.fields } : undefined;
  return { before: existing?.fields, after, change };
}

function indexHooks(hooks: Transition[]): Map<string, Transition[]> {
  const byGroup = new Map<string, Transition[]>();
  for (const hook of hooks) {
    const { AutoscalingGroup: group } = { ...hook.before, ...hook.after };
    if (group instanceof Link) byGroup.set(group.id, [...(byGroup.get(group.id) ?? []), hook]);
  }
  return byGroup;
}
