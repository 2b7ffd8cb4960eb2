/** The scheduler's filters, on a Node that also has its `pods`. Of affinity between pods, only keeping off one host. */
import { parseQuantity } from '../../../../src/api/values/quantity.js';

export const GPU = 'nvidia.com/gpu';

/** Adds the pod to the first node that it fits, and gives that node. */
export function place(pod, nodes) {
  const node = nodes.find((each) => fits(pod, each));
  node?.pods.push(pod);
  return node;
}

export function fits(pod, node) {
  const { nodeSelector, affinity, tolerations = [] } = pod.spec;
  const { labels } = node.metadata;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  const resources = pod.spec.containers.flatMap(({ resources }) => Object.keys(resources?.requests ?? {}));
  return (
    !node.spec.unschedulable &&
    selects({ matchLabels: nodeSelector }, labels) &&
    terms.some((term) => selects(term, labels)) &&
    (node.spec.taints ?? []).every((taint) => isTolerated(taint, tolerations)) &&
    resources.every((name) => sumRequests([...node.pods, pod], name) <= getAmount(node.status.allocatable, name)) &&
    node.pods.every((other) => !repels(pod, other) && !repels(other, pod))
  );
}

export function sumRequests(pods, resource) {
  const containers = pods.flatMap(({ spec }) => spec.containers);
  return containers.reduce((sum, { resources }) => sum + getAmount(resources?.requests, resource), 0);
}

/** In thousandths, so that sums of CPUs are exact. */
export function getAmount(amounts, resource) {
  return Math.round(parseQuantity(amounts?.[resource] ?? 0) * 1000);
}

export function selects({ matchLabels = {}, matchExpressions = [] }, labels = {}) {
  const holds = ({ key, operator, values }) =>
    ({
      In: values?.includes(labels[key]),
      NotIn: !values?.includes(labels[key]),
      Exists: key in labels,
      DoesNotExist: !(key in labels),
    })[operator];
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(holds);
}

/** A DaemonSet's pod, or a static one. */
export function belongsToNode({ metadata }) {
  return ['DaemonSet', 'Node'].includes(metadata.ownerReferences?.[0]?.kind);
}

function isTolerated(taint, tolerations) {
  const tolerates = ({ key, operator, value = '', effect }) =>
    (!key || key === taint.key) &&
    (!effect || effect === taint.effect) &&
    (operator === 'Exists' || value === (taint.value ?? ''));
  return taint.effect === 'PreferNoSchedule' || tolerations.some(tolerates);
}

function repels({ metadata, spec }, other) {
  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const { namespace, labels } = other.metadata;
  const isInScope = ({ namespaceSelector, namespaces = namespaceSelector ? [] : [metadata.namespace] }) =>
    namespaces.includes(namespace) ||
    (namespaceSelector && selects(namespaceSelector, { 'kubernetes.io/metadata.name': namespace }));
  return terms.some((term) => isInScope(term) && selects(term.labelSelector, labels));
}
