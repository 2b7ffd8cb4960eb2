import type { ServiceDefinition } from '@grpc/proto-loader';

/** The fields in use, numbered as in the service's .proto. They are spelled out because the agent is a single file. */
export type Messages = Record<string, { fields: Record<string, { id: number; type: string }> }>;

export const GRPC_NOT_FOUND = 5;

export type GrpcCall = (method: string, request: object, signal: AbortSignal) => Promise<object>;

/** `service` is its full name. It has a method X for each message XRequest. Errors are grpc-js's, with `code` and `details`. */
export function createGrpcCaller(
  socket: string,
  service: string,
  messages: Messages,
  headers: Record<string, string> = {},
): GrpcCall {
  let methods: Promise<ServiceDefinition> | undefined;

  // A connection for each call: none waits out another's backoff, and none is held while the agent idles.
  return async (name, request, signal) => {
    // Loaded late, so that gRPC costs a waking instance nothing before it joins.
    const { Client, credentials, Metadata } = await import('@grpc/grpc-js');
    const method = (await (methods ??= buildServiceDefinition(service, messages)))[name];
    if (!method) throw new Error(`${service} has no method ${name}`);
    signal.throwIfAborted();
    const options = { 'grpc.enable_http_proxy': 0, 'grpc.enable_channelz': 0, 'grpc.use_local_subchannel_pool': 1 };
    const client = new Client(`unix://${socket}`, credentials.createInsecure(), options);
    const metadata = new Metadata();
    for (const [key, value] of Object.entries(headers)) metadata.set(key, value);
    const finished = new AbortController();
    try {
      return await new Promise((resolve, reject) => {
        const { path, requestSerialize, responseDeserialize } = method;
        const pending = client.makeUnaryRequest(
          path,
          requestSerialize,
          responseDeserialize,
          request,
          metadata,
          (error, reply) => (error ? reject(error) : resolve(reply ?? {})),
        );
        signal.addEventListener('abort', () => pending.cancel(), { signal: finished.signal });
      });
    } finally {
      finished.abort();
      client.close();
    }
  };
}

async function buildServiceDefinition(service: string, messages: Messages): Promise<ServiceDefinition> {
  const { fromJSON } = await import('@grpc/proto-loader');
  const names = Object.keys(messages).flatMap((message) => /^(\w+)Request$/.exec(message)?.[1] ?? []);
  const method = (name: string) => ({ requestType: `${name}Request`, responseType: `${name}Response`, comment: '' });
  const methods = Object.fromEntries(names.map((name) => [name, method(name)]));
  const definitions = fromJSON({ nested: { ...messages, [service]: { methods } } });
  return definitions[service] as ServiceDefinition;
}
