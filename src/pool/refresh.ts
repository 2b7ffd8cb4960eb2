import type { PoolSettings, Refresh } from '../api/formats/refresh-record.js';
import { resolveShare } from '../api/settings/rolling-update.js';
import { findCanaryFailure, listParkedCanaries, startAttempt } from './canaries.js';
import { type GroupInstance, isInLaunchHook } from './instance.js';
import { describeLaunchProgress } from './launches.js';
import { describeShortage, findOngoingShortage, isScalingOut, isShortLaunch } from './shortage.js';
import { addSent, addSurge, areSameSettings, fromPoolConfiguration, splitSurge, statedPoolSize } from './size.js';
import { hasPool, listDue, listMembers, listSuspended, type PoolSnapshot, REFRESH_PROCESSES } from './snapshot.js';

/**
 * How a pool's instances are replaced with never fewer of them parked. Auto Scaling may trim a pool that is over its
 * size in any order, so the size is lowered only while every instance that it counts is parked.
 */

export type RefreshStep =
  | { action: 'record'; change: Partial<Refresh> }
  | { action: 'fail'; cause: string }
  | { action: 'resize'; settings: PoolSettings; size: number }
  | { action: 'terminate' | 'abandon'; ids: string[] }
  | { action: 'wait'; reason: string }
  | { action: 'done' };

/** A step within one phase. */
type Move = RefreshStep | { action: 'surge'; to: number };

interface Counts {
  /** As stated. */
  size: number;
  surge: number;
  parked: number;
  /** What Auto Scaling counts: also the instances that are warming, or that it does not know to be terminated. */
  listed: number;
}

/** Content that never stops changing must not keep one refresh launching for ever. */
const MAX_ATTEMPTS = 6;

export function startRefresh(
  pool: PoolSnapshot,
  selection: Refresh['selection'],
): Omit<Refresh, 'holder' | 'renewedAt'> {
  const stated = fromPoolConfiguration(pool.group.WarmPoolConfiguration ?? {});
  return {
    stated,
    sent: [{ settings: stated, surge: 0 }],
    phase: 'replacing',
    selection,
    // Trimming prefers old instances, and would seldom take just those that were picked by name.
    terminatesAll: !selection.outdated,
    attempt: startAttempt(pool, 1),
  };
}

/** Decides by what is there now, so any process may take the next step. `isStalled`: the wait has lasted too long. */
export function nextRefreshStep(refresh: Refresh, pool: PoolSnapshot, isStalled = false): RefreshStep {
  const { group, instances } = pool;
  if (!hasPool(group)) return { action: 'done' };
  const actual = fromPoolConfiguration(group.WarmPoolConfiguration ?? {});
  const { stated, surge } = splitSurge(actual, refresh);
  if (!areSameSettings(stated, refresh.stated)) return record({ stated, sent: addSent(refresh.sent, stated, 0) });

  const size = statedPoolSize(group, { refresh });
  const resize = (to: number): RefreshStep => {
    const settings = addSurge(stated, to, group.MaxSize ?? 0);
    const isRecorded = refresh.sent.some((each) => each.surge === to && areSameSettings(each.settings, settings));
    if (!isRecorded) return record({ sent: addSent(refresh.sent, settings, to) });
    return { action: 'resize', settings, size: size + to };
  };
  // An update has changed the stated settings, or the group's maximum.
  if (!areSameSettings(actual, addSurge(stated, surge, group.MaxSize ?? 0))) return resize(surge);

  const listed = instances.filter(({ state }) => state.phase === 'parked' || state.phase === 'warming').length;
  const counts = { size, surge, parked: listMembers(pool, 'parked').length, listed };
  const move = { replacing: replace, lowering: lower, undoing: undo }[refresh.phase](refresh, pool, counts);
  if (isStalled && refresh.phase === 'undoing') return surge > 0 ? resize(0) : { action: 'done' };
  if (isStalled && move.action === 'wait') return { action: 'fail', cause: `Gave up waiting: ${move.reason}` };
  return move.action === 'surge' ? resize(move.to) : move;
}

/**
 * Why the pool must not surge now: its launches would take what a scale-out, or the pool itself, is waiting for. A
 * wake that has failed during the refresh counts too, since the surge may be what it lacked room for.
 */
export function whyNoRoomToSurge(pool: PoolSnapshot, refresh?: Refresh): string | undefined {
  const since = refresh?.attempt.lastFailedLaunchAt ?? Infinity;
  const launch =
    findOngoingShortage(pool, statedPoolSize(pool.group, { refresh })) ??
    pool.failedLaunches.filter(isShortLaunch).find(({ at, isIntoPool }) => !isIntoPool && at.getTime() > since);
  return launch && `The group cannot get the instances that it needs, as ${describeShortage(launch)}`;
}

export function resolveSurgeLimit(refreshSurge: number | string, size: number): number {
  return Math.max(1, Math.ceil(resolveShare(refreshSurge, size)));
}

function replace(refresh: Refresh, pool: PoolSnapshot, counts: Counts): Move {
  const { attempt } = refresh;
  const { size, surge, parked, listed } = counts;
  if (attempt.content !== pool.contentHash) {
    const hasAttemptsLeft = attempt.number < MAX_ATTEMPTS;
    return record(hasAttemptsLeft ? { attempt: startAttempt(pool, attempt.number + 1) } : { phase: 'undoing' });
  }
  const suspended = listSuspended(pool.group, REFRESH_PROCESSES);
  const cause =
    suspended.length > 0 ? `The group has ${suspended.join(' and ')} suspended` : findFailure(refresh, pool);
  if (cause) return { action: 'fail', cause };
  if (listed > size + surge) return wait(pool, counts);

  const due = listDue(pool, refresh.selection);
  const isFull = parked === size + surge;
  // Terminating an instance costs a launch in its place, so the last ones are left for the trimming.
  const excess = due.length - (refresh.terminatesAll ? 0 : surge);
  if (excess <= 0) return isFull || surge === 0 ? record({ phase: 'lowering' }) : wait(pool, counts);

  // A scale-out comes first. And while EC2 refuses replacements, even a spare instance could not be had again.
  if (isScalingOut(pool)) return { action: 'wait', reason: 'a scale-out comes first' };
  if (surge > 0 && findOngoingShortage(pool, size + surge)) return wait(pool, counts);

  const isProven = listParkedCanaries(pool, attempt).ready.length > 0;
  const to = isProven ? Math.min(resolveSurgeLimit(pool.refreshSurge, size), due.length) : 1;
  if (surge < to) return { action: 'surge', to };
  // A surge that was raised for earlier content is filled by one canary too.
  const allowed = isProven ? excess : Number(isFull);
  return terminateSpare(pool, counts, due, allowed) ?? wait(pool, counts);
}

function lower(refresh: Refresh, pool: PoolSnapshot, counts: Counts): Move {
  const { size, surge, parked, listed } = counts;
  if (surge > 0) {
    const cause = findFailure(refresh, pool);
    if (cause) return { action: 'fail', cause };
    return parked === listed && parked >= size + surge ? { action: 'surge', to: 0 } : wait(pool, counts);
  }
  if (listed > size) return wait(pool, counts);
  const isOver = listDue(pool, refresh.selection).length === 0;
  return isOver ? { action: 'done' } : record({ phase: 'replacing', terminatesAll: true });
}

/** Takes the surge back without waiting for launches that may never succeed. */
function undo(refresh: Refresh, pool: PoolSnapshot, counts: Counts): Move {
  const { size, surge, parked, listed } = counts;
  if (listed <= size) return surge > 0 ? { action: 'surge', to: 0 } : { action: 'done' };
  // The trimming would keep a bad canary in place of an old instance.
  const discard = terminateSpare(pool, counts, listParkedCanaries(pool, refresh.attempt).unready, surge);
  if (discard) return discard;
  if (parked === listed) return surge > 0 ? { action: 'surge', to: 0 } : wait(pool, counts);
  // All at once, or Auto Scaling would have replaced the first by the time that the last can be abandoned.
  const launches = listMembers(pool, 'warming').filter(isInLaunchHook);
  const surplus = Math.min(listed - size, listed - parked);
  return launches.length < surplus
    ? wait(pool, counts)
    : { action: 'abandon', ids: getIds(launches.slice(0, surplus)) };
}

function findFailure(refresh: Refresh, pool: PoolSnapshot): string | undefined {
  return whyNoRoomToSurge(pool, refresh) ?? findCanaryFailure(pool, refresh.attempt);
}

/** Up to `limit` of these instances, as long as enough stay parked. */
function terminateSpare(
  pool: PoolSnapshot,
  { size, surge, parked, listed }: Counts,
  candidates: GroupInstance[],
  limit: number,
): Move | undefined {
  // Auto Scaling is about to take instances of its own choice: to trim the pool, or into service.
  if (listed > size + surge || isScalingOut(pool)) return undefined;
  const count = Math.max(0, Math.min(limit, parked - size));
  const ids = getIds(candidates.filter(({ state }) => state.phase === 'parked').slice(0, count));
  return ids.length > 0 ? { action: 'terminate', ids } : undefined;
}

function wait(pool: PoolSnapshot, { size, surge, parked, listed }: Counts): RefreshStep {
  const wanted = size + surge;
  if (listed > wanted) return { action: 'wait', reason: `Auto Scaling has yet to trim the pool to ${wanted}` };
  const work = describeLaunchProgress(listMembers(pool, 'warming'), pool.reports);
  return { action: 'wait', reason: `${parked} of ${wanted} instances are warm${work ? `; ${work}` : ''}` };
}

function record(change: Partial<Refresh>): RefreshStep {
  return { action: 'record', change };
}

function getIds(instances: GroupInstance[]): string[] {
  return instances.map(({ id }) => id);
}
