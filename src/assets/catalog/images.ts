import type { KubeadmCluster, NodeSoftware } from '../../api/resolved/kubeadm/cluster.js';
import { type Cilium, isFeatureEnabled } from '../../api/settings/addons.js';
import { bareVersion } from '../../api/settings/cluster.js';
import { listHookImages } from '../../api/settings/machine.js';
import { CILIUM, DEVICE_PLUGIN, EBS_DRIVER, type Release } from './versions.js';

/** The canonical names of the images that a cluster runs. */

type KubeadmImage = 'etcd' | 'apiServer' | 'controllerManager' | 'scheduler' | 'kubeProxy' | 'coreDns';

/**
 * The images of the pods that kubeadm and Helm create: Kubernetes's, the add-ons', and those that the user's charts
 * list.
 */
export function podImages(cluster: KubeadmCluster, release: Release): string[] {
  return [
    ...systemImages(cluster, release),
    ...(cluster.addons.devicePlugin ? [devicePluginImage(cluster.addons.devicePlugin.image)] : []),
    ...cluster.addons.helmCharts.flatMap((chart) => chart.images ?? []),
  ];
}

/** The images of Kubernetes, and of the add-ons that the Cluster alone determines. */
export function systemImages(cluster: KubeadmCluster, release: Release): string[] {
  const { kubeProxy, ...always } = kubeadmImages(release);
  const { cilium } = cluster.addons;
  const { nodeDriverRegistrar, livenessProbe, ...controllerSidecars } = EBS_SIDECARS;
  return [
    pauseImage(release),
    ...Object.values(always),
    ...daemonImages(cluster, release),
    ...(cilium ? [ciliumImages(cilium).operator] : []),
    ...(cilium && isFeatureEnabled(cilium.hubble) ? [ciliumImages(cilium).relay] : []),
    ...(cluster.addons.cloudController ? [cloudControllerImage(cluster, release)] : []),
    ...(cluster.addons.ebsDriver ? Object.values(controllerSidecars) : []),
    ...(cluster.addons.autoscaler ? [autoscalerImage(cluster, release)] : []),
  ];
}

/** The images of the DaemonSets that run on every worker, which are worth pulling while an instance warms. */
export function daemonImages(cluster: KubeadmCluster, release: Release): string[] {
  const { cilium } = cluster.addons;
  const { nodeDriverRegistrar, livenessProbe } = EBS_SIDECARS;
  return [
    ...(cluster.usesKubeProxy ? [kubeadmImages(release).kubeProxy] : []),
    ...(cilium ? [ciliumImages(cilium).agent] : []),
    ...(cluster.addons.ebsDriver
      ? [ebsDriverImage(cluster.addons.ebsDriver.version), nodeDriverRegistrar, livenessProbe]
      : []),
  ];
}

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
    coreDns: `registry.k8s.io/coredns/coredns:${release.coreDns}`,
  };
}

export function ciliumImages({
  registry = 'quay.io',
  version = CILIUM,
}: Cilium): Record<'agent' | 'operator' | 'relay', string> {
  const image = (name: string): string => `${registry.replace(/\/+$/, '')}/cilium/${name}:v${bareVersion(version)}`;
  return { agent: image('cilium'), operator: image('operator-generic'), relay: image('hubble-relay') };
}

export function ebsDriverImage(version = EBS_DRIVER): string {
  return `registry.k8s.io/provider-aws/aws-ebs-csi-driver:v${bareVersion(version)}`;
}

/** By the chart's names for them. */
export const EBS_SIDECARS = {
  nodeDriverRegistrar: 'registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.14.0',
  livenessProbe: 'registry.k8s.io/sig-storage/livenessprobe:v2.16.0',
  provisioner: 'registry.k8s.io/sig-storage/csi-provisioner:v5.3.0',
  attacher: 'registry.k8s.io/sig-storage/csi-attacher:v4.9.0',
  resizer: 'registry.k8s.io/sig-storage/csi-resizer:v1.14.0',
  // The chart adds this one by itself where the cluster has the VolumeSnapshot API.
  snapshotter: 'registry.k8s.io/sig-storage/csi-snapshotter:v8.3.0',
};

export function cloudControllerImage({ addons }: KubeadmCluster, release: Release): string {
  return (
    addons.cloudController?.image ?? `registry.k8s.io/provider-aws/cloud-controller-manager:${release.cloudController}`
  );
}

export function autoscalerImage({ addons }: KubeadmCluster, release: Release): string {
  return addons.autoscaler?.image ?? `registry.k8s.io/autoscaling/cluster-autoscaler:${release.autoscaler}`;
}

export function devicePluginImage(named: string | undefined): string {
  return named ?? `nvcr.io/nvidia/k8s-device-plugin:v${DEVICE_PLUGIN}`;
}

function pauseImage(release: Release): string {
  return `registry.k8s.io/pause:${release.pause}`;
}
