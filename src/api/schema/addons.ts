import { Type } from '@sinclair/typebox';
import { duration, quantity } from './amounts.js';
import { CloudConfig, CloudController } from './cloud.js';
import {
  choice,
  dnsLabel,
  flag,
  ignored,
  integer,
  list,
  stringMap,
  matching,
  optional,
  required,
  section,
  sha256,
  text,
  version,
} from './field.js';

const flagValue = Type.Unsafe<string | number | boolean | null>({
  type: ['string', 'number', 'boolean', 'null'],
  expected: 'text, a number, true or false',
});

const ClusterAutoscaler = section({
  enabled: optional(flag, 'Default false.'),
  image: optional(text, "Default: the catalog's for the Kubernetes release."),
  expander: optional(
    choice(
      ['random', 'least-waste', 'most-pods', 'priority'],
      [['price', 'the autoscaler has no prices for AWS; rank the groups with autoscalePriority']],
    ),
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

const CertManager = section({
  enabled: optional(flag, 'Default false.'),
  managed: optional(flag, 'False if you install cert-manager yourself, for the add-ons that need it. Default true.'),
  image: ignored(text, 'cert-manager has four images, and kOps does not read this either; use `assets` for a mirror'),
  defaultIssuer: optional(
    matching(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, "a ClusterIssuer's name"),
    'The ClusterIssuer for an Ingress that names none. kwarm does not create it.',
  ),
  nameservers: optional(list(text), "Up to three addresses, which its controller asks in place of the cluster's DNS."),
  hostedZoneIDs: optional(
    list(matching(/^([A-Z0-9]{1,32}|\*)$/, "a hosted zone's id, such as Z0123456789ABCDEFGHIJ")),
    'The Route 53 zones in which it may answer DNS-01 challenges.',
  ),
  featureGates: optional(stringMap(flag), "cert-manager's own feature gates."),
});

const MetricsServer = section({
  enabled: optional(flag, 'Default false.'),
  image: optional(text, "Default: the catalog's."),
  insecure: optional(flag, 'False has the API server verify its certificate, and needs `certManager`. Default true.'),
});

const LoadBalancerController = section({
  enabled: optional(flag, 'Needs `certManager`. Default false.'),
  version: optional(version, "Its image's tag, 2.7.0 or later. The chart stays the same."),
  enableWAF: optional(flag, 'Let it attach web ACLs of WAF Classic. Default false.'),
  enableWAFv2: optional(flag, 'Let it attach web ACLs of WAF. Default false.'),
  enableShield: optional(flag, 'Let it turn on Shield Advanced. Default false.'),
  cpuRequest: optional(quantity, 'Default 100m.'),
  cpuLimit: optional(quantity, 'Default 200m, or the request if that is more.'),
  memoryRequest: optional(quantity, 'Default 200Mi.'),
  memoryLimit: optional(quantity, 'Default 500Mi, or the request if that is more.'),
});

const PodIdentityWebhook = section({
  enabled: optional(flag, 'Needs `certManager`. Default false.'),
  replicas: optional(integer(0, 100), 'Default 2, which 0 also stands for.'),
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
  certManager: optional(CertManager, 'cert-manager, which issues certificates inside the cluster.'),
  metricsServer: optional(MetricsServer, 'The metrics server, for `kubectl top` and HorizontalPodAutoscalers.'),
  awsLoadBalancerController: optional(LoadBalancerController, 'Load balancers for Ingresses, Services and Gateways.'),
  podIdentityWebhook: optional(PodIdentityWebhook, "Gives pods their ServiceAccount's IAM role."),
  helmCharts: optional(list(HelmChart), 'Your own charts, which the control plane keeps installed.'),
  cloudControllerManager: optional(CloudController, 'The AWS cloud controller.'),
  cloudConfig: optional(CloudConfig, 'Integration with AWS.'),
};
