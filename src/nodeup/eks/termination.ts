import { MINUTE, SECOND } from '../../clients/clock.js';
import { createFailureLogger } from '../../clients/repeat.js';
import { recordEvent } from '../../kube/nodes.js';
import { DRAIN_LIMIT_MS, isDrained, NOTICE } from '../../kube/notice.js';
import { findCondition, isUnreachable, type Node } from '../../kube/objects.js';
import type { PrepareContext } from '../context.js';
import type { LifecycleHook } from '../lifecycle/lifecycle-hook.js';
import { hasJoined } from './join.js';
import type { OwnNode } from './own-node.js';

/** How long an API that fails may hold up the instance. */
const API_TIMEOUT = 2 * MINUTE;

/** Holds the instance in the terminating hook while its Node drains, and then lets it go. */
export async function terminate(
  context: PrepareContext,
  node: OwnNode,
  hook: Pick<LifecycleHook, 'keepAlive' | 'answer'>,
): Promise<void> {
  const { config, host, log } = context;
  const answered = new AbortController();
  const signal = AbortSignal.any([context.signal, answered.signal]);
  try {
    if (config.terminations && hasJoined(host)) {
      void hook.keepAlive(signal);
      log.info(`Letting the instance go: ${await drainOwnNode({ ...context, signal }, node)}`);
    }
    await hook.answer('termination', 'CONTINUE', signal);
  } finally {
    answered.abort();
  }
}

/** Gives the reason that it ended. It rejects only when the signal aborts. */
async function drainOwnNode(context: PrepareContext, ownNode: OwnNode): Promise<string> {
  const { clock, signal } = context;
  const logFailure = createFailureLogger(context, 'drain the Node');
  let answeredAt = clock.now();
  while (clock.now() - answeredAt < API_TIMEOUT) {
    try {
      await ownNode.notices.publish('Termination', signal);
      const node = await ownNode.respond(signal);
      answeredAt = clock.now();
      if (!node) return 'it has no Node';
      if (isDrained(node)) return 'its Node is drained';
      if (isUnreachable(node)) return 'its kubelet has stopped reporting';
      if (isOverdue(node, clock.date())) {
        const handle = { kube: ownNode.kube, name: node.metadata.name, signal };
        await recordEvent(handle, 'Warning', 'DrainTimedOut', 'The instance goes with the pods that are left');
        return 'its Node was not drained in time';
      }
    } catch (error) {
      logFailure(error);
    }
    await clock.sleep(SECOND, signal);
  }
  return 'the API does not answer';
}

/** This goes by the notice on the Node, so that the limit outlasts a restart of the agent. */
function isOverdue(node: Node, now: Date): boolean {
  return now.getTime() - Date.parse(findCondition(node, NOTICE)?.lastTransitionTime ?? '') >= DRAIN_LIMIT_MS;
}
