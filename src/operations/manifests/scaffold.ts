import type { Cluster } from '../../api/manifest.js';
import { resolveManifests } from '../../api/resolved/resolve.js';
import type { ClusterOptions } from '../options.js';
import { scaffoldEksGroup } from './eks/scaffold.js';
import { scaffoldKubeadmGroup } from './kubeadm/scaffold.js';
import type { StoredManifest } from './load.js';

export { scaffoldEksCluster } from './eks/scaffold.js';
export { scaffoldKubeadmCluster } from './kubeadm/scaffold.js';
export type { GroupChoices } from './scaffold-group.js';

/** A group to add to a stored cluster, with the defaults of its kind of control plane. */
export async function scaffoldAddedGroup(
  manifest: Cluster,
  { name, role, subnets }: { name: string; role: string; subnets?: string[] },
  options: ClusterOptions,
): Promise<StoredManifest> {
  const { cluster } = resolveManifests({ cluster: manifest, groups: [] });
  switch (cluster.kind) {
    case 'kubeadm':
      return scaffoldKubeadmGroup(manifest, name, role, subnets);
    case 'eks':
      return scaffoldEksGroup(cluster, name, role, subnets, options);
  }
}
