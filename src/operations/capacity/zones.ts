import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';

/** A group launches for as long as one of its zones offers one of its types. `offerings` has each type's zones. */
export function* checkZones(group: ResolvedGroup, offerings: Map<string, string[]>): Generator<Finding> {
  const names = group.machineTypes;
  const offering = [...new Set(names.flatMap((name) => offerings.get(name) ?? []))].sort();
  // Requirements leave the type to AWS, and a type that the whole region lacks has its own error.
  if (group.mixedInstances?.requirements || offering.length === 0) return;
  const zones = [...new Set(group.subnets.flatMap(({ zone }) => zone ?? []))];
  const lacking = zones.filter((zone) => !offering.includes(zone));
  if (lacking.length === 0) return;
  const lack = `EC2 offers no ${names.join(' or ')} in ${lacking.join(' or ')}`;
  yield lacking.length === zones.length
    ? fieldError(group.manifest, 'subnets', `${lack}; choose another type, or a subnet in ${offering.join(' or ')}`)
    : fieldNotice(group.manifest, 'subnets', `${lack}, so the group's launches there will fail`);
}
