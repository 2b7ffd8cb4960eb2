import type { Applied } from '../../api/formats/cluster-record.js';
import type { Cloud } from '../../aws/cloud.js';
import type { Leftover } from '../../aws/leftovers/leftover.js';
import type { Change } from '../../engine/plan.js';
import type { Resource } from '../../engine/resource.js';
import type { ClusterState } from '../../state/cluster-state.js';
import type { DrainOptions } from '../drain/apply.js';

export interface DeletionOptions extends DrainOptions {
  name: string;
  /** Also delete workloads' volumes and snapshots, and etcd's snapshots. */
  deleteData?: boolean;
}

/** The part of deleting a cluster that depends on who runs its control plane. */
export interface Remover {
  /** Every kind of resource that goes. */
  listResources(clusterId: string): Resource<Cloud>[];
  /** The kinds that outlive the cluster unless the user says otherwise. */
  listData(clusterId: string, holdsConfigBase: boolean): Leftover[];
  /** What the state store holds of such a cluster, in words. */
  stored: string;
  planWindDown(cluster: DeletedCluster, options: DeletionOptions): Promise<WindDown>;
}

export interface DeletedCluster {
  state: ClusterState;
  applied: Applied;
  cloud: Cloud;
  holdsConfigBase: boolean;
}

/** What has to happen while the cluster's resources are all still there. */
export interface WindDown {
  changes: Change[];
  notices: string[];
  run(): Promise<void>;
}
