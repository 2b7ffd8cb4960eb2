import { checkClusterRangeOverlap } from '../../../api/checks/kubeadm/cluster-ranges.js';
import { fieldError, type Finding, fieldNotice } from '../../../api/finding.js';
import type { Cluster } from '../../../api/manifest.js';
import { cloudControllerTag } from '../../../api/names.js';
import {
  listSubnets,
  isPublic,
  type Subnet,
  usesCloudController,
  listVpcRanges,
} from '../../../api/settings/cluster.js';
import { contains, overlap, parseRange } from '../../../api/values/cidr.js';
import type { Cloud } from '../../../aws/cloud.js';
import {
  type Address,
  findAddresses,
  findSharedNetwork,
  type SharedNetwork,
} from '../../../aws/network/shared-network.js';
import { UNKNOWN } from '../../../engine/values.js';
import type { NetworkLookup } from '../planner.js';
import { checkRouteTargets } from './route-targets.js';
import { lookUpSubnetRanges } from './subnet-ranges.js';

type Account = Pick<Cloud, 'ec2' | 'region' | 'owner'>;

/** Checks what the manifest says of an existing VPC, addresses and gateways against EC2. */
export async function lookUpNetwork(cluster: Cluster, cloud: Cloud): Promise<NetworkLookup> {
  const { networkID, subnets = [] } = cluster.spec;
  const [network, addresses, routeFindings] = await Promise.all([
    networkID ? findSharedNetwork(networkID, cloud) : undefined,
    findAddresses([...new Set(subnets.flatMap(({ publicIP }) => publicIP ?? []))], cloud),
    checkRouteTargets(cluster, cloud),
  ]);
  const assigned = await lookUpSubnetRanges(cluster, network, cloud);
  return {
    facts: {
      subnetRanges: assigned.ranges,
      internetGateway: network?.internetGateway ?? UNKNOWN,
      vpcRanges: network?.ranges.toSorted() ?? listVpcRanges(cluster),
      addresses: new Map([...addresses].map(([address, { id }]) => [address, id])),
    },
    findings: [
      ...checkVpc(cluster, network, cloud),
      ...checkAddresses(cluster, addresses, cloud),
      ...routeFindings,
      ...assigned.findings,
    ],
  };
}

function* checkVpc(cluster: Cluster, network: SharedNetwork | undefined, cloud: Account): Generator<Finding> {
  const { networkID, networkCIDR, additionalNetworkCIDRs = [], subnets = [] } = cluster.spec;
  if (!networkID) return;
  if (!network) {
    yield fieldError(
      cluster,
      'networkID',
      `${cloud.region} has no VPC ${networkID}; check the id, the zones and the account`,
    );
    return;
  }
  const foreign = `must be a range of ${networkID}: ${network.ranges.join(', ')}`;
  if (networkCIDR && !network.ranges.includes(networkCIDR)) yield fieldError(cluster, 'networkCIDR', foreign);
  for (const [index, range] of additionalNetworkCIDRs.entries()) {
    if (!network.ranges.includes(range)) yield fieldError(cluster, ['additionalNetworkCIDRs', index], foreign);
  }
  for (const range of network.ranges) yield* checkClusterRangeOverlap(cluster, range, `a range of ${networkID}`);

  for (const [index, subnet] of subnets.entries()) {
    for (const [field, message] of sharedSubnetErrors(subnet, networkID, network, cloud)) {
      yield fieldError(cluster, ['subnets', index, field], message);
    }
    const tag = cloudControllerTag(cloud.owner.value);
    const keys = Object.keys(network.subnets.get(subnet.id ?? '')?.tags ?? {});
    const isClaimed = keys.some((key) => key.startsWith(cloudControllerTag('')));
    const makesBalancers = usesCloudController(cluster) || cluster.spec.awsLoadBalancerController?.enabled;
    if (makesBalancers && isClaimed && !keys.includes(tag)) {
      const message = `is tagged for a cluster, so Services' load balancers will avoid it unless you also tag it ${tag}=shared`;
      yield fieldNotice(cluster, ['subnets', index, 'id'], message);
    }
  }
}

function* sharedSubnetErrors(
  subnet: Subnet,
  vpc: string,
  network: SharedNetwork,
  { owner }: Account,
): Generator<[string, string]> {
  if (subnet.id) {
    const found = network.subnets.get(subnet.id);
    if (!found) yield ['id', `${vpc} has no subnet ${subnet.id}; check the id`];
    else if (found.zone !== subnet.zone) yield ['zone', `must be ${found.zone}, where the subnet is`];
    else if (subnet.cidr && subnet.cidr !== found.range) yield ['cidr', `must be ${found.range}, as the subnet's is`];
    return;
  }
  if (subnet.cidr !== undefined && !isWithin(subnet.cidr, network.ranges)) {
    yield ['cidr', `must lie within a range of ${vpc}: ${network.ranges.join(', ')}`];
  }
  const range = parseRange(subnet.cidr ?? '');
  for (const [id, { range: text, tags }] of network.subnets) {
    const taken = parseRange(text);
    if (!range || !taken || !overlap(range, taken) || tags[owner.key] === owner.value) continue;
    yield ['cidr', `overlaps ${id} (${text}); choose a free range, or give that id to use it`];
  }
  if (isPublic(subnet) && subnet.egress !== 'External' && !network.internetGateway) {
    yield ['type', `${vpc} has no internet gateway, and kwarm does not change it; attach one, or set egress: External`];
  }
}

function* checkAddresses(
  cluster: Cluster,
  found: Map<string, Address>,
  { region, owner }: Account,
): Generator<Finding> {
  for (const [index, { publicIP }] of listSubnets(cluster).entries()) {
    if (!publicIP) continue;
    const address = found.get(publicIP);
    const path = ['subnets', index, 'publicIP'];
    if (!address) yield fieldError(cluster, path, `the account has no Elastic IP ${publicIP} in ${region}; check it`);
    else if (address.tags[owner.key] === owner.value) {
      yield fieldError(
        cluster,
        path,
        "is the cluster's own address, which kwarm would then release; remove this field",
      );
    }
  }
}

function isWithin(cidr: string, ranges: string[]): boolean {
  const inner = parseRange(cidr);
  return ranges.map(parseRange).some((outer) => outer && inner && contains(outer, inner));
}
