import { AUTOSCALED, TAGS } from '../../api/names.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import { proxyEnvironment } from '../../api/settings/egress-proxy.js';
import { actions, clusterTagCondition, permit, type Statement } from '../../api/statements.js';
import { type Addon, type AddonContext, namedBy, pickByMinor, type ReleaseContext } from '../addon.js';
import type { ReleaseSettings } from '../addon.js';
import { gitHubChart } from '../charts.js';
import { controlPlaneTolerations, imageValues, CONTROL_PLANE_SELECTOR } from '../values.js';
import { flagValues } from './flags.js';
import { priorityValues } from './priorities.js';

const VERSIONS = { '1.32': 'v1.32.7', '1.33': 'v1.33.5', '1.34': 'v1.34.4', '1.35': 'v1.35.1', '1.36': 'v1.36.0' };

export function autoscaler(cluster: KubeadmCluster): Addon | undefined {
  const spec = cluster.addons.autoscaler;
  if (!spec) return undefined;
  const image = spec.image ?? `registry.k8s.io/autoscaling/cluster-autoscaler:${pickByMinor(cluster, VERSIONS)}`;
  return {
    name: 'cluster-autoscaler',
    chart: gitHubChart('kubernetes/autoscaler', 'cluster-autoscaler-chart-9.59.0/cluster-autoscaler-9.59.0.tgz'),
    images: [{ name: image, ...namedBy(['clusterAutoscaler', 'image'], spec.image) }],
    configure: (context) => configure(context, image),
    permissions: (context) => ({ ControlPlane: listPermissions(context) }),
    hasInlinePolicy: true,
  };
}

function configure(context: ReleaseContext, image: string): ReleaseSettings {
  const { cluster, facts, proxy } = context;
  const spec = cluster.addons.autoscaler ?? {};
  const discovery = Object.entries({ ...AUTOSCALED, [TAGS.clusterId]: facts.clusterId });
  const values = {
    fullnameOverride: 'cluster-autoscaler',
    image: imageValues(context, image),
    awsRegion: cluster.region,
    extraEnv: proxy && proxyEnvironment(proxy),
    autoDiscovery: { clusterName: cluster.name, tags: discovery.map((tag) => tag.join('=')) },
    // The host's network gives access to the instance's credentials. The old pod must free its port before a new one
    // starts.
    hostNetwork: true,
    updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
    nodeSelector: CONTROL_PLANE_SELECTOR,
    tolerations: controlPlaneTolerations(context),
    resources: { requests: { cpu: String(spec.cpuRequest ?? '100m'), memory: String(spec.memoryRequest ?? '300Mi') } },
    podAnnotations: spec.podAnnotations,
    ...priorityValues(context),
    ...flagValues(context, image),
  };
  return { values };
}

function listPermissions(context: AddonContext): Statement[] {
  return [
    permit(
      [
        ...actions('autoscaling', 'DescribeAutoScalingGroups DescribeLaunchConfigurations DescribeScalingActivities'),
        ...actions('ec2', 'DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions'),
        ...actions('ec2', 'GetInstanceTypesFromInstanceRequirements'),
      ],
      '*',
    ),
    permit(
      actions('autoscaling', 'SetDesiredCapacity TerminateInstanceInAutoScalingGroup'),
      '*',
      clusterTagCondition(context, AUTOSCALED),
    ),
  ];
}
