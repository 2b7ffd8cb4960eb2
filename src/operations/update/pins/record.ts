import type { ClusterRecord } from '../../../api/formats/cluster-record.js';
import type { MachineImages, Pins, RolledBackPins } from '../../../api/formats/pins.js';
import type { Revision } from '../../../api/formats/revision.js';
import { wasAppliedByFirstRelease } from '../../versions/installation.js';

/** How pins are kept: the record holds what the next update applies, and each revision what its own apply did. */

export interface ResolvedPins {
  machineImages: MachineImages;
  /** Those of them that had no pin. */
  freshImages: MachineImages;
  /** What the launch templates had before the apply. */
  launchedImages: MachineImages;
  digests: Record<string, string>;
  rolledBackDigests: RolledBackPins;
  artifacts: Record<string, string>;
  rolledBackCommits: RolledBackPins;
}

/** What an apply changes in the record. A pin that no group uses any more is dropped. */
export function toRecordPins(
  { applied, adoptedImages }: ClusterRecord,
  resolved: ResolvedPins,
): Partial<ClusterRecord> {
  return {
    machineImages: unlessEmpty(resolved.machineImages),
    rolledBackDigests: unlessEmpty(resolved.rolledBackDigests),
    rolledBackCommits: unlessEmpty(resolved.rolledBackCommits),
    adoptedImages: applied && wasAppliedByFirstRelease(applied) ? unlessEmpty(resolved.launchedImages) : adoptedImages,
  };
}

export function toRevisionPins({ machineImages, digests, artifacts }: ResolvedPins): Pins {
  return {
    machineImages: unlessEmpty(machineImages),
    digests: unlessEmpty(digests),
    artifacts: unlessEmpty(artifacts),
  };
}

/** A revision of 0.1.0 has no pins. The nearest thing is what the cluster ran when 0.1.0 last applied it. */
export function getRevisionPins(revision: Revision, { adoptedImages }: ClusterRecord): Pins {
  const { machineImages, digests, artifacts } = revision;
  return wasAppliedByFirstRelease(revision) ? { machineImages: adoptedImages } : { machineImages, digests, artifacts };
}

/**
 * The pins that both sides have, with different values. A pin is added or removed only with a change of the manifests.
 */
export function listChangedPins(before: Pins, after: Pins): string[] {
  const changed = (kind: string, old: Record<string, string> = {}, next: Record<string, string> = {}): string[] =>
    Object.keys(next)
      .filter((name) => name in old && old[name] !== next[name])
      .map((name) => `${kind}/${name}`);
  return [
    ...changed('MachineImage', before.machineImages, after.machineImages),
    ...changed('ImageDigest', before.digests, after.digests),
    ...changed('Artifact', before.artifacts, after.artifacts),
  ];
}

export function unlessEmpty<T extends object>(values: T): T | undefined {
  return Object.keys(values).length > 0 ? values : undefined;
}
