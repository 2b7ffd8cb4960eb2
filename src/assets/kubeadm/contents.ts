import type { AddonImage } from '../../addons/addon.js';
import { chartAt } from '../../addons/charts.js';
import { listAddons } from '../../addons/list.js';
import { ARCHITECTURES } from '../../api/names.js';
import { isNodeGroup } from '../../api/resolved/group.js';
import type { KubeadmCluster, NodeSoftware } from '../../api/resolved/kubeadm/cluster.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import { listPoolImages } from '../../api/settings/warm-content.js';
import { helmFile, nodeFiles, nodejsFile } from '../catalog/files.js';
import { groupImages, kubeadmImages, pauseImage, resolveCoreDnsImage } from '../catalog/images.js';
import { getRelease } from '../catalog/versions.js';
import type { Contents } from '../contents.js';

export function kubeadmContents({ cluster, groups }: ResolvedManifests<KubeadmCluster>): Contents {
  const release = getRelease(cluster.kubernetesVersion);
  const nodeGroups = groups.filter(isNodeGroup);
  // A Cluster can be listed and mirrored before it has groups.
  const nodes: NodeSoftware[] = nodeGroups.length > 0 ? nodeGroups : [cluster.defaultSoftware];
  const { helmCharts } = cluster.addons;
  const addons = listAddons(cluster);
  const addonImages = addons.flatMap(({ images }) => images);
  const runningOn = (nodes: AddonImage['runsOn']): string[] =>
    addonImages.filter(({ runsOn }) => runsOn === nodes).map(({ name }) => name);
  const { kubeProxy, ...staticPods } = kubeadmImages(release);
  const coreDns = resolveCoreDnsImage(cluster, release);
  const daemonImages = [...(cluster.usesKubeProxy ? [kubeProxy] : []), ...runningOn('everyNode')];
  const systemImages = [
    pauseImage(release),
    ...Object.values(staticPods),
    coreDns,
    ...daemonImages,
    ...runningOn(undefined),
  ];
  return {
    systemImages,
    podImages: [...systemImages, ...runningOn('gpuNodes'), ...helmCharts.flatMap(({ images = [] }) => images)],
    addonImageFields: addonImages.flatMap(({ name, field }) => (field ? [{ name, field }] : [])),
    groupImages: (group) => groupImages(group, release),
    warmImages: (group) => [
      ...daemonImages,
      // CoreDNS may move to any node, and cluster DNS is a replica short until it has started there.
      coreDns,
      ...groupImages(group, release),
      ...(group.gpu ? runningOn('gpuNodes') : []),
    ],
    bootImages: (group) => [
      ...groupImages(group, release),
      ...(group.role === 'ControlPlane' ? Object.values(staticPods) : []),
    ],
    nodeImages: nodes.flatMap((node) => [...groupImages(node, release), ...listPoolImages(node.warmPool)]),
    guestPods: addons.flatMap(({ guests = [] }) => guests),
    files: () => [
      ...ARCHITECTURES.flatMap((architecture) => [
        nodejsFile(architecture),
        helmFile(release, architecture),
        ...nodes.flatMap((node) => nodeFiles(node, release, architecture)),
      ]),
      ...addons.flatMap(({ chart }) => chart ?? []),
      // An invalid URL is reported by the manifest's checks.
      ...helmCharts.filter(({ url }) => URL.canParse(url)).map(({ url }) => chartAt(url)),
    ],
    checksums: Object.fromEntries(helmCharts.flatMap(({ url, sha256 }) => (sha256 ? [[url, sha256]] : []))),
  };
}
