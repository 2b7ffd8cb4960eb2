import { getAmount, GPU } from './scheduling.js';

export const TO_BE_DELETED = 'ToBeDeletedByClusterAutoscaler';
export const DELETION_CANDIDATE = 'DeletionCandidateOfClusterAutoscaler';
export const GPU_LABEL = 'k8s.amazonaws.com/accelerator';

const STARTUP_TIME = 900_000;

/** `ready`, `starting` or `unready`. A node is not ready until it has its GPUs and no startup taint. */
export function getReadiness(node, flags) {
  const { metadata, spec, status } = node;
  const isReady =
    status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True') &&
    !hasTaint(node, 'node.kubernetes.io/not-ready') &&
    !spec.taints?.some(({ key }) => isStartupTaint(key, flags)) &&
    !(GPU_LABEL in metadata.labels && getAmount(status.allocatable, GPU) === 0);
  if (isReady) return 'ready';
  return getAge(node) < STARTUP_TIME ? 'starting' : 'unready';
}

export function isStartupTaint(key, flags) {
  return (
    flags['startup-taint'].includes(key) || /^(startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\//.test(key)
  );
}

export function hasTaint({ spec }, key) {
  return spec.taints?.some((taint) => taint.key === key) ?? false;
}

export function getAge({ metadata }) {
  return Date.now() - Date.parse(metadata.creationTimestamp);
}

/** Sets a taint with this effect, or without one removes it. `cordons` makes the cordon come and go with it. */
export async function setTaint(kube, { metadata }, key, { effect, cordons = false } = {}) {
  const path = `/api/v1/nodes/${metadata.name}`;
  for (;;) {
    const node = await kube.send('GET', path);
    const own = effect ? [{ key, effect, value: String(Math.floor(Date.now() / 1000)) }] : [];
    node.spec.taints = [...(node.spec.taints ?? []).filter((taint) => taint.key !== key), ...own];
    if (cordons) node.spec.unschedulable = Boolean(effect);
    try {
      return await kube.send('PUT', path, node);
    } catch (error) {
      if (error.status !== 409) throw error;
    }
  }
}
