import { KwarmError } from '../../api/errors.js';
import { DRAIN_HOOK } from '../../api/names.js';
import { skipDrainHook } from '../../aws/autoscaling/drain-hook.js';
import type { AutoScalingInstance } from '../../aws/autoscaling/instances.js';
import { SECOND } from '../../clients/clock.js';
import { forEachSettled } from '../../clients/concurrency.js';
import { pollUntil } from '../../clients/poll.js';
import { findTaint, NODES } from '../../kube/objects.js';
import { indexByInstance } from '../../kube/provider-id.js';
import { AUTOSCALER_TAINT } from '../../kube/schedulable.js';
import { deregisterFromBalancers } from './balancers.js';
import { cancelReplacement } from './cancel.js';
import { getInstanceIds, type RollSession } from './context.js';
import { Cover, CoverLostError } from './cover.js';
import { type CriticalWorkloads, waitForCriticalPods } from './critical-pods.js';
import { drainInstance, removeNode } from './instance.js';
import { getRetryingKube } from './retrying-kube.js';
import { Surge, type SurgeStart } from './surge.js';
import type { WorkerRoll } from './worker-roll.js';

/** Limited, since the evicted pods may themselves be what breaks the new nodes each time. */
const DRAIN_ATTEMPTS = 3;
/** The autoscaler terminates an empty node five seconds after it has tainted it. */
const AUTOSCALER_SECONDS = 60;

/** Grows the group, and then drains and terminates the batch. Every call here may be repeated. */
export async function replaceBatch(
  workers: WorkerRoll,
  batch: AutoScalingInstance[],
  start: SurgeStart,
): Promise<void> {
  const { roll, target } = workers;
  const surge = new Surge(roll, target, start);
  const disturbed = await drainBatch(workers, batch, surge).catch(async (error: unknown) => {
    // A failure to withdraw must not hide why the roll stopped.
    if (error instanceof KwarmError) await surge.withdrawUnfilled().catch(() => undefined);
    throw error;
  });
  await waitForAutoscaler(roll, batch, surge);
  const terminated: string[] = [];
  for (const instance of batch) if (await surge.terminate(instance)) terminated.push(instance.id);
  await surge.restoreMaxSize();
  await forEachSettled(terminated, (id) => skipDrainHook(roll.cloud, DRAIN_HOOK, id));
  for (const id of terminated) await removeNode(roll, id);
  await surge.end();
  for (const workloads of disturbed) await waitForCriticalPods(roll, workloads, 'all');
}

/** If the new nodes fail during the drain, the old ones are uncordoned, and serve until the new ones have recovered. */
async function drainBatch(
  workers: WorkerRoll,
  batch: AutoScalingInstance[],
  surge: Surge,
): Promise<CriticalWorkloads[]> {
  const { roll, target } = workers;
  const ids = getInstanceIds({ instances: batch });
  const cover = new Cover(workers, surge, ids);
  const disturbed: CriticalWorkloads[] = [];
  for (let attempt = 1; ; attempt++) {
    await cover.wait();
    const present = batch.filter(({ id }) => surge.isMember(id));
    if (roll.access.via === 'api') await deregisterFromBalancers(roll, target, present);
    try {
      // The others go by `maxUnavailable`, and their pods must not take the room that these were promised.
      const covered = present.filter(({ id }) => surge.isReplaced(id));
      for (const instances of [covered, present.filter((instance) => !covered.includes(instance))])
        await forEachSettled(instances, async (instance) => disturbed.push(await drainInstance(roll, instance, cover)));
      await cover.check();
      return disturbed;
    } catch (error) {
      if (!(error instanceof CoverLostError) || attempt === DRAIN_ATTEMPTS) throw error;
      roll.reportProgress(`${error.message}. Uncordoning ${ids.join(', ')} until the group can take their pods.`);
      await cancelReplacement(roll, target, ids);
    }
  }
}

/** If the autoscaler began to remove a node before the roll held it, both would lower the desired capacity. */
async function waitForAutoscaler(roll: RollSession, batch: AutoScalingInstance[], surge: Surge): Promise<void> {
  const kube = getRetryingKube(roll);
  if (!kube) return;
  const isLeftToRoll = async (): Promise<boolean> => {
    const nodes = indexByInstance(await kube.list(NODES, roll.signal));
    const tainted = batch.filter(({ id }) => {
      const node = nodes.get(id);
      return node && findTaint(node, AUTOSCALER_TAINT);
    });
    if (tainted.length > 0) await surge.maintain();
    return !tainted.some(({ id }) => surge.isMember(id));
  };
  await pollUntil(roll.cloud, AUTOSCALER_SECONDS, isLeftToRoll, SECOND);
}
