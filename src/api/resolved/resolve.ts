import type { Cluster, Manifests } from '../manifest.js';
import type { ResolvedCluster } from './cluster.js';
import { type EksCluster, type EksDescription, resolveEksCluster } from './eks/cluster.js';
import { resolveEksGroup } from './eks/group.js';
import type { ResolvedGroup } from './group.js';
import { type KubeadmCluster, resolveKubeadmCluster } from './kubeadm/cluster.js';
import { resolveKubeadmGroup } from './kubeadm/group.js';

/** One cluster's manifests with every default applied. */
export interface ResolvedManifests<C extends ResolvedCluster = ResolvedCluster> {
  cluster: C;
  /** Sorted by name. */
  groups: ResolvedGroup[];
}

/** A cluster of any kind of control plane, told apart by `kind`. */
export type AnyCluster = KubeadmCluster | EksCluster;

/** For checks that point at fields as they were written. */
export function sourceManifests({ cluster, groups }: ResolvedManifests): Manifests {
  return { cluster: cluster.manifest, groups: groups.map(({ manifest }) => manifest) };
}

/** The `kind` that `resolveManifests` would give. */
export function getClusterKind({ spec }: Cluster): AnyCluster['kind'] {
  return spec.eks ? 'eks' : 'kubeadm';
}

/** It never throws, so checks may use it on manifests that have errors. `described` is what AWS says of an EKS cluster. */
export function resolveManifests(manifests: Manifests, described?: EksDescription): ResolvedManifests<AnyCluster> {
  const { eks } = manifests.cluster.spec;
  if (eks) {
    const cluster = resolveEksCluster(manifests, eks, described);
    return { cluster, groups: manifests.groups.map((group) => resolveEksGroup(cluster, group)) };
  }
  return {
    cluster: resolveKubeadmCluster(manifests),
    groups: manifests.groups.map((group) => resolveKubeadmGroup(manifests.cluster, group)),
  };
}
