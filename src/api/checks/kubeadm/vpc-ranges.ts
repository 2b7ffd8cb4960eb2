import { fieldError, type Finding } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { listVpcRanges, resolveNetworkCidr } from '../../settings/cluster.js';
import { parseAwsRange, contains, overlap, parseRange, type Range } from '../../values/cidr.js';

const AWS_RANGE = 'an IPv4 range from /16 to /28 with no host bits set';
const PRIVATE_BLOCKS = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];

/** Checks the ranges of the VPC and its subnets. An update compares those of an existing VPC with EC2. */
export function* checkVpcRanges(cluster: Cluster): Generator<Finding> {
  const { networkID, additionalNetworkCIDRs = [] } = cluster.spec;
  const networkCIDR = resolveNetworkCidr(cluster);
  const [read, expected] = networkID ? [parseRange, 'an IPv4 range with no host bits set'] : [parseAwsRange, AWS_RANGE];
  if (networkCIDR !== undefined && !read(networkCIDR)) {
    yield fieldError(cluster, 'networkCIDR', `must be ${expected}, such as 172.20.0.0/16`);
  }
  for (const [index, text] of additionalNetworkCIDRs.entries()) {
    const range = read(text);
    // For an existing VPC the list only describes, so it may name the first range again.
    if (networkID && text === networkCIDR) continue;
    const earlier = [networkCIDR, ...additionalNetworkCIDRs.slice(0, index)];
    const problem = range
      ? additionalRangeError(cluster, range, earlier)
      : `must be ${expected}, such as 172.21.0.0/16`;
    if (problem) yield fieldError(cluster, ['additionalNetworkCIDRs', index], problem);
  }
  yield* checkSubnets(cluster);
}

function additionalRangeError(cluster: Cluster, range: Range, earlier: (string | undefined)[]): string | undefined {
  const clash = earlier.find((text) => testRange(overlap, text, range));
  if (clash) return `overlaps ${clash}; choose a free range`;
  const block = PRIVATE_BLOCKS.find((text) => testRange(contains, text, range));
  const first = parseRange(resolveNetworkCidr(cluster) ?? '');
  if (cluster.spec.networkID || !block || !first || testRange(contains, block, first)) return undefined;
  return `AWS adds a range from ${block} only to a VPC whose networkCIDR is from there too; choose another`;
}

function* checkSubnets(cluster: Cluster): Generator<Finding> {
  const { subnets = [], networkID } = cluster.spec;
  const ranges = listVpcRanges(cluster);
  for (const [index, { id, cidr }] of subnets.entries()) {
    if (id || cidr === undefined) continue;
    const toError = (message: string): Finding => fieldError(cluster, ['subnets', index, 'cidr'], message);
    const range = parseAwsRange(cidr);
    if (!range) {
      yield toError(`must be ${AWS_RANGE}; left out, one is assigned`);
      continue;
    }
    // An existing VPC may have more ranges than the manifest names.
    if (!networkID && parseAwsRange(ranges[0]) && !ranges.some((text) => testRange(contains, text, range))) {
      yield toError(`lies outside networkCIDR; choose a range within ${ranges.join(' or ')}`);
    }
    const clash = subnets.find(
      (other, position) => (other.id ?? position < index) && testRange(overlap, other.cidr, range),
    );
    if (clash) yield toError(`overlaps subnet ${clash.name}; choose a free range`);
  }
}

function testRange(relation: (a: Range, b: Range) => boolean, text: string | undefined, range: Range): boolean {
  const other = parseRange(text ?? '');
  return other !== undefined && relation(other, range);
}
