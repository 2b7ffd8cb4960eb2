import { ARCHITECTURES } from '../../api/names.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import { listHookImages } from '../../api/settings/machine.js';
import { listPoolImages } from '../../api/settings/warm-content.js';
import { nodejsFile } from '../catalog/files.js';
import type { Contents } from '../contents.js';

/** The machine image brings Kubernetes, containerd and the sandbox image. The add-ons are not kwarm's to mirror. */
export function eksContents({ cluster, groups }: ResolvedManifests): Contents {
  // A Cluster can be listed and mirrored before it has groups.
  const nodes = groups.length > 0 ? groups : [cluster.manifest.spec];
  return {
    systemImages: [],
    podImages: [],
    addonImageFields: [],
    nodeImages: nodes.flatMap((node) => [...listHookImages(node), ...listPoolImages(node.warmPool)]),
    groupImages: listHookImages,
    bootImages: listHookImages,
    warmImages: listHookImages,
    guestPods: [],
    files: () => ARCHITECTURES.map(nodejsFile),
    checksums: {},
  };
}
