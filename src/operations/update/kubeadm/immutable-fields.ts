import { KwarmError } from '../../../api/errors.js';
import { fieldError, type Finding } from '../../../api/finding.js';
import type { KubeadmFields } from '../../../api/formats/cluster-record.js';
import type { Cluster } from '../../../api/manifest.js';
import { nodeMaskSize, rangeField, resolveDnsAddress } from '../../../api/settings/cluster-ranges.js';
import { parseMinorVersion } from '../../../api/settings/cluster.js';
import type { ClusterState } from '../../../state/cluster-state.js';
import { readRevision, listRevisionNumbers } from '../../../state/revisions.js';
import { parseStoredManifests } from '../../manifests/load.js';

/**
 * 0.1.0 did not record the node mask and let it change, so the mask of any revision is accepted: going back to an
 * earlier one may be the fix.
 */
export async function recallNodeMask(
  state: ClusterState,
  applied: KubeadmFields,
  wanted: KubeadmFields,
): Promise<KubeadmFields> {
  if (applied.nodeCIDRMaskSize !== undefined) return applied;
  let latest: number | undefined;
  for (const number of (await listRevisionNumbers(state)).toReversed()) {
    const revision = await readRevision(state, number).catch((error: unknown) => {
      if (!(error instanceof KwarmError)) throw error;
    });
    const cluster = revision && parseStoredManifests(revision.manifests)?.cluster;
    if (!cluster) continue;
    if (nodeMaskSize(cluster) === wanted.nodeCIDRMaskSize) return applied;
    latest ??= nodeMaskSize(cluster);
  }
  return { ...applied, nodeCIDRMaskSize: latest };
}

export function* checkImmutableFields(
  cluster: Cluster,
  applied: KubeadmFields,
  wanted: KubeadmFields,
): Generator<Finding> {
  if (applied.region !== wanted.region) {
    yield fieldError(
      cluster,
      ['subnets', 0, 'zone'],
      `the cluster lives in ${applied.region} and cannot move; put its zones back`,
    );
  }
  for (const [field, key] of [
    ['podCIDR', 'podCIDR'],
    ['serviceClusterIPRange', 'serviceCIDR'],
    ['clusterDNSDomain', 'dnsDomain'],
  ] as const) {
    if (applied[key] === wanted[key]) continue;
    const written = field === 'podCIDR' || field === 'serviceClusterIPRange' ? rangeField(cluster, field) : field;
    const message =
      written === field
        ? `the cluster was made with ${applied[key]}, which cannot change; set it to that`
        : `would move ${field} from ${applied[key]}, which cannot change; put this back, or set ${field} to that`;
    yield fieldError(cluster, written, message);
  }
  if (applied.serviceCIDR === wanted.serviceCIDR && resolveDnsAddress(applied) !== resolveDnsAddress(wanted)) {
    const message = `the cluster was made with ${resolveDnsAddress(applied)}, which pods ask and which cannot change; set it to that`;
    yield fieldError(cluster, 'kubeDNS.serverIP', message);
  }
  if (applied.nodeCIDRMaskSize !== undefined && applied.nodeCIDRMaskSize !== wanted.nodeCIDRMaskSize) {
    const message = `the cluster was made with ${applied.nodeCIDRMaskSize}, which cannot change: Nodes keep their ranges, and ranges of another size could overlap them; set it to ${applied.nodeCIDRMaskSize}`;
    yield fieldError(cluster, 'kubeControllerManager.nodeCIDRMaskSize', message);
  }
  if (applied.members.join() !== wanted.members.join()) {
    const message = `its control-plane groups are etcd's members, and cannot change; put back exactly these: ${applied.members.join(', ')}`;
    yield { severity: 'error', manifest: cluster, path: ['metadata', 'name'], message };
  }
  const [from, to] = [parseMinorVersion(applied.kubernetesVersion), parseMinorVersion(wanted.kubernetesVersion)];
  if (to < from || to > from + 1) {
    const message = `Kubernetes moves only forward, one minor release at a time; from ${applied.kubernetesVersion}, use 1.${from} or 1.${from + 1}`;
    yield fieldError(cluster, 'kubernetesVersion', message);
  }
}
