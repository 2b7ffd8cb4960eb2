import { KwarmError, errorMessage } from '../api/errors.js';
import type { Clock } from '../clients/clock.js';
import { poll } from '../clients/poll.js';
import { getActor } from './actors.js';
import { hasStatus } from './client.js';
import { announceMaintenance, cordon, setConditionsFalse, setConditionTrue } from './maintenance.js';
import { type NodeHandle, listNodePods } from './nodes.js';
import { buildEviction, isReady, objectPath, namespacedName, NODES, podPath, type Pod, findTaint } from './objects.js';
import { AUTOSCALER_TAINT } from './schedulable.js';
import { isPlaceholder } from './spare-nodes.js';

export interface DrainOptions {
  /** Milliseconds. */
  timeout: number;
  /** Evict pods that no controller would make again. */
  deleteUnmanaged: boolean;
  staysInLoadBalancers?: boolean;
  /** In place of each pod's own. */
  gracePeriodSeconds?: number;
  /** Awaited before each try to evict a pod. What it throws ends the drain, and leaves the node cordoned. */
  beforeEviction?: (pod: Pod) => Promise<void>;
  clock: Clock;
  /**
   * Called with what the drain is waiting for, whenever that changes. `isBlocked` says that an eviction was refused.
   */
  onWait(reason: string, isBlocked: boolean): void;
}

export class DrainBlocked extends KwarmError {
  override name = 'DrainBlocked';
}

const POLL_MS = 1000;
const EVICT_EVERY_MS = 5000;
const LOAD_BALANCER_MS = 5000;
const DETACH_MS = 120_000;

/** Empties a node by `kubectl drain`'s rules. It only ever evicts, so every disruption budget holds. */
export async function drain(node: NodeHandle, options: DrainOptions): Promise<void> {
  await announceMaintenance(node);
  rejectUnmanagedPods(node, await listNodePods(node), options);
  await cordon(node, options);
  await setConditionTrue(node, 'MaintenanceInProgress');
  // The cloud controller needs a moment to take the node out of its load balancers. The autoscaler's taint has done so.
  const object = await node.kube.get(objectPath(NODES, node.name), node.signal);
  if (object && !findTaint(object, AUTOSCALER_TAINT)) await options.clock.sleep(LOAD_BALANCER_MS, node.signal);
  await setConditionTrue(node, 'DrainInProgress');
  await evictAll(node, options);
  await waitForVolumeDetach(node, options);
  await setConditionTrue(node, 'Drained');
  await setConditionsFalse(node, ['DrainInProgress']);
}

export async function listPodsToEvict(node: NodeHandle): Promise<Pod[]> {
  return (await listNodePods(node)).filter(mustLeave);
}

async function evictAll(node: NodeHandle, options: DrainOptions): Promise<void> {
  const refusals = new Map<string, string | undefined>();
  // A successor that tolerates the cordon may come back here, and would be evicted for ever.
  const original = new Set((await listPodsToEvict(node)).map(({ metadata }) => metadata.uid));
  let lastReasons = '';
  const { clock, timeout } = options;
  let nextEvictions = clock.now();
  for await (const { isLast } of poll({ clock, signal: node.signal }, { timeout, interval: POLL_MS })) {
    const polledAt = clock.now();
    const pods = (await listAwaitedPods(node)).filter(({ metadata }) => original.has(metadata.uid));
    if (pods.length === 0) return;
    rejectUnmanagedPods(node, pods, options);
    if (polledAt >= nextEvictions) {
      const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
      refusals.clear();
      const tryToEvict = async (pod: Pod): Promise<void> => {
        await options.beforeEviction?.(pod);
        refusals.set(namespacedName(pod), await evict(node, pod, options));
      };
      // In turn, so that each check sees what the eviction before it has caused.
      if (options.beforeEviction) for (const pod of staying) await tryToEvict(pod);
      else await Promise.all(staying.map(tryToEvict));
      nextEvictions = clock.now() + EVICT_EVERY_MS;
    }
    const names = pods.map(namespacedName);
    const reasons = names.map((name) => `pod ${name} ${refusals.get(name) ?? 'is still stopping'}`).join('; ');
    if (isLast) throw new DrainBlocked(`Node ${node.name} was not drained in time: ${reasons}`);
    const isBlocked = names.some((name) => refusals.get(name));
    if (reasons !== lastReasons) options.onWait(reasons, isBlocked);
    lastReasons = reasons;
  }
}

async function listAwaitedPods(node: NodeHandle): Promise<Pod[]> {
  const [pods, object] = await Promise.all([
    listPodsToEvict(node),
    node.kube.get(objectPath(NODES, node.name), node.signal),
  ]);
  // A kubelet that is down never confirms that a pod has stopped.
  return object && isReady(object) ? pods : pods.filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** Gives the reason where the pod may not go yet. */
async function evict(
  { kube, signal }: NodeHandle,
  pod: Pod,
  { gracePeriodSeconds }: DrainOptions,
): Promise<string | undefined> {
  try {
    await kube.create(`${podPath(pod)}/eviction`, buildEviction(pod, gracePeriodSeconds), signal);
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return hasStatus(error, 404, 409)
      ? undefined
      : `cannot be evicted: ${errorMessage(error).replace(/^.*? got HTTP \d+: /, '')}`;
  }
}

/** A volume that is still attached when its instance goes can keep the next pod waiting for six minutes. */
async function waitForVolumeDetach(node: NodeHandle, options: DrainOptions): Promise<void> {
  const { signal } = node;
  const claims = (await listNodePods(node))
    .flatMap(({ spec }) => spec.volumes ?? [])
    .filter((volume) => volume.persistentVolumeClaim);
  for await (const { isFirst } of poll({ clock: options.clock, signal }, { timeout: DETACH_MS, interval: POLL_MS })) {
    const attached = await getActor(node).listAttachedVolumes(node);
    // The pods that stay keep theirs.
    if (attached.length <= claims.length) return;
    if (isFirst) options.onWait(`${attached.length} volumes are still attached`, false);
  }
}

function rejectUnmanagedPods({ name }: NodeHandle, pods: Pod[], { deleteUnmanaged }: DrainOptions): void {
  const unmanaged = pods.filter(
    (pod) => mustLeave(pod) && !isFinished(pod) && !pod.metadata.deletionTimestamp && !findControllerKind(pod),
  );
  if (unmanaged.length === 0 || deleteUnmanaged) return;
  throw new DrainBlocked(
    `Node ${name} runs pods that no controller would make again: ${unmanaged.map(namespacedName).join(', ')}. Delete them, or pass --delete-unmanaged-pods.`,
  );
}

export function mustLeave(pod: Pod): boolean {
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return false;
  // The controller deletes it once the node is cordoned.
  if (isPlaceholder(pod)) return false;
  return findControllerKind(pod) !== 'DaemonSet' || isFinished(pod);
}

function findControllerKind({ metadata }: Pod): string | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller)?.kind;
}

function isFinished({ status }: Pod): boolean {
  return status.phase === 'Succeeded' || status.phase === 'Failed';
}
