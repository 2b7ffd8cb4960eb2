import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { ContentArtifact } from '../../api/formats/warm-content.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { KUBELET_ROOT } from '../../api/settings/mounts.js';
import { getArtifactFolder } from '../../api/settings/warm-content.js';
import { formatBytes } from '../../api/values/units.js';
import { describeShortage, getSystemBytes, measureDisk } from './disk.js';
import { findImageVolume, findVolume, type ImageVolume } from './image-volume.js';

type SizedArtifact = Pick<ContentArtifact, 'source' | 'path' | 'bytes'>;

/** The size of those artifacts that lie on this volume. */
export function sumArtifactSizes(group: ResolvedGroup, artifacts: SizedArtifact[], volume?: ImageVolume): number {
  return artifacts
    .filter((artifact) => isSameVolume(findVolume(group, getArtifactFolder(artifact)), volume))
    .reduce((sum, { bytes = 0 }) => sum + bytes, 0);
}

/** Whether the artifacts fit the volumes that hold no images. `checkDisk` counts the others beside the images. */
export function checkArtifactDisks(group: ResolvedGroup, artifacts: SizedArtifact[], memoryBytes: number): Finding[] {
  const volumes = artifacts.map((artifact) => findVolume(group, getArtifactFolder(artifact)));
  const unchecked = artifacts.flatMap(({ source, bytes }, index) => {
    const subject = `whether ${source} fits could not be checked`;
    const volume = volumes[index];
    if (!volume)
      return fieldNotice(group.manifest, 'volumeMounts', `${subject}, since \`volumes\` does not name its device`);
    return bytes === undefined ? fieldNotice(group.manifest, volume.fields.size, `${subject}, without its size`) : [];
  });
  const distinct = new Map(volumes.flatMap((volume) => (volume ? [[volume.device, volume] as const] : [])));
  const errors = [...distinct.values()].flatMap((volume) => {
    if (isSameVolume(volume, findImageVolume(group))) return [];
    const neededBytes = getSystemBytes(volume, memoryBytes) + sumArtifactSizes(group, artifacts, volume);
    const room = measureDisk(group, volume, isSameVolume(volume, findVolume(group, KUBELET_ROOT)) ? ['nodefs'] : []);
    if (neededBytes <= room.limitBytes) return [];
    const subject = `the artifacts${volume.device === undefined ? ' and the system' : ''}`;
    const message = `${subject} need about ${formatBytes(neededBytes)}, ${describeShortage(room, neededBytes)}`;
    return fieldError(group.manifest, volume.fields.size, message);
  });
  return [...errors, ...unchecked];
}

function isSameVolume(one: ImageVolume | undefined, other: ImageVolume | undefined): boolean {
  return one !== undefined && other !== undefined && one.device === other.device;
}
