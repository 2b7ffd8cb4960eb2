import { fieldError, type Finding } from '../../finding.js';
import type { Manifests } from '../../manifest.js';
import { getKubernetesVersion, usesKubeProxy } from '../../settings/cluster.js';
import { SERVERS } from '../../settings/components.js';
import { checkGates, checkKubeletGates, hasReached } from '../feature-gates.js';

/** By the minor release that no longer has them. The API server exits even where one is turned off. */
const REMOVED_APIS = new Map([
  ['batch/v2alpha1', 32],
  ['coordination.k8s.io/v1alpha1', 32],
  ['resource.k8s.io/v1alpha1', 32],
  ['resource.k8s.io/v1alpha2', 32],
  ['settings.k8s.io/v1alpha1', 32],
  ['networking.k8s.io/v1alpha1', 34],
  ['storagemigration.k8s.io/v1alpha1', 35],
  ['autoscaling/v2beta1', 36],
  ['autoscaling/v2beta2', 36],
  ['scheduling.k8s.io/v1alpha1', 36],
]);

/** Gates and API versions that the cluster's release would exit on, which would show only as nodes are replaced. */
export function* checkFeatureGates(manifests: Manifests): Generator<Finding> {
  const { cluster } = manifests;
  const version = getKubernetesVersion(cluster);
  const proxy = usesKubeProxy(cluster) ? (['kubeProxy'] as const) : [];
  for (const section of [...SERVERS, ...proxy, 'masterKubelet'] as const)
    yield* checkGates(version, cluster, section, cluster.spec[section]?.featureGates);
  yield* checkKubeletGates(version, manifests);

  for (const key of Object.keys(cluster.spec.kubeAPIServer?.runtimeConfig ?? {})) {
    const api = key.split('/', 2).join('/');
    if (!hasReached(version, REMOVED_APIS.get(api))) continue;
    const message = `Kubernetes ${version} no longer has ${api}, and the API server would not start; remove it`;
    yield fieldError(cluster, ['kubeAPIServer', 'runtimeConfig', key], message);
  }
}
