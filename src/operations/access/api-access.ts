import { connect } from '../connect.js';
import { type ClusterOptions, openCluster } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import { findEksApi } from './eks/api.js';
import { findKubeadmApi } from './kubeadm/api.js';
import { type AppliedCluster, type KubernetesApi, notAppliedError } from './kubernetes-api.js';

export interface AccessOptions extends ClusterOptions {
  /** Use the internal load balancer even where there is a public one. */
  internal?: boolean;
}

/** A cluster that has been applied, and the way to its Kubernetes API. */
export type ApiAccess = AppliedCluster & KubernetesApi;

/** Does not validate the manifests, so that an error in them cannot lock anyone out of the cluster. */
export async function findApi(options: AccessOptions): Promise<ApiAccess> {
  const state = await openCluster(options);
  const record = await state.read();
  if (!record.applied) throw notAppliedError(state, 'has not been applied');
  const { cloud } = await connect(state, record, record.applied, createWaitContext(options));
  const cluster = { name: state.name, state, record, cloud };
  return { ...cluster, ...(await (record.applied.kind === 'eks' ? findEksApi(cloud) : findKubeadmApi(cluster, options.internal))) };
}
