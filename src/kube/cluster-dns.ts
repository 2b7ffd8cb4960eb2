import { hasStatus, type Kube, type Path } from './client.js';
import { type Metadata, objectPath, type Node, NODES, type Placement, type Pod } from './objects.js';
import { mayRunOn } from './placement.js';
import { isConditionTaint, whyClosed, whyNotRunning } from './schedulable.js';

/** What keeps CoreDNS answering while nodes come and go. */

interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export interface DnsDeployment {
  metadata: Metadata;
  spec: {
    replicas: number;
    template: {
      metadata: { labels: Record<string, string> };
      spec: Placement & { topologySpreadConstraints?: object[] };
    };
  };
}

interface DisruptionBudget {
  metadata: Metadata;
  spec: { selector?: LabelSelector; maxUnavailable?: number | string; unhealthyPodEvictionPolicy?: string };
}

const LABELS = { 'k8s-app': 'kube-dns' };
const BUDGETS: Path<DisruptionBudget[]> = '/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets';
const BUDGET = 'kwarm-coredns';

export const DNS_DEPLOYMENT: Path<DnsDeployment> = '/apis/apps/v1/namespaces/kube-system/deployments/coredns';
export const DNS_PODS: Path<Pod[]> = '/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-dns';

/** Replicas share a node only where no other would take one: a node whose taints keep them off is not counted. */
export const DNS_SPREAD = {
  topologyKey: 'kubernetes.io/hostname',
  maxSkew: 1,
  whenUnsatisfiable: 'DoNotSchedule',
  nodeTaintsPolicy: 'Honor',
  labelSelector: { matchLabels: LABELS },
  matchLabelKeys: ['pod-template-hash'],
};

export function isDnsPod({ metadata: { namespace, labels = {} } }: Pod): boolean {
  return namespace === 'kube-system' && selects({ matchLabels: LABELS }, labels);
}

/** The Nodes that stay and that CoreDNS may run on. One under pressure is among them, since that passes. */
export function listDnsHosts({ spec: { template } }: DnsDeployment, nodes: Node[]): Node[] {
  return nodes.filter((node) => {
    const taints = node.spec.taints?.filter((taint) => !isConditionTaint(taint));
    return !(whyNotRunning(node) ?? whyClosed(node)) && mayRunOn(template.spec, { ...node, spec: { taints } });
  });
}

/**
 * Lets one replica go at a time. With nowhere for it to go the budget could never be met, so then all may go.
 * It gives false in that case.
 */
export async function syncDnsBudget(kube: Kube, signal: AbortSignal): Promise<boolean> {
  const deployment = await kube.get(DNS_DEPLOYMENT, signal);
  if (!deployment) return true;
  const [nodes, budgets] = await Promise.all([kube.list(NODES, signal), kube.list(BUDGETS, signal)]);
  const hasHost = listDnsHosts(deployment, nodes).length > 0;
  const maxUnavailable = hasHost ? 1 : '100%';
  const ownBudget = budgets.find(({ metadata }) => metadata.name === BUDGET);
  const { labels } = deployment.spec.template.metadata;
  if (budgets.some((each) => each !== ownBudget && each.spec.selector && selects(each.spec.selector, labels))) {
    // The API server evicts no pod that has two budgets.
    if (ownBudget) await kube.delete(objectPath(BUDGETS, BUDGET), signal);
  } else if (!ownBudget) {
    const spec = { selector: { matchLabels: LABELS }, maxUnavailable, unhealthyPodEvictionPolicy: 'AlwaysAllow' };
    await kube.create(BUDGETS, { metadata: { name: BUDGET }, spec }, signal).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
  } else if (ownBudget.spec.maxUnavailable !== maxUnavailable) {
    await kube.patch(objectPath(BUDGETS, BUDGET), { spec: { maxUnavailable } }, signal);
  }
  return hasHost;
}

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Record<string, string>): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const value = labels[key];
      const matches = value !== undefined && (values?.includes(value) ?? true);
      return ['In', 'Exists'].includes(operator) === matches;
    })
  );
}
