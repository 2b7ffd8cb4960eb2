import type { Finding } from '../finding.js';
import type { Manifests } from '../manifest.js';
import type { ResolvedGroup } from '../resolved/group.js';
import type { ResolvedManifests } from '../resolved/resolve.js';

/** The rules that depend on who runs the control plane. Each method follows the shared checks of its name. */
export interface KindChecks {
  checkManifests(manifests: Manifests, resolved: ResolvedManifests): Iterable<Finding>;
  checkViability(manifests: Manifests): Iterable<Finding>;
  /** For a plan only: the state store may hold a cluster whose groups are still being added. */
  checkCompleteness(manifests: Manifests): Iterable<Finding>;
  /** Whether a machine image's name suggests that it will not work. `name` is the manifest's `image`, or EC2's name. */
  checkImageName(group: ResolvedGroup, name: string): Iterable<Finding>;
  /**
   * What this kind does not take at all, so that nothing else is worth saying of it. `found` locates the fields that
   * the schema check has taken out of the manifests.
   */
  refuseFields(manifests: Manifests, found: Finding[]): Iterable<Finding>;
}
