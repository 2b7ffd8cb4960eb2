import type { Cluster } from '../manifest.js';

export type AutoscalerSpec = NonNullable<Cluster['spec']['clusterAutoscaler']>;

/** One argument of the autoscaler's. Without a value, the flag stands alone. */
export interface AutoscalerFlag {
  name: string;
  value?: string;
}

/** The flags that a field sets. */
export const FLAG_FIELDS = {
  expander: 'expander',
  'aws-use-static-instance-list': 'awsUseStaticInstanceList',
  'balance-similar-node-groups': 'balanceSimilarNodeGroups',
  'cordon-node-before-terminating': 'cordonNodeBeforeTerminating',
  'emit-per-nodegroup-metrics': 'emitPerNodegroupMetrics',
  'ignore-daemonsets-utilization': 'ignoreDaemonSetsUtilization',
  'max-node-provision-time': 'maxNodeProvisionTime',
  'new-pod-scale-up-delay': 'newPodScaleUpDelay',
  'scale-down-delay-after-add': 'scaleDownDelayAfterAdd',
  'scale-down-unneeded-time': 'scaleDownUnneededTime',
  'scale-down-unready-time': 'scaleDownUnreadyTime',
  'scale-down-utilization-threshold': 'scaleDownUtilizationThreshold',
  'skip-nodes-with-custom-controller-pods': 'skipNodesWithCustomControllerPods',
  'skip-nodes-with-local-storage': 'skipNodesWithLocalStorage',
  'skip-nodes-with-system-pods': 'skipNodesWithSystemPods',
} as const satisfies Record<string, keyof AutoscalerSpec>;

export const DEFAULT_EXPANDER = 'priority,least-waste';

/** The flags that the user has set, by a field or in `extraArgs`. */
export function listUserFlags(spec: AutoscalerSpec): AutoscalerFlag[] {
  const fields = Object.entries(FLAG_FIELDS).map(([name, field]) => [name, spec[field]] as const);
  const extra = Object.entries(spec.extraArgs ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return [...fields, ...extra]
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ name: toFlagName(key), value: value?.toString() }));
}

/** The chart drops what follows an underscore, which is its way to repeat a flag. */
export function toFlagName(key: string): string {
  return key.replace(/_.*/s, '');
}

/** Undefined where the user leaves the choice to kwarm. */
export function findNamedExpander(spec: AutoscalerSpec): string | undefined {
  return listUserFlags(spec).find(({ name }) => name === 'expander')?.value;
}

export function usesPriorityExpander(spec: AutoscalerSpec): boolean {
  return (findNamedExpander(spec) ?? DEFAULT_EXPANDER).split(',').includes('priority');
}

/** The autoscaler's patterns are Go's. Undefined for syntax that JavaScript lacks, which its strict mode rejects. */
export function tryParseGroupPattern(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return undefined;
  }
}
