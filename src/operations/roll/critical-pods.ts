import {
  isCritical,
  isLive,
  isReady,
  findCondition,
  getWorkloadKey,
  namespacedName,
  type Pod,
  PODS,
} from '../../kube/objects.js';
import { listPodsToEvict } from '../../kube/drain.js';
import { whyPodNotReady } from '../../kube/validation.js';
import type { RollSession } from './context.js';
import { getRetryingKube } from './retrying-kube.js';
import { waitForValidation } from './waiting.js';

/** How many ready pods each controller had before a drain took a critical one of them. */
export type CriticalWorkloads = Map<string, number>;

export async function readCriticalWorkloads(roll: RollSession, name: string): Promise<CriticalWorkloads> {
  const { signal } = roll;
  const kube = getRetryingKube(roll);
  const leaving = kube ? await listPodsToEvict({ kube, name, signal }) : [];
  const workloads = new Set(
    leaving.filter((pod) => isCritical(pod) && isServingPod(pod)).flatMap((pod) => getWorkloadKey(pod) ?? []),
  );
  if (!kube || workloads.size === 0) return new Map();
  const serving = (await kube.list(PODS, signal)).filter(isServingPod).map(getWorkloadKey);
  return new Map([...workloads].map((key) => [key, serving.filter((each) => each === key).length]));
}

/**
 * Waits until the evicted pods' replacements are ready. While the drained node still exists, unschedulable pods are
 * left out: they may be waiting for the new node. `check` is awaited before each poll.
 */
export async function waitForCriticalPods(
  roll: RollSession,
  workloads: CriticalWorkloads,
  which: 'scheduled' | 'all',
  check?: () => Promise<void>,
): Promise<void> {
  const kube = getRetryingKube(roll);
  if (!kube || workloads.size === 0) return;
  const isAwaited = (pod: Pod): boolean =>
    !isReady(pod) && (which === 'all' || findCondition(pod, 'PodScheduled')?.status !== 'False');
  await waitForValidation(roll, 'the critical pods that were evicted', async () => {
    await check?.();
    const pods = (await kube.list(PODS, roll.signal)).filter(isLive);
    for (const [key, readyBefore] of workloads) {
      const workloadPods = pods.filter((pod) => getWorkloadKey(pod) === key);
      // A pod that was not ready before the drain is not waited for.
      const awaited = workloadPods.filter(isReady).length < readyBefore && workloadPods.find(isAwaited);
      if (awaited) return `Pod ${namespacedName(awaited)} ${whyPodNotReady(awaited)}`;
    }
    return undefined;
  });
}

function isServingPod(pod: Pod): boolean {
  return isLive(pod) && isReady(pod);
}
