import { Type } from '@sinclair/typebox';
import { duration, quantity } from './amounts.js';
import { CloudConfig, CloudController } from './cloud.js';
import {
  choice,
  dnsLabel,
  flag,
  integer,
  list,
  stringMap,
  matching,
  optional,
  required,
  section,
  sha256,
  text,
} from './field.js';

const flagValue = Type.Unsafe<string | number | boolean | null>({
  type: ['string', 'number', 'boolean', 'null'],
  expected: 'text, a number, true or false',
});

const ClusterAutoscaler = section({
  enabled: optional(flag, 'Default false.'),
  image: optional(text, "Default: the catalog's for the Kubernetes release."),
  expander: optional(
    choice(['random', 'least-waste', 'most-pods', 'priority'], ['price']),
    'How it picks the group to grow. Default: by your priorities, then by ready warm instances, then `least-waste`.',
  ),
  createPriorityExpanderConfig: optional(flag, "Whether kwarm writes the `priority` expander's list. Default true."),
  customPriorityExpanderConfig: optional(
    stringMap(list(text)),
    "Priority to patterns of Auto Scaling group names, in place of the groups' `autoscalePriority`.",
  ),
  awsUseStaticInstanceList: optional(flag, 'Use its built-in list of instance types. Default false.'),
  balanceSimilarNodeGroups: optional(flag, 'Keep similar groups at similar sizes. Default false.'),
  cordonNodeBeforeTerminating: optional(flag, 'Default true.'),
  emitPerNodegroupMetrics: optional(flag, 'Default false.'),
  ignoreDaemonSetsUtilization: optional(flag, 'Default false.'),
  skipNodesWithCustomControllerPods: optional(flag, 'Default true.'),
  skipNodesWithLocalStorage: optional(flag, 'Default true.'),
  skipNodesWithSystemPods: optional(flag, 'Default true.'),
  maxNodeProvisionTime: optional(duration, 'How long it waits for a node to join. Default 15m.'),
  newPodScaleUpDelay: optional(duration, 'How old a pending pod must be. Default 0s.'),
  scaleDownDelayAfterAdd: optional(duration, 'Default 10m.'),
  scaleDownUnneededTime: optional(duration, 'Default 10m.'),
  scaleDownUnreadyTime: optional(duration, 'Default 20m.'),
  scaleDownUtilizationThreshold: optional(
    matching(/^(0?\.\d+|0|1(\.0+)?)$/, 'a quoted fraction from 0 to 1, such as "0.5"'),
    'Default "0.5".',
  ),
  cpuRequest: optional(quantity, 'Default 100m.'),
  memoryRequest: optional(quantity, 'Default 300Mi.'),
  podAnnotations: optional(stringMap(text), 'Annotations for its pod.'),
  extraArgs: optional(stringMap(flagValue), 'Further flags, without their dashes, such as `scan-interval: 3s`.'),
});

const HelmChart = section(
  {
    name: required(dnsLabel(53), "The release's name."),
    namespace: optional(dnsLabel(63), 'Created if it is missing. Default `default`.'),
    url: required(text, "The chart's `.tgz`, at an `https://`, `http://` or `s3://` address."),
    sha256: optional(sha256, 'Its hash. Default: the `digest` in the `index.yaml` beside it.'),
    values: optional(stringMap(Type.Unknown()), "Helm's values. Text and Markdown plans hide them."),
    images: optional(list(text), 'Its images, spelled as it renders them, for `get assets` and the image mirror.'),
  },
  { instead: { checksum: 'sha256', chart: 'url', repo: 'url', repository: 'url', version: 'url' } },
);

export const addonGroupFields = {
  autoscale: optional(flag, 'Whether the cluster autoscaler may resize this `Node` group. Default true.'),
  autoscalePriority: optional(integer(0, 32_767), 'The autoscaler grows the group with the highest first. Default 0.'),
};

export const addonFields = {
  clusterAutoscaler: optional(ClusterAutoscaler, 'The cluster autoscaler.'),
  helmCharts: optional(list(HelmChart), 'Your own charts, which the control plane keeps installed.'),
  cloudControllerManager: optional(CloudController, 'The AWS cloud controller.'),
  cloudConfig: optional(CloudConfig, 'Integration with AWS.'),
};
