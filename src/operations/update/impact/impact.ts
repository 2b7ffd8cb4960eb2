import type { GroupRole } from '../../../api/settings/group.js';
import type { Cloud } from '../../../aws/cloud.js';
import type { Change, Plan } from '../../../engine/plan.js';
import { changesSpotShare } from '../spot-share.js';
import { assessContent, type CatchUp, type ContentImpact } from './content.js';
import { type GroupPlan, splitPlanByGroup } from './group-plan.js';
import { listIdentityChanges } from './identity.js';
import { diffNodeConfig } from './node-config.js';
import { diffSubnets, findPoolOutcome, listScalingChanges, type PoolOutcome } from './scaling.js';

/** The size that an update leaves a group. */
export type SizeLimit = number | 'deleted';

/** What a plan does to the instances of one group. It follows from the plan alone, so a preview has it too. */
export interface GroupImpact {
  /** The manifest's name. */
  name: string;
  autoScalingGroup: string;
  role: GroupRole;
  isDeleted?: boolean;
  /** Present where a group of workers is deleted, or its maximum is lowered. */
  limit?: SizeLimit;
  /** What it launches changes in more than content, so its instances need a roll. */
  makesStale?: boolean;
  /** It targets another capacity reservation, which makes only the instances of its pool stale. */
  makesPoolStale?: boolean;
  /** Present where its instances become outdated. */
  catchUp?: CatchUp;
  /** Present where it has a pool already. */
  pool?: PoolOutcome;
  /** Its pool, if it has one, may come to hold another number of instances. */
  resizesPool?: boolean;
  dropsSubnet?: boolean;
  /** Its subnets change, or an update that stopped halfway through such a change may have left it suspended. */
  mayMoveInstances?: boolean;
  /** Auto Scaling then replaces instances by itself. */
  changesSpotShare?: boolean;
  /** What changes, with no sensitive value. Empty for a group that is new, or that the plan does not touch. */
  reasons: string[];
}

/** One entry for each group: those that stay by name, and then those that are deleted. `explain` gives the first reasons. */
export function computeImpact(plan: Plan<Cloud>, explain: (group: GroupPlan) => string[] = () => []): GroupImpact[] {
  const groups = splitPlanByGroup(plan).sort((a, b) => (a.autoScalingGroup < b.autoScalingGroup ? -1 : 1));
  return [
    ...groups.filter(({ scaling }) => scaling.after).map((group) => assessStaying(group, explain(group))),
    ...groups.filter(({ scaling }) => !scaling.after).map(assessDeleted),
  ];
}

function assessStaying(group: GroupPlan, causes: string[]): GroupImpact {
  const { name, autoScalingGroup, role, scaling, template, pool } = group;
  const { before, after = {}, change } = scaling;
  const changes = (...fields: string[]): boolean => fields.some((field) => change?.fields[field] !== undefined);
  return {
    name,
    autoScalingGroup,
    role,
    limit: role === 'Node' ? loweredMaximum(change) : undefined,
    resizesPool: pool.change !== undefined || changes('MinSize', 'MaxSize'),
    makesPoolStale: pool.before && pool.after && changes('CapacityReservationID', 'CapacityReservationGroupARN'),
    dropsSubnet: diffSubnets(scaling).dropped.length > 0,
    mayMoveInstances: changes('Subnets', 'SuspendProcesses'),
    changesSpotShare: before && change && changesSpotShare(role, { before, after }, template.before),
    ...(before ? assessInstances(group, causes) : { reasons: [] }),
  };
}

function assessInstances(
  group: GroupPlan,
  causes: string[],
): Pick<GroupImpact, 'makesStale' | 'catchUp' | 'pool' | 'reasons'> {
  const { scaling, template, nodeConfig, pool, content, workloads } = group;
  const config = diffNodeConfig(nodeConfig);
  const identity = listIdentityChanges(group, config);
  const held: ContentImpact = pool.before && pool.after ? assessContent(group, config) : { reasons: [] };
  const reasons = [...causes, ...listScalingChanges(group), ...identity, ...held.reasons];
  // What is left is the repair of something that was changed by hand, or a name.
  const rewritten = [scaling, template, nodeConfig, workloads, content].flatMap(({ change }) => change ?? []).slice(-1);
  return {
    makesStale: identity.length > 0,
    catchUp: held.catchUp,
    pool: findPoolOutcome(group),
    reasons: reasons.length > 0 ? reasons : rewritten.map(({ kind }) => `${kind} rewritten`),
  };
}

function assessDeleted(group: GroupPlan): GroupImpact {
  const { name, autoScalingGroup, role } = group;
  const limit = role === 'Node' ? 'deleted' : undefined;
  return {
    name,
    autoScalingGroup,
    role,
    isDeleted: true,
    limit,
    pool: findPoolOutcome(group),
    reasons: ['group deleted'],
  };
}

function loweredMaximum(change: Change | undefined): number | undefined {
  const [wanted, found] = [Number(change?.fields.MaxSize), Number(change?.before.MaxSize)];
  return wanted < found ? wanted : undefined;
}
