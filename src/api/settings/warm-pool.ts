import type { Cluster, InstanceGroup, Manifest } from '../manifest.js';
import { isWorker } from './group.js';
import { type Artifact, joinArtifacts, joinWarmUps, type WarmUp } from './warm-content.js';

export interface WorkloadSelector {
  namespace: string;
  matchLabels: Record<string, string>;
}

export interface WarmPool {
  minSize: number;
  /** Absent where the group's own `maxSize` applies. */
  maxSize?: number;
  enableLifecycleHook: boolean;
  lifecycleHookTimeout: number;
  additionalImages: string[];
  imagesFrom: WorkloadSelector[];
  artifacts: Artifact[];
  warmUp: WarmUp[];
  keepPrevious: number;
  refresh: 'Manual' | 'Automatic';
  refreshSurge: number | string;
  spareNodes: number;
  pinDigests: boolean;
  reuseOnScaleIn: boolean;
  poolState: 'Stopped' | 'Running' | 'Hibernated';
}

/** However many heartbeats it gets, AWS ends a lifecycle action after this many timeouts, or after two days. */
export const MAX_HOOK_TIMEOUTS = 100;
const MAX_HOOK_SECONDS = 48 * 3600;

/** The group's pool, with the cluster's settings and the defaults filled in; undefined if it has none. */
export function resolveWarmPool(cluster: Cluster, group: InstanceGroup): WarmPool | undefined {
  const inherited = isWorker(group) ? cluster.spec.warmPool : undefined;
  const groupPool = group.spec.warmPool;
  if (!inherited && !groupPool) return undefined;
  const imagesFrom = listDistinctSelectors([...(inherited?.imagesFrom ?? []), ...(groupPool?.imagesFrom ?? [])]);
  const pool: WarmPool = {
    minSize: 0,
    enableLifecycleHook: true,
    lifecycleHookTimeout: 600,
    poolState: 'Stopped',
    spareNodes: 0,
    pinDigests: false,
    reuseOnScaleIn: false,
    keepPrevious: 0,
    refresh: imagesFrom.length > 0 ? 'Automatic' : 'Manual',
    refreshSurge: '100%',
    ...inherited,
    ...groupPool,
    imagesFrom,
    artifacts: joinArtifacts([...(inherited?.artifacts ?? []), ...(groupPool?.artifacts ?? [])]),
    warmUp: joinWarmUps([...(inherited?.warmUp ?? []), ...(groupPool?.warmUp ?? [])]),
    additionalImages: [...new Set([...(inherited?.additionalImages ?? []), ...(groupPool?.additionalImages ?? [])])],
  };
  return pool.maxSize === 0 ? undefined : pool;
}

/** The manifest that a setting of the group's pool comes from. A default counts as the group's. */
export function poolSettingSource(cluster: Cluster, group: InstanceGroup, field: keyof WarmPool): Manifest {
  return [group, cluster].find(({ spec }) => spec.warmPool?.[field] !== undefined) ?? group;
}

/** How many warm instances AWS keeps. Its "prepared capacity" counts those in service too. */
export function countWarmInstances(
  pool: Pick<WarmPool, 'minSize' | 'maxSize'>,
  groupMaxSize: number,
  inService: number,
): number {
  return Math.max(pool.minSize, (pool.maxSize ?? groupMaxSize) - inService);
}

/** How many seconds the launch hook can hold an instance. */
export function getHookLimit({ lifecycleHookTimeout }: WarmPool): number {
  return Math.min(lifecycleHookTimeout * MAX_HOOK_TIMEOUTS, MAX_HOOK_SECONDS);
}

/** Labels are sorted, so that their order neither hides a repeat nor shows in a plan. */
function listDistinctSelectors(
  written: { namespace: string; matchLabels?: Record<string, string> }[],
): WorkloadSelector[] {
  const selectors = written.map(({ namespace, matchLabels = {} }) => ({
    namespace,
    matchLabels: Object.fromEntries(Object.entries(matchLabels).sort(([a], [b]) => (a < b ? -1 : 1))),
  }));
  return [...new Map(selectors.map((selector) => [JSON.stringify(selector), selector])).values()];
}
