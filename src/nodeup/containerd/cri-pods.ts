import { createGrpcCaller } from './grpc-client.js';

const NOTHING = { fields: {} };
const ONE_SANDBOX = { fields: { podSandboxId: { id: 1, type: 'string' } } };
const MESSAGES = {
  PodSandbox: { fields: { id: { id: 1, type: 'string' } } },
  ListPodSandboxRequest: NOTHING,
  ListPodSandboxResponse: { fields: { items: { id: 1, type: 'PodSandbox', rule: 'repeated' } } },
  StopPodSandboxRequest: ONE_SANDBOX,
  StopPodSandboxResponse: NOTHING,
  RemovePodSandboxRequest: ONE_SANDBOX,
  RemovePodSandboxResponse: NOTHING,
  Container: { fields: { id: { id: 1, type: 'string' } } },
  ContainerFilter: { fields: { labelSelector: { id: 4, keyType: 'string', type: 'string' } } },
  ListContainersRequest: { fields: { filter: { id: 1, type: 'ContainerFilter' } } },
  ListContainersResponse: { fields: { containers: { id: 1, type: 'Container', rule: 'repeated' } } },
  StopContainerRequest: { fields: { containerId: { id: 1, type: 'string' }, timeout: { id: 2, type: 'int64' } } },
  StopContainerResponse: NOTHING,
};

/** Removes every sandbox, with its containers and their writable layers. Images stay. */
export async function removePods(socket: string, signal: AbortSignal): Promise<void> {
  const call = createGrpcCaller(socket, 'runtime.v1.RuntimeService', MESSAGES);
  const { items = [] }: { items?: { id: string }[] } = await call('ListPodSandbox', {}, signal);
  const removals = items.map(async ({ id: podSandboxId }) => {
    await call('StopPodSandbox', { podSandboxId }, signal);
    await call('RemovePodSandbox', { podSandboxId }, signal);
  });
  for (const result of await Promise.allSettled(removals)) if (result.status === 'rejected') throw result.reason;
}

/** Ends these sandboxes' containers, and gives up their addresses. */
export async function stopSandboxes(socket: string, ids: string[], signal: AbortSignal): Promise<void> {
  const call = createGrpcCaller(socket, 'runtime.v1.RuntimeService', MESSAGES);
  await Promise.all(ids.map((podSandboxId) => call('StopPodSandbox', { podSandboxId }, signal)));
}

/** Asks a pod's containers to end, and kills those that have not after the grace period. */
export async function stopContainers(
  socket: string,
  pod: { namespace: string; name: string; graceSeconds: number },
  signal: AbortSignal,
): Promise<void> {
  const call = createGrpcCaller(socket, 'runtime.v1.RuntimeService', MESSAGES);
  const filter = {
    labelSelector: { 'io.kubernetes.pod.namespace': pod.namespace, 'io.kubernetes.pod.name': pod.name },
  };
  const { containers = [] }: { containers?: { id: string }[] } = await call('ListContainers', { filter }, signal);
  for (const { id } of containers) await call('StopContainer', { containerId: id, timeout: pod.graceSeconds }, signal);
}
