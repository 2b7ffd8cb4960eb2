import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { formatSuggestion } from '../reading/suggest.js';
import { listSubnets, isPublic } from '../settings/cluster.js';
import { isControlPlane, listGroupSubnets } from '../settings/group.js';
import { resolveWarmPool } from '../settings/warm-pool.js';
import { checkProfile, checkSecurityGroups } from './existing-resources.js';
import { checkScaling } from './group-scaling.js';
import { checkKubelet } from './kubelet.js';
import { checkLabels } from './labels.js';
import { checkImageName } from './machine-image.js';
import { checkPurchasing } from './purchasing.js';
import { checkSpareNodes } from './spare-nodes.js';
import { checkVolumes } from './volumes.js';
import { checkWarmPool } from './warm-pool.js';

export function* checkGroup(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  yield* checkScaling(cluster, group);
  yield* checkPlacement(cluster, group);
  if (group.spec.image) yield* checkImageName(cluster, group, group.spec.image);
  yield* checkVolumes(group);
  yield* checkPurchasing(cluster, group);
  yield* checkUserData(cluster, group);
  yield* checkSecurityGroups(cluster, group);
  yield* checkProfile(cluster, group);
  yield* checkLabels(group);
  yield* checkKubelet(cluster, group);
  yield* checkWarmPool(cluster, group);
  yield* checkSpareNodes(cluster, group);
}

export function* checkGroupNames(groups: InstanceGroup[]): Generator<Finding> {
  const members = groups.filter(isControlPlane).map(({ metadata }) => `${metadata.name}.masters`);
  for (const group of groups) {
    if (isControlPlane(group) || !members.includes(group.metadata.name)) continue;
    const message = "is what AWS's resources for a control-plane group are called; rename this group";
    yield { severity: 'error', manifest: group, path: ['metadata', 'name'], message };
  }
}

function* checkPlacement(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const names = listSubnets(cluster).map(({ name }) => name);
  for (const [index, name] of group.spec.subnets.entries()) {
    if (names.includes(name)) continue;
    yield fieldError(
      group,
      ['subnets', index],
      `the cluster has no subnet ${JSON.stringify(name)}; ${formatSuggestion(name, names)}`,
    );
  }
  const subnets = listGroupSubnets(cluster, group);
  if (subnets.some(isPublic) && !subnets.every(isPublic)) {
    yield fieldError(group, 'subnets', 'mixes public and private subnets; use one type, or two groups');
  } else if (group.spec.associatePublicIp && !subnets.every(isPublic)) {
    yield fieldNotice(group, 'associatePublicIp', 'is ignored: a public address is of no use in a private subnet');
  }
  const zones = [...new Set(subnets.map(({ zone }) => zone))].sort();
  if (isControlPlane(group) && zones.length > 1) {
    yield fieldError(group, 'subnets', "must all be in one zone, that of the member's etcd volume");
  }
  const written = [...new Set(group.spec.zones)].sort();
  if (written.length > 0 && zones.length > 0 && written.join() !== zones.join()) {
    yield fieldError(group, 'zones', `on AWS the subnets decide, and they are in ${zones.join(', ')}; make them agree`);
  }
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
