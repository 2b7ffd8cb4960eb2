import {
  formatExpanderPriorities,
  GROUP_PRIORITIES_ANNOTATION,
  type GroupPriorities,
  parseGroupPriorities,
  PRIORITIES_CONFIG_MAP,
} from '../../api/formats/expander-priorities.js';
import { toWorkerAutoScalingGroup } from '../../api/names.js';
import { SYSTEM_NAMESPACE } from '../../api/settings/addons.js';
import { type Clock, MINUTE, SECOND } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { repeat } from '../../clients/repeat.js';
import { backoff } from '../../clients/retry.js';
import { hasStatus, type Kube } from '../../kube/client.js';
import { configMapsPath, objectPath } from '../../kube/objects.js';
import type { PoolCounts } from '../pool-counts.js';
import type { PublishedPools } from '../published-pools.js';

export interface WarmFirstContext {
  clusterName: string;
  kube: Pick<Kube, 'get' | 'patch'>;
  pools: Pick<PublishedPools, 'current'>;
  counts: Pick<PoolCounts, 'readAvailable'>;
  clock: Clock;
  log: Pick<Log, 'warn'>;
}

const POLL_MS = 3 * SECOND;
const CONFIG_MAP = objectPath(configMapsPath(SYSTEM_NAMESPACE), PRIORITIES_CONFIG_MAP);

/**
 * Keeps the autoscaler's groups ranked by their ready parked instances, until the signal aborts. It only patches the
 * chart's ConfigMap, so Helm stays its one owner. An upgrade resets the ranks, and the next round restores them.
 */
export async function preferWarmGroups(context: WarmFirstContext, signal: AbortSignal): Promise<void> {
  const pause = (failures: number): number => POLL_MS + (failures > 0 ? backoff(failures, MINUTE) : 0);
  await repeat({ ...context, signal }, "rank the autoscaler's groups", () => syncRanks(context, signal), pause);
}

/** The user's priority decides first, and then the count. Groups that are equal in both share a rank. */
export function rankGroups(priorities: GroupPriorities, ready: ReadonlyMap<string, number>): GroupPriorities {
  const groups = Object.entries(priorities)
    .map(([name, priority]) => ({ name, priority, count: ready.get(name) ?? 0 }))
    .sort((a, b) => a.priority - b.priority || a.count - b.count);
  const getRank = ({ priority, count }: (typeof groups)[number]): number =>
    groups.findIndex((other) => other.priority === priority && other.count === count);
  return Object.fromEntries(groups.map((group) => [group.name, getRank(group)]));
}

async function syncRanks(context: WarmFirstContext, signal: AbortSignal): Promise<void> {
  const { kube, pools, counts, clusterName } = context;
  if (!pools.current?.size) return;
  const configMap = await kube.get(CONFIG_MAP, signal);
  const annotation = configMap?.metadata.annotations?.[GROUP_PRIORITIES_ANNOTATION];
  if (!configMap || annotation === undefined) return;
  const priorities = parseGroupPriorities(annotation);
  // A count matters only where there is a tie to break.
  const isTied = (name: string): boolean =>
    Object.values(priorities).filter((priority) => priority === priorities[name]).length > 1;
  const tied = [...pools.current.keys()]
    .map((name) => ({ name, autoScalingGroup: toWorkerAutoScalingGroup(name, clusterName) }))
    .filter(({ autoScalingGroup }) => isTied(autoScalingGroup));
  const text = formatExpanderPriorities(rankGroups(priorities, await counts.readAvailable(tied, signal)));
  if (text === configMap.data?.priorities) return;
  const patch = { metadata: { resourceVersion: configMap.metadata.resourceVersion }, data: { priorities: text } };
  await kube.patch(CONFIG_MAP, patch, signal).catch((error: unknown) => {
    // Helm has changed or deleted it meanwhile.
    if (!hasStatus(error, 404, 409)) throw error;
  });
}
