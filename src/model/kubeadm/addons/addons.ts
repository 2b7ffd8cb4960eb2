import type { ReleaseContext } from '../../../addons/addon.js';
import { chartAt } from '../../../addons/charts.js';
import { listAddons } from '../../../addons/list.js';
import type { AddonDocument, AddonRelease } from '../../../api/formats/addon-document.js';
import { ADDONS_FILE, releaseKey } from '../../../api/formats/addon-status.js';
import { PORTS } from '../../../api/names.js';
import { formatDocuments } from '../../../api/reading/document.js';
import type { Addons } from '../../../api/resolved/kubeadm/addons.js';
import { describePodNetwork } from '../../../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../../../api/settings/addons.js';
import { formatImage, parseImage } from '../../../api/values/image-reference.js';
import { deeplySorted } from '../../../api/values/sorted.js';
import { helmFile } from '../../../assets/catalog/files.js';
import { clusterFile } from '../../../aws/s3/cluster-file.js';
import { task } from '../../../engine/task.js';
import type { AwsTask } from '../../context.js';
import type { KubeadmModelContext, ApplyTimeOutputs } from '../context.js';
import { egressProxyConfig } from '../egress-proxy.js';
import { getRoleArn } from '../iam/service-accounts.js';
import type { Infrastructure } from '../infrastructure.js';

/** The document is published once the roles may do what its releases need. */
export function modelAddons(
  context: KubeadmModelContext,
  infrastructure: Infrastructure,
  serviceAccounts: AwsTask[],
): AwsTask[] {
  // Where every member has a profile of the user's, kwarm's role is not made.
  const hasRole = context.groups.some((group) => group.role === 'ControlPlane' && !group.customProfile);
  const document = task(
    clusterFile,
    ADDONS_FILE,
    (read) => ({ Contents: formatDocuments([buildAddonDocument(context, infrastructure.readOutputs(read))]) }),
    [infrastructure.bucket, ...(hasRole ? infrastructure.identities.ControlPlane.policies : []), ...serviceAccounts],
  );
  return [document];
}

function buildAddonDocument(context: KubeadmModelContext, outputs: ApplyTimeOutputs): AddonDocument {
  const { cluster, assets } = context;
  const addons = buildAddonReleases(context, outputs);
  const needs = listChartNeeds(context, addons);
  const userReleases = cluster.addons.helmCharts
    .map((chart) => ({ ...buildUserRelease(context, chart), needs }))
    .sort((a, b) => (releaseKey(a) < releaseKey(b) ? -1 : 1));
  const releases = [...addons, ...context.facts.lingeringReleases, ...userReleases].map((release) => ({
    ...release,
    values: deeplySorted(release.values),
  }));
  return {
    formatVersion: chooseFormatVersion(releases, addons, context.facts.publishedAddons),
    network: describePodNetwork(cluster),
    helm: {
      amd64: assets.download(helmFile(assets.release, 'amd64')),
      arm64: assets.download(helmFile(assets.release, 'arm64')),
    },
    releases,
  };
}

function buildAddonReleases(context: KubeadmModelContext, outputs: ApplyTimeOutputs): AddonRelease[] {
  const { cluster, groups, facts, assets } = context;
  const releaseContext: ReleaseContext = {
    cluster,
    groups,
    facts,
    image: (canonical) => assets.image(canonical),
    api: { host: outputs.internalHost, port: String(PORTS.apiFront) },
    readVpcId: outputs.readVpcId,
    getRoleArn: (account) => getRoleArn(context, account),
    proxy: egressProxyConfig(context, outputs),
  };
  const addons = listAddons(cluster).map((addon) => ({ ...addon, namespace: addon.namespace ?? SYSTEM_NAMESPACE }));
  return addons.map((addon) => {
    const needs = addons.filter(({ name }) => addon.needs?.includes(name)).map(releaseKey);
    return {
      name: addon.name,
      namespace: addon.namespace,
      builtIn: true,
      chart: addon.chart && assets.download(addon.chart),
      needs: needs.length > 0 ? needs : undefined,
      ...addon.configure(releaseContext),
    };
  });
}

/**
 * The user's charts wait for the add-ons that have webhooks: without those, a pod would start without its role, or a
 * Service get the wrong load balancer. They wait for nothing where one of them may be what those add-ons need.
 */
function listChartNeeds({ cluster }: KubeadmModelContext, addons: AddonRelease[]): string[] | undefined {
  const { cloudController, certManager } = cluster.addons;
  if (cluster.networkPlugin === 'cni' || !cloudController || !certManager) return undefined;
  return addons.filter(({ probe }) => probe).map(releaseKey);
}

/**
 * The controller of 0.1.0 lets Helm delete volume claims, and leaves a document of format 2 alone. So a cluster that
 * may still run it keeps format 1, and its add-ons, only until one of the user's charts is upgraded or uninstalled.
 * Nor can it install a release that has no chart.
 */
function chooseFormatVersion(
  releases: AddonRelease[],
  addons: AddonRelease[],
  published: AddonDocument | undefined,
): AddonDocument['formatVersion'] {
  if (published?.formatVersion !== 1 || releases.some(({ chart }) => !chart)) return 2;
  const serializeInputs = (release?: AddonRelease): string =>
    JSON.stringify([release?.chart?.sha256, release?.values, release?.kustomization]);
  const wanted = new Map(releases.map((release) => [releaseKey(release), release]));
  const isUntouched = (old: AddonRelease): boolean => {
    const next = wanted.get(releaseKey(old));
    // kwarm's add-ons have no volume claims, but volumes may depend on one that goes.
    if (addons.some((addon) => releaseKey(addon) === releaseKey(old))) return true;
    return serializeInputs(old) === serializeInputs(next);
  };
  return published.releases.every(isUntouched) ? 1 : 2;
}

function buildUserRelease(context: KubeadmModelContext, chart: Addons['helmCharts'][number]): AddonRelease {
  const untagged = (image: string): string => formatImage({ ...parseImage(image), tag: undefined, digest: undefined });
  // Charts spell an image in values of their own choosing, so it is renamed in what they render.
  const images = [...new Set(chart.images?.map(untagged))]
    .sort()
    .map((name) => ({ name, newName: context.assets.image(name) }))
    .filter(({ name, newName }) => name !== newName);
  return {
    name: chart.name,
    namespace: chart.namespace,
    chart: context.assets.download(chartAt(chart.url)),
    values: chart.values ?? {},
    kustomization: images.length > 0 ? { images } : undefined,
  };
}
