import type { NodePods } from '../api/formats/spare-nodes.js';
import type { Path } from '../api/finding.js';
import type { ResolvedGroup } from '../api/resolved/group.js';
import type { UpstreamFile } from './catalog/files.js';

/** What a cluster's instances download, by canonical name. It depends on the kind of control plane. */
export interface Contents {
  /** The images of Kubernetes, and of the add-ons that the Cluster alone determines. */
  systemImages: string[];
  /** The system images, and those of all other pods that the manifests bring. */
  podImages: string[];
  /** The add-ons' images whose names the Cluster has changed, each with the field that did. */
  addonImageFields: { name: string; field: Path }[];
  /** The images that any group's settings add. */
  nodeImages: string[];
  /** The images that one group's settings add. */
  groupImages(group: ResolvedGroup): string[];
  /** The images that a group's instances need in order to boot. */
  bootImages(group: ResolvedGroup): string[];
  /** The images that a group's pool pulls besides those that its settings name. */
  warmImages(group: ResolvedGroup): string[];
  /** The add-ons' pods that do not make a spare node busy. */
  guestPods: NodePods[];
  files(): UpstreamFile[];
  /** The hashes that the manifests give beside a file's address. */
  checksums: Record<string, string>;
}
