import type { KubeadmNodeConfig } from '../api/formats/node-config.js';
import type { Node } from './objects.js';
import { formatProviderId } from './provider-id.js';

export interface NodeInstance {
  id: string;
  zone: string;
  type: string;
}

export const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';

/**
 * An instance's Node, complete from the start, so that nothing is scheduled there before its labels and taints hold.
 */
export function buildNode(
  config: Pick<KubeadmNodeConfig, 'region' | 'cloudController'> & {
    kubelet: Omit<KubeadmNodeConfig['kubelet'], 'settings'>;
  },
  { id, zone, type }: NodeInstance,
): Node {
  const { labels, taints } = config.kubelet;
  const uninitialized = { key: UNINITIALIZED_TAINT, value: 'true', effect: 'NoSchedule' };
  return {
    metadata: {
      name: id,
      // kubelet adds its architecture.
      labels: {
        ...labels,
        'kubernetes.io/hostname': id,
        'kubernetes.io/os': 'linux',
        'node.kubernetes.io/instance-type': type,
        'topology.kubernetes.io/region': config.region,
        'topology.kubernetes.io/zone': zone,
      },
      // kubelet sets this only on a Node that it makes itself. Without it, no volume is attached.
      annotations: { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' },
    },
    spec: {
      providerID: formatProviderId(zone, id),
      taints: config.cloudController ? [...taints, uninitialized] : taints,
    },
  };
}
