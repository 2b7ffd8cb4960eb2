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
