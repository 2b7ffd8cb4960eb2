import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import {
  resolveNetworkPlugin,
  getClusterRegion,
  getZoneRegion,
  type Subnet,
  usesKubeProxy,
} from '../../settings/cluster.js';
import { isIpv6Range, parseRange } from '../../values/cidr.js';
import { checkEgressProxy } from './egress-proxy.js';
import { checkRoutes } from './routes.js';
import { checkVpcRanges } from './vpc-ranges.js';

export function* checkNetwork(cluster: Cluster): Generator<Finding> {
  const { subnets = [], DisableSubnetTags, topology } = cluster.spec;
  for (const [index, subnet] of subnets.entries()) {
    for (const [field, message] of subnetErrors(cluster, subnet, subnets.slice(0, index))) {
      yield fieldError(cluster, ['subnets', index, field], message);
    }
  }
  if (DisableSubnetTags && subnets.some(({ id }) => !id)) {
    const message =
      'kwarm does not support tags of your own on subnets that it makes; give each an id, or remove this, and they are tagged for load balancers';
    yield fieldError(cluster, 'DisableSubnetTags', message);
  }
  if (cluster.spec.s3Endpoint && cluster.spec.networkID) {
    yield fieldError(
      cluster,
      's3Endpoint',
      'kwarm never changes an existing VPC; add the endpoint there, and remove this',
    );
  }
  if ((topology?.dns?.type ?? 'None') !== 'None') {
    yield fieldNotice(cluster, 'topology.dns.type', 'is ignored: kwarm needs no DNS zone, and makes no records');
  }
  yield* checkVpcRanges(cluster);
  yield* checkRoutes(cluster);
  yield* checkEgressProxy(cluster);
  yield* checkPlugin(cluster);
  yield* checkAccess(cluster);
}

function* subnetErrors(cluster: Cluster, subnet: Subnet, earlier: Subnet[]): Generator<[string, string]> {
  if (earlier.some(({ name }) => name === subnet.name)) yield ['name', 'another subnet has this name; rename one'];
  if (getZoneRegion(subnet.zone) !== getClusterRegion(cluster)) {
    yield ['zone', `is not in ${getClusterRegion(cluster)}, as the first subnet is; a cluster lives in one region`];
  }
  if (subnet.id && !cluster.spec.networkID) yield ['id', "an existing subnet needs its VPC's id; set spec.networkID"];
}

function* checkPlugin(cluster: Cluster): Generator<Finding> {
  const [first, second] = Object.keys(cluster.spec.networking ?? {});
  if (first && second)
    yield fieldError(cluster, ['networking', second], `cannot be used together with ${first}; keep one`);
  if (usesKubeProxy(cluster)) return;
  const plugin = resolveNetworkPlugin(cluster);
  if (plugin === 'kubenet')
    yield fieldError(cluster, 'kubeProxy.enabled', 'kubenet needs kube-proxy for Services; enable it, or use cilium');
  if (plugin === 'cni')
    yield fieldNotice(cluster, 'kubeProxy.enabled', 'Services will work only if your network plugin serves them');
}

function* checkAccess(cluster: Cluster): Generator<Finding> {
  for (const field of ['sshAccess', 'nodePortAccess', 'kubernetesApiAccess'] as const) {
    for (const [index, source] of (cluster.spec[field] ?? []).entries()) {
      if (parseRange(source) || isIpv6Range(source) || /^pl-[0-9a-f]+$/.test(source)) continue;
      yield fieldError(
        cluster,
        [field, index],
        'must be a range with no host bits set, such as 203.0.113.0/24, or a prefix list',
      );
    }
  }
}
