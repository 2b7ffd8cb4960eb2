import satisfies from 'semver/functions/satisfies.js';
import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { Manifest } from '../../api/manifest.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import { type ResolvedManifests, sourceManifests } from '../../api/resolved/resolve.js';
import { bareVersion } from '../../api/settings/cluster.js';
import { findRelease, SUPPORTED_MINORS } from '../catalog/versions.js';
import { checkMirrors } from '../checks/mirrors.js';
import { checkAddons } from './addon-checks.js';

/** The versions and add-ons that kwarm would install, and their names on the mirrors. */
export function* checkInstalledSoftware(resolved: ResolvedManifests<KubeadmCluster>): Generator<Finding> {
  const manifests = sourceManifests(resolved);
  const { cluster, groups } = manifests;
  for (const manifest of [cluster, ...groups]) yield* checkContainerd(manifest);
  yield* checkAddons(resolved);
  if (findRelease(resolved.cluster.kubernetesVersion)) {
    yield* checkMirrors(resolved);
    return;
  }
  const range = `${SUPPORTED_MINORS[0] ?? ''} to ${SUPPORTED_MINORS.at(-1) ?? ''}`;
  const message = `kwarm does not support ${cluster.spec.kubernetesVersion ?? ''}; use a release of ${range}`;
  yield fieldError(cluster, 'kubernetesVersion', message);
}

function* checkContainerd(manifest: Manifest): Generator<Finding> {
  const version = manifest.spec.containerd?.version;
  if (version === undefined) return;
  if (!satisfies(bareVersion(version), '>=1.7')) {
    yield fieldError(
      manifest,
      'containerd.version',
      'must be 1.7 or later; earlier ones let kubelet remove pre-pulled images',
    );
  } else if (satisfies(bareVersion(version), '<1.7.14')) {
    const message = 'cannot flush layers, so a power cut during a pull can damage the image; 1.7.14 can';
    yield fieldNotice(manifest, 'containerd.version', message);
  } else if (satisfies(bareVersion(version), '2.3.0 - 2.3.3')) {
    yield fieldNotice(manifest, 'containerd.version', 'cannot run a sandbox image that is named by digest; 2.3.4 can');
  }
}
