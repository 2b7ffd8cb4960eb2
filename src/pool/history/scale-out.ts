import type { ServiceEntry } from '../../api/formats/scale-out-record.js';
import type { Launch } from './launch.js';

/** The steps from the request to a Ready Node, in their order. */
export const STEPS = ['request', 'launch', 'boot', 'prepare', 'join', 'network'] as const;
export type Step = (typeof STEPS)[number];

/** One entry into service, by what Auto Scaling and the instance's agent say. */
export interface ScaleOut {
  instance: string;
  /** When the clock started, in milliseconds since 1970. */
  at: number;
  /** `agent` where Auto Scaling no longer tells of the launch, so that its part of the time is not known. */
  timedFrom: 'request' | 'launch' | 'agent';
  start: 'warm' | 'cold';
  /** Also true of a cold instance that was taken before it had finished warming. */
  fromPool: boolean;
  /** `unrecorded`: it entered service, but its agent left no record, and `start` says only where it came from. */
  outcome: 'ready' | 'pending' | 'never-ready' | 'unrecorded';
  secondsToReady?: number;
  /** The seconds of each step that it has got through. */
  steps: Partial<Record<Step, number>>;
  /** What it still had to fetch. */
  missing?: string[];
  /** From the start of the clock until the last of that had arrived. */
  secondsToFetch?: number;
  /** Why Auto Scaling gave up the launch. */
  reason?: string;
}

export type InstanceLaunch = Launch & { instanceId: string };

/** A scale-out that has no Ready Node after this long no longer counts as pending. */
export const PENDING_LIMIT_MS = 20 * 60_000;

/** An agent may hear of its launch a moment before the activity's start, and its clock may be a little behind. */
const LEEWAY_MS = 10_000;

/** A launch that EC2 refused started no instance, and is no scale-out. Auto Scaling repeats it until one succeeds. */
export function isIntoService(launch: Launch): launch is InstanceLaunch {
  return launch.route !== 'into-pool' && launch.instanceId !== undefined && !launch.shortage;
}

/**
 * Pairs each launch into service with the first entry that its instance recorded after it. So an instance can neither
 * hide a scale-out nor add one.
 */
export function matchEntries(
  launches: Launch[],
  records: ReadonlyMap<string, { entries: ServiceEntry[] }>,
): { launch: InstanceLaunch; entry?: ServiceEntry }[] {
  const nextStarts = new Map<string, number>();
  return launches
    .filter(isIntoService)
    .sort((a, b) => b.startedAt - a.startedAt)
    .map((launch) => {
      const [from, until] = [launch.startedAt - LEEWAY_MS, nextStarts.get(launch.instanceId) ?? Infinity];
      nextStarts.set(launch.instanceId, from);
      const entries = records.get(launch.instanceId)?.entries;
      return { launch, entry: entries?.find(({ calledAt }) => calledAt >= from && calledAt < until) };
    });
}

export function describeLaunch(launch: InstanceLaunch, entry: ServiceEntry | undefined, now: number): ScaleOut {
  const { instanceId, route, requestedAt, startedAt } = launch;
  const at = requestedAt ?? startedAt;
  // An instance that ran or hibernated in the pool does not boot for its launch.
  const bootedAt = entry && entry.bootedAt > startedAt ? entry.bootedAt : undefined;
  const launchEnds = {
    request: requestedAt === undefined ? undefined : startedAt,
    launch: bootedAt ?? entry?.calledAt,
    boot: bootedAt === undefined ? undefined : entry?.calledAt,
  };
  return {
    instance: instanceId,
    at,
    timedFrom: requestedAt === undefined ? 'launch' : 'request',
    start: route === 'from-pool' ? (entry?.start ?? 'warm') : 'cold',
    fromPool: route === 'from-pool',
    outcome: judgeOutcome(launch, entry, now),
    ...measureSteps(at, launchEnds, entry),
    reason: launch.failure,
  };
}

/** For an instance of a group that has been deleted, and its activities with it. */
export function describeEntry(instance: string, entry: ServiceEntry): ScaleOut {
  const { start, calledAt: at, readyAt } = entry;
  const outcome = readyAt === undefined ? 'never-ready' : 'ready';
  return {
    instance,
    at,
    timedFrom: 'agent',
    start,
    fromPool: start === 'warm',
    outcome,
    ...measureSteps(at, {}, entry),
  };
}

/** When the scale-out stopped being pending, or at the latest will. Whatever happens after that does not move it. */
export function findSettlingTime({ startedAt, endedAt, failure }: Launch, entry: ServiceEntry | undefined): number {
  const failedAt = failure === undefined ? undefined : endedAt;
  return Math.min(entry?.readyAt ?? Infinity, failedAt ?? Infinity, startedAt + PENDING_LIMIT_MS);
}

function judgeOutcome(launch: Launch, entry: ServiceEntry | undefined, now: number): ScaleOut['outcome'] {
  if (entry?.readyAt !== undefined) return 'ready';
  if (launch.failure !== undefined) return 'never-ready';
  if (now < launch.startedAt + PENDING_LIMIT_MS) return 'pending';
  return !entry && launch.endedAt !== undefined ? 'unrecorded' : 'never-ready';
}

/** The times come from two clocks. No step is negative, and the steps add up to the whole. */
function measureSteps(
  at: number,
  launchEnds: Partial<Record<Step, number>>,
  entry: ServiceEntry | undefined,
): Pick<ScaleOut, 'secondsToReady' | 'steps' | 'missing' | 'secondsToFetch'> {
  const { preparedAt, joinedAt, readyAt, fetchedAt, missing } = entry ?? {};
  const ends = { ...launchEnds, prepare: preparedAt, join: joinedAt, network: readyAt };
  const toTenths = (time: number): number => Math.max(Math.round((time - at) / 100), 0);
  const steps: ScaleOut['steps'] = {};
  let elapsed = 0;
  for (const step of STEPS) {
    const end = ends[step];
    if (end === undefined) continue;
    const length = Math.max(toTenths(end) - elapsed, 0);
    steps[step] = length / 10;
    elapsed += length;
  }
  return {
    secondsToReady: readyAt === undefined ? undefined : elapsed / 10,
    steps,
    missing,
    secondsToFetch: fetchedAt === undefined ? undefined : toTenths(fetchedAt) / 10,
  };
}
