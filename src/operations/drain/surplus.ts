import type { AutoScalingInstance } from '../../aws/autoscaling/instances.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import type { Cloud } from '../../aws/cloud.js';
import { isInService, isStandbyOrDetached, isTerminating, isWarm } from '../../pool/instance.js';
import { readReports } from '../../content/reports.js';
import type { SizeLimit } from '../update/impact/impact.js';

export function toMaxSize(limit: SizeLimit): number {
  return limit === 'deleted' ? 0 : limit;
}

/** An instance in service, or on its way there, with what counts when a group has to shrink. */
interface ScaleInCandidate extends AutoScalingInstance {
  isPreferred: boolean;
  isServing: boolean;
  isProtected: boolean;
}

/**
 * The instances that may be Nodes and exceed the limit. Those in `preferred` are chosen first: they have to go anyway,
 * or a plan or an unfinished run has chosen them.
 */
export async function findSurplus(
  cloud: Cloud,
  { group, instances }: { group: Group; instances: AutoScalingInstance[] },
  limit: SizeLimit,
  preferred: string[],
): Promise<AutoScalingInstance[]> {
  const live = instances.filter((instance) => !isWarm(instance) && !isTerminating(instance));
  // An instance on standby is terminated with its group; one that is being detached is not.
  if (limit === 'deleted') return live.filter(({ state }) => state.phase !== 'detached');
  const counted = live.filter((instance) => !isStandbyOrDetached(instance));
  if (counted.length <= limit) return [];
  const reports = await readReports(cloud, new Set(counted.map(({ id }) => id)));
  const isProtected = new Map(group.Instances?.map((each) => [each.InstanceId, each.ProtectedFromScaleIn]));
  const candidates = counted.map((instance) => ({
    ...instance,
    isPreferred: preferred.includes(instance.id),
    isServing: isInService(instance) && reports.get(instance.id)?.phase === 'in-service',
    isProtected: isProtected.get(instance.id) ?? false,
  }));
  return chooseForScaleIn(candidates, limit);
}

/** Among serving instances it keeps the zones even, or Auto Scaling would terminate more to rebalance them. */
function chooseForScaleIn(candidates: ScaleInCandidate[], limit: number): AutoScalingInstance[] {
  const chosen: ScaleInCandidate[] = [];
  for (let left = candidates; left.length > limit; left = left.filter((each) => each !== chosen.at(-1))) {
    const zones = new Map<string, number>();
    for (const { zone } of left) zones.set(zone, (zones.get(zone) ?? 0) + 1);
    const [next] = left
      .filter(({ isProtected }) => !isProtected)
      .sort(
        (a, b) =>
          Number(b.isPreferred) - Number(a.isPreferred) ||
          Number(a.isServing) - Number(b.isServing) ||
          (zones.get(b.zone) ?? 0) - (zones.get(a.zone) ?? 0) ||
          Number(Boolean(b.staleness)) - Number(Boolean(a.staleness)) ||
          a.id.localeCompare(b.id),
      );
    if (!next) break;
    chosen.push(next);
  }
  return chosen;
}
