import { errorMessage } from '../../api/errors.js';
import { fieldError, type Finding, fieldNotice, type Path } from '../../api/finding.js';
import type { Manifest, Manifests } from '../../api/manifest.js';
import { type AnyCluster, type ResolvedManifests, sourceManifests } from '../../api/resolved/resolve.js';
import { usesDevicePlugin } from '../../api/settings/addons.js';
import { locatePoolImages } from '../../api/settings/warm-content.js';
import { runtimeName } from '../../api/values/image-reference.js';
import { fileAddressError, imageMirrorError } from '../../api/values/mirror.js';
import { AssetBuilder } from '../builder.js';

/** What the mirrors would make of the names that the cluster downloads. */
export function* checkMirrors(resolved: ResolvedManifests<AnyCluster>): Generator<Finding> {
  const manifests = sourceManifests(resolved);
  const { containerRegistry, containerProxy, fileRepository } = resolved.cluster.assets;
  const imageMirror = containerRegistry ?? containerProxy;
  const assets = new AssetBuilder(resolved);
  // An invalid mirror is reported elsewhere, and would make every name look invalid here.
  if (imageMirror !== undefined && !imageMirrorError(imageMirror)) yield* checkDownloadNames(manifests, assets);
  if (fileRepository === undefined || !fileAddressError(fileRepository)) {
    yield* checkChecksums(manifests, assets);
    yield* checkDownloadAddresses(manifests, assets);
  }
}

function* checkDownloadNames(manifests: Manifests, assets: AssetBuilder): Generator<Finding> {
  const listed = [...listedImages(manifests, assets)];
  // The catalog's own names are taken first, so that an error is at a field that can be changed.
  const owners = new Map<string, string>();
  for (const canonical of assets.contents.podImages) {
    if (listed.some(([, , image]) => image === canonical)) continue;
    owners.set(tryImageName(() => runtimeName(assets.image(canonical))) ?? canonical, canonical);
  }
  for (const [manifest, path, image] of listed) {
    const download = tryImageName(() => assets.image(image));
    // One that is already under the mirror is the copy itself.
    if (download === undefined || download === image) continue;
    try {
      const owner = owners.get(runtimeName(download)) ?? image;
      owners.set(runtimeName(download), owner);
      if (runtimeName(owner) === runtimeName(image)) continue;
      const message = `${image} and ${owner} would both be pulled as ${download}`;
      yield fieldError(manifest, path, `${message}; copy one to the mirror under another name, and list that name`);
    } catch (error) {
      yield fieldError(manifest, path, `has no valid name on the mirror: ${errorMessage(error)}`);
    }
  }
}

function* listedImages(manifests: Manifests, assets: AssetBuilder): Generator<[Manifest, Path, string]> {
  const { cluster, groups } = manifests;
  for (const { name, field } of assets.contents.addonImageFields) yield [cluster, field, name];
  const { coreDNSImage } = cluster.spec.kubeDNS ?? {};
  if (coreDNSImage) yield [cluster, ['kubeDNS', 'coreDNSImage'], coreDNSImage];
  for (const [chart, { images = [] }] of (cluster.spec.helmCharts ?? []).entries()) {
    for (const [index, image] of images.entries()) yield [cluster, ['helmCharts', chart, 'images', index], image];
  }
  for (const manifest of [cluster, ...groups]) {
    const { containerd, hooks = [] } = manifest.spec;
    const plugin = containerd?.nvidiaGPU?.image;
    if (plugin && usesDevicePlugin(manifests)) yield [manifest, ['containerd', 'nvidiaGPU', 'image'], plugin];
    if (containerd?.sandboxImage) yield [manifest, ['containerd', 'sandboxImage'], containerd.sandboxImage];
    for (const [index, { execContainer }] of hooks.entries()) {
      if (execContainer) yield [manifest, ['hooks', index, 'execContainer', 'image'], execContainer.image];
    }
    for (const [path, image] of locatePoolImages(manifest)) yield [manifest, path, image];
  }
}

/** A mirror keeps a file's path and drops its host, so a user's chart can land on another file. */
function* checkDownloadAddresses({ cluster }: Manifests, assets: AssetBuilder): Generator<Finding> {
  const { helmCharts = [] } = cluster.spec;
  const files = helmCharts.length > 0 ? assets.files() : [];
  for (const [index, { url }] of helmCharts.entries()) {
    const download = files.find(({ canonical }) => canonical === url)?.download;
    const other = files.find((file) => file.download === download && file.canonical !== url);
    if (!other) continue;
    const message = `${url} and ${other.canonical} would both be downloaded from ${other.download}`;
    yield fieldError(
      cluster,
      ['helmCharts', index, 'url'],
      `${message}; copy one to another path on the mirror, and give that address`,
    );
  }
}

function* checkChecksums({ cluster }: Manifests, assets: AssetBuilder): Generator<Finding> {
  const given = Object.keys(cluster.spec.assets?.checksums ?? {});
  const urls = given.length > 0 ? assets.files().map(({ canonical }) => canonical) : [];
  for (const url of given.filter((each) => !urls.includes(each))) {
    yield fieldNotice(
      cluster,
      ['assets', 'checksums', url],
      'is ignored: the cluster downloads no such file; `kwarm get assets` lists the canonical URLs',
    );
  }
}

/** Undefined for a name that does not parse, which has an error of its own. */
function tryImageName(name: () => string): string | undefined {
  try {
    return name();
  } catch {
    return undefined;
  }
}
