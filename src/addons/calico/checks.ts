import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import { type Calico, exposesPodAddresses, findScopeField } from '../../api/settings/calico.js';
import { bareVersion } from '../../api/settings/cluster.js';
import { CALICO } from './images.js';

type Remark = [field: keyof Calico, message: string];

/** The least that IPv4 allows. */
const MIN_MTU = 576;

const NEEDS_SWITCH = {
  bpfEnabled: ['bpfExternalServiceMode', 'bpfKubeProxyIptablesCleanupEnabled', 'bpfLogLevel'],
  prometheusMetricsEnabled: ['prometheusMetricsPort', 'prometheusGoMetricsEnabled', 'prometheusProcessMetricsEnabled'],
  typhaPrometheusMetricsEnabled: ['typhaPrometheusMetricsPort'],
} as const;

export function* checkCalico(manifests: ResolvedManifests<KubeadmCluster>, spec: Calico): Generator<Finding> {
  const { manifest, usesKubeProxy } = manifests.cluster;
  for (const [field, message] of listErrors(spec)) yield fieldError(manifest, ['networking', 'calico', field], message);
  for (const [field, message] of listNotices(manifests, spec))
    yield fieldNotice(manifest, ['networking', 'calico', field], message);
  if (spec.bpfEnabled && usesKubeProxy) {
    const message = "Calico's eBPF data plane serves Services, and takes kube-proxy's port; remove this";
    yield fieldError(manifest, 'kubeProxy.enabled', message);
  } else if (!spec.bpfEnabled && !usesKubeProxy) {
    const message = 'nothing would serve Services; enable it, or set networking.calico.bpfEnabled to true';
    yield fieldError(manifest, 'kubeProxy.enabled', message);
  }
}

function* listErrors(spec: Calico): Generator<Remark> {
  const { version, encapsulationMode = 'ipip', mtu } = spec;
  if (version !== undefined && bareVersion(version) !== bareVersion(CALICO)) {
    yield [
      'version',
      `kwarm's operator runs only Calico ${CALICO}; without this you keep Calico and its settings, and lose the pin to ${version}. To keep that, use networking.cni, with its chart in helmCharts`,
    ];
  }
  if (encapsulationMode === 'none') {
    yield [
      'encapsulationMode',
      'as in kOps, none is for IPv6 clusters, which kwarm does not support; without it, traffic between subnets is encapsulated. Remove it, or set ipipMode to Never instead',
    ];
  }
  for (const mode of ['ipip', 'vxlan'] as const) {
    if (mode !== encapsulationMode && (spec[`${mode}Mode`] ?? 'Never') !== 'Never')
      yield [`${mode}Mode`, `needs encapsulationMode: ${mode}; set that, or remove this`];
  }
  if (spec.sourceDestCheck && exposesPodAddresses(spec)) {
    yield [
      'awsSrcDstCheck',
      `EC2 would drop the pods' traffic that is not encapsulated; remove this, or set ${findScopeField(spec)} to Always and do without DSR`,
    ];
  }
  if (mtu && mtu < MIN_MTU) yield ['mtu', `must be at least ${MIN_MTU}, or 0 to follow the node's`];
}

function* listNotices({ cluster, groups }: ResolvedManifests<KubeadmCluster>, spec: Calico): Generator<Remark> {
  if (spec.sourceDestCheck === undefined && exposesPodAddresses(spec))
    yield ['awsSrcDstCheck', "pods in one subnet reach each other only once you turn off each instance's check"];
  const subnets = groups.filter(({ role }) => role !== 'Bastion').flatMap((group) => group.subnets);
  if (spec.encapsulation === 'None' && new Set(subnets.map(({ name }) => name)).size > 1)
    yield [findScopeField(spec), 'pods in different subnets reach each other only if you route their ranges'];
  if (spec.nftablesMode === 'Enabled' && !spec.bpfEnabled && cluster.components.kubeProxy.proxyMode !== 'nftables')
    yield ['nftablesMode', 'Calico follows kube-proxy, and so uses iptables; set kubeProxy.proxyMode to nftables'];
  if (spec.nftablesMode === 'Disabled' && spec.bpfEnabled)
    yield ['nftablesMode', 'is ignored: the eBPF data plane always uses nftables'];
  for (const feature of Object.keys(NEEDS_SWITCH) as (keyof typeof NEEDS_SWITCH)[]) {
    for (const field of NEEDS_SWITCH[feature]) {
      if (spec[field] && !spec[feature]) yield [field, `is ignored without ${feature}: true`];
    }
  }
}
