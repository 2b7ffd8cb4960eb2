import type { AnyCluster, ResolvedManifests } from '../api/resolved/resolve.js';
import type { Contents } from './contents.js';
import { eksContents } from './eks/contents.js';
import { kubeadmContents } from './kubeadm/contents.js';

export function listContents({ cluster, groups }: ResolvedManifests<AnyCluster>): Contents {
  switch (cluster.kind) {
    case 'kubeadm':
      return kubeadmContents({ cluster, groups });
    case 'eks':
      return eksContents({ cluster, groups });
  }
}
