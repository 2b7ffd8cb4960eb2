import type { KubeadmCluster, NodeSoftware } from '../../api/resolved/kubeadm/cluster.js';
import { listHookImages } from '../../api/settings/machine.js';
import type { Release } from './versions.js';

/** The canonical names of Kubernetes's own images. */

type KubeadmImage = 'etcd' | 'apiServer' | 'controllerManager' | 'scheduler' | 'kubeProxy';

/** The images that a group's settings add: the sandbox, and the hooks' containers. */
export function groupImages(group: NodeSoftware, release: Release): string[] {
  return [resolveSandboxImage(group, release), ...listHookImages(group)];
}

export function resolveSandboxImage(group: NodeSoftware, release: Release): string {
  return group.containerd.sandboxImage ?? pauseImage(release);
}

export function kubeadmImages(release: Release): Record<KubeadmImage, string> {
  const component = (name: string): string => `registry.k8s.io/${name}:v${release.kubernetes}`;
  return {
    etcd: `registry.k8s.io/etcd:${release.etcd}`,
    apiServer: component('kube-apiserver'),
    controllerManager: component('kube-controller-manager'),
    scheduler: component('kube-scheduler'),
    kubeProxy: component('kube-proxy'),
  };
}

export function resolveCoreDnsImage({ kubeDns }: KubeadmCluster, release: Release): string {
  return kubeDns.coreDNSImage ?? `registry.k8s.io/coredns/coredns:${release.coreDns}`;
}

export function pauseImage(release: Release): string {
  return `registry.k8s.io/pause:${release.pause}`;
}
