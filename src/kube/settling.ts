import type { Kube } from './client.js';
import { findCondition, isReady, type Lease, leasesPath, type Node, NODES } from './objects.js';
import { indexByInstance } from './provider-id.js';

const NODE_LEASES = leasesPath('kube-node-lease');

/**
 * kubelet checks for pressure every 10 s, its first check may come before it has statistics, and it reports every 10 s.
 */
const SETTLE_MS = 20_000;

export const UNSETTLED = 'has only just become Ready, and kubelet reports pressure later';

export interface NodeView {
  nodes: Node[];
  /** The instances whose Nodes have only just become Ready. */
  unsettled: Set<string>;
}

export async function readNodes(kube: Kube, signal: AbortSignal): Promise<NodeView> {
  // The leases first, so that the Nodes' conditions are at least as recent.
  const leases = await kube.list(NODE_LEASES, signal);
  const nodes = await kube.list(NODES, signal);
  return { nodes, unsettled: new Set(listUnsettledInstances(nodes, leases)) };
}

/**
 * The instance ids of the Nodes whose Ready is too recent to trust. Its age is taken from kubelet's Lease, so that both
 * times come from one clock.
 */
function listUnsettledInstances(nodes: Node[], leases: Lease[]): string[] {
  const heartbeats = new Map(leases.map(({ metadata, spec }) => [metadata.name, spec.renewTime]));
  return [...indexByInstance(nodes)].flatMap(([id, node]) => {
    const { name } = node.metadata;
    const since = findCondition(node, 'Ready')?.lastTransitionTime;
    if (!since || !isReady(node)) return [];
    return Date.parse(heartbeats.get(name) ?? since) - Date.parse(since) < SETTLE_MS ? id : [];
  });
}
