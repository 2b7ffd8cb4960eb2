import { type Finding, fieldNotice } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import type { ResolvedGroup } from '../resolved/group.js';
import { listMachineTypes, parseTaint } from '../settings/group.js';
import { findBackingDisks, KUBELET_ROOT } from '../settings/mounts.js';
import { MAX_TAG_KEY, taintTags, templateTag } from '../settings/node-template.js';
import { resolveInstanceRequirements } from '../settings/purchasing.js';
import { isStartupTaint } from '../settings/startup-taints.js';

const UNSEEN = 'so an autoscaler will not know of it while the group is empty';

/** Warns where the autoscaler's scale-from-zero tags cannot describe the group's nodes. */
export function* checkNodeTemplate(cluster: Cluster, resolved: ResolvedGroup): Generator<Finding> {
  if (!resolved.autoscaling?.hasNodeTemplate) return;
  const group = resolved.manifest;
  yield* checkLabelsAndTaints(group);
  if (resolved.size.min > 0) return;
  yield* checkTemplateZones(resolved);
  yield* checkTypes(group);
  yield* checkStorage(cluster, group);
}

/** Where only AWS knows the zones, this finds nothing until the group is resolved with them. */
export function* checkTemplateZones({
  manifest: group,
  subnets,
  autoscaling,
  size,
}: ResolvedGroup): Generator<Finding> {
  const zones = new Set(subnets.flatMap(({ zone }) => zone ?? []));
  if (!autoscaling?.hasNodeTemplate || size.min > 0 || zones.size < 2) return;
  const message =
    `span ${zones.size} zones, but an autoscaler takes an empty group to be in one of them, and AWS may launch in any; ` +
    'for pods that need a zone, as those with an EBS volume do, make a group for each zone';
  yield fieldNotice(group, 'subnets', message);
}

function* checkLabelsAndTaints(group: InstanceGroup): Generator<Finding> {
  const { nodeLabels = {}, taints = [], cloudLabels = {} } = group.spec;
  const tooLong = `its key is too long for an AWS tag, ${UNSEEN}`;
  for (const [key, value] of Object.entries(nodeLabels)) {
    const tag = templateTag('label', key);
    if (tag.length > MAX_TAG_KEY) yield fieldNotice(group, ['nodeLabels', key], tooLong);
    if ((cloudLabels[tag] ?? value) === value) continue;
    yield fieldNotice(
      group,
      ['cloudLabels', tag],
      `misleads an autoscaler, since nodes get ${key}=${value}; remove it`,
    );
  }
  const tags = taintTags(taints.map(parseTaint));
  for (const [index, { key, value = '', effect }] of taints.map(parseTaint).entries()) {
    const tag = templateTag('taint', key);
    if (isStartupTaint(key)) continue;
    if (tag.length > MAX_TAG_KEY) {
      yield fieldNotice(group, ['taints', index], tooLong);
    } else if (effect !== 'PreferNoSchedule' && tags[tag] !== `${value}:${effect}`) {
      yield fieldNotice(group, ['taints', index], `has the key of another taint, and a tag holds only one, ${UNSEEN}`);
    }
  }
}

function* checkTypes(group: InstanceGroup): Generator<Finding> {
  const requirements = resolveInstanceRequirements(group);
  const [first, ...others] = listMachineTypes(group);
  if (requirements) {
    const effect =
      requirements.cpu.min > 0 && requirements.memory.min > 0
        ? 'a pod that needs more starts no node; raise them to fit your largest pod'
        : 'with one of them at 0, a pod that requests it starts no node; state both';
    const message = `an autoscaler takes cpu.min and memory.min for the size of an empty group's nodes, so ${effect}`;
    yield fieldNotice(group, 'mixedInstancesPolicy.instanceRequirements', message);
  } else if (others.length > 0) {
    const message =
      `an autoscaler sees an empty group as one type: ${first ?? ''}, with the least CPU, memory and GPUs of any listed; ` +
      'a pod that needs more, or selects another type, starts no node, so give it a group of its own';
    yield fieldNotice(group, 'mixedInstancesPolicy.instances', message);
  }
}

function* checkStorage(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const { volumes, instanceStore } = findBackingDisks(group, KUBELET_ROOT);
  const tag = templateTag('resources', 'ephemeral-storage');
  if (volumes.length > 0 || instanceStore || [cluster, group].some(({ spec }) => spec.cloudLabels?.[tag])) return;
  const message =
    `kwarm cannot tell the size of the disk under ${KUBELET_ROOT}, so a pod that requests ephemeral storage ` +
    `starts no node in the empty group; state the size in cloudLabels, as ${tag}`;
  yield fieldNotice(group, 'volumeMounts', message);
}
