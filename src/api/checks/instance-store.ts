import { fieldError, type Finding } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { resolveContainerd, containerdRoot } from '../settings/containerd.js';
import { isErasedByStop, isWithin, findMount } from '../settings/mounts.js';
import { resolveWarmPool } from '../settings/warm-pool.js';

const REMEDY = 'mount an EBS volume from `volumes` there, remove this mount, or set warmPool.poolState: Running';

/** EC2 erases the instance store of an instance that stops or hibernates. */
export function* checkInstanceStore(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const { poolState = 'Running' } = resolveWarmPool(cluster, group) ?? {};
  if (poolState === 'Running') return;
  const { volumeMounts = [] } = group.spec;
  for (const [index, mount] of volumeMounts.entries()) {
    if (!isErasedByStop(group, mount.path)) continue;
    const root = containerdRoot(resolveContainerd(cluster, group));
    const path = ['volumeMounts', index, 'device'];
    if (mount === findMount(volumeMounts, root) || isWithin(mount.path, root)) {
      const cause = `is an instance store, which a stop erases, and with it the images that the pool has pulled to ${root}`;
      yield fieldError(group, path, `${cause}; ${REMEDY}`);
    } else if (poolState === 'Hibernated') {
      yield fieldError(group, path, `is an instance store, which hibernation erases while it is mounted; ${REMEDY}`);
    }
  }
}
