import type { SurgeRecord } from '../../api/formats/roll-record.js';
import { resolveManifests } from '../../api/resolved/resolve.js';
import type { AutoScalingInstance } from '../../aws/autoscaling/instances.js';
import { NODES } from '../../kube/objects.js';
import { indexByInstance } from '../../kube/provider-id.js';
import { isTerminating, parseInstance } from '../../pool/instance.js';
import { readReports } from '../../content/reports.js';
import { cancelReplacement } from './cancel.js';
import { getInstanceIds, readGroup, type RollSession, type GroupRollPlan } from './context.js';
import { findNotReady } from './health.js';
import { isTerminatingOnEc2, removeNode } from './instance.js';
import { withLaunchProgress } from './launch-progress.js';
import { getSurgedMax, recordProgress } from './progress.js';
import { releaseProtection, undoStaleScaleIn, whyScalingIn } from './protection.js';
import { getRetryingKube } from './retrying-kube.js';
import type { SurgeStart } from './surge.js';
import { waitUntilReady } from './waiting.js';
import type { WorkerRoll } from './worker-roll.js';

/** Cleans up the instances that an earlier run meant to replace and this one does not. */
export function cleanUpEarlierRun(roll: RollSession, target: GroupRollPlan): Promise<void> {
  return cleanUpInstances(
    roll,
    target,
    target.begun?.leaving.filter((id) => !getInstanceIds(target).includes(id)) ?? [],
  );
}

/**
 * For instances that no longer need replacing: uncordons those that stay, and deletes the Nodes of those terminating.
 */
export async function cleanUpInstances(roll: RollSession, target: GroupRollPlan, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await cancelReplacement(roll, target, ids);
  // A member's successor removes its Node.
  const kube = getRetryingKube(roll);
  if (!kube || target.role !== 'Node') return;
  const { Instances = [] } = (await readGroup(roll, target)).group;
  const nodes = indexByInstance(await kube.list(NODES, roll.signal));
  for (const id of ids.filter((each) => nodes.has(each))) {
    const listed = Instances.find(({ InstanceId }) => InstanceId === id);
    // One that its group does not list may have been detached, and would be waited for in vain.
    const isGoing = listed ? isTerminating(parseInstance(listed)) : await isTerminatingOnEc2(roll, id);
    if (isGoing) await removeNode(roll, id);
  }
}

/**
 * Takes up an earlier run's surge, as far as the group still has it. The recorded sizes only tell how far that is, and
 * are never set again.
 */
export async function resumeSurge(workers: WorkerRoll, earlier: SurgeRecord): Promise<SurgeStart> {
  const { roll, target, leaving, cordoned } = workers;
  const isProtected = await undoStaleScaleIn(roll, target);
  if (!isProtected) await releaseProtection(roll, target);
  await waitUntilReady(roll, `the earlier launches of ${target.name}`, async () => {
    const now = await readGroup(roll, target);
    const pending = now.live.find(({ id, state }) => leaving.has(id) && state.phase === 'pending');
    if (!pending) return whyScalingIn(now);
    const reports = await readReports(roll.cloud, new Set([pending.id]));
    return withLaunchProgress(`${pending.id} is ${pending.state.name}`, [pending], reports);
  });

  const { group, live } = await readGroup(roll, target);
  const { DesiredCapacity = 0, MaxSize = 0 } = group;
  const ids = await chooseReplaced(workers, live, earlier.ids);
  const desired = isProtected ? Math.max(DesiredCapacity, live.length) : DesiredCapacity;
  const size = desired - Math.min(ids.length, Math.max(0, desired - earlier.desired));
  // Any nodes that stay can count as the surge, since all must serve.
  const candidates = live.filter(({ id }) => !ids.includes(id) && !cordoned.includes(id)).map(({ id }) => id);
  const added = [...candidates.filter((id) => !leaving.has(id)), ...candidates.filter((id) => leaving.has(id))].slice(
    0,
    Math.max(0, Math.min(live.length, desired) - size),
  );
  const max = findOwnMaxSize(workers, earlier, MaxSize);
  const record = { ids, desired: Math.min(earlier.desired, size), max, raisedMax: MaxSize > max ? MaxSize : undefined };
  await recordProgress(roll, target, () => ({ surge: record }));
  return { record, size, members: live.flatMap(({ id }) => (added.includes(id) ? [] : id)), isProtected };
}

/**
 * The instances that an earlier surge launched may be broken, and stale since a rollback. They cannot take an old
 * node's pods, so they are terminated in its place.
 */
async function chooseReplaced(
  { roll, target, leaving }: WorkerRoll,
  live: AutoScalingInstance[],
  earlier: string[],
): Promise<string[]> {
  const remaining = live.filter(({ id }) => leaving.has(id));
  const unterminated = earlier.filter((each) => remaining.some(({ id }) => id === each));
  const others = unterminated.length > 0 ? remaining.filter(({ id }) => !unterminated.includes(id)) : [];
  const broken = await findNotReady(roll, target, others, unterminated.length);
  return [...broken, ...unterminated].slice(0, unterminated.length);
}

/** An update keeps the maximum raised for an unfinished roll, so the manifest may know better than the record. */
function findOwnMaxSize({ roll, target }: WorkerRoll, earlier: SurgeRecord, current: number): number {
  const isRaised = current > earlier.max && current <= getSurgedMax(earlier);
  if (!isRaised) return current;
  const stated = resolveManifests(roll.manifests).groups.find(({ name }) => name === target.name)?.size.max;
  return Math.min(current, stated ?? earlier.max);
}
