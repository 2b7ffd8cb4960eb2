import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, InstanceGroup, Manifests } from '../../manifest.js';
import { CALICO_BLOCK_BITS } from '../../settings/calico.js';
import { resolveClusterRanges, nodeMaskSize } from '../../settings/cluster-ranges.js';
import { listSubnets, isPublic, resolveNetworkPlugin } from '../../settings/cluster.js';
import { isBastion, resolveGroupSize, listGroupSubnets } from '../../settings/group.js';
import { countWarmInstances, resolveWarmPool } from '../../settings/warm-pool.js';
import { parseRange } from '../../values/cidr.js';

/** AWS keeps the first four addresses of a subnet, and the last. */
const RESERVED_ADDRESSES = 5;

/** Checks that there are enough IP addresses for the instances, and that they can reach the internet. */
export function* checkAddresses(manifests: Manifests): Generator<Finding> {
  yield* checkPodRanges(manifests);
  yield* checkSubnetCapacity(manifests);
  for (const group of manifests.groups) yield* checkPublicAddress(manifests.cluster, group);
}

/** Each Node takes one range of `podCIDR`. A warm instance has no Node. */
function* checkPodRanges({ cluster, groups }: Manifests): Generator<Finding> {
  const { podCIDR } = resolveClusterRanges(cluster);
  const plugin = resolveNetworkPlugin(cluster);
  const mask = plugin === 'calico' ? CALICO_BLOCK_BITS : nodeMaskSize(cluster);
  const bits = parseRange(podCIDR)?.bits ?? mask;
  if (plugin === 'cni' || plugin === 'amazonvpc' || mask <= bits) return;
  const capacity = 2 ** (mask - bits);
  yield* checkCapacity(
    groups.filter((group) => !isBastion(group)),
    capacity,
    (group) => resolveGroupSize(group).max,
    (count) =>
      `${count} nodes, but the pods' range ${podCIDR} has a /${mask} for only ${capacity}; lower the sizes, or make the cluster with a larger podCIDR${plugin === 'calico' ? '' : ' or nodeCIDRMaskSize'}`,
  );
}

/** Checks each distinct set of subnets against the groups confined to it. A stopped instance keeps its address. */
function* checkSubnetCapacity({ cluster, groups }: Manifests): Generator<Finding> {
  const peak = (group: InstanceGroup): number => {
    const [pool, { max }] = [resolveWarmPool(cluster, group), resolveGroupSize(group)];
    return max + (pool ? countWarmInstances(pool, max, max) : 0);
  };
  const sets = new Map(groups.map((group) => [group.spec.subnets.toSorted().join(), listGroupSubnets(cluster, group)]));
  for (const subnets of sets.values()) {
    const names = new Set(subnets.map(({ name }) => name));
    // The size of an existing subnet may be unknown.
    const capacity = sum(
      subnets.map(({ cidr = '' }) => 2 ** (32 - (parseRange(cidr)?.bits ?? 0)) - RESERVED_ADDRESSES),
    );
    if (subnets.length === 0 || capacity < 0) continue;
    yield* checkCapacity(
      groups.filter(({ spec }) => spec.subnets.every((name) => names.has(name))),
      capacity,
      peak,
      (count) =>
        `${count} instances in ${[...names].join(' and ')}, where there are addresses for ${capacity}; lower the sizes, or add a subnet`,
    );
  }
}

/** Yields an error if the groups' minimum sizes do not fit, and a notice if their peak sizes do not. */
function* checkCapacity(
  groups: InstanceGroup[],
  capacity: number,
  peak: (group: InstanceGroup) => number,
  describe: (count: number) => string,
): Generator<Finding> {
  const minimum = (group: InstanceGroup): number => resolveGroupSize(group).min;
  const minimumExceeds = sum(groups.map(minimum)) > capacity;
  const size = minimumExceeds ? minimum : peak;
  const total = sum(groups.map(size));
  const [largest] = groups.toSorted((a, b) => size(b) - size(a));
  if (!largest || total <= capacity) return;
  const fields = minimumExceeds ? (['minSize'] as const) : (['maxSize', 'minSize'] as const);
  const field = fields.find((each) => largest.spec[each] !== undefined) ?? 'subnets';
  yield minimumExceeds
    ? fieldError(largest, field, `the groups need at least ${describe(total)}`)
    : fieldNotice(largest, field, `the groups may grow to ${describe(total)}`);
}

/** An internet gateway routes only instances with a public IP, and a node cannot start without S3 and its downloads. */
function* checkPublicAddress(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const subnets = listGroupSubnets(cluster, group).filter((subnet) => isPublic(subnet) && subnet.egress !== 'External');
  if (group.spec.associatePublicIp !== false || isBastion(group) || subnets.length === 0) return;
  const { networkID, egressProxy, assets } = cluster.spec;
  if (egressProxy) return;
  // The user's VPC endpoints, routes or mirrors may provide egress.
  const mayHaveRoute =
    networkID !== undefined ||
    assets?.fileRepository !== undefined ||
    listSubnets(cluster).some((subnet) => isPublic(subnet) && subnet.additionalRoutes?.length);
  const cause = 'without a public address, an instance in a public subnet cannot reach AWS or the internet';
  const advice = 'remove this, or move the group to Private subnets';
  yield mayHaveRoute
    ? fieldNotice(group, 'associatePublicIp', `${cause}; unless your network has another egress route, ${advice}`)
    : fieldError(group, 'associatePublicIp', `${cause}, and would never join; ${advice}`);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
