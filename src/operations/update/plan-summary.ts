import type { Cloud } from '../../aws/cloud.js';
import { type Change, listChanges, type Plan } from '../../engine/plan.js';
import type { ModelContext } from '../../model/context.js';
import { describePoolSize } from '../../model/group/warm-pool.js';
import type { PlanCost } from '../cost/plan-cost.js';
import type { GroupDrain } from '../drain/plan.js';
import { drainNotices, listInstanceDeletions, offlineDrainNotices } from '../drain/summary.js';
import { releaseNotices, withReleaseDeletions } from './helm-releases.js';
import { type ImpactEntry, listImpactEntries } from './impact/entries.js';
import type { GroupImpact } from './impact/impact.js';
import { getPlanner } from './planners.js';
import { spotShareNotices } from './refusals/spot-share.js';

export type { Change };

/** A plan as data: what `-o json` prints. */
export interface PlanSummary {
  changes: Change[];
  notices: string[];
  /** Absent only for the deletion of a whole cluster. */
  impact?: ImpactEntry[];
  /** Present where a plan against AWS changes something that has a price. */
  cost?: PlanCost;
}

/** The plan of an update, unlike that of a deletion, always has its impact. */
export type UpdateSummary = PlanSummary & { impact: ImpactEntry[] };

/**
 * Adds to the notices what each pool will hold, wherever the plan touches it or its group, and which instances go.
 * Offline there is no `leaving`.
 */
export function summarisePlan(
  { plan, impact }: { plan: Plan<Cloud>; impact: GroupImpact[] },
  modelContext: ModelContext,
  notices: string[],
  leaving?: { drains: GroupDrain[]; cloudOnly?: boolean },
): UpdateSummary {
  const changes = withReleaseDeletions(listChanges(plan));
  const names = new Set(
    impact.filter(({ resizesPool }) => resizesPool).map(({ autoScalingGroup }) => autoScalingGroup),
  );
  const yields = modelContext.groups.flatMap((group) => {
    const pool = group.warmPool;
    if (!pool || !names.has(group.autoScalingGroup)) return [];
    return [`The pool of ${group.name} will hold ${describePoolSize(modelContext, group, pool)}.`];
  });
  return {
    changes: [...changes, ...listInstanceDeletions(leaving?.drains ?? [])],
    notices: [
      ...notices,
      ...getPlanner(modelContext.cluster).notices(plan, modelContext),
      ...releaseNotices(changes),
      ...yields,
      ...spotShareNotices(impact),
      ...(leaving ? drainNotices(leaving.drains, leaving.cloudOnly) : offlineDrainNotices(impact)),
    ],
    impact: listImpactEntries(impact, leaving?.drains),
  };
}
