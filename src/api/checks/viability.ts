import type { Finding } from '../finding.js';
import type { Manifests } from '../manifest.js';
import { isBastion } from '../settings/group.js';
import { checkAddresses } from './addresses.js';
import { checkAllocatableStorage } from './allocatable.js';
import { checkContainerdConfig } from './containerd-config/check.js';
import { checkControllers } from './controllers.js';
import { checkEviction } from './eviction.js';
import { checkFeatureGates } from './feature-gates.js';
import { checkGpuDriver } from './gpu.js';
import { checkInstanceStore } from './instance-store.js';
import { checkKubeletConflicts } from './kubelet-conflicts.js';
import { checkLatestTags } from './latest-tag.js';
import { checkNoEffect } from './no-effect.js';
import { checkPoolSizes } from './pool-size.js';

/**
 * Refusals that a stored manifest may predate. They stop a plan, and the saving of a manifest at fault. They do not
 * stop reading or deleting a cluster, so that its manifests can be mended one at a time.
 */
export function* checkViability(manifests: Manifests): Generator<Finding> {
  const { cluster, groups } = manifests;
  yield* checkPoolSizes(manifests);
  if (cluster.spec.eks) return;
  yield* checkFeatureGates(manifests);
  yield* checkControllers(cluster);
  yield* checkAddresses(manifests);
  yield* checkNoEffect(manifests);
  yield* checkLatestTags(manifests);
  for (const group of groups.filter((each) => !isBastion(each))) {
    yield* checkContainerdConfig(cluster, group);
    yield* checkEviction(cluster, group);
    yield* checkAllocatableStorage(cluster, group);
    yield* checkKubeletConflicts(cluster, group);
    yield* checkGpuDriver(cluster, group);
    yield* checkInstanceStore(cluster, group);
  }
}
