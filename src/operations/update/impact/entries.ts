import { isWarm } from '../../../pool/instance.js';
import type { GroupDrain } from '../../drain/plan.js';
import type { GroupImpact } from './impact.js';

/** What a plan means for the instances of an existing group. Each field has the worst that happens to any of them. */
export interface ImpactEntry {
  group: string;
  serving: 'none' | 'replace' | 'terminate';
  parked: 'none' | 'refresh' | 'replace' | 'terminate';
  reasons: string[];
}

/** Offline there are no `drains`, and a lower maximum is taken to cost instances. */
export function listImpactEntries(impact: GroupImpact[], drains?: GroupDrain[]): ImpactEntry[] {
  const byGroup = new Map(drains?.map((drain) => [drain.autoScalingGroup, drain]));
  return impact.flatMap((group): ImpactEntry[] => {
    const { removed = [], replaced = [] } = byGroup.get(group.autoScalingGroup) ?? {};
    // An earlier update may have stopped after the change of subnets, and before the instances had moved.
    const isStranded = replaced.length > 0 && !group.dropsSubnet;
    const reasons = [...group.reasons, ...(isStranded ? ['instances in a subnet that it has given up'] : [])];
    if (reasons.length === 0) return [];

    const isReplaced = group.makesStale || group.dropsSubnet || group.changesSpotShare || isStranded;
    const losesNodes = drains ? !removed.every(isWarm) : group.limit !== undefined;
    const serving = group.isDeleted || losesNodes ? 'terminate' : isReplaced ? 'replace' : 'none';
    return [{ group: group.name, serving, parked: gradeParked(group, isReplaced), reasons }];
  });
}

function gradeParked({ pool, catchUp, makesPoolStale }: GroupImpact, isReplaced: boolean): ImpactEntry['parked'] {
  if (!pool) return 'none';
  if (pool !== 'stays') return 'terminate';
  if (isReplaced || makesPoolStale) return 'replace';
  return catchUp && catchUp !== 'wake' ? 'refresh' : 'none';
}
