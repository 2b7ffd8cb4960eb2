import { required } from '../../../aws/cloud.js';
import { findEksCluster } from '../../../aws/eks/cluster.js';
import { listResources } from '../../../aws/resources.js';
import type { GroupDrain } from '../../drain/plan.js';
import { listInstanceDeletions } from '../../drain/summary.js';
import type { Remover } from '../remover.js';
import { emptyGroups, planGroupDrains } from './empty-groups.js';

const DATA_NOTICE = "--delete-data has no effect on EKS: workloads' volumes are the EKS cluster's, and stay.";

/** The EKS cluster lives on, so its pods are drained off, and nothing that Kubernetes made is even looked for. */
export const eksRemover: Remover = {
  listResources: () => listResources('eks'),
  listData: () => [],
  stored: 'manifests, revisions and secrets',

  async planWindDown(cluster, options) {
    const { cloud } = cluster;
    const eksName = required(cloud.eksName, "the EKS cluster's name");
    const [eks, drains] = await Promise.all([findEksCluster(cloud.eks, eksName), planGroupDrains(cloud)]);
    const isAlive = eks !== undefined && eks.status !== 'DELETING';
    const isDrained = isAlive && !options.drain?.cloudOnly;
    const fate = isAlive
      ? `EKS cluster ${eksName} stays, with its other nodes, its load balancers and its volumes.`
      : `EKS cluster ${eksName} is gone or going, so there is nothing to drain.`;
    return {
      changes: listInstanceDeletions(drains),
      notices: [fate, ...describeDrains(drains, isDrained), ...(options.deleteData ? [DATA_NOTICE] : [])],
      run: () => (isDrained ? emptyGroups(cluster, eksName, drains, options) : Promise.resolve()),
    };
  },
};

function describeDrains(drains: GroupDrain[], isDrained: boolean): string[] {
  const count = drains.flatMap(({ removed }) => removed).length;
  if (count === 0) return [];
  const how = isDrained ? 'after a drain, in which disruption budgets hold' : 'without a drain';
  return [`${count === 1 ? 'One node is' : `${count} nodes are`} terminated ${how}.`];
}
