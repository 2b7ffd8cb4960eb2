import satisfies from 'semver/functions/satisfies.js';
import type { Addon } from '../../addons/addon.js';
import { checkUnmanagedCertManager } from '../../addons/cert-manager.js';
import { CILIUM } from '../../addons/cilium.js';
import { devicePluginImage } from '../../addons/device-plugin.js';
import { listAddons } from '../../addons/list.js';
import { checkAutoscaler } from '../../api/checks/kubeadm/autoscaler.js';
import { checkCilium } from '../../api/checks/kubeadm/cilium.js';
import { errorMessage } from '../../api/errors.js';
import { fieldError, type Finding, fieldNotice, type Path } from '../../api/finding.js';
import type { Cluster, Manifest, Manifests } from '../../api/manifest.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import { type ResolvedManifests, sourceManifests } from '../../api/resolved/resolve.js';
import {
  resolveCilium,
  type HelmChart,
  findDevicePluginImage,
  resolveChartNamespace,
  SYSTEM_NAMESPACE,
} from '../../api/settings/addons.js';
import { bareVersion, usesCloudController, usesEbsDriver } from '../../api/settings/cluster.js';
import { parseImage } from '../../api/values/image-reference.js';
import { fileAddressError } from '../../api/values/mirror.js';

// The chart passes --metadata-sources, which earlier drivers exit on.
const OLDEST_EBS_DRIVER = '1.45';

/** The checks of add-ons and the user's charts that the schema cannot express. */
export function* checkAddons(resolved: ResolvedManifests<KubeadmCluster>): Generator<Finding> {
  const manifests = sourceManifests(resolved);
  const { cluster } = manifests;
  const addons = listAddons(resolved.cluster);
  for (const addon of addons) {
    for (const { name, field } of addon.images) if (field) yield* checkImage(cluster, field, name);
    yield* addon.check?.(resolved) ?? [];
  }
  yield* checkCilium(cluster);
  yield* checkUnmanagedCertManager(cluster);
  yield* checkImage(cluster, ['kubeDNS', 'coreDNSImage'], cluster.spec.kubeDNS?.coreDNSImage);
  yield* checkCloudConfig(cluster);
  yield* checkImages(manifests);
  yield* checkAutoscaler(cluster);
  yield* checkCharts(manifests, addons);
}

function* checkCharts(manifests: Manifests, addons: Addon[]): Generator<Finding> {
  const { cluster } = manifests;
  const { helmCharts = [], assets } = cluster.spec;
  for (const [index, chart] of helmCharts.entries()) {
    const at = (...path: Path): Path => ['helmCharts', index, ...path];
    for (const [field, message] of chartErrors(manifests, addons, chart, helmCharts.slice(0, index))) {
      yield fieldError(cluster, at(field), message);
    }
    for (const [position, image] of (chart.images ?? []).entries())
      yield* checkImage(cluster, at('images', position), image);
    if (!chart.images && (assets?.containerRegistry ?? assets?.containerProxy)) {
      yield fieldNotice(
        cluster,
        at(),
        'lists no `images`, so its pods will not pull from the mirror; if it has none, write `images: []`',
      );
    }
  }
}

function* checkImages(manifests: Manifests): Generator<Finding> {
  const { cluster, groups } = manifests;
  const { version = CILIUM } = resolveCilium(cluster) ?? {};
  const minor = (text: string): string => bareVersion(text).split('.', 2).join('.');
  if (minor(version) !== minor(CILIUM)) {
    const message = `kwarm does not support ${version}; use a release of ${minor(CILIUM)}, or networking.cni and a chart of your own`;
    yield fieldError(cluster, 'networking.cilium.version', message);
  }
  const [path, shared] = [['containerd', 'nvidiaGPU', 'image'], devicePluginImage(findDevicePluginImage(manifests))];
  for (const manifest of [cluster, ...groups]) {
    const { image = shared } = manifest.spec.containerd?.nvidiaGPU ?? {};
    if (image !== shared)
      yield fieldError(manifest, path, `one device plugin serves all groups, and it is ${shared}; make them agree`);
    else yield* checkImage(manifest, path, manifest.spec.containerd?.nvidiaGPU?.image);
  }
}

function* checkCloudConfig(cluster: Cluster): Generator<Finding> {
  const { cloudConfig = {} } = cluster.spec;
  if (cloudConfig.awsEBSCSIDriver?.hostNetwork) {
    const message =
      "kwarm does not support the node plugin on the host's network, and it needs nothing there; remove this";
    yield fieldError(cluster, 'cloudConfig.awsEBSCSIDriver.hostNetwork', message);
  }
  const { version } = cloudConfig.awsEBSCSIDriver ?? {};
  if (version !== undefined && usesEbsDriver(cluster) && satisfies(bareVersion(version), `<${OLDEST_EBS_DRIVER}`)) {
    const message = `kwarm does not support ${version}, which its chart cannot start; use ${OLDEST_EBS_DRIVER} or later, or remove this to get the catalog's`;
    yield fieldError(cluster, 'cloudConfig.awsEBSCSIDriver.version', message);
  }
  if (cloudConfig.manageStorageClasses && !usesEbsDriver(cluster)) {
    yield fieldNotice(
      cluster,
      'cloudConfig.manageStorageClasses',
      "is ignored: the class comes with kwarm's EBS driver",
    );
  }
  for (const field of ['disableSecurityGroupIngress', 'elbSecurityGroup'] as const) {
    if (cloudConfig[field] && !usesCloudController(cluster)) {
      yield fieldNotice(cluster, ['cloudConfig', field], "is ignored: kwarm's cloud controller is off");
    }
  }
}

function* chartErrors(
  manifests: Manifests,
  addons: Addon[],
  chart: HelmChart,
  earlier: HelmChart[],
): Generator<[string, string]> {
  const { name, url, sha256 } = chart;
  const namespace = resolveChartNamespace(chart);
  if (earlier.some((other) => other.name === name && resolveChartNamespace(other) === namespace)) {
    yield ['name', `another chart in the namespace ${namespace} has this name; rename one`];
  }
  if (addons.some((addon) => addon.name === name && (addon.namespace ?? SYSTEM_NAMESPACE) === namespace)) {
    yield ['name', "one of kwarm's add-ons has this name; turn that off, or choose another name"];
  }
  const addressError = fileAddressError(url);
  if (addressError) yield ['url', `${addressError}; it is the address of the chart's .tgz`];
  else if (new URL(url).pathname.length < 2 || url.endsWith('/'))
    yield ['url', "names a folder; give the chart's .tgz"];
  const others = [
    manifests.cluster.spec.assets?.checksums?.[url],
    ...earlier.filter((each) => each.url === url).map((each) => each.sha256),
  ];
  if (sha256 && others.some((other) => other && other !== sha256)) {
    yield ['sha256', 'assets.checksums or another chart gives this URL a different hash; make them agree'];
  }
}

function* checkImage(manifest: Manifest, path: Path, image: string | undefined): Generator<Finding> {
  try {
    if (image !== undefined) parseImage(image);
  } catch (error) {
    yield fieldError(manifest, path, errorMessage(error));
  }
}
