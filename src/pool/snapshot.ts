import type { InstanceReport } from '../api/formats/instance-report.js';
import type { Refresh } from '../api/formats/refresh-record.js';
import type { GroupInstance } from './instance.js';
import type { FailedLaunch } from './launches.js';
import { classifyWarmInstance, listMissingContent, type WantedContent } from './readiness.js';
import type { GroupSizes } from './size.js';
import type { Suspendable } from './suspension.js';

/** All that a refresh decides by, at one moment. */
export interface PoolSnapshot extends WantedContent {
  group: GroupSizes & Suspendable;
  /** Live and warm, as Auto Scaling lists them. */
  instances: GroupInstance[];
  /** By EC2's word. Auto Scaling lists such an instance as before, and counts it, until its next health check. */
  terminated: ReadonlySet<string>;
  failedLaunches: FailedLaunch[];
  hasLaunchHook: boolean;
  contentHash: string;
  reports: Map<string, Partial<InstanceReport>>;
  refreshSurge: number | string;
}

/** A refresh needs these. Auto Scaling learns only by its health check that a warm instance has been terminated. */
export const REFRESH_PROCESSES = ['Launch', 'Terminate', 'HealthCheck', 'ReplaceUnhealthy'];

/** A pool has a status only while it is being deleted. */
export function hasPool({ WarmPoolConfiguration: pool }: GroupSizes): boolean {
  return pool !== undefined && !pool.Status;
}

export function listSuspended({ SuspendedProcesses = [] }: PoolSnapshot['group'], needed: string[]): string[] {
  return needed.filter((name) => SuspendedProcesses.some(({ ProcessName }) => ProcessName === name));
}

/** The instances that are in the pool or on their way there, and have not been terminated. */
export function listMembers(pool: PoolSnapshot, ...phases: ('parked' | 'warming')[]): GroupInstance[] {
  return pool.instances.filter(
    ({ id, state }) => phases.some((each) => each === state.phase) && !pool.terminated.has(id),
  );
}

/** The instances to replace, in an order that stays the same, so that a lagging read picks no others. */
export function listDue(pool: PoolSnapshot, { ids, outdated }: Refresh['selection']): GroupInstance[] {
  if (!hasPool(pool.group)) return [];
  return listMembers(pool, 'parked', 'warming')
    .filter((instance) => ids.includes(instance.id) || (outdated && whyOutdated(pool, instance)))
    .sort((a, b) => a.id.localeCompare(b.id));
}

/**
 * Only where a replacement would help. A running instance pulls what it lacks, and without the launch hook a new one
 * would be stopped just as empty.
 */
export function whyOutdated(pool: PoolSnapshot, { id, state }: GroupInstance): string | undefined {
  if (!pool.hasLaunchHook || state.poolState === 'Running') return undefined;
  const report = pool.reports.get(id);
  if (classifyWarmInstance({ state, isStale: false }, report, pool) !== 'outdated') return undefined;
  const [first, ...others] = listMissingContent(pool, report);
  if (!first) return 'its disk is too full';
  return `it lacks ${first}${others.length > 0 ? ` and ${others.length} more` : ''}`;
}
