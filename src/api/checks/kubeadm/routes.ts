import { fieldError, type Finding, fieldNotice, type Path } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { resolveClusterRanges } from '../../settings/cluster-ranges.js';
import { listSubnets, isPublic, findPublicSubnet, type Subnet, listVpcRanges } from '../../settings/cluster.js';
import { contains, parseRange } from '../../values/cidr.js';

// Each additional route uses one of its route table's 50 tags, as do `cloudLabels` and five tags of kwarm's.
const FREE_TAGS = 45;

const UNROUTED = 'kwarm leaves the routes of an existing subnet, or of one with egress: External, as they are';

/** Checks each subnet's egress and additional routes. */
export function* checkRoutes(cluster: Cluster): Generator<Finding> {
  const subnets = listSubnets(cluster);
  for (const [index, subnet] of subnets.entries()) {
    const earlier = subnets.slice(0, index);
    for (const [path, message] of [
      ...egressErrors(cluster, subnet, earlier),
      ...routeErrors(cluster, subnet, earlier),
    ]) {
      yield fieldError(cluster, ['subnets', index, ...path], message);
    }
    if (subnet.id && subnet.egress && subnet.egress !== 'External') {
      yield fieldNotice(cluster, ['subnets', index, 'egress'], 'is ignored: an existing subnet keeps its own routes');
    }
  }
}

function* egressErrors(cluster: Cluster, subnet: Subnet, earlier: Subnet[]): Generator<[Path, string]> {
  const { id, zone, egress, publicIP } = subnet;
  const makesGateway = !id && !isPublic(subnet) && (!egress || egress.startsWith('eipalloc-'));
  if (publicIP && (!makesGateway || egress)) {
    yield [
      ['publicIP'],
      'applies only to a Private subnet without id or egress, whose NAT gateway it is for; remove it',
    ];
  }
  if (id) return;
  if (isPublic(subnet)) {
    if (egress && egress !== 'External') yield [['egress'], 'applies only to a Private subnet; remove it'];
    return;
  }
  const privateSubnets = earlier.filter((other) => !isPublic(other) && !other.id);
  const sibling = privateSubnets.find((other) => other.zone === zone);
  for (const field of ['egress', 'publicIP'] as const) {
    if (sibling && sibling[field] !== subnet[field]) {
      const rule = `must be the same as for subnet ${sibling.name}, since a zone's private subnets share their routes`;
      yield [[field], subnet[field] === undefined ? `is missing; it ${rule}` : rule];
    }
    const sameAddress = privateSubnets.find((other) => other.zone !== zone && other[field] === subnet[field]);
    if (makesGateway && subnet[field] && sameAddress) {
      yield [[field], `is the address of the NAT gateway in ${sameAddress.zone}; each zone needs its own`];
    }
  }
  if (makesGateway && !findPublicSubnet(listSubnets(cluster), zone)) {
    yield [['type'], `a Private subnet needs an egress route; add a Utility subnet in ${zone}, or set egress`];
  }
}

function* routeErrors(cluster: Cluster, subnet: Subnet, earlier: Subnet[]): Generator<[Path, string]> {
  const { additionalRoutes: routes = [], id, egress } = subnet;
  if (routes.length === 0) return;
  if (id || egress === 'External') {
    yield [['additionalRoutes'], `${UNROUTED}; add these yourself`];
    return;
  }
  const targets = new Map(
    earlier
      .filter((other) => (isPublic(subnet) ? isPublic(other) : !isPublic(other) && other.zone === subnet.zone))
      .flatMap(({ additionalRoutes = [] }) => additionalRoutes.map(({ cidr, target }) => [cidr, target] as const)),
  );
  for (const [index, { cidr, target }] of routes.entries()) {
    const at = (field: string): Path => ['additionalRoutes', index, field];
    const problem = destinationError(cluster, cidr);
    if (problem) yield [at('cidr'), problem];
    if (target.startsWith('eigw-')) {
      yield [
        at('target'),
        'kwarm does not support IPv6, which an egress-only gateway is for; remove the route, which no traffic would take',
      ];
    } else if ((targets.get(cidr) ?? target) !== target) {
      yield [at('target'), `the same route table also sends ${cidr} to ${targets.get(cidr) ?? ''}; make them agree`];
    }
    targets.set(cidr, target);
  }
  const maxRoutes = FREE_TAGS - Object.keys(cluster.spec.cloudLabels ?? {}).length;
  if (targets.size > maxRoutes)
    yield [['additionalRoutes'], `a route table has room for ${maxRoutes} of these; merge some ranges`];
}

function destinationError(cluster: Cluster, cidr: string): string | undefined {
  const range = parseRange(cidr);
  if (!range) return 'must be an IPv4 range with no host bits set, such as 192.168.0.0/16';
  if (range.bits === 0) return "is the subnet's default route; set that with egress";
  const local = [...listVpcRanges(cluster), resolveClusterRanges(cluster).podCIDR].find((text) => {
    const outer = parseRange(text);
    return outer && contains(outer, range);
  });
  return local && `lies within ${local}, which the VPC or the pods' network routes by itself; remove the route`;
}
