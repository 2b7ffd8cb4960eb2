import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import type { ResolvedCluster } from '../resolved/cluster.js';
import type { ResolvedGroup } from '../resolved/group.js';
import { resolveWarmPool } from '../settings/warm-pool.js';
import { checkCapacityReservation } from './capacity-reservation.js';
import { checkProfile, checkSecurityGroups } from './existing-resources.js';
import { checkScaling } from './group-scaling.js';
import { checkKubelet } from './kubelet.js';
import { checkLabels } from './labels.js';
import { checkNodeTemplate } from './node-template.js';
import { checkPurchasing } from './purchasing.js';
import { checkVolumes } from './volumes.js';
import { checkWarmPool } from './warm-pool.js';

export function* checkGroup(
  { manifest: cluster, region }: ResolvedCluster,
  resolved: ResolvedGroup,
): Generator<Finding> {
  const group = resolved.manifest;
  yield* checkScaling(group, region);
  yield* checkVolumes(group);
  yield* checkPurchasing(cluster, group);
  yield* checkCapacityReservation(resolved, region);
  yield* checkUserData(cluster, group);
  yield* checkSecurityGroups(group);
  yield* checkProfile(cluster, group);
  yield* checkLabels(group);
  yield* checkKubelet(cluster, resolved);
  yield* checkWarmPool(cluster, group);
  yield* checkNodeTemplate(cluster, resolved);
}

function* checkUserData(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const parts = group.spec.additionalUserData ?? [];
  for (const [index, { name, type, content }] of parts.entries()) {
    if (parts.slice(0, index).some((other) => other.name === name)) {
      yield fieldError(group, ['additionalUserData', index, 'name'], 'another part has this name; rename one');
    }
    if (type === 'text/x-shellscript' && !content.startsWith('#!')) {
      yield fieldNotice(
        group,
        ['additionalUserData', index, 'content'],
        'cloud-init runs a script only if it starts with #!',
      );
    }
  }
  if (parts.length > 0 && resolveWarmPool(cluster, group)?.enableLifecycleHook === false) {
    const message = 'runs only once, and AWS may stop a warm instance first; set warmPool.enableLifecycleHook: true';
    yield fieldNotice(group, 'additionalUserData', message);
  }
}
