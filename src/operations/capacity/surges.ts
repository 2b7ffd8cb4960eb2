import { errorMessage, rethrowIfFatal } from '../../api/errors.js';
import { fromLaunchResponse } from '../../aws/autoscaling/launch.js';
import { type Group, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { getReservation } from '../../aws/autoscaling/reservation.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { launchTemplate } from '../../aws/compute/launch-template.js';
import { readGroupContent } from '../../content/published.js';
import { isWarm } from '../../pool/instance.js';
import { desiredPoolSize } from '../../pool/size.js';
import { hasPool } from '../../pool/snapshot.js';
import type { GroupRollPlan } from '../roll/context.js';
import { limitCheckTime } from '../update/preflight/check.js';
import { readAccount } from './account.js';
import { describeGaps } from './check.js';
import { countRefreshSurge, type Demand, listServing, NOTHING_NEW, type Purchase } from './demand.js';
import { listShortfalls } from './shortfalls.js';

/** A group's `maxSurge`, in instances, by its name and how many it has in service. */
type SurgeLimit = (name: string, inService: number) => number;

/** Notices of the surges of these rolls that the quotas cannot cover. It goes by AWS, as a roll does, not by manifests. */
export async function checkSurges(
  cloud: Cloud,
  targets: GroupRollPlan[],
  getMaxSurge: SurgeLimit = () => 0,
): Promise<string[]> {
  const due = targets.filter(({ instances, outdated = [] }) => instances.length + outdated.length > 0);
  if (due.length === 0) return [];
  try {
    const groups = await readOwnedGroups(cloud);
    const demands = await readEach(due, async (target) => {
      const group = groups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === target.autoScalingGroup);
      return group ? [await readDemand(cloud, group, target, getMaxSurge)] : [];
    });
    const surging = demands.filter(({ types }) => types.length > 0);
    if (surging.length === 0) return [];
    const account = await readAccount(surging, new Map(), { ...cloud, signal: limitCheckTime(cloud.signal) });
    cloud.signal?.throwIfAborted();
    const clauses = listShortfalls(surging, account).map(({ message }) => message);
    return [...clauses, ...(account.gaps.length > 0 ? [describeGaps(account.gaps)] : [])].map(capitalize);
  } catch (error) {
    rethrowIfFatal(cloud, error);
    return [capitalize(describeGaps([errorMessage(error)]))];
  }
}

/** Its sizes are held at what it has, so that only the surges ask for more. */
async function readDemand(cloud: Cloud, group: Group, target: GroupRollPlan, getMaxSurge: SurgeLimit): Promise<Demand> {
  const { name, autoScalingGroup, role, instances, outdated = [] } = target;
  const [serving, size] = [listServing(group), desiredPoolSize(group)];
  const parked = [...instances, ...outdated].filter(isWarm).length;
  const content = parked > 0 ? await readGroupContent(cloud.configBase, name) : undefined;
  const isRunning = group.WarmPoolConfiguration?.PoolState === 'Running';
  return {
    name,
    autoScalingGroup,
    ...(await readPurchase(cloud, group)),
    serving,
    min: 0,
    max: serving.length,
    pool: hasPool(group) ? { size, sizeAtMax: size, isRunning } : undefined,
    surges: {
      refresh: countRefreshSurge(content?.published.refreshSurge ?? '100%', size, parked),
      roll:
        role === 'ControlPlane'
          ? 0
          : Math.min(getMaxSurge(name, serving.length), instances.filter((each) => !isWarm(each)).length),
    },
    concern: NOTHING_NEW,
  };
}

async function readPurchase(cloud: Cloud, group: Group): Promise<Purchase> {
  const { LaunchTemplate, MixedInstanceOverrides, MixedOnDemandBase, MixedOnDemandAboveBase } =
    fromLaunchResponse(group);
  const template = (await launchTemplate.list(cloud)).find(({ outputs }) => outputs.id === LaunchTemplate?.id)?.fields;
  return {
    types: MixedInstanceOverrides ?? (template?.InstanceType ? [template.InstanceType] : []),
    zones: group.AvailabilityZones ?? [],
    onDemand: {
      base: MixedOnDemandBase ?? 0,
      percent: MixedOnDemandAboveBase ?? (template?.SpotPrice === undefined ? 100 : 0),
    },
    reservation: getReservation(group),
  };
}

function capitalize(clause: string): string {
  return clause.replace(/^./, (first) => first.toUpperCase());
}
