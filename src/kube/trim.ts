import type { Container, ContainerStatus, Metadata, Node, Pod, VolumeAttachment } from './objects.js';

/** Drops what kwarm never reads from the objects that it keeps by the thousand. That is most of their size. */

/** Optional fields must be named too, so that one which is added to a type cannot be forgotten here. */
type Complete<T> = { [K in keyof Required<T>]: T[K] };

export function trimNode({ metadata, spec, status }: Node): Complete<Node> {
  return { metadata: trimMetadata(metadata), spec, status: status && omit(status, 'images') };
}

export function trimPod({ metadata, spec, status }: Pod): Complete<Pod> {
  return { metadata: trimMetadata(metadata), spec: trimPodSpec(spec), status: trimPodStatus(status) };
}

export function trimAttachment({ metadata, spec }: VolumeAttachment): Complete<VolumeAttachment> {
  return { metadata: trimMetadata(metadata), spec };
}

function trimMetadata(metadata: Metadata): Metadata {
  return omit(metadata, 'managedFields');
}

function trimPodSpec(spec: Pod['spec']): Complete<Pod['spec']> {
  const { nodeName, hostNetwork, priorityClassName, priority, resources, nodeSelector, affinity, tolerations } = spec;
  return {
    ...{ nodeName, hostNetwork, priorityClassName, priority, resources, nodeSelector, affinity, tolerations },
    containers: spec.containers?.map(trimContainer),
    initContainers: spec.initContainers?.map(trimContainer),
    volumes: spec.volumes?.filter(({ persistentVolumeClaim }) => persistentVolumeClaim),
  };
}

function trimContainer({ restartPolicy, resources }: Container): Complete<Container> {
  return { restartPolicy, resources };
}

function trimPodStatus(status: Pod['status']): Complete<Pod['status']> {
  const { phase, podIP, conditions } = status;
  return {
    phase,
    podIP,
    conditions,
    containerStatuses: status.containerStatuses?.map(trimContainerStatus),
    initContainerStatuses: status.initContainerStatuses?.map(trimContainerStatus),
  };
}

function trimContainerStatus({ name, ready, state }: ContainerStatus): Complete<ContainerStatus> {
  return { name, ready, state };
}

/** For a field that the type does not have. */
function omit<T extends object>(object: T, field: string): T {
  return Object.fromEntries(Object.entries(object).filter(([key]) => key !== field)) as T;
}
