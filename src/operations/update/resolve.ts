import type { Manifests } from '../../api/manifest.js';
import { type AnyCluster, type ResolvedManifests, resolveManifests } from '../../api/resolved/resolve.js';
import type { Cloud } from '../../aws/cloud.js';
import { getPlanner } from './planners.js';

/** For whatever needs the version, the zones or the default image, which only AWS may know. */
export function resolveWithAws(manifests: Manifests, cloud: Cloud): Promise<ResolvedManifests<AnyCluster>> {
  const resolved = resolveManifests(manifests);
  return getPlanner(resolved.cluster).describe(resolved, cloud);
}
