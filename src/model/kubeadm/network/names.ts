import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { withClusterSuffix } from '../../names.js';

export type ApiSide = 'internal' | 'public';

export function apiBalancerName(cluster: Pick<KubeadmCluster, 'name'>, side: ApiSide): string {
  return withClusterSuffix(cluster, side === 'public' ? 'api' : 'api.internal');
}

export function bastionBalancerName(cluster: KubeadmCluster): string {
  return withClusterSuffix(cluster, cluster.bastion.isPublic ? 'bastion' : 'bastion.internal');
}
