import { fieldError, type Finding } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { listVpcRanges } from '../../settings/cluster.js';
import { parseAwsRange, contains, overlap, parseRange, type Range, subrange } from '../../values/cidr.js';

const AWS_RANGE = 'an IPv4 range from /16 to /28 with no host bits set';
const PRIVATE_BLOCKS = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];

/** Checks the ranges of the VPC and its subnets. An update compares those of an existing VPC with EC2. */
export function* checkVpcRanges(cluster: Cluster): Generator<Finding> {
  const { networkCIDR, networkID, additionalNetworkCIDRs = [] } = cluster.spec;
  const [read, expected] = networkID ? [parseRange, 'an IPv4 range with no host bits set'] : [parseAwsRange, AWS_RANGE];
  if (networkCIDR === undefined && !networkID) {
    const message = "is missing; add the VPC's range, such as 172.20.0.0/16, or name an existing VPC in networkID";
    yield fieldError(cluster, 'networkCIDR', message);
  } else if (networkCIDR !== undefined && !read(networkCIDR)) {
    yield fieldError(cluster, 'networkCIDR', `must be ${expected}, such as 172.20.0.0/16`);
  }
  for (const [index, text] of additionalNetworkCIDRs.entries()) {
    const range = read(text);
    const earlier = [networkCIDR, ...additionalNetworkCIDRs.slice(0, index)];
    const problem = range
      ? additionalRangeError(cluster, range, earlier)
      : `must be ${expected}, such as 172.21.0.0/16`;
    if (problem) yield fieldError(cluster, ['additionalNetworkCIDRs', index], problem);
  }
  yield* checkSubnets(cluster);
}

function additionalRangeError({ spec }: Cluster, range: Range, earlier: (string | undefined)[]): string | undefined {
  const clash = earlier.find((text) => testRange(overlap, text, range));
  if (clash) return `overlaps ${clash}; choose a free range`;
  const block = PRIVATE_BLOCKS.find((text) => testRange(contains, text, range));
  const first = parseRange(spec.networkCIDR ?? '');
  if (spec.networkID || !block || !first || testRange(contains, block, first)) return undefined;
  return `AWS adds a range from ${block} only to a VPC whose networkCIDR is from there too; choose another`;
}

function* checkSubnets(cluster: Cluster): Generator<Finding> {
  const { subnets = [], networkID, networkCIDR } = cluster.spec;
  const ranges = listVpcRanges(cluster);
  const examples = listFreeRanges(cluster);
  for (const [index, { id, cidr }] of subnets.entries()) {
    if (id) continue;
    const toError = (message: string): Finding => fieldError(cluster, ['subnets', index, 'cidr'], message);
    const range = parseAwsRange(cidr);
    if (!range) {
      const free = examples.next().value;
      const example = free ? `, such as ${free}` : '';
      yield toError(
        cidr === undefined
          ? `is missing, and kwarm does not assign ranges; add a free one of the VPC's${example}, or name an existing subnet in id`
          : `must be ${AWS_RANGE}${example}`,
      );
      continue;
    }
    // An existing VPC may have more ranges than the manifest names.
    if (!networkID && parseAwsRange(networkCIDR) && !ranges.some((text) => testRange(contains, text, range))) {
      yield toError(`lies outside networkCIDR; choose a range within ${ranges.join(' or ')}`);
    }
    const clash = subnets.find(
      (other, position) => (other.id ?? position < index) && testRange(overlap, other.cidr, range),
    );
    if (clash) yield toError(`overlaps subnet ${clash.name}; choose a free range`);
  }
}

/** Yields the unused eighths of `networkCIDR`, or smaller blocks if there are more than eight subnets. */
function* listFreeRanges({ spec: { networkCIDR, subnets = [] } }: Cluster): Generator<string, undefined> {
  const vpc = parseAwsRange(networkCIDR);
  if (!vpc) return;
  const bits = Math.min(vpc.bits + Math.max(3, Math.ceil(Math.log2(subnets.length))), 28);
  const taken = subnets.flatMap(({ cidr = '' }) => parseRange(cidr) ?? []);
  for (let index = 0; index < 2 ** (bits - vpc.bits); index++) {
    const candidate = subrange(vpc, bits, index);
    if (!taken.some((range) => testRange(overlap, candidate, range))) yield candidate;
  }
}

function testRange(relation: (a: Range, b: Range) => boolean, text: string | undefined, range: Range): boolean {
  const other = parseRange(text ?? '');
  return other !== undefined && relation(other, range);
}
