import { createGrpcCaller } from './grpc-client.js';

/** By name. */
export type LoadedRuntimes = Partial<Record<string, { options?: Record<string, unknown> | null }>>;

const STRING_MAP = { keyType: 'string', type: 'string' };
const MESSAGES = {
  StatusRequest: { fields: { verbose: { id: 1, type: 'bool' } } },
  StatusResponse: { fields: { info: { id: 2, ...STRING_MAP } } },
};

/**
 * The runtimes of the running daemon, after its imports and migrations. Its verbose status has CRI's config as JSON.
 */
export async function readCriRuntimes(socket: string, signal: AbortSignal): Promise<LoadedRuntimes> {
  const call = createGrpcCaller(socket, 'runtime.v1.RuntimeService', MESSAGES);
  const { info }: { info?: { config?: string } } = await call('Status', { verbose: true }, signal);
  const { containerd } = JSON.parse(info?.config ?? '{}') as { containerd?: { runtimes?: LoadedRuntimes } };
  return containerd?.runtimes ?? {};
}
