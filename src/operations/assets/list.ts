import type { LoadedManifests } from '../../api/reading/load.js';
import type { Artifact } from '../../api/settings/warm-content.js';
import { AssetBuilder, type ImageAsset } from '../../assets/builder.js';
import { UNRESOLVED } from '../../assets/catalog/files.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { validateDraft, toDraft, readFiles } from '../manifests/load.js';
import { type ClusterOptions, notify, openCluster } from '../options.js';

export interface AssetList {
  images: ImageAsset[];
  files: { canonical: string; download: string; sha: string }[];
  /** As the manifests give them. No mirror applies to these. */
  artifacts: (Artifact & { group: string })[];
}

export interface AssetOptions extends ClusterOptions {
  /** Manifests to read in place of the stored cluster's. Then no network, credentials or state are used. */
  files?: string[];
}

export interface LoadedAssets {
  manifests: LoadedManifests;
  assets: AssetBuilder;
  /** Absent where the manifests came from files. */
  state?: ClusterState;
}

/** All that the cluster's nodes download. */
export async function listAssets(options: AssetOptions): Promise<AssetList> {
  const { manifests, assets } = await loadAssets(options);
  notify(options, manifests.notices);
  return {
    images: assets.images(),
    files: assets.files().map(({ canonical, download, sha256 = UNRESOLVED }) => ({ canonical, download, sha: sha256 })),
    artifacts: manifests.resolved.groups.flatMap(
      ({ name, warmPool }) => warmPool?.artifacts.map((artifact) => ({ group: name, ...artifact })) ?? [],
    ),
  };
}

export async function loadAssets(options: AssetOptions): Promise<LoadedAssets> {
  const state = options.files ? undefined : await openCluster(options);
  const record = await state?.read();
  const manifests = validateDraft(record ? toDraft(record.manifests) : await readFiles(options.files ?? []));
  return { manifests, assets: new AssetBuilder(manifests.resolved, record?.checksums), state };
}
