import type { NodeState } from '../api/formats/drain-request.js';
import { indexByInstance } from './provider-id.js';
import { whyClosed, whyUnschedulable } from './schedulable.js';
import { type NodeView, UNSETTLED } from './settling.js';

/** Summarizes Nodes, so that a drain can check the remaining nodes, which are to take its pods. */

export function describeNodes({ nodes, unsettled }: NodeView): NodeState[] {
  return [...indexByInstance(nodes)].map(([id, node]) => ({
    id,
    fault: whyUnschedulable(node) ?? (unsettled.has(id) ? UNSETTLED : undefined),
    isClosed: whyClosed(node) !== undefined,
  }));
}

/** The autoscaler or a user may remove or cordon any Node but the `required` ones. None may be broken. */
export function whyRemainingNodesUnhealthy(
  remainingNodes: string[],
  nodes: NodeState[],
  required: string[] = [],
): string | undefined {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const id of remainingNodes) {
    const { fault, isClosed } = byId.get(id) ?? { fault: 'is gone', isClosed: true };
    if (fault && (!isClosed || required.includes(id))) return `Node ${id} ${fault}`;
  }
  return undefined;
}
