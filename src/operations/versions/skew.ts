import { TAGS } from '../../api/names.js';
import { parseMinorVersion } from '../../api/settings/cluster.js';
import { roleSlug } from '../../api/settings/group.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { parseTags } from '../../aws/tags.js';
import { type InstalledRelease, readInstanceReleases, readNextRelease } from './releases.js';

/** Kubernetes's rules on which releases may run together. */

export type InstanceRelease = InstalledRelease & { id: string };

export function isControlPlaneGroup({ Tags }: Group): boolean {
  return parseTags(Tags)[TAGS.role] === roleSlug('ControlPlane');
}

/** The instances of these groups that run an earlier minor release, the oldest first. */
export async function findOutdatedInstances(
  cloud: Cloud,
  groups: Group[],
  version: string,
): Promise<InstanceRelease[]> {
  return (await readEach(groups, (group) => readRunningReleases(cloud, group)))
    .filter((instance) => parseMinorVersion(instance.version) < parseMinorVersion(version))
    .sort((a, b) => parseMinorVersion(a.version) - parseMinorVersion(b.version) || a.id.localeCompare(b.id));
}

/** A member that is between two instances is about to run what its template holds. */
async function readRunningReleases(cloud: Cloud, group: Group): Promise<InstanceRelease[]> {
  const running = await readInstanceReleases(cloud, group);
  const next = running.length === 0 && isControlPlaneGroup(group) && (await readNextRelease(cloud, group));
  return next ? [{ id: group.AutoScalingGroupName, ...next }] : running;
}
