import { fieldError, type Finding, fieldNotice } from '../../../api/finding.js';
import type { Cluster } from '../../../api/manifest.js';
import { listSubnets, listVpcRanges } from '../../../api/settings/cluster.js';
import { type AddressSpace, assignSubnetRanges, isSpaceFull, needsRange } from '../../../api/settings/subnet-ranges.js';
import { overlap, parseRange } from '../../../api/values/cidr.js';
import type { Cloud } from '../../../aws/cloud.js';
import type { SharedNetwork } from '../../../aws/network/shared-network.js';
import { subnet } from '../../../aws/network/subnet.js';
import { UNKNOWN } from '../../../engine/values.js';

interface SubnetRanges {
  /** By the names of the subnets that leave theirs out. */
  ranges: Map<string, string>;
  findings: Finding[];
}

/** Nothing is stored: the subnets in AWS are the record, so no change of manifests or state can move one. */
export async function lookUpSubnetRanges(
  cluster: Cluster,
  network: SharedNetwork | undefined,
  cloud: Cloud,
): Promise<SubnetRanges> {
  const { networkID, networkCIDR } = cluster.spec;
  if (!listSubnets(cluster).some(needsRange) || (networkID && !network)) return { ranges: new Map(), findings: [] };
  const suffix = `.${cluster.metadata.name}`;
  const own = (await subnet.list(cloud)).map(({ name, fields }): [string, string] => [
    name.endsWith(suffix) ? name.slice(0, -suffix.length) : name,
    fields.CIDR ?? '',
  ]);
  return planSubnetRanges(cluster, {
    ranges: network ? [networkCIDR ?? [], network.ranges].flat() : listVpcRanges(cluster),
    own: new Map(own),
    others: new Map(
      [...(network?.subnets ?? [])].flatMap(([id, { range, tags }]) =>
        tags[cloud.owner.key] === cloud.owner.value ? [] : [[id, range]],
      ),
    ),
  });
}

/** The same for a preview, which takes `applied` as applied at once, and cannot see into an existing VPC. */
export function previewSubnetRanges(cluster: Cluster, applied?: Cluster): SubnetRanges {
  const stated = (applied ? listSubnets(applied) : []).flatMap(({ name, cidr }) =>
    cidr ? [[name, cidr] as const] : [],
  );
  const own = new Map([...stated, ...(applied ? previewSubnetRanges(applied).ranges : [])]);
  if (!cluster.spec.networkID)
    return planSubnetRanges(cluster, { ranges: listVpcRanges(cluster), own, others: new Map() });
  const names = listSubnets(cluster).flatMap((each) => (needsRange(each) ? each.name : []));
  return { ranges: new Map(names.map((name) => [name, own.get(name) ?? UNKNOWN])), findings: [] };
}

function planSubnetRanges(cluster: Cluster, space: AddressSpace): SubnetRanges {
  const subnets = listSubnets(cluster);
  const ranges = assignSubnetRanges(subnets, space);
  const moreRoom = cluster.spec.networkID ? 'add a range to the VPC' : 'add a range to additionalNetworkCIDRs';
  const findings = subnets.flatMap((each, index) => {
    const toError = (message: string): Finding => fieldError(cluster, ['subnets', index, 'cidr'], message);
    if (needsRange(each)) {
      const range = ranges.get(each.name);
      if (!range) return toError(`is missing, and the VPC has no free addresses; ${moreRoom}`);
      return space.ranges.some((other) => overlaps(other, range))
        ? []
        : toError(`is ${range}, which cannot move; keep the VPC's range that holds it, or remove the subnet`);
    }
    const clash = [...ranges].find(([, range]) => overlaps(range, each.cidr));
    return clash ? toError(`overlaps subnet ${clash[0]}, which has ${clash[1]}; choose a free range, or none`) : [];
  });
  const isAssigning = [...ranges.keys()].some((name) => !space.own.has(name));
  if (isAssigning && findings.length === 0 && isSpaceFull(subnets, space, ranges)) {
    const message = `the assigned ranges fill the VPC; to leave room for another zone, give each subnet a cidr now, or ${moreRoom} then`;
    findings.push(fieldNotice(cluster, 'subnets', message));
  }
  return { ranges, findings };
}

function overlaps(a: string, b = ''): boolean {
  const [first, second] = [parseRange(a), parseRange(b)];
  return first !== undefined && second !== undefined && overlap(first, second);
}
