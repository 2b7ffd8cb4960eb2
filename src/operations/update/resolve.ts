import type { Manifests } from '../../api/manifest.js';
import { type AnyCluster, type ResolvedManifests, resolveManifests } from '../../api/resolved/resolve.js';
import type { DescribeClients } from './planner.js';
import { getPlanner } from './planners.js';

/** For whatever needs the version, the zones or the default image, which only AWS may know. */
export function resolveWithAws(manifests: Manifests, clients: DescribeClients): Promise<ResolvedManifests<AnyCluster>> {
  const resolved = resolveManifests(manifests);
  return getPlanner(resolved.cluster).describe(resolved, clients);
}
