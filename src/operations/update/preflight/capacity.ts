import type { ResolvedGroup } from '../../../api/resolved/group.js';
import { ownedGroups } from '../../../aws/autoscaling/reads.js';
import { findOfferings } from '../../../aws/compute/machine-type.js';
import { checkCapacity } from '../../capacity/check.js';
import { type Concern, NOTHING_NEW } from '../../capacity/demand.js';
import { checkZones } from '../../capacity/zones.js';
import { asList } from '../impact/fields.js';
import { type GroupPlan, splitPlanByGroup, type Transition } from '../impact/group-plan.js';
import type { GroupImpact } from '../impact/impact.js';
import { countPooledInstances } from '../impact/scaling.js';
import type { PreflightCheck, PreflightContext } from './check.js';

/** The fields of a group and of its template that decide which quotas, zones and reservations it draws on. */
const PURCHASE_FIELDS =
  /^(InstanceType|InstanceRequirements|Tenancy|Subnets|MixedInstanceOverrides|MixedOnDemand(Above)?Base|CapacityReservation.*)$/;

export const zoneCheck: PreflightCheck = {
  subject: 'The instance types of the zones (ec2:DescribeInstanceTypeOfferings)',

  async run(context) {
    const concerns = findConcerns(context);
    const groups = context.modelContext.groups.filter(({ name }) =>
      Object.values(concerns.get(name) ?? {}).includes(true),
    );
    const offerings = await findOfferings(
      [...new Set(groups.flatMap(({ machineTypes }) => machineTypes))],
      context.cloud,
    );
    return groups.flatMap((group) => [...checkZones(group, offerings)]);
  },
};

/** AWS takes any size for a group, and says only in its activities that the launches fail. */
export const quotaCheck: PreflightCheck = {
  subject: 'The vCPU quotas (servicequotas:GetServiceQuota)',

  async run(context) {
    const { modelContext: manifests, machines, cloud, signal } = context;
    const concerns = findConcerns(context);
    if (concerns.size === 0) return [];
    const onAws = await ownedGroups(cloud);
    return (await checkCapacity({ manifests, machines, onAws, concerns }, { ...cloud, signal })).findings;
  },
};

/** By name: the groups that the plan has launch something else, or more, than before. */
function findConcerns({ plan, impact, modelContext }: PreflightContext): Map<string, Concern> {
  const plans = new Map(splitPlanByGroup(plan).map((each) => [each.autoScalingGroup, each]));
  const impacts = new Map(impact.map((each) => [each.autoScalingGroup, each]));
  return new Map(
    modelContext.groups.flatMap((group) => {
      const planned = plans.get(group.autoScalingGroup);
      const concern = planned && findConcern(group, planned, impacts.get(group.autoScalingGroup));
      return concern ? [[group.name, concern] as const] : [];
    }),
  );
}

function findConcern(group: ResolvedGroup, planned: GroupPlan, impact?: GroupImpact): Concern | undefined {
  if (group.suspendProcesses.includes('Launch')) return undefined;
  const { scaling, template, pool } = planned;
  const pooled = countPooledInstances(planned);
  // A pool with no maximum of its own grows with the group's, and that is never a reason to refuse.
  const resizesPool = !pool.before || ['MinSize', 'MaxSize'].some((field) => field in (pool.change?.fields ?? {}));
  const isSpot = [template.before, template.after].map((fields) => (fields?.SpotPrice ?? undefined) !== undefined);
  const changed = [scaling, template].flatMap(({ change }) => Object.keys(change?.fields ?? {}));
  const concern = {
    hasNewPurchase: !scaling.before || isSpot[0] !== isSpot[1] || changed.some((field) => PURCHASE_FIELDS.test(field)),
    hasHigherMinimum: rises(scaling, 'MinSize'),
    hasLargerPool: resizesPool && pooled.after > pooled.before,
  };
  if (Object.values(concern).includes(true)) return concern;
  const mayLaunchMore =
    rises(scaling, 'MaxSize') ||
    pool.change?.fields.PoolState !== undefined ||
    asList(scaling.before?.SuspendProcesses).includes('Launch') ||
    // The controller starts this refresh by itself, so no later command could warn of its surge.
    impact?.catchUp === 'controller';
  return mayLaunchMore ? NOTHING_NEW : undefined;
}

function rises({ before, after }: Transition, field: string): boolean {
  return Number(after?.[field] ?? 0) > Number(before?.[field] ?? 0);
}
