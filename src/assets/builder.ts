import type { RemoteFile } from '../api/formats/addon-document.js';
import type { ResolvedGroup } from '../api/resolved/group.js';
import type { AnyCluster, ResolvedManifests } from '../api/resolved/resolve.js';
import { listPoolImages } from '../api/settings/warm-content.js';
import { runtimeName } from '../api/values/image-reference.js';
import { UNRESOLVED, type UpstreamFile } from './catalog/files.js';
import published from './catalog/published-checksums.json' with { type: 'json' };
import { getRelease, type Release } from './catalog/versions.js';
import type { Contents } from './contents.js';
import { listContents } from './list-contents.js';
import { type Mirrors, rewriteFile, rewriteImage } from './rewrite.js';

export interface ImageAsset {
  canonical: string;
  download: string;
}

export interface FileAsset extends UpstreamFile {
  download: string;
  /** Absent until it has been looked up. */
  sha256?: string;
}

/**
 * Maps canonical names to what nodes download. All downloads go through it, so that none is missing from the asset
 * list.
 */
export class AssetBuilder {
  readonly contents: Contents;
  private readonly kubernetesVersion: string;
  private readonly mirrors: Mirrors;
  private readonly checksums: Record<string, string>;
  private foundRelease?: Release;

  /** `lookedUp` holds the hashes that neither the manifest nor the catalog gives. */
  constructor(manifests: ResolvedManifests<AnyCluster>, lookedUp: Record<string, string> = {}) {
    this.kubernetesVersion = manifests.cluster.kubernetesVersion;
    this.contents = listContents(manifests);
    const { checksums, ...mirrors } = manifests.cluster.assets;
    this.mirrors = mirrors;
    this.checksums = { ...lookedUp, ...published, ...this.contents.checksums, ...checksums };
  }

  /** Only for a cluster whose Kubernetes kwarm installs. */
  get release(): Release {
    return (this.foundRelease ??= getRelease(this.kubernetesVersion));
  }

  image(canonical: string): string {
    return rewriteImage(canonical, this.mirrors);
  }

  file(file: UpstreamFile): FileAsset {
    const sha256 = file.sha256 ?? this.checksums[file.canonical];
    return { ...file, download: rewriteFile(file.canonical, this.mirrors), sha256 };
  }

  download(file: UpstreamFile): RemoteFile {
    const { download: url, sha256 = UNRESOLVED } = this.file(file);
    return { url, sha256 };
  }

  /** What a group's instances pull while they warm, in download names. Undefined where it has no pool. */
  warmPoolImages(group: ResolvedGroup): string[] | undefined {
    if (!group.warmPool) return undefined;
    const downloads = [...listPoolImages(group.warmPool), ...this.contents.warmImages(group)].map((name) =>
      this.image(name),
    );
    return [...new Map(downloads.map((name) => [runtimeName(name), name])).values()].sort();
  }

  images(): ImageAsset[] {
    return [...new Set([...this.contents.podImages, ...this.contents.nodeImages])]
      .sort()
      .map((canonical) => ({ canonical, download: this.image(canonical) }));
  }

  files(): FileAsset[] {
    return [...new Map(this.contents.files().map((file) => [file.canonical, file])).values()]
      .sort((a, b) => (a.canonical < b.canonical ? -1 : 1))
      .map((file) => this.file(file));
  }
}
