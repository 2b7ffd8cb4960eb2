import { getAppliedKind } from '../../api/formats/applied-kind.js';
import type { ImmutableFields } from '../../api/formats/cluster-record.js';
import type { ResolvedCluster } from '../../api/resolved/cluster.js';
import { connect } from '../connect.js';
import { type ClusterOptions, openCluster } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import type { ControlPlane } from './control-plane.js';
import { eksControlPlane } from './eks/control-plane.js';
import { kubeadmControlPlane } from './kubeadm/control-plane.js';
import { type AppliedCluster, type KubernetesApi, notAppliedError } from './kubernetes-api.js';

export interface AccessOptions extends ClusterOptions {
  /** Use the internal load balancer even where there is a public one. */
  internal?: boolean;
}

/** A cluster that has been applied, and the way to its Kubernetes API. */
export type ApiAccess = AppliedCluster & KubernetesApi & { controlPlane: ControlPlane };

const CONTROL_PLANES: Record<ResolvedCluster['kind'], ControlPlane> = {
  kubeadm: kubeadmControlPlane,
  eks: eksControlPlane,
};

/** Goes by what was applied, and not by the manifests, which anyone may have edited since. */
export function getControlPlane(applied: ImmutableFields): ControlPlane {
  return CONTROL_PLANES[getAppliedKind(applied)];
}

/** Does not validate the manifests, so that an error in them cannot lock anyone out of the cluster. */
export async function findApi(options: AccessOptions): Promise<ApiAccess> {
  const state = await openCluster(options);
  const record = await state.read();
  if (!record.applied) throw notAppliedError(state, 'has not been applied');
  const { cloud } = await connect(state, record, record.applied, createWaitContext(options));
  const cluster = { name: state.name, state, record, cloud };
  const controlPlane = getControlPlane(record.applied);
  return { ...cluster, ...(await controlPlane.findApi(cluster, options)), controlPlane };
}
