import { parse } from 'yaml';
import type { ContentArtifact } from '../../../api/formats/warm-content.js';
import type { ResolvedGroup } from '../../../api/resolved/group.js';
import { getArtifactFolder } from '../../../api/settings/warm-content.js';
import { launchTemplate } from '../../../aws/compute/launch-template.js';
import { findImage } from '../../../aws/compute/machine-image.js';
import { managedFile, formatNodeConfigName } from '../../../aws/s3/managed-file.js';
import { launchTemplateName } from '../../../model/names.js';
import { findImageVolume, findVolume, type ImageVolume } from '../../pools/image-volume.js';
import { asList, asMapping } from '../impact/fields.js';
import type { PreflightContext } from './check.js';

/** How what a group is to launch differs from what it launches now. */
export interface LaunchChanges {
  /** Whether an image, by its download name, is new to the group or to its architecture. */
  isNewImage(download: string): boolean;
  /** Whether less room is left for images, or they move to a new volume. */
  hasLessRoom: boolean;
  /** Whether an artifact is new to its path, or has less room there. */
  needsRoomFor(artifact: ContentArtifact): boolean;
}

/**
 * Compares with AWS, not with old manifests. So an image from a later kwarm's catalog is new, as is one whose apply
 * failed.
 */
export async function readLaunchChanges(group: ResolvedGroup, context: PreflightContext): Promise<LaunchChanges> {
  const { inventory, machines, cloud } = context;
  const name = launchTemplateName(group);
  const old = (await launchTemplate.list(cloud)).find((each) => each.name === name)?.fields;
  if (!old) return { isNewImage: () => true, hasLessRoom: true, needsRoomFor: () => true };

  const image = machines.images.get(group.image);
  const isSameType = old.InstanceType === group.machineType;
  const isSameArchitecture =
    isSameType ||
    old.ImageID === image?.id ||
    (await findImage(old.ImageID ?? '', cloud))?.architecture === image?.architecture;
  const config = inventory.get(managedFile.kind)?.find((each) => each.name === formatNodeConfigName(group.name));
  const text = config?.fields.Contents;
  const launched = asMapping(typeof text === 'string' ? parse(text, { logLevel: 'error' }) : undefined);
  const known = extractWords(launched);
  const held = asList(launched.warmPoolArtifacts).map(asMapping);
  const hasLessRoom = (volume: ImageVolume | undefined): boolean => {
    const { device, size = Infinity } = volume ?? {};
    const oldSize = device ? (old.Volumes?.[device]?.VolumeSize ?? Infinity) : (old.RootVolumeSize ?? 0);
    return size < oldSize || (group.hibernates && !(old.Hibernation && isSameType));
  };
  return {
    isNewImage: (download) => !isSameArchitecture || !known.has(download),
    hasLessRoom: hasLessRoom(findImageVolume(group)),
    needsRoomFor: (artifact) =>
      !held.some(({ path, version }) => path === artifact.path && version === artifact.version) ||
      hasLessRoom(findVolume(group, getArtifactFolder(artifact))),
  };
}

/** A node config names images in several places, and an earlier kwarm's may have another shape. */
function extractWords(config: object): Set<string> {
  // An alias is a name that nothing was pulled under.
  return new Set(JSON.stringify({ ...config, imageAliases: undefined }).match(/[\w.:/@-]+/g));
}
