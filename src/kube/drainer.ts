import pLimit from 'p-limit';
import type { DrainSpec, NodeState, RoomQuestion } from '../api/formats/drain-request.js';
import type { Clock } from '../clients/clock.js';
import { forEachSettled } from '../clients/concurrency.js';
import { poll } from '../clients/poll.js';
import { whyBatchLacksRoom } from './batch-room.js';
import type { Kube } from './client.js';
import { describeNodes, whyRemainingNodesUnhealthy } from './remaining-nodes.js';
import { drain, DrainBlocked } from './drain.js';
import { cancelRollMaintenance, cordon } from './maintenance.js';
import { createNodePodsReader } from './nodes.js';
import { type Node, NODES, type Pod } from './objects.js';
import { findNodeNames, indexByInstance } from './provider-id.js';
import { holdNodes, releaseHolds } from './scale-down.js';
import { whyUnschedulable } from './schedulable.js';
import { type NodeView, readNodes } from './settling.js';
import type { Tenancy } from './tenancy.js';

/**
 * What an update needs of Kubernetes to take nodes away. It names them by instance id. The CLI does it itself, or
 * through the controller.
 */
export interface Drainer {
  listNodes(signal: AbortSignal): Promise<NodeState[]>;
  /** Keeps the autoscaler from these Nodes for some minutes, and lists all. */
  holdNodes(ids: string[], signal: AbortSignal): Promise<NodeState[]>;
  /** Ends every hold, also those of `drain`. */
  releaseNodes(signal: AbortSignal): Promise<void>;
  /** `known` are Nodes that have just been read. */
  whyNoRoom(question: RoomQuestion, signal: AbortSignal, known?: Node[]): Promise<string | undefined>;
  /** A failure leaves the Nodes cordoned. */
  drain(spec: DrainSpec, onProgress: (message: string) => void, signal: AbortSignal): Promise<void>;
  /** Undoes the maintenance of these Nodes. */
  uncordon(ids: string[], signal: AbortSignal): Promise<void>;
}

const POLL_MS = 3000;

/** Reads all Nodes, and keeps the autoscaler from those of these instances. */
export async function readAndHoldNodes(
  kube: Kube,
  clock: Clock,
  ids: string[],
  signal: AbortSignal,
): Promise<NodeView> {
  const view = await readNodes(kube, signal);
  const byInstance = indexByInstance(view.nodes);
  await holdNodes(
    { kube, clock, signal },
    ids.flatMap((id) => byInstance.get(id) ?? []),
  );
  return view;
}

export function createApiDrainer(kube: Kube, clock: Clock, tenancy: Tenancy): Drainer {
  const holdAndList = async (ids: string[], signal: AbortSignal): Promise<NodeState[]> =>
    describeNodes(await readAndHoldNodes(kube, clock, ids, signal));

  /** A user or AWS may remove some of the remaining nodes at any time, so removals count only once none is left. */
  async function whyNoReplacementCapacity(cover: string[], nodes: NodeState[], signal: AbortSignal) {
    const open = new Set(nodes.flatMap(({ id, isClosed }) => (isClosed ? [] : id)));
    if (cover.length === 0 || cover.some((id) => open.has(id))) return whyRemainingNodesUnhealthy(cover, nodes);
    const foreign = await tenancy.selectForeignNodes(await kube.list(NODES, signal));
    return foreign.every(whyUnschedulable) ? 'the nodes that were to take them are gone or cordoned' : undefined;
  }

  async function whyNoRoom(question: RoomQuestion, signal: AbortSignal, known?: Node[]): Promise<string | undefined> {
    const nodes = known ?? (await kube.list(NODES, signal));
    return whyBatchLacksRoom({ nodes, readPods: createNodePodsReader(kube, signal), tenancy }, question);
  }

  return {
    listNodes: (signal) => holdAndList([], signal),
    holdNodes: holdAndList,
    whyNoRoom,

    async releaseNodes(signal) {
      const nodes = await kube.list(NODES, signal);
      // Another kwarm cluster may be holding its own.
      const foreign = new Set(await tenancy.selectForeignNodes(nodes));
      await releaseHolds(
        { kube, clock, signal },
        nodes.filter((node) => !foreign.has(node)),
        'all',
      );
    },

    async drain(
      { nodes, leaving, cover, required = [], room, timeout = Infinity, deleteUnmanaged },
      onProgress,
      signal,
    ) {
      const beforeEviction = async (pod: Pod): Promise<void> => {
        await tenancy.prepareEviction(kube, pod, signal);
        for await (const { isFirst, isLast } of poll({ clock, signal }, { timeout, interval: POLL_MS })) {
          const states = await holdAndList([...leaving, ...cover], signal);
          const lost = required.find((id) => !states.some((node) => node.id === id && !node.isClosed));
          if (lost) throw new DrainBlocked(`No more pods were evicted, since Node ${lost} is gone or cordoned`);
          const fault = await whyNoReplacementCapacity(cover, states, signal);
          if (!fault) break;
          if (isLast) throw new DrainBlocked(`No more pods were evicted, since ${fault}`);
          if (isFirst) onProgress(`Evictions are paused, since ${fault}`);
        }
        const lack = room && (await whyNoRoom(room, signal));
        if (lack) throw new DrainBlocked(`No more pods were evicted, since ${lack}`);
      };
      // Each stays in its load balancers until its own turn, since its pods serve until then.
      for (const name of await findNodeNames(kube, leaving, signal))
        await cordon({ kube, name, signal }, { staysInLoadBalancers: true });
      await forEachSettled(await findNodeNames(kube, nodes, signal), (name) =>
        drain(
          { kube, name, signal },
          {
            timeout,
            deleteUnmanaged,
            beforeEviction,
            clock,
            onWait: (reason) => onProgress(`Draining ${name}: ${reason}`),
          },
        ),
      );
    },

    async uncordon(ids, signal) {
      const names = await findNodeNames(kube, ids, signal);
      const limit = pLimit(8);
      await forEachSettled(names, (name) => limit(() => cancelRollMaintenance({ kube, name, signal })));
    },
  };
}
