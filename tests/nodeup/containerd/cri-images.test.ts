import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { criContainerLister, criImageUseCheck } from '../../../src/nodeup/containerd/cri-containers.js';
import { criImageService } from '../../../src/nodeup/containerd/cri-images.js';
import { stopContainers } from '../../../src/nodeup/containerd/cri-pods.js';
import { temporaryFolder, untilTestEnds } from '../fakes.js';

// Raw protobuf, so that the field numbers are checked against CRI's and not against the client's own.
const field = (number: number, ...parts: (string | Buffer)[]) => {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(number << 3) | 2, body.length]), body]);
};
const flag = (number: number) => Buffer.from([number << 3, 1]);

test('the status gives the id, the names, the pin and the platform', async () => {
  const info = JSON.stringify({ imageSpec: { os: 'linux', architecture: 'arm64' } });
  const cri = await runtime('ImageStatus', ({ request }, reply) => {
    const known = request.equals(Buffer.concat([field(1, field(1, 'a:1')), flag(2)]));
    const parts = [
      field(1, field(1, 'sha256:1'), field(2, 'a:1'), flag(8)),
      field(2, field(1, 'info'), field(2, info)),
    ];
    reply(null, Buffer.concat(known ? parts : []));
  });
  expect(await cri.status('a:1', untilTestEnds())).toEqual({
    id: 'sha256:1',
    pinned: true,
    repoTags: ['a:1'],
    repoDigests: [],
    platform: 'linux/arm64',
  });
  expect(await cri.status('b:1', untilTestEnds())).toBeUndefined();
});

test("a failed pull keeps the runtime's status and message", async () => {
  const cri = await runtime('PullImage', (_, reply) => reply({ code: 5, details: 'not found' }));
  await expect(cri.pull('a:1', untilTestEnds())).rejects.toMatchObject({ code: 5, details: 'not found' });
});

test('a pull is cancelled by its signal', async () => {
  const controller = new AbortController();
  const cri = await runtime('PullImage', () => controller.abort());
  await expect(cri.pull('a:1', controller.signal)).rejects.toThrow('CANCELLED');
});

test("a pod's containers are found by its labels, and stopped with a grace period", async () => {
  const requests = [];
  const socket = await listen({
    'RuntimeService/ListContainers': ({ request }, reply) =>
      reply(null, requests.push(request) && field(1, field(1, 'c1'))),
    'RuntimeService/StopContainer': ({ request }, reply) => reply(null, requests.push(request) && Buffer.alloc(0)),
  });
  await stopContainers(socket, { namespace: 'ns', name: 'web', graceSeconds: 1 }, untilTestEnds());
  const label = (key: string, value: string) => field(4, field(1, `io.kubernetes.pod.${key}`), field(2, value));
  expect(requests).toEqual([
    field(1, label('namespace', 'ns'), label('name', 'web')),
    Buffer.concat([field(1, 'c1'), flag(2)]),
  ]);
});

test('an image is in use if a container is made from it, or mounts it', async () => {
  const containers = ['gone', 'web'].map((id) => field(1, field(1, id), field(5, 'sha256:1')));
  const socket = await listen({
    'RuntimeService/ListContainers': (_, reply) => reply(null, Buffer.concat(containers)),
    'RuntimeService/ContainerStatus': ({ request }, reply) =>
      request.equals(field(1, 'web'))
        ? reply(null, field(1, field(14, field(9, field(1, 'sha256:2')))))
        : reply({ code: 5, details: 'not found' }),
  });
  const answers = ['sha256:1', 'sha256:2', 'sha256:3'].map((id) => criImageUseCheck(socket)([id], untilTestEnds()));
  expect(await Promise.all(answers)).toEqual([true, true, false]);
});

test("a container's mounts come with its times", async () => {
  // 2,000,000 and 3,000,000 nanoseconds, as fields 4 and 6.
  const [created, finished] = [Buffer.from('2080897a', 'hex'), Buffer.from('30c08db701', 'hex')];
  const socket = await listen({
    'RuntimeService/ListContainers': (_, reply) =>
      reply(null, Buffer.concat(['job', 'web'].map((id) => field(1, field(1, id))))),
    'RuntimeService/ContainerStatus': ({ request }, reply) =>
      reply(null, field(1, created, request.equals(field(1, 'job')) ? finished : field(14, field(2, '/models')))),
  });
  expect(await criContainerLister(socket)(untilTestEnds())).toEqual([
    { createdAt: 2, finishedAt: 3, hostPaths: [] },
    { createdAt: 2, finishedAt: undefined, hostPaths: ['/models'] },
  ]);
});

type Handler = (call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>) => void;

async function runtime(method: string, handle: Handler) {
  return criImageService(await listen({ [`ImageService/${method}`]: handle }));
}

async function listen(handlers: Record<string, Handler>) {
  const socket = `${await temporaryFolder()}/cri.sock`;
  const server = new Server();
  const raw = (bytes: Buffer) => bytes;
  for (const [method, handle] of Object.entries(handlers))
    server.register(`/runtime.v1.${method}`, handle, raw, raw, 'unary');
  await new Promise((resolve) => server.bindAsync(`unix://${socket}`, ServerCredentials.createInsecure(), resolve));
  onTestFinished(() => server.forceShutdown());
  return socket;
}
