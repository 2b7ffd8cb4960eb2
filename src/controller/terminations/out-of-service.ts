import { CONTROL_PLANE_LABEL } from '../../api/names.js';
import { forEachSettled } from '../../clients/concurrency.js';
import { listPodsToEvict } from '../../kube/drain.js';
import { addTaint, type NodeHandle, recordEvent, removeNodeAndPods, removeTaint } from '../../kube/nodes.js';
import { OUT_OF_SERVICE_TAINT } from '../../kube/notice.js';
import { isReady, isUnreachable, type Node, NODES, findTaint, VOLUME_ATTACHMENTS } from '../../kube/objects.js';
import { getInstanceId } from '../../kube/provider-id.js';
import type { NodeLoop } from '../node-loop.js';
import type { TerminationContext } from './context.js';
import { type InstanceState, readInstanceStates } from '../../clients/aws/instance-states.js';

/** An annotation that distinguishes kwarm's taint from an administrator's. */
const OWNS_TAINT = 'kwarm/owns-out-of-service-taint';
const POLL_MS = 5000;
const RELEASE_TIMEOUT_MS = 120_000;
/**
 * How long EC2 must keep reporting each state. Its reads lag, and a stopped instance may be one that has just been
 * started.
 */
const CONFIRM_MS: Partial<Record<string, number>> = { terminated: 0, stopped: 10_000, unlisted: 120_000 };

/**
 * Marks a Node out of service once EC2 confirms that its instance is off, and removes it when its pods and volumes
 * have moved on. A node that is merely cut off may still be writing to its volumes, so it is left alone.
 */
export function createOutOfServiceLoop(context: TerminationContext): NodeLoop {
  const { kube, ec2, log } = context;
  /** By Node: what EC2 last said, and since when. */
  let observations = new Map<string, { observed: string; since: number }>();

  async function reconcile(node: Node, instance: InstanceState, since: number, signal: AbortSignal): Promise<void> {
    const { name, annotations = {}, labels = {} } = node.metadata;
    const handle = { kube, name, signal };
    const wait = CONFIRM_MS[instance.state];
    const mayBeOff = wait !== undefined && (instance.state === 'terminated' ? !isReady(node) : isUnreachable(node));
    if (!mayBeOff) {
      if (!(OWNS_TAINT in annotations) || instance.state === 'shutting-down') return;
      await removeTaint(handle, OUT_OF_SERVICE_TAINT, { [OWNS_TAINT]: null });
      log.info(`${name} is back in service`);
      return;
    }
    if (context.clock.date().getTime() - since < wait) return;

    const taint = findTaint(node, OUT_OF_SERVICE_TAINT);
    if (!taint) {
      const timeAdded = context.clock.date().toISOString();
      const newTaint = { key: OUT_OF_SERVICE_TAINT, value: 'nodeshutdown', effect: 'NoExecute', timeAdded };
      await addTaint(handle, newTaint, { [OWNS_TAINT]: '' });
      await recordEvent(handle, 'Warning', 'OutOfService', `EC2 reports the instance ${instance.state}`);
      log.info(`Marked ${name} out of service: EC2 reports it ${instance.state}`);
      return;
    }
    // The other control-plane nodes rely on this Node. The instance that takes over its etcd volume removes it.
    if (CONTROL_PLANE_LABEL in labels) return;
    const markedAt = taint.timeAdded ? Date.parse(taint.timeAdded) : since;
    if (context.clock.date().getTime() - markedAt < RELEASE_TIMEOUT_MS && (await isStillInUse(handle))) return;
    await removeNodeAndPods(kube, node, signal);
    log.info(`Removed the Node ${name}`);
  }

  return {
    task: 'clean up the Nodes of stopped or terminated instances',
    getState: (node) => [isReady(node), isUnreachable(node), Boolean(findTaint(node, OUT_OF_SERVICE_TAINT))].join(),
    interval: () => (observations.size > 0 ? POLL_MS : undefined),
    async sync(signal) {
      const nodes = (await kube.list(NODES, signal)).filter(
        (node) => isInstance(node) && (!isReady(node) || OWNS_TAINT in (node.metadata.annotations ?? {})),
      );
      const names = nodes.map(({ metadata }) => metadata.name);
      const states = await readInstanceStates(ec2, names, signal);
      const previous = observations;
      observations = new Map();
      await forEachSettled(nodes, (node) => {
        const { name, uid } = node.metadata;
        const instance = states.get(name) ?? { state: 'unlisted', tags: {} };
        const observed = [uid, instance.state, instance.launchedAt, isUnreachable(node)].join();
        const before = previous.get(name);
        const since = before?.observed === observed ? before.since : context.clock.date().getTime();
        observations.set(name, { observed, since });
        return reconcile(node, instance, since, signal);
      });
    },
  };
}

/** EC2's state says nothing about a Node that something else has registered. */
function isInstance(node: Node): boolean {
  const { name } = node.metadata;
  return /^i-[0-9a-f]+$/.test(name) && getInstanceId(node) === name;
}

/** Kubernetes detaches a volume at once only while it can see the taint. */
async function isStillInUse(node: NodeHandle): Promise<boolean> {
  const { kube, name, signal } = node;
  if ((await listPodsToEvict(node)).length > 0) return true;
  return (await kube.list(VOLUME_ATTACHMENTS, signal)).some(({ spec }) => spec.nodeName === name);
}
