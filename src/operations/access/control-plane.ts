import type { Cloud } from '../../aws/cloud.js';
import type { Kube } from '../../kube/client.js';
import type { Drainer } from '../../kube/drainer.js';
import type { Node, Pod } from '../../kube/objects.js';
import type { Tenancy } from '../../kube/tenancy.js';
import type { ValidationFailure } from '../../kube/validation.js';
import type { GroupInstance } from '../../pool/instance.js';
import type { ClusterOptions } from '../options.js';
import type { AppliedCluster, KubernetesApi } from './kubernetes-api.js';

/** The part of the commands on a running cluster that depends on who runs its control plane. */
export interface ControlPlane {
  /** What `get cost` leaves out because someone else has made it. */
  costNotes: string[];
  findApi(cluster: AppliedCluster, options: ClusterOptions & { internal?: boolean }): Promise<KubernetesApi>;
  getTenancy(cloud: Cloud): Tenancy;
  /** Why the client could not see a drain through. It is asked before the first change. */
  whyCannotDrain(kube: Kube, cloud: Cloud, signal: AbortSignal): Promise<string | undefined>;
  /** For when the API cannot be used. Undefined only where no instance can be a Node; otherwise a failure throws. */
  findOtherDrainer(cluster: AppliedCluster, apiError: string, context: FallbackContext): Promise<Drainer | undefined>;
  /** What is wrong besides the groups' Nodes and the pods. */
  checkCluster(observed: ObservedCluster, signal: AbortSignal): Promise<ValidationFailure[]>;
  /** Sees to those of a pool's instances that wait in the drain hook, since a stopped one has no agent to end it. */
  releaseParked(cloud: Cloud, instances: GroupInstance[]): Promise<void>;
  /** The same for those that Auto Scaling is about to trim from a pool. */
  releaseTrimmed(cloud: Cloud, autoScalingGroup: string): Promise<void>;
}

export interface FallbackContext {
  signal: AbortSignal;
  reportProgress: (message: string) => void;
}

export interface ObservedCluster {
  cloud: Cloud;
  kube: Kube;
  nodes: Node[];
  /** Those that the tenancy judges. */
  pods: Pod[];
  /** The instances that should be Nodes. */
  serving: string[];
}
