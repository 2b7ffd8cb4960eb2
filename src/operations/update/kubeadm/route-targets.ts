import { fieldError, type Finding } from '../../../api/finding.js';
import type { Cluster } from '../../../api/manifest.js';
import type { Cloud } from '../../../aws/cloud.js';
import { findRouteTargets, type RouteTarget } from '../../../aws/network/route-targets.js';
import { findOwnVpc } from '../../../aws/network/vpc.js';
import { listSubnets } from '../../../api/settings/cluster.js';

type Account = Pick<Cloud, 'ec2' | 'region' | 'owner'>;

/** The ids in `egress` and `additionalRoutes`. EC2 would refuse a wrong one only halfway through the apply. */
export async function checkRouteTargets(cluster: Cluster, cloud: Account): Promise<Finding[]> {
  const references = listSubnets(cluster).flatMap(({ id, egress = 'External', additionalRoutes = [] }, index) => [
    // An existing subnet keeps its own routes.
    ...(id || egress === 'External' ? [] : [{ path: ['subnets', index, 'egress'], id: egress }]),
    ...additionalRoutes.map(({ target }, at) => ({
      path: ['subnets', index, 'additionalRoutes', at, 'target'],
      id: target,
    })),
  ]);
  if (references.length === 0) return [];
  const [targets, network] = await Promise.all([
    findRouteTargets([...new Set(references.map(({ id }) => id))], cloud),
    cluster.spec.networkID ?? findOwnVpc(cloud),
  ]);
  return references.flatMap(({ path, id }) => {
    const message = routeTargetError(id, targets.get(id), network, cloud);
    return message ? [fieldError(cluster, path, message)] : [];
  });
}

function routeTargetError(
  id: string,
  target: RouteTarget | undefined,
  network: string | undefined,
  { region, owner }: Account,
): string | undefined {
  if (!target) return `the account has no ${id} in ${region}; check the id`;
  if (id.startsWith('eipalloc-') && target.tags[owner.key] === owner.value)
    return "is the cluster's own address, which kwarm would then release; remove this field";
  if (!target.vpcs || (network && target.vpcs.includes(network))) return undefined;
  const place = `${id} belongs to ${target.vpcs.filter(Boolean).join(' and ') || 'no VPC'}`;
  return network
    ? `${place}, and the cluster is in ${network}; name one of the cluster's VPC`
    : `${place}, and kwarm is to make a new VPC; set networkID, or add this once the VPC exists`;
}
