import { errorMessage } from '../../api/errors.js';
import { type Clock, SECOND } from '../../clients/clock.js';
import { forEachSettled } from '../../clients/concurrency.js';
import type { Log } from '../../clients/journal.js';
import type { Kube } from '../../kube/client.js';
import { listAndWatch } from '../../kube/list-and-watch.js';
import { addTaint, type NodeHandle, removeTaint } from '../../kube/nodes.js';
import { findTaint, type Pod } from '../../kube/objects.js';
import type { NodeLoop } from '../node-loop.js';
import { PLACEHOLDERS } from './sync.js';

interface RequeueContext {
  kube: Kube;
  clock: Clock;
  log: Pick<Log, 'warn'>;
}

/** It keeps no pod out. */
const TAINT = { key: 'kwarm/requeue', effect: 'PreferNoSchedule' };

/**
 * Up to Kubernetes 1.34, the scheduler leaves a pod waiting for five minutes after it has preempted one whose
 * anti-affinity kept it out. Any change to a Node's taints makes it try again, so this loop makes one whenever a
 * placeholder goes.
 */
export function createRequeueLoop(context: RequeueContext): NodeLoop {
  const { kube, clock, log } = context;
  return {
    task: 'remove the taint that prompts the scheduler',
    getState: (node) => (findTaint(node, TAINT.key) ? 'tainted' : ''),
    watch(_wake, signal) {
      const nodeNames = new Map<string, string | undefined>();
      function observe(placeholder: string, pod?: Pod): void {
        const name = nodeNames.get(placeholder);
        if (pod) nodeNames.set(placeholder, pod.spec.nodeName);
        else nodeNames.delete(placeholder);
        if (pod || !name) return;
        promptScheduler({ kube, name, signal }, clock).catch((error: unknown) => {
          if (!signal.aborted) log.warn(`Cannot prompt the scheduler to use ${name}: ${errorMessage(error)}`);
        });
      }
      return listAndWatch(context, PLACEHOLDERS, { subject: 'the spare nodes that are taken', observe }, signal);
    },
    // For a taint that a failed call or an earlier leader has left.
    async sync(signal, states) {
      const names = [...states].flatMap(([name, state]) => (state === 'tainted' ? name : []));
      await forEachSettled(names, (name) => removeTaint({ kube, name, signal }, TAINT.key));
    },
  };
}

async function promptScheduler(node: NodeHandle, clock: Clock): Promise<void> {
  // The first time, the scheduler may not yet have seen that the placeholder is gone.
  for (const pause of [0, SECOND]) {
    await clock.sleep(pause, node.signal);
    await addTaint(node, TAINT);
    await removeTaint(node, TAINT.key);
  }
}
