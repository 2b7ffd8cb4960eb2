import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, Manifests } from '../../manifest.js';
import { API_ACCESS_ADVICE, isApiClosed } from '../../settings/api-access.js';
import { listSubnets, hasPublicApi, isPublic, findPublicSubnet } from '../../settings/cluster.js';
import { isControlPlane, listGroupSubnets } from '../../settings/group.js';

export function* checkApi({ cluster, groups }: Manifests): Generator<Finding> {
  const { api, kubernetesApiAccess } = cluster.spec;
  if (api?.loadBalancer?.class === 'Classic') {
    yield fieldNotice(cluster, 'api.loadBalancer.class', 'is ignored: the API gets a network load balancer');
  }
  if (api?.loadBalancer?.securityGroupOverride && kubernetesApiAccess) {
    const message =
      'is ignored: the rules of api.loadBalancer.securityGroupOverride decide, and kwarm leaves them alone';
    yield fieldNotice(cluster, 'kubernetesApiAccess', message);
  }
  if (isApiClosed(cluster.spec)) {
    const message = `admits nobody, so kubectl and kwarm cannot reach the API; ${API_ACCESS_ADVICE}`;
    yield fieldNotice(cluster, 'kubernetesApiAccess', message);
  }
  // A load balancer sends nothing to a zone in which it has no subnet.
  const zones = groups
    .filter(isControlPlane)
    .flatMap((group) => listGroupSubnets(cluster, group).map(({ zone }) => zone));
  yield* checkPublicLoadBalancer(cluster, zones);
  yield* checkChosenSubnets(cluster, zones);
}

function* checkChosenSubnets(cluster: Cluster, needed: string[]): Generator<Finding> {
  const path = ['api', 'loadBalancer', 'subnets'];
  const chosen = cluster.spec.api?.loadBalancer?.subnets ?? [];
  const zones = new Set<string>();
  for (const [index, { name }] of chosen.entries()) {
    const toError = (message: string): Finding => fieldError(cluster, [...path, index, 'name'], message);
    const subnet = listSubnets(cluster).find((each) => each.name === name);
    if (!subnet) yield toError('is not in spec.subnets; name one that is');
    else if (zones.has(subnet.zone))
      yield toError(`is the second in ${subnet.zone}; a load balancer takes one in a zone`);
    else if (hasPublicApi(cluster) && !isPublic(subnet)) yield toError('is Private; name a Public or Utility subnet');
    if (subnet) zones.add(subnet.zone);
  }
  const uncovered = [...new Set(needed)].filter((zone) => !zones.has(zone));
  if (zones.size > 0 && uncovered.length > 0) {
    yield fieldError(cluster, path, `the control plane is also in ${uncovered.join(' and ')}; add a subnet there`);
  }
}

function* checkPublicLoadBalancer(cluster: Cluster, zones: string[]): Generator<Finding> {
  if (!hasPublicApi(cluster)) return;
  const { api, subnets = [], networkID } = cluster.spec;
  const toError = (need: string): Finding =>
    api?.loadBalancer?.type
      ? fieldError(cluster, 'api.loadBalancer.type', `Public needs ${need}, or set this to Internal`)
      : fieldError(
          cluster,
          'subnets',
          `the API is public by default, which needs ${need}, or set api.loadBalancer.type: Internal`,
        );
  const uncovered = [...new Set(zones)].filter((zone) => !findPublicSubnet(listSubnets(cluster), zone));
  if (uncovered.length > 0 || !subnets.some(isPublic)) {
    yield toError(`a Public or Utility subnet in ${uncovered.join(' and ') || "the control plane's zones"}; add one`);
  } else if (!networkID && subnets.filter(isPublic).every(({ egress }) => egress === 'External')) {
    yield toError('an internet gateway; remove egress: External from a public subnet');
  }
}
