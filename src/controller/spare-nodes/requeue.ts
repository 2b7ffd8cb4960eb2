import { errorMessage } from '../../api/errors.js';
import { type Clock, SECOND } from '../../clients/clock.js';
import { forEachSettled } from '../../clients/concurrency.js';
import type { Log } from '../../clients/journal.js';
import type { Kube } from '../../kube/client.js';
import { listAndWatch } from '../../kube/list-and-watch.js';
import { addTaint, type NodeHandle, removeTaint } from '../../kube/nodes.js';
import { findTaint, type Pod, PODS, withFieldSelector } from '../../kube/objects.js';
import type { NodeLoop } from '../node-loop.js';
import { PLACEHOLDERS } from './sync.js';

interface RequeueContext {
  kube: Kube;
  clock: Clock;
  log: Pick<Log, 'warn'>;
}

/** The prefix keeps it out of the autoscaler's template for the group. */
const TAINT = { key: 'status-taint.cluster-autoscaler.kubernetes.io/kwarm-requeue', effect: 'NoSchedule' };

/** Before each look for a waiting pod. The scheduler may record its nomination only after the placeholder has gone. */
const PAUSES_MS = [0, 100, 400, 2 * SECOND];

/**
 * Up to Kubernetes 1.34, the scheduler leaves a pod waiting for five minutes after it has preempted one whose
 * anti-affinity kept it out. But the control plane's taint has turned that pod away too, so the scheduler tries it again
 * whenever a Node loses a taint. This loop gives a spare node one to lose.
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
        requeueNominatedPods({ kube, name, signal }, clock).catch((error: unknown) => {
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

async function requeueNominatedPods(node: NodeHandle, clock: Clock): Promise<void> {
  const { kube, name, signal } = node;
  const waiting = withFieldSelector(PODS, `status.nominatedNodeName=${name},spec.nodeName=`);
  for (const pause of PAUSES_MS) {
    await clock.sleep(pause, signal);
    if ((await kube.list(waiting, signal)).length === 0) continue;
    await addTaint(node, TAINT);
    await removeTaint(node, TAINT.key);
    // Another taint now could turn the pod away just as it is tried again.
    await clock.sleep(SECOND, signal);
  }
}
