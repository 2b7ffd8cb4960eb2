import type { Cluster } from '../manifest.js';
import { resolveNetworkPlugin } from './cluster.js';

type CalicoFields = NonNullable<NonNullable<Cluster['spec']['networking']>['calico']>;

export interface Calico extends CalicoFields {
  /** In the operator's words. */
  encapsulation: 'IPIP' | 'IPIPCrossSubnet' | 'VXLAN' | 'VXLANCrossSubnet' | 'None';
  /** What each instance's source/destination check is set to. Undefined where it is left alone. */
  sourceDestCheck: boolean | undefined;
}

/** The prefix length of the blocks that Calico hands to nodes, as many as each needs. */
export const CALICO_BLOCK_BITS = 26;

/** Undefined where the cluster has another network plugin. */
export function resolveCalico(cluster: Cluster): Calico | undefined {
  if (resolveNetworkPlugin(cluster) !== 'calico') return undefined;
  const fields = cluster.spec.networking?.calico ?? {};
  const protocol = fields.encapsulationMode === 'vxlan' ? 'VXLAN' : 'IPIP';
  const encapsulations = { Always: protocol, CrossSubnet: `${protocol}CrossSubnet`, Never: 'None' } as const;
  return {
    ...fields,
    encapsulation: encapsulations[fields[findScopeField(fields)] ?? 'CrossSubnet'],
    sourceDestCheck: { Disable: false, Enable: true, DoNothing: undefined }[fields.awsSrcDstCheck ?? 'Disable'],
  };
}

/** The field that says when the chosen protocol is used. */
export function findScopeField({ encapsulationMode }: CalicoFields): 'ipipMode' | 'vxlanMode' {
  return encapsulationMode === 'vxlan' ? 'vxlanMode' : 'ipipMode';
}

/** Whether the VPC sees packets with pods' own addresses. */
export function exposesPodAddresses({ encapsulation, bpfEnabled, bpfExternalServiceMode }: Calico): boolean {
  const returnsDirectly = bpfEnabled === true && bpfExternalServiceMode === 'DSR';
  return returnsDirectly || (encapsulation !== 'IPIP' && encapsulation !== 'VXLAN');
}
