import type { Cluster } from '../manifest.js';
import { formatAddress, parseRange, subrange } from '../values/cidr.js';
import { resolveNetworkPlugin, usesNodeRanges } from './cluster.js';

/** The addresses that exist only inside Kubernetes. */
export interface ClusterRanges {
  podCIDR: string;
  serviceCIDR: string;
  dnsAddress: string;
  dnsDomain: string;
}

const DEFAULT_RANGE = '100.64.0.0/10';

// The API server takes no larger range for Services.
export const MIN_SERVICE_BITS = 12;

export function resolveClusterRanges(cluster: Cluster): ClusterRanges {
  const spec = selectRangeFields(cluster);
  const whole = parseRange(spec.nonMasqueradeCIDR ?? DEFAULT_RANGE) ?? { first: 0, last: 0, bits: 32 };
  const serviceCIDR = spec.serviceClusterIPRange ?? subrange(whole, Math.max(whole.bits + 3, MIN_SERVICE_BITS), 0);
  return {
    podCIDR: spec.podCIDR ?? subrange(whole, whole.bits + 1, 1),
    serviceCIDR,
    dnsAddress: resolveDnsAddress({ serviceCIDR, dnsAddress: spec.kubeDNS?.serverIP }),
    dnsDomain: spec.clusterDNSDomain ?? 'cluster.local',
  };
}

/** By default CoreDNS has the tenth address, as with kubeadm. */
export function resolveDnsAddress({ serviceCIDR, dnsAddress }: { serviceCIDR: string; dnsAddress?: string }): string {
  return dnsAddress ?? formatAddress((parseRange(serviceCIDR)?.first ?? 0) + 10);
}

/** Under the VPC CNI, kOps writes the VPC's own range in two fields. No range is cut from them. */
export function selectRangeFields(cluster: Cluster): Cluster['spec'] {
  const { spec } = cluster;
  return resolveNetworkPlugin(cluster) === 'amazonvpc'
    ? { ...spec, nonMasqueradeCIDR: undefined, podCIDR: undefined }
    : spec;
}

/** The prefix length of each Node's share of `podCIDR`. */
export function nodeMaskSize({ spec }: Cluster): number {
  return spec.kubeControllerManager?.nodeCIDRMaskSize ?? 24;
}

/** Neither plugin hands out a range's first and last address. kubenet's bridge takes one more, and Cilium two. */
export function podAddressesPerNode(cluster: Cluster): number {
  if (!usesNodeRanges(cluster)) return Infinity;
  return 2 ** (32 - nodeMaskSize(cluster)) - (resolveNetworkPlugin(cluster) === 'kubenet' ? 3 : 4);
}

/** The field that decides one of the two ranges: its own, unless the range is cut from a written `nonMasqueradeCIDR`. */
export function rangeField<F extends 'podCIDR' | 'serviceClusterIPRange'>(
  cluster: Cluster,
  field: F,
): F | 'nonMasqueradeCIDR' {
  const spec = selectRangeFields(cluster);
  return spec[field] === undefined && spec.nonMasqueradeCIDR ? 'nonMasqueradeCIDR' : field;
}
