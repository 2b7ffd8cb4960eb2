import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { type Cilium, isFeatureEnabled } from '../api/settings/addons.js';
import { bareVersion } from '../api/settings/cluster.js';
import { type Addon, namedBy, type ReleaseContext, type ReleaseSettings } from './addon.js';
import { chartAt } from './charts.js';
import {
  controlPlaneTolerations,
  CONTROL_PLANE_SELECTOR,
  EARLY_TAINTS,
  getReplicaCount,
  withoutEmpty,
} from './values.js';

export const CILIUM = '1.18.12';

// Helm makes Hubble's certificates, and nothing would renew them between upgrades.
const CERTIFICATE_DAYS = 3650;

export function cilium({ addons: { cilium: spec } }: KubeadmCluster): Addon | undefined {
  if (!spec) return undefined;
  const { agent, operator, relay } = ciliumImages(spec);
  // The schema vouches for a version, so a fault in the name is the registry's.
  const field = spec.registry === undefined ? 'version' : 'registry';
  return {
    name: 'cilium',
    chart: chartAt(`https://helm.cilium.io/cilium-${CILIUM}.tgz`),
    images: [
      { name: agent, runsOn: 'everyNode', ...namedBy(['networking', 'cilium', field], spec[field]) },
      { name: operator },
      ...(isFeatureEnabled(spec.hubble) ? [{ name: relay }] : []),
    ],
    configure: (context) => configure(context, spec),
  };
}

/** Where a value is undefined, the chart's default holds. */
function configure(context: ReleaseContext, spec: Cilium): ReleaseSettings {
  const { cluster, api, image } = context;
  const images = ciliumImages(spec);
  const resources = {
    requests: { cpu: String(spec.cpuRequest ?? '25m'), memory: String(spec.memoryRequest ?? '128Mi') },
  };
  const values = {
    // `override` also drops the chart's digest, so that pods ask for the very name that warm instances pulled.
    image: { override: image(images.agent) },
    k8sServiceHost: api.host,
    k8sServicePort: api.port,
    kubeProxyReplacement: cluster.addons.cilium?.servesServices,
    routingMode: 'tunnel',
    tunnelProtocol: spec.tunnel ?? 'vxlan',
    // Each Node's share of podCIDR. The chart's own pool, 10.0.0.0/8, overlaps most VPCs.
    ipam: { mode: 'kubernetes' },
    // Envoy then runs inside the agent, which saves every node an image.
    envoy: { enabled: false },
    ...withoutEmpty({ ...datapathValues(spec), ...policyValues(spec), ...ingressValues(spec) }),
    ...(isFeatureEnabled(spec.hubble) ? hubbleValues(context, spec) : { hubble: { enabled: false } }),
    prometheus: {
      enabled: spec.enablePrometheusMetrics ?? false,
      port: spec.agentPrometheusPort ?? 9090,
      metrics: spec.metrics,
    },
    debug: { enabled: spec.debug ?? false },
    resources,
    podAnnotations: spec.agentPodAnnotations,
    // Agents read their settings only when they start.
    rollOutCiliumPods: true,
    operator: {
      image: { override: image(images.operator) },
      replicas: getReplicaCount(context),
      nodeSelector: CONTROL_PLANE_SELECTOR,
      tolerations: controlPlaneTolerations(context, EARLY_TAINTS),
      resources,
      podAnnotations: spec.operatorPodAnnotations,
      rollOutPods: true,
    },
  };
  return { values, essential: true };
}

function datapathValues(spec: Cilium): object {
  return {
    cluster: { name: spec.clusterName, id: spec.clusterID },
    cni: { exclusive: spec.cniExclusive },
    bpf: {
      masquerade: spec.enableBPFMasquerade,
      monitorAggregation: spec.monitorAggregation,
      preallocateMaps: spec.preallocateBPFMaps,
      ctTcpMax: spec.bpfCTGlobalTCPMax,
      ctAnyMax: spec.bpfCTGlobalAnyMax,
      natMax: spec.bpfNATGlobalMax,
      neighMax: spec.bpfNeighGlobalMax,
      policyMapMax: spec.bpfPolicyMapMax,
      lbMapMax: spec.bpfLBMapMax,
    },
    loadBalancer: { algorithm: spec.bpfLBAlgorithm, serviceTopology: spec.enableServiceTopology },
    maglev: { tableSize: spec.bpfLBMaglevTableSize && Number(spec.bpfLBMaglevTableSize) },
    socketLB: { enabled: spec.bpfLBSock, hostNamespaceOnly: spec.bpfLBSockHostNSOnly },
    localRedirectPolicies: { enabled: spec.enableLocalRedirectPolicy },
    endpointHealthChecking: { enabled: spec.enableEndpointHealthChecking },
    extraConfig: { 'enable-unreachable-routes': spec.enableUnreachableRoutes?.toString(), ...spec.extraConfig },
  };
}

function policyValues(spec: Cilium): object {
  return {
    policyEnforcementMode: spec.enablePolicy,
    l7Proxy: spec.enableL7Proxy ?? true,
    hostFirewall: { enabled: spec.enableHostFirewall },
    dnsProxy: { dnsRejectResponseCode: spec.toFqdnsDnsRejectResponseCode },
    identityChangeGracePeriod: spec.identityChangeGracePeriod,
    disableEndpointCRD: spec.disableEndpointCRD,
    encryption: spec.enableEncryption
      ? { enabled: true, type: spec.encryptionType, nodeEncryption: spec.nodeEncryption }
      : {},
  };
}

function ingressValues({ ingress, gatewayAPI }: Cilium): object {
  return {
    ingressController: ingress && {
      enabled: isFeatureEnabled(ingress),
      enforceHttps: ingress.enforceHttps,
      loadbalancerMode: ingress.defaultLoadBalancerMode,
      ingressLBAnnotationPrefixes: ingress.loadBalancerAnnotationPrefixes?.split(/ +/),
      secretsNamespace: { sync: ingress.enableSecretsSync },
      service: { name: ingress.sharedLoadBalancerServiceName },
    },
    gatewayAPI: gatewayAPI && {
      enabled: isFeatureEnabled(gatewayAPI),
      secretsNamespace: { sync: gatewayAPI.enableSecretsSync },
    },
  };
}

function hubbleValues({ cluster, image }: ReleaseContext, spec: Cilium): object {
  return {
    tls: { ca: { certValidityDuration: CERTIFICATE_DAYS } },
    hubble: {
      enabled: true,
      metrics: { enabled: spec.hubble?.metrics },
      tls: { auto: { certValidityDuration: CERTIFICATE_DAYS } },
      peerService: { clusterDomain: cluster.ranges.dnsDomain },
      relay: { enabled: true, image: { override: image(ciliumImages(spec).relay) }, rollOutPods: true },
    },
  };
}

function ciliumImages({
  registry = 'quay.io',
  version = CILIUM,
}: Cilium): Record<'agent' | 'operator' | 'relay', string> {
  const image = (name: string): string => `${registry.replace(/\/+$/, '')}/cilium/${name}:v${bareVersion(version)}`;
  return { agent: image('cilium'), operator: image('operator-generic'), relay: image('hubble-relay') };
}
