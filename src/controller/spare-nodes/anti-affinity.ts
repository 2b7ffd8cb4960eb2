import type { NodePods } from '../../api/formats/spare-nodes.js';
import { SYSTEM_NAMESPACE } from '../../api/settings/addons.js';
import { SPARE_LABEL } from '../../kube/spare-nodes.js';

interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

export interface AffinityTerm {
  topologyKey: string;
  namespaces?: string[];
  namespaceSelector?: { matchExpressions: Requirement[] };
  labelSelector: { matchExpressions: Requirement[] };
}

const topologyKey = 'kubernetes.io/hostname';
const NAMESPACE_NAME = 'kubernetes.io/metadata.name';

/** Kubernetes puts this label on each pod of a DaemonSet, so one that is added later takes no spare node. */
const NOT_A_DAEMON: Requirement = { key: 'pod-template-generation', operator: 'DoesNotExist' };

/** The autoscaler imagines this pod on each new node on AWS, whatever the cluster runs. */
const SIMULATED_KUBE_PROXY: NodePods = { namespace: SYSTEM_NAMESPACE, labels: { component: 'kube-proxy' } };

/** Selectors with no key in common multiply the terms. Beyond this many in a namespace, only first labels count. */
const MAX_TERMS = 64;

/**
 * Terms that together select every pod but those that come with a node. DaemonSets must be among `nodePods` too, because
 * the pods that the autoscaler imagines for them on a new node have only their template's labels.
 */
export function buildAntiAffinity(nodePods: NodePods[]): AffinityTerm[] {
  const selectors = new Map<string, Requirement[][]>();
  for (const { namespace, labels } of [SIMULATED_KUBE_PROXY, ...nodePods]) {
    const before = selectors.get(namespace) ?? [[NOT_A_DAEMON]];
    const entries = Object.entries(labels).slice(0, before.length < MAX_TERMS ? undefined : 1);
    selectors.set(
      namespace,
      before.flatMap((selector) => subtract(selector, entries)),
    );
  }
  const inNamespace = (namespace: string, matchExpressions: Requirement[]): AffinityTerm => ({
    topologyKey,
    namespaces: [namespace],
    labelSelector: { matchExpressions },
  });
  const elsewhere: Requirement[] = [
    { key: NAMESPACE_NAME, operator: 'NotIn', values: [...selectors.keys()] },
    // The scheduler of 1.34 also tries the selector on no labels at all, where NotIn alone would match every namespace.
    { key: NAMESPACE_NAME, operator: 'Exists' },
  ];
  return [
    inNamespace(SYSTEM_NAMESPACE, [{ key: SPARE_LABEL, operator: 'Exists' }]),
    ...[...selectors].flatMap(([namespace, each]) => each.map((selector) => inNamespace(namespace, selector))),
    {
      topologyKey,
      namespaceSelector: { matchExpressions: elsewhere },
      labelSelector: { matchExpressions: [NOT_A_DAEMON] },
    },
  ];
}

/** A selector has no "or", so it takes one for each of the labels in which a pod may be the first to differ. */
function subtract(selector: Requirement[], labels: [string, string][]): Requirement[][] {
  const isRuledOut = ([key, value]: [string, string]): boolean =>
    selector.some((each) => each.key === key && (each.operator === 'In') !== (each.values?.[0] === value));
  if (labels.some(isRuledOut)) return [selector];
  const open = labels
    .filter(([key]) => !selector.some((each) => each.key === key && each.operator === 'In'))
    .map(([key, value]): Requirement => ({ key, operator: 'In', values: [value] }));
  return open.map((differing, index) => [...selector, ...open.slice(0, index), { ...differing, operator: 'NotIn' }]);
}
