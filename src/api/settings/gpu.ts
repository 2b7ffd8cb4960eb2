import type { Cluster, InstanceGroup } from '../manifest.js';
import { listMachineTypes, parseTaint } from './group.js';

export type NvidiaGpu = NonNullable<NonNullable<Cluster['spec']['containerd']>['nvidiaGPU']>;

/** containerd's name for the runtime, which a RuntimeClass gives as its handler. */
export const NVIDIA_RUNTIME = 'nvidia';

/** What pods ask for, and the key of the taint that keeps other pods away. */
export const GPU_RESOURCE = 'nvidia.com/gpu';

/** The node selector of the device plugin, and of pods with the runtime class. */
export const GPU_NODE_SELECTOR = { 'kops.k8s.io/gpu': '1' };

// By this the autoscaler knows that a new node is not ready until it offers its GPUs, and does not launch another.
export const ACCELERATOR = { 'k8s.amazonaws.com/accelerator': 'nvidia' };

/** Derived from the name, so that it works offline: the P and G families, except AMD's g4ad. */
export function hasNvidiaGpu(machineType: string): boolean {
  return /^(p|gr?)\d/.test(machineType) && !machineType.startsWith('g4ad.');
}

/** The group's settings over the cluster's. Undefined unless they are on and its machine types have such GPUs. */
export function resolveNvidiaGpu(cluster: Cluster, group: InstanceGroup): NvidiaGpu | undefined {
  const settings = { ...cluster.spec.containerd?.nvidiaGPU, ...group.spec.containerd?.nvidiaGPU };
  return settings.enabled && listMachineTypes(group).some(hasNvidiaGpu) ? settings : undefined;
}

/** The group with the labels and the taint that its nodes get for their GPUs, if kwarm sets those up. */
export function withGpuLabelsAndTaint(cluster: Cluster, group: InstanceGroup): InstanceGroup {
  if (!resolveNvidiaGpu(cluster, group)) return group;
  const { nodeLabels, taints = [] } = group.spec;
  const isTainted = taints.some((text) => parseTaint(text).key === GPU_RESOURCE);
  const marks = {
    nodeLabels: { ...ACCELERATOR, ...nodeLabels, ...GPU_NODE_SELECTOR },
    taints: isTainted ? taints : [...taints, `${GPU_RESOURCE}:NoSchedule`],
  };
  return { ...group, spec: { ...group.spec, ...marks } };
}
