import type { Cluster } from '../manifest.js';
import { resolveNetworkPlugin } from './cluster.js';
import type { Role } from './group.js';

export type VpcCni = NonNullable<NonNullable<Cluster['spec']['networking']>['amazonvpc']>;

/** How the VPC CNI gives a node's pods their addresses. */
export interface VpcAddressing {
  delegatesPrefixes: boolean;
  /** How many of an instance's interfaces give pods none. */
  reservedInterfaces: number;
  /** How many pods are sure to use the node's own address. */
  hostNetworkPods: number;
}

/** What an instance type can attach. */
export interface InterfaceLimits {
  count: number;
  addressesEach: number;
  takesPrefixes: boolean;
}

/** kubelet's own default. */
export const DEFAULT_MAX_PODS = 110;

const PREFIX_ADDRESSES = 16;

/** aws-node and kube-proxy; on the control plane also etcd and the three servers, which kubelet counts too. */
const HOST_NETWORK_PODS: Record<Role, number> = { Node: 2, ControlPlane: 6 };

/** The first keeps pods off the instance's first interface, and the second keeps a place free for a trunk. */
const RESERVING_VARIABLES = ['AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG', 'ENABLE_POD_ENI'];

/** Undefined where the cluster has another network plugin. */
export function resolveVpcCni(cluster: Cluster): VpcCni | undefined {
  return resolveNetworkPlugin(cluster) === 'amazonvpc' ? cluster.spec.networking?.amazonvpc : undefined;
}

/** The last of a name wins. */
export function toEnvironment(variables: VpcCni['env'] = []): Record<string, string> {
  return Object.fromEntries(variables.map(({ name, value = '' }) => [name, value]));
}

/** As Go, and so aws-node, reads a boolean. */
export function isTrue(value = ''): boolean {
  return /^(1|t|T|true|True|TRUE)$/.test(value);
}

export function resolveVpcAddressing({ env }: VpcCni, role: Role): VpcAddressing {
  const variables = toEnvironment(env);
  return {
    delegatesPrefixes: isTrue(variables.ENABLE_PREFIX_DELEGATION),
    reservedInterfaces: RESERVING_VARIABLES.filter((name) => isTrue(variables[name])).length,
    hostNetworkPods: HOST_NETWORK_PODS[role],
  };
}

/** How many pods a node has addresses for. Each interface keeps its first address for itself. */
export function countVpcPods(addressing: VpcAddressing, limits: InterfaceLimits): number {
  const slots = (limits.count - addressing.reservedInterfaces) * (limits.addressesEach - 1);
  // aws-node falls back to single addresses on a type that takes no prefixes.
  const addresses = slots * (addressing.delegatesPrefixes && limits.takesPrefixes ? PREFIX_ADDRESSES : 1);
  return addresses + addressing.hostNetworkPods;
}
