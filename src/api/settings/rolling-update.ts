import type { Cluster, InstanceGroup, Manifests } from '../manifest.js';

export interface RollLimits {
  surge: number;
  unavailable: number;
}

/** How many of a worker group's instances may be replaced at once. The total is at least one. */
export function resolveRollLimits(cluster: Cluster, group: InstanceGroup | undefined, inService: number): RollLimits {
  const { maxSurge = 1, maxUnavailable = 0 } = { ...cluster.spec.rollingUpdate, ...group?.spec.rollingUpdate };
  const surge = Math.ceil(resolveShare(maxSurge, inService));
  return { surge, unavailable: Math.max(Math.floor(resolveShare(maxUnavailable, inService)), surge === 0 ? 1 : 0) };
}

/** A number as it is, or a percentage of the total, unrounded. */
export function resolveShare(amount: number | string, total: number): number {
  return typeof amount === 'number' ? amount : (parseInt(amount) * total) / 100;
}

/** Whether a roll may replace the instances of the group of this name, which may have left the manifests. */
export function allowsRoll({ cluster, groups }: Manifests, name: string): boolean {
  const group = groups.find(({ metadata }) => metadata.name === name);
  return group?.spec.rollingUpdate?.drainAndTerminate ?? cluster.spec.rollingUpdate?.drainAndTerminate ?? true;
}
