import { contains, formatRange, overlap, parseRange, type Range, splitRange } from '../values/cidr.js';
import type { Subnet } from './cluster.js';

/** Ranges for the subnets that have neither a `cidr` nor an `id`. */

export interface AddressSpace {
  /** The VPC's ranges. kOps's layout divides the first. */
  ranges: string[];
  /** The ranges of the cluster's subnets that exist, by their names, also of those that the manifest has dropped. */
  own: Map<string, string>;
  /** The ranges of an existing VPC's other subnets, by their ids. */
  others: Map<string, string>;
}

const LARGEST_BITS = 16;
const SMALLEST_BITS = 28;

export function needsRange({ cidr, id }: Subnet): boolean {
  return cidr === undefined && id === undefined;
}

/**
 * A subnet that exists keeps its range. A new one gets the range that kOps would give it or, if that is taken, the
 * first free one, which is smaller where it has to be. A subnet for which there is no room is left out.
 */
export function assignSubnetRanges(subnets: Subnet[], space: AddressSpace): Map<string, string> {
  const networks = parseRanges(space.ranges);
  const [network] = networks;
  const assigned = new Map<string, string>();
  if (!network) return assigned;
  const taken = listTakenRanges(subnets, space);
  const layout = layOutAsKops(subnets, network, space.others);
  const displaced: Subnet[] = [];
  for (const subnet of sortByZone(subnets.filter(needsRange))) {
    const [existing, usual] = [space.own.get(subnet.name), layout.places.get(subnet)];
    if (existing) assigned.set(subnet.name, existing);
    else if (usual && usual.bits <= SMALLEST_BITS && isFree(usual, taken)) {
      assigned.set(subnet.name, formatRange(usual));
      taken.push(usual);
    } else displaced.push(subnet);
  }
  for (let bits = Math.max(layout.bits, LARGEST_BITS); displaced.length > 0; bits++) {
    const fitted = fitSubnets(displaced, bits, networks, taken);
    if (fitted.size === displaced.length || bits >= SMALLEST_BITS) return new Map([...assigned, ...fitted]);
  }
  return assigned;
}

/** Whether not even the smallest subnet would fit beside these. */
export function isSpaceFull(subnets: Subnet[], space: AddressSpace, assigned: Map<string, string>): boolean {
  const taken = [...listTakenRanges(subnets, space), ...parseRanges([...assigned.values()])];
  return !findFreeRange(parseRanges(space.ranges), SMALLEST_BITS, taken);
}

/**
 * kOps cuts the network into 1, 2, 4 or 8 blocks, as few as will do. The first free block is cut into eighths for the
 * utility subnets, and the other subnets get a block each.
 */
function layOutAsKops(
  subnets: Subnet[],
  network: Range,
  others: AddressSpace['others'],
): { bits: number; places: Map<Subnet, Range | undefined> } {
  const findRange = ({ cidr, id = '' }: Subnet): Range | undefined => parseRange(cidr ?? others.get(id) ?? '');
  const within = sortByZone(subnets.filter((subnet) => contains(network, findRange(subnet) ?? network)));
  const [utility, main] = [within.filter(isUtility), within.filter((subnet) => !isUtility(subnet))];
  const count = main.length + Math.min(utility.length, 1);
  const bits = network.bits + Math.min(3, Math.ceil(Math.log2(Math.max(count, 1))));
  const stated = within.flatMap((subnet) => findRange(subnet) ?? []);
  const blocks = splitRange(network, bits).filter((block) => isFree(block, stated));
  const shared = utility.length > 0 ? blocks.shift() : undefined;
  const eighths = shared ? splitRange(shared, bits + 3) : [];
  const place = (some: Subnet[], ranges: Range[]) =>
    some.filter(needsRange).map((subnet, index) => [subnet, ranges[index]] as const);
  return { bits, places: new Map([...place(utility, eighths), ...place(main, blocks)]) };
}

function fitSubnets(subnets: Subnet[], bits: number, networks: Range[], taken: Range[]): Map<string, string> {
  const [fitted, used] = [new Map<string, string>(), [...taken]];
  // The large ones first, so that a small one does not break up a free block.
  for (const subnet of subnets.toSorted((a, b) => Number(isUtility(a)) - Number(isUtility(b)))) {
    const range = findFreeRange(networks, Math.min(bits + (isUtility(subnet) ? 3 : 0), SMALLEST_BITS), used);
    if (!range) continue;
    fitted.set(subnet.name, formatRange(range));
    used.push(range);
  }
  return fitted;
}

function findFreeRange(networks: Range[], bits: number, taken: Range[]): Range | undefined {
  return networks.flatMap((network) => splitRange(network, bits)).find((range) => isFree(range, taken));
}

function listTakenRanges(subnets: Subnet[], { own, others }: AddressSpace): Range[] {
  return parseRanges([...subnets.flatMap(({ cidr }) => cidr ?? []), ...own.values(), ...others.values()]);
}

function parseRanges(texts: string[]): Range[] {
  return texts.flatMap((text) => parseRange(text) ?? []);
}

function isFree(range: Range, taken: Range[]): boolean {
  return !taken.some((other) => overlap(range, other));
}

function isUtility({ type }: Subnet): boolean {
  return type === 'Utility';
}

function sortByZone(subnets: Subnet[]): Subnet[] {
  return subnets.toSorted((a, b) => Number(a.zone > b.zone) - Number(a.zone < b.zone));
}
