import { ARCHITECTURES } from '../../api/names.js';
import { isNodeGroup } from '../../api/resolved/group.js';
import type { KubeadmCluster, NodeSoftware } from '../../api/resolved/kubeadm/cluster.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import { listPoolImages } from '../../api/settings/warm-content.js';
import { chartChecksums, chartFiles } from '../catalog/charts.js';
import { helmFile, nodeFiles, nodejsFile } from '../catalog/files.js';
import {
  daemonImages,
  devicePluginImage,
  groupImages,
  kubeadmImages,
  podImages,
  systemImages,
} from '../catalog/images.js';
import { getRelease } from '../catalog/versions.js';
import type { Contents } from '../contents.js';

export function kubeadmContents({ cluster, groups }: ResolvedManifests<KubeadmCluster>): Contents {
  const release = getRelease(cluster.kubernetesVersion);
  const nodeGroups = groups.filter(isNodeGroup);
  // A Cluster can be listed and mirrored before it has groups.
  const nodes: NodeSoftware[] = nodeGroups.length > 0 ? nodeGroups : [cluster.defaultSoftware];
  return {
    systemImages: systemImages(cluster, release),
    podImages: podImages(cluster, release),
    groupImages: (group) => groupImages(group, release),
    warmImages: (group) => [
      ...daemonImages(cluster, release),
      // CoreDNS may move to any node, and cluster DNS is a replica short until it has started there.
      kubeadmImages(release).coreDns,
      ...groupImages(group, release),
      ...(group.gpu ? [devicePluginImage(cluster.addons.devicePlugin?.image)] : []),
    ],
    bootImages(group) {
      const { kubeProxy, coreDns, ...staticPods } = kubeadmImages(release);
      return [...groupImages(group, release), ...(group.role === 'ControlPlane' ? Object.values(staticPods) : [])];
    },
    nodeImages: nodes.flatMap((node) => [...groupImages(node, release), ...listPoolImages(node.warmPool)]),
    files: () => [
      ...ARCHITECTURES.flatMap((architecture) => [
        nodejsFile(architecture),
        helmFile(release, architecture),
        ...nodes.flatMap((node) => nodeFiles(node, release, architecture)),
      ]),
      ...chartFiles(cluster.addons),
    ],
    checksums: chartChecksums(cluster.addons.helmCharts),
  };
}
