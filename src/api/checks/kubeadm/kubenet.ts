import { fieldError, type Finding } from '../../finding.js';
import type { Manifests } from '../../manifest.js';
import { listSubnets, resolveNetworkPlugin } from '../../settings/cluster.js';

/** kubenet needs routes in the table of every subnet that holds nodes, and kwarm changes only tables of its own. */
export function* checkKubenet({ cluster, groups }: Manifests): Generator<Finding> {
  if (resolveNetworkPlugin(cluster) !== 'kubenet') return;
  for (const [index, { name, id, egress }] of listSubnets(cluster).entries()) {
    if (!(id ?? egress === 'External') || !groups.some(({ spec }) => spec.subnets.includes(name))) continue;
    const message =
      "kubenet needs routes in this subnet's route table, which is not kwarm's to change; use cilium or calico, whose overlays need none, or a subnet of kwarm's";
    yield fieldError(cluster, ['subnets', index, id ? 'id' : 'egress'], message);
  }
}
