import { fieldError, type Finding, fieldNotice, markLacking, type Path } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { resolveClusterRanges } from '../../settings/cluster-ranges.js';
import { listVpcRanges, resolveNetworkPlugin } from '../../settings/cluster.js';

/** Fields that kwarm never reads. Each is harmless where it says what kwarm does anyway, and refused where it does not. */
export function* checkKopsWiring(cluster: Cluster): Generator<Finding> {
  yield* checkClusterCidrs(cluster);
  yield* checkBackupStore(cluster);
  for (const [index, override] of (cluster.spec.kubeAPIServer?.etcdServersOverrides ?? []).entries()) {
    const path = ['kubeAPIServer', 'etcdServersOverrides', index];
    yield /^(\/events|coordination\.k8s\.io\/leases)#/.test(override)
      ? fieldNotice(cluster, path, 'is ignored: events and leases are kept in the main etcd cluster')
      : fieldError(cluster, path, "without it this resource is in kwarm's one etcd cluster; size that in etcdClusters");
  }
}

function* checkClusterCidrs(cluster: Cluster): Generator<Finding> {
  const isInVpc = resolveNetworkPlugin(cluster) === 'amazonvpc';
  const ranges = isInVpc ? listVpcRanges(cluster) : [resolveClusterRanges(cluster).podCIDR];
  for (const component of ['kubeControllerManager', 'kubeProxy'] as const) {
    const range = cluster.spec[component]?.clusterCIDR;
    if (range === undefined) continue;
    const path = [component, 'clusterCIDR'];
    const remedy = isInVpc
      ? "pods get their addresses from the VPC's subnets, so remove it"
      : `without it pods get addresses from ${ranges.join()}; put your range in spec.podCIDR`;
    yield ranges.includes(range)
      ? fieldNotice(cluster, path, "is ignored: that is the pods' range already")
      : fieldError(cluster, path, `is not the pods' range: ${remedy}`);
  }
}

/** Another bucket may have been chosen to outlive the loss of the first. */
function* checkBackupStore(cluster: Cluster): Generator<Finding> {
  const { etcdClusters = [], configBase } = cluster.spec;
  const getBucket = (address = ''): string | undefined => /^s3:\/\/([^/]+)/.exec(address)?.[1];
  for (const [index, { name, backups }] of etcdClusters.entries()) {
    if (name !== 'main' || !backups) continue;
    const path: Path = ['etcdClusters', index, 'backups'];
    const bucket = getBucket(backups.backupStore);
    const message =
      "is not in configBase's bucket, where kwarm puts snapshots; remove it, and replicate that bucket to keep them elsewhere";
    yield backups.backupStore === undefined || (bucket !== undefined && bucket === getBucket(configBase))
      ? fieldNotice(cluster, path, 'is ignored: snapshots go under configBase')
      : markLacking(fieldError(cluster, [...path, 'backupStore'], message), ['configBase']);
  }
}
