import { createGrpcCaller, GRPC_NOT_FOUND, type GrpcCall } from './grpc-client.js';

/** Whether a container, running or not, is made from an image or mounts it. `names` has its id, tags and digests. */
export type ImageUseCheck = (names: string[], signal: AbortSignal) => Promise<boolean>;

/** Times are in milliseconds since 1970. */
export interface ContainerMounts {
  createdAt: number;
  finishedAt: number | undefined;
  /** As kubelet asked for them, before any link was followed. */
  hostPaths: string[];
}

export type ContainerLister = (signal: AbortSignal) => Promise<ContainerMounts[]>;

interface Container {
  id: string;
  imageRef?: string;
}

/** Times are 64-bit counts of nanoseconds. */
interface Status {
  createdAt?: object;
  finishedAt?: object;
  mounts?: { hostPath?: string; image?: { image?: string } }[];
}

const text = (id: number) => ({ id, type: 'string' });
const time = (id: number) => ({ id, type: 'int64' });
const MESSAGES = {
  ImageSpec: { fields: { image: text(1) } },
  Container: { fields: { id: text(1), imageRef: text(5) } },
  ListContainersRequest: { fields: {} },
  ListContainersResponse: { fields: { containers: { id: 1, type: 'Container', rule: 'repeated' } } },
  Mount: { fields: { hostPath: text(2), image: { id: 9, type: 'ImageSpec' } } },
  Status: { fields: { createdAt: time(4), finishedAt: time(6), mounts: { id: 14, type: 'Mount', rule: 'repeated' } } },
  ContainerStatusRequest: { fields: { containerId: text(1) } },
  ContainerStatusResponse: { fields: { status: { id: 1, type: 'Status' } } },
};

export function criImageUseCheck(socket: string): ImageUseCheck {
  const call = createGrpcCaller(socket, 'runtime.v1.RuntimeService', MESSAGES);
  return async (names, signal) => {
    const containers = await listContainers(call, signal);
    if (containers.some(({ imageRef = '' }) => names.includes(imageRef))) return true;
    // Only a container's status shows its image volumes.
    for await (const { mounts } of readStatuses(call, containers, signal))
      if (mounts?.some(({ image }) => names.includes(image?.image ?? ''))) return true;
    return false;
  };
}

export function criContainerLister(socket: string): ContainerLister {
  const call = createGrpcCaller(socket, 'runtime.v1.RuntimeService', MESSAGES);
  const toMilliseconds = (nanoseconds: object | undefined): number => Number(nanoseconds ?? 0) / 1e6;
  return async (signal) => {
    const found: ContainerMounts[] = [];
    for await (const status of readStatuses(call, await listContainers(call, signal), signal)) {
      found.push({
        createdAt: toMilliseconds(status.createdAt),
        finishedAt: toMilliseconds(status.finishedAt) || undefined,
        hostPaths: status.mounts?.flatMap(({ hostPath }) => (hostPath ? [hostPath] : [])) ?? [],
      });
    }
    return found;
  };
}

async function listContainers(call: GrpcCall, signal: AbortSignal): Promise<Container[]> {
  const { containers = [] }: { containers?: Container[] } = await call('ListContainers', {}, signal);
  return containers;
}

/** It skips those that have been removed meanwhile. */
async function* readStatuses(call: GrpcCall, containers: Container[], signal: AbortSignal): AsyncGenerator<Status> {
  for (const { id: containerId } of containers) {
    const { status }: { status?: Status } = await call('ContainerStatus', { containerId }, signal).catch(
      (error: unknown) => {
        if (error instanceof Object && 'code' in error && error.code === GRPC_NOT_FOUND) return {};
        throw error;
      },
    );
    if (status) yield status;
  }
}
