import type { Path } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { containerdRoot } from '../../api/settings/containerd.js';
import { findMount } from '../../api/settings/mounts.js';
import { normalizeDeviceName, type Volume } from '../../api/settings/volumes.js';

/** The EBS volume that holds a node's images, or another of its folders. */
export interface ImageVolume extends Volume {
  /** As `volumes` names it. Absent for the root volume. */
  device?: string;
  fields: Record<'size' | 'type' | 'throughput', Path>;
}

/** Undefined if the images are on a device that `volumes` does not name, such as an instance store. */
export function findImageVolume(group: ResolvedGroup): ImageVolume | undefined {
  return findVolume(group, containerdRoot(group.containerd));
}

export function findVolume(group: ResolvedGroup, folder: string): ImageVolume | undefined {
  const mount = findMount(group.volumeMounts, folder);
  if (!mount) {
    const fields = { size: ['rootVolumeSize'], type: ['rootVolumeType'], throughput: ['rootVolumeThroughput'] };
    return { ...group.rootVolume, fields };
  }
  const { volumes } = group;
  const index = volumes.findIndex(({ device }) => normalizeDeviceName(device) === normalizeDeviceName(mount.device));
  const at = (field: string): Path => ['volumes', index, field];
  const fields = { size: at('size'), type: at('type'), throughput: at('throughput') };
  const volume = volumes[index];
  return volume && { ...volume, fields };
}
