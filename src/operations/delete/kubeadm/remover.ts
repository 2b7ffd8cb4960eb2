import { cloudControllerTag, TAGS } from '../../../api/names.js';
import { podInterface } from '../../../aws/leftovers/pod-interface.js';
import { serviceBalancers } from '../../../aws/leftovers/service-balancers.js';
import { serviceSecurityGroup } from '../../../aws/leftovers/service-security-group.js';
import { listResources } from '../../../aws/resources.js';
import { keepKeysWithSnapshots } from '../../encryption/snapshots.js';
import { takeLastSnapshot } from '../../etcd/last-snapshot.js';
import { listDataKinds } from '../cluster-data.js';
import type { Remover } from '../remover.js';

/** The whole cluster goes, so no node is drained, and what Kubernetes made for its Services and Ingresses goes too. */
export const kubeadmRemover: Remover = {
  listResources(clusterId) {
    const tags = {
      [cloudControllerTag(clusterId)]: 'owned',
      [TAGS.workloadOf]: clusterId,
      [TAGS.balancerOf]: clusterId,
    };
    return [...listResources('kubeadm'), ...serviceBalancers(tags), serviceSecurityGroup(tags), podInterface];
  },
  listData: listDataKinds,
  stored: 'manifests, revisions, secrets and certificate authorities',
  planWindDown({ state, cloud, holdsConfigBase }, options) {
    const run = async (): Promise<void> => {
      if (!holdsConfigBase || options.deleteData) return;
      await takeLastSnapshot(cloud, 'before-delete', options);
      await keepKeysWithSnapshots(state, cloud.configBase);
    };
    return Promise.resolve({ changes: [], notices: [], run });
  },
};
