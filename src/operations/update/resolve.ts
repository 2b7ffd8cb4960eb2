import type { LoadedManifests } from '../../api/reading/load.js';
import type { AnyCluster, ResolvedManifests } from '../../api/resolved/resolve.js';
import type { DescribeClients } from './planner.js';
import { getPlanner } from './planners.js';

/** For whatever needs the version, the zones or the default image, which only AWS may know. */
export function resolveWithAws(
  { resolved }: LoadedManifests,
  clients: DescribeClients,
): Promise<ResolvedManifests<AnyCluster>> {
  return getPlanner(resolved.cluster).describe(resolved, clients);
}
