import { CompleteLifecycleActionCommand, RecordLifecycleActionHeartbeatCommand } from '@aws-sdk/client-auto-scaling';
import { errorMessage } from '../../api/errors.js';
import { DRAIN_HOOK } from '../../api/names.js';
import { hasCode } from '../../clients/aws/error.js';
import { MINUTE, SECOND } from '../../clients/clock.js';
import { addTaint, recordEvent, removeNodeAndPods } from '../../kube/nodes.js';
import { DRAIN_LIMIT_MS, TERMINATING_TAINT, isDrained, findNotice } from '../../kube/notice.js';
import { isUnreachable, objectPath, type Node, NODES, findTaint } from '../../kube/objects.js';
import { type GroupInstance, isTerminating } from '../../pool/instance.js';
import type { TerminationContext } from './context.js';
import { releasePodAddresses } from './pod-addresses.js';
import { readInstanceStates } from '../../clients/aws/instance-states.js';

export interface LeavingInstance extends GroupInstance {
  group: string;
}

interface HookDecision {
  result: 'CONTINUE' | 'ABANDON';
  reason: string;
}

const POLL_MS = SECOND;
const HEARTBEAT_MS = MINUTE;
/**
 * After the drain of an instance that is to be reused: the timeouts for its agent to publish a notice, and then to
 * reboot and clean up.
 */
const AGENT_MS = { absent: 30 * SECOND, cleaning: 10 * MINUTE };

/** Holds an instance in the terminating hook until its Node is drained or gone, and then completes the action. */
export async function completeHookAction(
  context: TerminationContext,
  instance: LeavingInstance,
  abortSignal: AbortSignal,
): Promise<void> {
  let decision = await hold(context, instance, abortSignal);
  if (!decision || instance.state.hook !== 'waiting') return;
  const isParking = decision.result === 'CONTINUE' && !isTerminating(instance);
  // Only a heartbeat proves that the instance is still held, and so has not gone back to running pods.
  if (isParking && context.hasPodInterfaces && (await createHeartbeatSender(context, instance, abortSignal)())) {
    const isReleased = await releasePodAddresses(context, instance.id, abortSignal);
    if (!isReleased) decision = { result: 'ABANDON', reason: 'it still holds pod addresses' };
  }
  const request = new CompleteLifecycleActionCommand({
    ...toLifecycleAction(instance),
    LifecycleActionResult: decision.result,
  });
  if (await isActionOpen(context.autoScaling.send(request, { abortSignal }))) {
    context.log.info(`Completed the hook ${DRAIN_HOOK} of ${instance.id} with ${decision.result}: ${decision.reason}`);
  }
}

/** Undefined where the hook turns out not to hold the instance. The drain itself follows from the taint. */
async function hold(
  context: TerminationContext,
  instance: LeavingInstance,
  signal: AbortSignal,
): Promise<HookDecision | undefined> {
  const { kube, clock } = context;
  const handle = { kube, name: instance.id, signal };
  const isReused = !isTerminating(instance);
  // An instance that may still hold a Node's credentials and pods must not be parked.
  const giveUp = (reason: string): HookDecision => ({ result: isReused ? 'ABANDON' : 'CONTINUE', reason });
  const isStillHeld = createHeartbeatSender(context, instance, signal);
  let drainEndedAt = Infinity;

  for (let isFirst = true; ; isFirst = false) {
    const node = await kube.get(objectPath(NODES, instance.id), signal);
    if (!node) return { result: 'CONTINUE', reason: 'it has no Node' };
    const notice = findNotice(node);
    // A restore of etcd can bring back the Node of an instance that is parked by now.
    const isParked = instance.state.poolState === 'Running' && isUnreachable(node) && notice !== 'ReturnToPool';
    if (isReused && (notice === 'LeftCluster' || isParked)) {
      await removeNodeAndPods(kube, node, signal);
      return { result: 'CONTINUE', reason: 'it has left the cluster' };
    }
    if (!isReused && isDrained(node)) return { result: 'CONTINUE', reason: 'it is drained' };
    // An agent that is leaving stops kubelet itself.
    if (isUnreachable(node) && notice !== 'ReturnToPool') return giveUp('its Node is unreachable');
    if (isFirst && (await isOff(context, node, signal))) return giveUp('it is not running');

    // Before the taint: the state that led here may be stale, and only a heartbeat proves that the instance is going.
    if (!(await isStillHeld())) return undefined;
    const now = clock.date().getTime();
    const seconds = String(Math.floor(now / SECOND));
    if (isFirst) await addTaint(handle, { key: TERMINATING_TAINT, value: seconds, effect: 'PreferNoSchedule' });

    const deadline = Number(findTaint(node, TERMINATING_TAINT)?.value ?? seconds) * SECOND + DRAIN_LIMIT_MS;
    if (!isReused && now >= deadline) {
      await recordEvent(handle, 'Warning', 'DrainTimedOut', 'The instance goes with the pods that are left');
      return giveUp('it was not drained in time');
    }
    if (isDrained(node)) drainEndedAt = Math.min(drainEndedAt, now);
    const agentTime = notice === 'ReturnToPool' ? AGENT_MS.cleaning : AGENT_MS.absent;
    if (now >= Math.min(drainEndedAt, deadline) + agentTime) return giveUp('its agent has not left the cluster');
    await clock.sleep(POLL_MS, signal);
  }
}

/** Gives a function that sends a heartbeat when one is due, and says whether the hook still holds the instance. */
function createHeartbeatSender(
  context: TerminationContext,
  instance: LeavingInstance,
  abortSignal: AbortSignal,
): () => Promise<boolean> {
  let lastSent: number | undefined;
  return async () => {
    const isFirst = lastSent === undefined;
    if (lastSent !== undefined && context.clock.now() - lastSent < HEARTBEAT_MS) return true;
    lastSent = context.clock.now();
    try {
      const request = new RecordLifecycleActionHeartbeatCommand(toLifecycleAction(instance));
      return await isActionOpen(context.autoScaling.send(request, { abortSignal }));
    } catch (error) {
      if (isFirst) throw error;
      context.log.warn(`Cannot send a heartbeat for ${instance.id}: ${errorMessage(error)}`);
      return true;
    }
  };
}

async function isOff({ ec2 }: TerminationContext, node: Node, signal: AbortSignal): Promise<boolean> {
  const { name } = node.metadata;
  const state = (await readInstanceStates(ec2, [name], signal)).get(name)?.state ?? '';
  if (['shutting-down', 'terminated'].includes(state)) return true;
  // If the agent has published this termination, a stop is a stale read from before the instance's last start.
  return ['stopping', 'stopped'].includes(state) && !['Termination', 'ReturnToPool'].includes(findNotice(node) ?? '');
}

function toLifecycleAction({ id, group }: LeavingInstance) {
  return { AutoScalingGroupName: group, LifecycleHookName: DRAIN_HOOK, InstanceId: id };
}

/** Auto Scaling has no code of its own for an action, hook or group that is not there. */
async function isActionOpen(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (hasCode(error, 'ValidationError')) return false;
    throw error;
  }
}
