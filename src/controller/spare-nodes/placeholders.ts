import type { NodePods, SpareNodes } from '../../api/formats/spare-nodes.js';
import { PLACEHOLDER_PRIORITY } from '../../api/names.js';
import type { Condition, Metadata } from '../../kube/objects.js';
import { SPARE_LABEL } from '../../kube/spare-nodes.js';
import { buildAntiAffinity } from './anti-affinity.js';

export interface Deployment {
  metadata: Metadata;
  spec: object;
  status?: { conditions?: Condition[] };
}

export interface DaemonSet {
  metadata: Metadata;
  spec: {
    selector: { matchLabels?: Record<string, string>; matchExpressions?: { key: string }[] };
    template: { metadata?: { labels?: Record<string, string> } };
  };
}

export const PRIORITY_CLASS = {
  metadata: { name: 'kwarm-spare' },
  value: PLACEHOLDER_PRIORITY,
  preemptionPolicy: 'Never',
  description: "For kwarm's placeholders, which hold spare nodes until another pod needs them.",
};

/** How long a spare node may be down before it is replaced. Kubernetes would wait five minutes. */
const OUTAGE_TOLERATIONS = ['not-ready', 'unreachable'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 30,
}));

/**
 * A placeholder holds its node by anti-affinity, which works both ways, and requests nothing. So it fits any idle node
 * and no busy one, and kubelet never refuses its successor a device or memory that it has yet to give back.
 */
export function buildDeployment(group: string, spare: SpareNodes, daemonSets: DaemonSet[]): Deployment {
  const labels = { [SPARE_LABEL]: group };
  const terms = buildAntiAffinity([...spare.staticPods, ...daemonSets.map(describeDaemonPods)]);
  const pod = {
    priorityClassName: PRIORITY_CLASS.metadata.name,
    nodeSelector: spare.nodeSelector,
    tolerations: [...spare.taints.map((taint) => ({ ...taint, operator: 'Equal' })), ...OUTAGE_TOLERATIONS],
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
    // The API then deletes it at once, and the scheduler does not wait for kubelet.
    terminationGracePeriodSeconds: 0,
    // No network has to be torn down while its successor's is set up.
    hostNetwork: true,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: { runAsNonRoot: true, runAsUser: 65535, runAsGroup: 65535 },
    containers: [
      {
        name: 'pause',
        image: spare.image,
        imagePullPolicy: 'IfNotPresent',
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      },
    ],
  };
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
  return {
    metadata: { name: `kwarm-spare-${group}`, labels },
    spec: {
      replicas: spare.count,
      // A new placeholder beside the old ones would ask for a node of its own.
      strategy: { type: 'Recreate' },
      revisionHistoryLimit: 0,
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: pod },
    },
  };
}

/** Only the labels that its selector names. The others may change with each release, which would renew the placeholders. */
function describeDaemonPods({ metadata, spec: { selector, template } }: DaemonSet): NodePods {
  const keys = [...Object.keys(selector.matchLabels ?? {}), ...(selector.matchExpressions ?? []).map(({ key }) => key)];
  const labels = Object.entries(template.metadata?.labels ?? {}).filter(([key]) => keys.includes(key));
  return { namespace: metadata.namespace ?? '', labels: Object.fromEntries(labels) };
}
