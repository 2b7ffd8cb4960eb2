import pLimit from 'p-limit';
import type { DrainSpec, NodeState } from '../api/formats/drain-request.js';
import type { Clock } from '../clients/clock.js';
import { forEachSettled } from '../clients/concurrency.js';
import { poll } from '../clients/poll.js';
import type { Kube } from './client.js';
import { isDnsPod, syncDnsBudget } from './cluster-dns.js';
import { describeNodes, whyRemainingNodesUnhealthy } from './remaining-nodes.js';
import { drain, DrainBlocked } from './drain.js';
import { cancelRollMaintenance, cordon } from './maintenance.js';
import { NODES, type Pod } from './objects.js';
import { findNodeNames, indexByInstance } from './provider-id.js';
import { holdNodes, releaseNodes } from './scale-down.js';
import { NODE_LEASES, UNSETTLED, listUnsettledInstances } from './settling.js';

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
  /** A failure leaves the Nodes cordoned. */
  drain(spec: DrainSpec, onProgress: (message: string) => void, signal: AbortSignal): Promise<void>;
  /** Undoes the maintenance of these Nodes. */
  uncordon(ids: string[], signal: AbortSignal): Promise<void>;
}

const POLL_MS = 3000;

export function createApiDrainer(kube: Kube, clock: Clock): Drainer {
  async function holdAndList(ids: string[], signal: AbortSignal): Promise<NodeState[]> {
    const leases = await kube.list(NODE_LEASES, signal);
    const nodes = await kube.list(NODES, signal);
    const byInstance = indexByInstance(nodes);
    await holdNodes(
      { kube, clock, signal },
      ids.flatMap((id) => byInstance.get(id) ?? []),
    );
    const unsettled = listUnsettledInstances(nodes, leases);
    return describeNodes(nodes).map((node) => ({
      ...node,
      fault: node.fault ?? (unsettled.includes(node.id) ? UNSETTLED : undefined),
    }));
  }

  return {
    listNodes: (signal) => holdAndList([], signal),
    holdNodes: holdAndList,
    releaseNodes: (signal) => releaseNodes({ kube, clock, signal }, 'all'),

    async drain({ nodes, leaving, cover, required = [], timeout = Infinity, deleteUnmanaged }, onProgress, signal) {
      const beforeEviction = async (pod: Pod): Promise<void> => {
        // The controller of 0.1.0 keeps no such budget.
        if (isDnsPod(pod)) await syncDnsBudget(kube, signal);
        for await (const { isFirst, isLast } of poll({ clock, signal }, { timeout, interval: POLL_MS })) {
          const states = await holdAndList([...leaving, ...cover], signal);
          const lost = required.find((id) => !states.some((node) => node.id === id && !node.isClosed));
          if (lost) throw new DrainBlocked(`No more pods were evicted, since Node ${lost} is gone or cordoned`);
          const fault = whyNoReplacementCapacity(cover, states);
          if (!fault) return;
          if (isLast) throw new DrainBlocked(`No more pods were evicted, since ${fault}`);
          if (isFirst) onProgress(`Evictions are paused, since ${fault}`);
        }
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

/** A user or AWS may remove some of the remaining nodes at any time, so removals count only once none is left. */
function whyNoReplacementCapacity(cover: string[], nodes: NodeState[]): string | undefined {
  const isAnyOpen = nodes.some(({ id, isClosed }) => cover.includes(id) && !isClosed);
  if (cover.length > 0 && !isAnyOpen) return 'the nodes that were to take them are gone or cordoned';
  return whyRemainingNodesUnhealthy(cover, nodes);
}
