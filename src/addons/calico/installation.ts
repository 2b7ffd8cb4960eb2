import type { NodePods } from '../../api/formats/spare-nodes.js';
import { CONTROL_PLANE_LABEL, TAGS } from '../../api/names.js';
import { type Calico, CALICO_BLOCK_BITS } from '../../api/settings/calico.js';
import type { ReleaseContext } from '../addon.js';
import { controlPlaneTolerations, CONTROL_PLANE_SELECTOR, EARLY_TAINTS } from '../values.js';
import { calicoImage, toImageLayout } from './images.js';

/** The two custom resources that set Calico up. */

export const TYPHA_PODS: NodePods = { namespace: 'calico-system', labels: { 'k8s-app': 'calico-typha' } };

/** The operator writes its defaults into the resource, so a field that can be turned off again is always stated. */
export function buildInstallation(context: ReleaseContext, spec: Calico): object {
  const { encapsulation } = spec;
  const pool = {
    name: 'default-ipv4-ippool',
    cidr: context.cluster.ranges.podCIDR,
    blockSize: CALICO_BLOCK_BITS,
    encapsulation,
    natOutgoing: 'Enabled',
  };
  const container = { name: 'calico-node', resources: { requests: { cpu: String(spec.cpuRequest ?? '250m') } } };
  return {
    ...toImageLayout(context.image(calicoImage(spec, 'node'))),
    cni: { type: 'Calico' },
    calicoNetwork: {
      bgp: encapsulation.startsWith('VXLAN') ? 'Disabled' : 'Enabled',
      ipPools: [pool],
      linuxDataplane: chooseDataplane(context, spec),
      mtu: spec.mtu || undefined,
      nodeAddressAutodetectionV4: toAutodetection(spec.ipv4AutoDetectionMethod),
      containerIPForwarding: spec.allowIPForwarding ? 'Enabled' : 'Disabled',
    },
    // Each of these would put more images on every node, for a feature that needs Istio.
    flexVolumePath: 'None',
    kubeletVolumePluginPath: 'None',
    nodeMetricsPort: spec.prometheusMetricsEnabled ? (spec.prometheusMetricsPort ?? 9091) : undefined,
    typhaMetricsPort: spec.typhaPrometheusMetricsEnabled ? (spec.typhaPrometheusMetricsPort ?? 9093) : undefined,
    // These two place calico-kube-controllers.
    controlPlaneNodeSelector: CONTROL_PLANE_SELECTOR,
    controlPlaneTolerations: controlPlaneTolerations(context),
    calicoNodeDaemonSet: { spec: { template: { spec: { containers: [container] } } } },
    typhaDeployment: { spec: { template: { spec: placeTypha(context) } } },
  };
}

/** `bpfEnabled` and `nftablesMode` are the operator's to write. */
export function buildFelixConfiguration(spec: Calico): object {
  return {
    wireguardEnabled: spec.wireguardEnabled ?? false,
    logSeverityScreen: capitalize(spec.logSeverityScreen ?? 'info'),
    chainInsertMode: spec.chainInsertMode && capitalize(spec.chainInsertMode),
    iptablesBackend: spec.iptablesBackend,
    bpfExternalServiceMode: spec.bpfExternalServiceMode,
    bpfLogLevel: spec.bpfLogLevel,
    // Felix's own default for these three is true.
    bpfKubeProxyIptablesCleanupEnabled: spec.bpfKubeProxyIptablesCleanupEnabled ?? false,
    prometheusGoMetricsEnabled: spec.prometheusGoMetricsEnabled ?? false,
    prometheusProcessMetricsEnabled: spec.prometheusProcessMetricsEnabled ?? false,
  };
}

function chooseDataplane({ cluster }: ReleaseContext, { bpfEnabled, nftablesMode }: Calico): string {
  if (bpfEnabled) return 'BPF';
  const usesNftables = nftablesMode
    ? nftablesMode !== 'Disabled'
    : cluster.components.kubeProxy.proxyMode === 'nftables';
  return usesNftables ? 'Nftables' : 'Iptables';
}

function toAutodetection(method = 'first-found'): object {
  const [, name, value = ''] = /^([^=]*)=?(.*)$/.exec(method) ?? [];
  switch (name) {
    case 'can-reach':
      return { canReach: value };
    case 'interface':
      return { interface: value };
    case 'skip-interface':
      return { skipInterface: value };
    case 'cidr':
      return { cidrs: value.split(/\s*,\s*/) };
    case 'kubernetes-internal-ip':
      return { kubernetes: 'NodeInternalIP' };
    default:
      return { firstFound: true };
  }
}

/**
 * The operator counts all nodes to scale Typha, and two replicas cannot share one, so every group must be able to take
 * it. Its default tolerates even a cordon, and would put it back on a node being drained.
 */
function placeTypha(context: ReleaseContext): object {
  const workers = context.groups.filter(({ role }) => role === 'Node');
  const taints = workers.flatMap((group) => group.taints.map(({ key }) => key)).sort();
  const reserved = workers.filter((group) => group.taints.length > 0).map(({ name }) => name);
  const prefer = (weight: number, expression: object) => ({ weight, preference: { matchExpressions: [expression] } });
  const preferences = [
    prefer(100, { key: CONTROL_PLANE_LABEL, operator: 'Exists' }),
    ...(reserved.length > 0 ? [prefer(50, { key: TAGS.group, operator: 'NotIn', values: reserved.sort() })] : []),
  ];
  // This affinity replaces the operator's, which spreads the replicas.
  const otherReplicas = {
    labelSelector: { matchLabels: TYPHA_PODS.labels },
    topologyKey: 'topology.kubernetes.io/zone',
  };
  return {
    tolerations: controlPlaneTolerations(context, [...EARLY_TAINTS, ...taints]),
    affinity: {
      nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferences },
      podAntiAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: otherReplicas }],
      },
    },
    // The default of five minutes would outlast a Spot notice.
    terminationGracePeriodSeconds: 30,
  };
}

function capitalize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
}
