import type { Refresh } from '../../api/formats/refresh-record.js';
import { DRAIN_HOOK, LAUNCH_HOOK } from '../../api/names.js';
import { skipDrainHook } from '../../aws/autoscaling/drain-hook.js';
import { abandonLaunch } from '../../aws/autoscaling/instances.js';
import { forEachSettled } from '../../clients/concurrency.js';
import { type GroupInstance, isTerminating, isWarm } from '../../pool/instance.js';
import { desiredPoolSize } from '../../pool/size.js';
import { hasPool } from '../../pool/snapshot.js';
import { RefreshDriver } from '../../refresh/driver.js';
import type { PoolNames } from '../../refresh/observe.js';
import { readGroup, type RollContext, type GroupRollPlan } from './context.js';
import type { LaunchCheck } from './health.js';
import { drainInstance, terminateInstance } from './instance.js';
import { NotReadyError, waitUntilReady } from './waiting.js';
import type { WorkerRoll } from './worker-roll.js';

const UNDO_AFTER_INTERRUPT_MS = 20_000;

/** Replaces a pool's parked instances without ever having fewer of them. It gives the instances listed last. */
export async function refreshPool(
  { cloud, controlPlane, settings, signal, reportProgress }: Omit<RollContext, 'state' | 'manifests'>,
  { name, autoScalingGroup }: PoolNames,
  selection: Refresh['selection'],
): Promise<GroupInstance[]> {
  const driver = new RefreshDriver(cloud, {
    name,
    autoScalingGroup,
    kind: 'cli',
    selection,
    timeout: settings.validationTimeout,
    onProgress: reportProgress,
    onWait: ({ instances }) => controlPlane.releaseParked(cloud, instances),
  });
  const { pool, failure } = await driver.run(signal).catch(async (error: unknown) => {
    // What this leaves undone, the controller or the next run finishes.
    if (signal.aborted) await driver.undo(AbortSignal.timeout(UNDO_AFTER_INTERRUPT_MS)).catch(() => undefined);
    await driver.release().catch(() => undefined);
    throw error;
  });
  await controlPlane.releaseTrimmed(cloud, autoScalingGroup);
  if (failure) throw new NotReadyError(`The pool of ${name} was not refreshed. ${failure}`);
  return pool.instances;
}

/** Also between batches: under `reuseOnScaleIn`, a scale-in may park an instance that is to go. */
export async function replaceWarmInstances(workers: WorkerRoll, isDue = false): Promise<void> {
  const { roll, target, leaving } = workers;
  const { group, warm } = await readGroup(roll, target);
  if (!hasPool(group) || !(isDue || warm.some(({ id }) => leaving.has(id)))) return;
  await discardWarming(workers);
  const instances = await refreshPool(roll, target, { ids: [...leaving], outdated: target.outdated !== undefined });
  // What Auto Scaling has trimmed waits in the terminating hook, and a roll needs no controller.
  const parked = warm.filter(({ state }) => state.phase === 'parked').map(({ id }) => id);
  const trimmed = instances.filter((each) => parked.includes(each.id) && isWarm(each) && isTerminating(each));
  await forEachSettled(trimmed, ({ id }) => skipDrainHook(roll.cloud, DRAIN_HOOK, id));
}

/** Terminates the instances that are to go and have not parked yet, and waits for their replacements. */
async function discardWarming({ roll, target, leaving, checkLaunches }: WorkerRoll): Promise<void> {
  const [drained, terminated] = [new Set<string>(), new Set<string>()];
  for (;;) {
    // Read anew each time: a scale-out may have taken the next into service, or it may have parked.
    const instance = (await readGroup(roll, target)).warm.find(
      ({ id, state }) => leaving.has(id) && state.phase === 'warming' && !terminated.has(id),
    );
    if (!instance) break;
    if (drained.has(instance.id)) {
      await terminateInstance(roll, instance, false);
      terminated.add(instance.id);
    } else {
      // On its way back to the pool, it may still be a Node.
      await drainInstance(roll, instance);
      drained.add(instance.id);
    }
  }
  if (terminated.size > 0) await waitForPool(roll, target, checkLaunches, { terminated });
}

/** Waits until the pool holds `wanted` parked instances, or as many as it is meant to hold. */
export function waitForPool(
  roll: RollContext,
  target: GroupRollPlan,
  checkLaunches: LaunchCheck,
  { terminated = new Set(), wanted = Infinity }: { terminated?: Set<string>; wanted?: number },
): Promise<void> {
  return waitUntilReady(roll, `the pool of ${target.name}`, async () => {
    const { group, warm } = await readGroup(roll, target);
    for (const instance of warm.filter(({ id }) => terminated.has(id)))
      await abandonLaunch(roll.cloud, target.autoScalingGroup, LAUNCH_HOOK, instance);
    const needed = Math.min(wanted, desiredPoolSize(group));
    const parked = warm.filter(({ id, state }) => state.phase === 'parked' && !terminated.has(id)).length;
    return parked >= needed ? undefined : checkLaunches(warm, `${parked} of ${needed} instances are warm`);
  });
}
