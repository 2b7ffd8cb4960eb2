import type { Cluster } from '../manifest.js';

/** A Cluster's settings with their defaults. */

export type Subnet = NonNullable<Cluster['spec']['subnets']>[number];
export type NetworkPlugin = 'cilium' | 'calico' | 'amazonvpc' | 'kubenet' | 'cni';

export const DEFAULT_NETWORK = '172.20.0.0/16';

export function listSubnets({ spec }: Cluster): Subnet[] {
  return spec.subnets ?? [];
}

export function getClusterRegion(cluster: Cluster): string {
  return getZoneRegion(listSubnets(cluster)[0]?.zone ?? '');
}

export function getZoneRegion(zone: string): string {
  return zone.slice(0, -1);
}

export function getKubernetesVersion({ spec }: Cluster): string {
  return bareVersion(spec.kubernetesVersion ?? '');
}

export function bareVersion(version: string): string {
  return version.replace(/^v/, '');
}

export function parseMinorVersion(version: string): number {
  return Number(version.split('.')[1]);
}

export function resolveNetworkPlugin({ spec: { networking } }: Cluster): NetworkPlugin {
  return (['kubenet', 'cni', 'calico', 'amazonvpc'] as const).find((plugin) => networking?.[plugin]) ?? 'cilium';
}

/** Whether pods get their addresses from the range that Kubernetes gives their Node. */
export function usesNodeRanges(cluster: Cluster): boolean {
  return ['cilium', 'kubenet'].includes(resolveNetworkPlugin(cluster));
}

export function usesKubeProxy({ spec }: Cluster): boolean {
  return spec.kubeProxy?.enabled ?? !spec.networking?.calico?.bpfEnabled;
}

export function usesCloudController({ spec }: Cluster): boolean {
  return spec.cloudControllerManager?.enabled ?? true;
}

export function usesEbsDriver({ spec }: Cluster): boolean {
  const { enabled = true, managed = true } = spec.cloudConfig?.awsEBSCSIDriver ?? {};
  return enabled && managed;
}

export function handlesTerminations({ spec }: Cluster): boolean {
  return spec.nodeTerminationHandler?.enabled ?? true;
}

/** Whether the API has a load balancer on the internet, besides the internal one that nodes use. */
export function hasPublicApi(cluster: Cluster): boolean {
  const type = cluster.spec.api?.loadBalancer?.type;
  return type === undefined ? listSubnets(cluster).some(isPublic) : type === 'Public';
}

/** The VPC's ranges, as far as the manifest names them. */
export function listVpcRanges(cluster: Cluster): string[] {
  return [resolveNetworkCidr(cluster) ?? [], cluster.spec.additionalNetworkCIDRs ?? []].flat();
}

/** An existing VPC has no default. */
export function resolveNetworkCidr({ spec }: Cluster): string | undefined {
  return spec.networkCIDR ?? (spec.networkID ? undefined : DEFAULT_NETWORK);
}

export function isPublic({ type }: Subnet): boolean {
  return type !== 'Private';
}

/** The subnet that holds a zone's NAT gateway. */
export function findPublicSubnet(subnets: Subnet[], zone: string): Subnet | undefined {
  const inZone = subnets.filter((subnet) => subnet.zone === zone);
  return inZone.find(({ type }) => type === 'Utility') ?? inZone.find(isPublic);
}
