import type { Finding } from '../../api/finding.js';
import type { Manifests } from '../../api/manifest.js';
import type { AnyCluster, ResolvedManifests } from '../../api/resolved/resolve.js';
import { checkInstalledSoftware } from '../kubeadm/checks.js';
import { checkMirrors } from './mirrors.js';
import { checkRegistryMirrors } from './registry-mirrors.js';

/** The checks of manifests that need the catalog or the mirror rewriting rules. */
export function checkAgainstCatalog(
  manifests: Manifests,
  { cluster, groups }: ResolvedManifests<AnyCluster>,
): Finding[] {
  const shared = [...checkRegistryMirrors(manifests, cluster.iam)];
  switch (cluster.kind) {
    case 'kubeadm':
      return [...shared, ...checkInstalledSoftware({ cluster, groups })];
    case 'eks':
      return [...shared, ...checkMirrors({ cluster, groups })];
  }
}
