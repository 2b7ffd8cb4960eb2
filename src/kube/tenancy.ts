import type { Kube } from './client.js';
import { isDnsPod, syncDnsBudget } from './cluster-dns.js';
import { type Node, type Pod, PODS } from './objects.js';

/** How much of a cluster is kwarm's to change and to judge. */
export interface Tenancy {
  /** The Nodes of others. They may take evicted pods, but nothing is written on them, and their health does not count. */
  selectForeignNodes(nodes: Node[]): Promise<Node[]>;
  /** The pods whose health says whether these instances work. */
  listJudgedPods(kube: Kube, nodes: Node[], instanceIds: string[], signal: AbortSignal): Promise<Pod[]>;
  /** Comes before each eviction, and may give a warning. */
  prepareEviction(kube: Kube, pod: Pod, signal: AbortSignal): Promise<string | undefined>;
}

/** For a cluster that kwarm has made, where CoreDNS is kwarm's too. */
export const SOLE_TENANCY: Tenancy = {
  selectForeignNodes: () => Promise.resolve([]),
  listJudgedPods: (kube, _nodes, _instanceIds, signal) => kube.list(PODS, signal),
  async prepareEviction(kube, pod, signal) {
    // The controller keeps this budget too, unless it is down or from kwarm 0.1.0.
    if (!isDnsPod(pod) || (await syncDnsBudget(kube, signal))) return undefined;
    return 'No other node can run CoreDNS, so cluster DNS is unavailable until one can';
  },
};
