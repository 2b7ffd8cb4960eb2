import { type Finding, fieldNotice } from '../finding.js';
import type { InstanceGroup, Manifest, Manifests } from '../manifest.js';
import { listMachineTypes, resolveGroupSize } from '../settings/group.js';

/**
 * Harmless settings that have no effect: another setting overrides them, or the feature that they tune is off by
 * default.
 */
export function* checkNoEffect({ cluster, groups }: Manifests): Generator<Finding> {
  for (const manifest of [cluster, ...groups])
    yield* checkAlias(manifest, 'kubelet', manifest.spec.kubelet ?? {}, ['eventQPS', 'eventRecordQPS']);
  for (const group of groups) yield* checkMixedPolicy(group);
}

/** For a setting that kOps has two names for. */
export function* checkAlias<T extends object>(
  manifest: Manifest,
  section: string,
  fields: T,
  [loser, winner]: [keyof T & string, keyof T & string],
): Generator<Finding> {
  if (loser in fields && winner in fields && String(fields[loser]) !== String(fields[winner]))
    yield fieldNotice(manifest, [section, loser], `is ignored: ${winner} is the same setting, and wins`);
}

function* checkMixedPolicy(group: InstanceGroup): Generator<Finding> {
  const { machineType, maxPrice, mixedInstancesPolicy: mix } = group.spec;
  if (!mix) return;
  if (machineType && !listMachineTypes(group).includes(machineType))
    yield fieldNotice(group, 'machineType', 'is never launched: mixedInstancesPolicy.instances decides; add it there');

  const { onDemandBase = 0, onDemandAboveBase = 100 } = mix;
  const { max } = resolveGroupSize(group);
  if (onDemandAboveBase < 100) {
    if (max === 0 || onDemandBase < max) return;
    const message = `covers the group's maxSize (${max}), so no instance is Spot; lower it`;
    yield fieldNotice(group, 'mixedInstancesPolicy.onDemandBase', message);
  } else if (mix.onDemandAboveBase === undefined) {
    const message = 'is ignored: no instance is Spot until mixedInstancesPolicy.onDemandAboveBase is below 100';
    if (maxPrice !== undefined) yield fieldNotice(group, 'maxPrice', message);
    for (const field of ['spotAllocationStrategy', 'spotInstancePools'] as const)
      if (mix[field] !== undefined) yield fieldNotice(group, ['mixedInstancesPolicy', field], message);
  }
}
