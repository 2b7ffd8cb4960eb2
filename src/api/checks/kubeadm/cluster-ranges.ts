import { fieldError, type Finding, type Path } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import {
  resolveClusterRanges,
  MIN_SERVICE_BITS,
  rangeField,
  selectRangeFields,
} from '../../settings/cluster-ranges.js';
import { resolveNetworkCidr, resolveNetworkPlugin } from '../../settings/cluster.js';
import { isIpv6Range, overlap, parseRange } from '../../values/cidr.js';

// Each node gets a /24, and the controller manager allocates at most 65,536 of them.
const BITS = { nonMasqueradeCIDR: [7, 21], podCIDR: [8, 22], serviceClusterIPRange: [MIN_SERVICE_BITS, 27] } as const;

export function* checkClusterRanges(cluster: Cluster): Generator<Finding> {
  const malformed = [...checkRangeSyntax(cluster)];
  yield* malformed;
  if (malformed.length > 0) return;

  const { additionalNetworkCIDRs = [] } = cluster.spec;
  yield* checkClusterRangeOverlap(cluster, resolveNetworkCidr(cluster) ?? '', 'networkCIDR');
  for (const range of additionalNetworkCIDRs) yield* checkClusterRangeOverlap(cluster, range, 'additionalNetworkCIDRs');
  const { podCIDR, serviceCIDR } = resolveClusterRanges(cluster);
  yield* checkOverlap(cluster, 'podCIDR', podCIDR, serviceCIDR, "the Services' range");
}

/** Pods could not reach a part of the VPC that shares addresses with them or with Services. */
export function* checkClusterRangeOverlap(cluster: Cluster, range: string, what: string): Generator<Finding> {
  const { podCIDR, serviceCIDR } = resolveClusterRanges(cluster);
  yield* checkOverlap(cluster, 'podCIDR', podCIDR, range, what);
  yield* checkOverlap(cluster, 'serviceClusterIPRange', serviceCIDR, range, what);
}

function* checkOverlap(
  cluster: Cluster,
  field: 'podCIDR' | 'serviceClusterIPRange',
  clusterRange: string,
  other: string,
  what: string,
): Generator<Finding> {
  if (field === 'podCIDR' && resolveNetworkPlugin(cluster) === 'amazonvpc') return;
  const [a, b] = [parseRange(clusterRange), parseRange(other)];
  if (!a || !b || !overlap(a, b)) return;
  const written = rangeField(cluster, field);
  if (cluster.spec[written] !== undefined) {
    yield fieldError(
      cluster,
      written,
      `${clusterRange} overlaps ${what} (${other}); choose ranges that do not overlap`,
    );
  } else {
    const message = `${other} overlaps the default ${field} (${clusterRange}); choose another range, or set ${field} to a free one`;
    yield fieldError(cluster, findRangeField(cluster, other), message);
  }
}

/** A range that is in no field came from EC2, for an existing VPC. */
function findRangeField({ spec }: Cluster, range: string): Path {
  const index = spec.additionalNetworkCIDRs?.indexOf(range) ?? -1;
  const field = (['networkCIDR', 'serviceClusterIPRange'] as const).find((each) => spec[each] === range);
  return index >= 0 ? ['additionalNetworkCIDRs', index] : [field ?? 'networkID'];
}

function* checkRangeSyntax(cluster: Cluster): Generator<Finding> {
  for (const field of ['nonMasqueradeCIDR', 'podCIDR', 'serviceClusterIPRange'] as const) {
    const text = cluster.spec[field];
    if (text === undefined) continue;
    const [least, most] = BITS[field];
    const bits = parseRange(text)?.bits ?? 0;
    if (isIpv6Range(text))
      yield fieldError(
        cluster,
        field,
        'kwarm does not support IPv6 clusters; give an IPv4 range, and pods and Services have only IPv4',
      );
    else if (selectRangeFields(cluster)[field] !== undefined && (bits < least || bits > most))
      yield fieldError(cluster, field, `must be an IPv4 range from /${least} to /${most} with no host bits set`);
  }
}
