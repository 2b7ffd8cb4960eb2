import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { CapacityReservation } from '../../api/settings/purchasing.js';
import { resolveRollLimits } from '../../api/settings/rolling-update.js';
import { countWarmInstances } from '../../api/settings/warm-pool.js';
import type { Cluster } from '../../api/manifest.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import { isPendingOrInService, parseInstance } from '../../pool/instance.js';
import { resolveSurgeLimit } from '../../pool/refresh.js';
import type { Market } from './vcpu-quotas.js';

/** What a group's instances are, as far as quotas and reservations go. */
export interface Purchase {
  /** Empty where requirements leave the type to AWS. */
  types: string[];
  /** Empty where they are not known. */
  zones: string[];
  /** So many instances are On-Demand, and of the rest this percentage. */
  onDemand: { base: number; percent: number };
  reservation?: CapacityReservation;
}

/** How many instances a group may come to ask for. */
export interface Demand extends Purchase {
  name: string;
  autoScalingGroup: string;
  /** The ids of those that are in service, or on their way there. */
  serving: string[];
  min: number;
  max: number;
  /** `sizeAtMax` is its size once the group is at its maximum. */
  pool?: { size: number; sizeAtMax: number; isRunning: boolean };
  /** How many more run during a refresh of its pool, and during a roll. */
  surges: { refresh: number; roll: number };
  /** Absent for a group that only shares the quotas with those in question. */
  concern?: Concern;
}

/** What is new about a group. Only these can be a reason to refuse; all else that it cannot get is a notice. */
export interface Concern {
  /** What it launches, or where. */
  hasNewPurchase: boolean;
  hasHigherMinimum: boolean;
  hasLargerPool: boolean;
}

export const NOTHING_NEW: Concern = { hasNewPurchase: false, hasHigherMinimum: false, hasLargerPool: false };

/** The demand of a group's manifest. `onAws` is the group as it is now, if it exists. */
export function toDemand(cluster: Cluster, group: ResolvedGroup, onAws: Group | undefined): Demand {
  const { name, autoScalingGroup, role, size, warmPool, mixedInstances: mix } = group;
  const serving = listServing(onAws);
  const inService = Math.min(Math.max(serving.length, size.min), size.max);
  const pool = warmPool && {
    size: countWarmInstances(warmPool, size.max, inService),
    sizeAtMax: countWarmInstances(warmPool, size.max, size.max),
    isRunning: warmPool.poolState === 'Running',
  };
  return {
    name,
    autoScalingGroup,
    types: mix?.requirements ? [] : group.machineTypes,
    zones: group.subnets.flatMap(({ zone }) => zone ?? []),
    onDemand: { base: mix?.onDemandBase ?? 0, percent: mix?.onDemandAboveBase ?? (group.maxPrice ? 0 : 100) },
    reservation: group.capacityReservation,
    serving,
    ...size,
    pool,
    surges: {
      refresh: warmPool && pool ? countRefreshSurge(warmPool.refreshSurge, pool.size, pool.size) : 0,
      roll:
        role === 'ControlPlane' ? 0 : Math.min(resolveRollLimits(cluster, group.manifest, inService).surge, inService),
    },
  };
}

export function listServing(group: Group | undefined): string[] {
  return (group?.Instances ?? [])
    .map(parseInstance)
    .filter(isPendingOrInService)
    .map(({ id }) => id);
}

/** `due` of the pool's `size` instances are to be replaced. */
export function countRefreshSurge(refreshSurge: number | string, size: number, due: number): number {
  return Math.min(resolveSurgeLimit(refreshSurge, size), due);
}

export function listMarkets({ onDemand: { base, percent } }: Purchase): Market[] {
  return [...(base > 0 || percent > 0 ? ['On-Demand' as const] : []), ...(percent < 100 ? ['Spot' as const] : [])];
}

/** How many of a group's first `count` instances are On-Demand. AWS rounds in their favour. */
export function countOnDemand({ onDemand: { base, percent } }: Purchase, count: number): number {
  return Math.min(count, base) + Math.ceil((Math.max(count - base, 0) * percent) / 100);
}
