import type { Finding } from '../finding.js';
import type { Manifests } from '../manifest.js';
import { isNodeGroup } from '../resolved/group.js';
import { resolveManifests } from '../resolved/resolve.js';
import { checkAllocatableStorage } from './allocatable.js';
import { checkContainerdConfig } from './containerd-config/check.js';
import { checkEviction } from './eviction.js';
import { checkInstanceStore } from './instance-store.js';
import { getKindChecks } from './kinds.js';
import { checkKubeletConflicts } from './kubelet-conflicts.js';
import { checkLatestTags } from './latest-tag.js';
import { checkNoEffect } from './no-effect.js';
import { checkPoolSizes } from './pool-size.js';

/**
 * Refusals that a stored manifest may predate. They stop a plan, and the saving of a manifest at fault. They do not
 * stop reading or deleting a cluster, so that its manifests can be mended one at a time.
 */
export function* checkViability(manifests: Manifests, resolved = resolveManifests(manifests)): Generator<Finding> {
  const { cluster } = manifests;
  yield* checkPoolSizes(manifests);
  yield* checkNoEffect(manifests);
  yield* checkLatestTags(manifests);
  for (const group of resolved.groups.filter(isNodeGroup)) {
    yield* checkContainerdConfig(cluster, group.manifest);
    yield* checkEviction(cluster, group);
    yield* checkAllocatableStorage(cluster, group);
    yield* checkKubeletConflicts(cluster, group);
    yield* checkInstanceStore(cluster, group.manifest);
  }
  yield* getKindChecks(resolved.cluster.kind).checkViability(manifests);
}
