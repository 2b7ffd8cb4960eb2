import { errorMessage } from '../../../api/errors.js';
import { DRAIN_HOOK } from '../../../api/names.js';
import { skipDrainHook } from '../../../aws/autoscaling/drain-hook.js';
import type { Cloud } from '../../../aws/cloud.js';
import { SECOND } from '../../../clients/clock.js';
import { forEachLimited } from '../../../clients/concurrency.js';
import { poll } from '../../../clients/poll.js';
import { type GroupInstance, isInTerminatingHook, isTerminating, isWarm } from '../../../pool/instance.js';
import { desiredPoolSize } from '../../../pool/size.js';
import { listPool } from '../../../refresh/observe.js';

/** No instance returns to a pool on EKS, so a warm one has never been a Node, and needs no drain. */

const TRIMMING = { timeout: 60 * SECOND, interval: 2 * SECOND };

export function releaseParked(cloud: Cloud, instances: GroupInstance[]): Promise<void> {
  return orLeaveToTimeout(cloud, skipHooks(cloud, instances.filter(isInTerminatingHook)));
}

export function releaseTrimmed(cloud: Cloud, autoScalingGroup: string): Promise<void> {
  const release = async (): Promise<void> => {
    for await (const { isLast } of poll(cloud, TRIMMING)) {
      const { group, instances } = await listPool(cloud.autoScaling, autoScalingGroup, cloud.signal);
      const parked = instances.filter(({ state }) => state.phase === 'parked');
      if (isLast || parked.length <= desiredPoolSize(group)) return skipHooks(cloud, instances.filter(isTerminating));
    }
  };
  return orLeaveToTimeout(cloud, release());
}

function skipHooks(cloud: Cloud, instances: GroupInstance[]): Promise<void> {
  return forEachLimited(instances.filter(isWarm), 8, ({ id }) => skipDrainHook(cloud, DRAIN_HOOK, id));
}

async function orLeaveToTimeout({ signal, onDelay }: Cloud, work: Promise<void>): Promise<void> {
  await work.catch((error: unknown) => {
    signal?.throwIfAborted();
    onDelay?.(`Parked instances that are leaving wait until ${DRAIN_HOOK} times out: ${errorMessage(error)}`);
  });
}
