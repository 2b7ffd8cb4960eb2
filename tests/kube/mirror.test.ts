import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KubeError } from '../../src/kube/client.js';
import { withMirrors } from '../../src/kube/mirror.js';
import { NODES, PODS } from '../../src/kube/objects.js';

const { signal } = new AbortController();

/**
 * An API server with so many objects, whose revision also moves with other kinds. `watches` says how each next watch
 * goes: an error to throw, or after how many events it falls silent.
 */
function apiServer(count = 101) {
  const server = { revision: 0, objects: new Map(), events: [], calls: [], watches: [], failure: undefined };
  const record = (type, key, spec) => {
    const [namespace, name] = key.split('/');
    const object = { metadata: { namespace, name, resourceVersion: String(++server.revision) }, spec, status: {} };
    if (type === 'DELETED') server.objects.delete(key);
    else server.objects.set(key, object);
    server.events.push({ type, object });
  };
  const note = (call) => {
    server.calls.push(call);
    if (server.failure) throw server.failure;
    return server.version ?? String(++server.revision);
  };
  const list = () => [...server.objects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
  const kube = withMirrors({
    snapshot: async (_path, _signal, trim = (object) => object) => ({
      resourceVersion: note('list'),
      items: list().map(trim),
    }),
    readVersion: async () => note('version'),
    async *replay(_path, _signal, since) {
      const bookmark = { type: 'BOOKMARK', object: { metadata: { resourceVersion: note('watch') } } };
      const fate = server.watches.shift() ?? Infinity;
      if (fate instanceof Error) throw fate;
      const missed = server.events.filter(({ object }) => Number(object.metadata.resourceVersion) > Number(since));
      yield* [...missed, bookmark].slice(0, fate);
    },
  });
  for (let index = 0; index < count; index++) record('ADDED', `a/${index}`, {});
  return Object.assign(server, {
    kube,
    list,
    put: (key, spec = { unschedulable: true }) => record('MODIFIED', key, spec),
    remove: (key) => record('DELETED', key, {}),
    /** Checks a read against the truth, and gives the calls that it took. */
    async read() {
      server.calls = [];
      expect(await kube.list(NODES, signal)).toEqual(list());
      return server.calls;
    },
  });
}

test('a large list is read once, and after that only its changes', async () => {
  const server = apiServer();
  expect(await server.read()).toEqual(['list']);
  server.put('a/1');
  server.put('b/1');
  server.remove('a/2');
  expect(await server.read()).toEqual(['version', 'watch']);
});

test('a small list is read whole each time', async () => {
  const server = apiServer(100);
  expect([await server.read(), await server.read()]).toEqual([['list'], ['list']]);
});

test.each([
  ['is silent', [0, 0], ['version', 'watch', 'version', 'watch', 'list']],
  ['gives the changes and no bookmark', [2, 0], ['version', 'watch', 'version', 'watch', 'list']],
  ['ends early, and the next does not', [1], ['version', 'watch', 'version', 'watch']],
  ['is too late for the changes', [new KubeError(410, 'too old')], ['version', 'watch', 'list']],
  ['is cut off', [new Error('socket hang up')], ['version', 'watch', 'list']],
])('a read is never stale where the watch %s', async (_what, watches, calls) => {
  const server = apiServer();
  await server.read();
  server.put('a/1');
  server.put('a/2');
  server.watches = watches;
  expect(await server.read()).toEqual(calls);
});

test('a read fails while the API does, as a list would', async () => {
  const server = apiServer();
  await server.read();
  server.failure = new Error('cannot reach the API');
  await expect(server.read()).rejects.toThrow('cannot reach the API');
  server.failure = undefined;
  expect(await server.read()).toEqual(['version', 'watch']);
});

test.each(['5', 'opaque'])('the version %s, which does not follow the last, leads to a new list', async (version) => {
  const server = apiServer();
  await server.read();
  server.objects.delete('a/1');
  server.version = version;
  expect(await server.read()).toEqual(['version', 'list']);
});

test.each([
  [403, ['list']],
  [410, ['version', 'watch']],
])('after three watches that got %i, a read takes %j', async (status, calls) => {
  const server = apiServer();
  server.watches = Array(3).fill(new KubeError(status, 'no'));
  for (let reads = 0; reads < 4; reads++) await server.read();
  expect(await server.read()).toEqual(calls);
});

test('once watches keep failing, every eleventh read tries one, and the first that works ends the lists', async () => {
  const server = apiServer();
  server.watches = Array(4).fill(new Error('socket hang up'));
  for (let reads = 0; reads < 4; reads++) await server.read();
  const calls = [];
  for (let reads = 0; reads < 23; reads++) calls.push((await server.read()).join(' '));
  const lists = Array(10).fill('list');
  expect(calls).toEqual([...lists, 'version watch list', ...lists, 'version watch', 'version watch']);
});

test('reads that wait together share an update, and never one that began before them', async () => {
  const server = apiServer();
  const first = server.kube.list(NODES, signal);
  await expect.poll(() => server.calls, { interval: 1 }).toEqual(['list']);
  server.put('a/1');
  const later = await Promise.all([1, 2, 3].map(() => server.kube.list(NODES, signal)));
  expect(await first).not.toEqual(server.list());
  expect({ later, calls: server.calls }).toEqual({
    later: Array(3).fill(server.list()),
    calls: ['list', 'version', 'watch'],
  });
});

test('a read that is aborted makes no call, and holds up no other', async () => {
  const server = apiServer();
  await expect(server.kube.list(NODES, AbortSignal.abort(new Error('stopped')))).rejects.toThrow('stopped');
  expect(await server.read()).toEqual(['list']);
});

test('whatever changes and however the watches go, every read equals a new list', async () => {
  const change = fc.tuple(fc.constantFrom('put', 'remove'), fc.nat(130));
  const fate = fc.oneof(fc.nat(5), fc.constantFrom(Infinity, new KubeError(410, 'too old'), new Error('reset')));
  const rounds = fc.array(fc.tuple(fc.array(change), fc.array(fate, { maxLength: 2 })), { maxLength: 8 });
  const property = fc.asyncProperty(rounds, async (each) => {
    const server = apiServer(110);
    for (const [changes, watches] of each) {
      for (const [verb, index] of changes) server[verb](`a/${index}`);
      server.watches = [...watches];
      await server.read();
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a list with a selector is passed on as it is', async () => {
  const server = apiServer();
  for (let reads = 0; reads < 2; reads++) await server.kube.list(`${PODS}?fieldSelector=spec.nodeName%3Da`, signal);
  expect(server.calls).toEqual(['list', 'list']);
});

test('a pod is kept without what kwarm never reads, whether it was listed or watched', async () => {
  const server = apiServer();
  const resources = { requests: { cpu: '1' } };
  const claim = { persistentVolumeClaim: { claimName: 'data' } };
  const spec = { nodeName: 'a', containers: [{ env: [], resources }], volumes: [{ projected: {} }, claim] };
  server.put('b/listed', spec);
  server.objects.get('b/listed').metadata.managedFields = [];
  await server.kube.list(PODS, signal);
  server.put('b/watched', spec);
  expect((await server.kube.list(PODS, signal)).slice(-2)).toEqual(
    ['listed', 'watched'].map((name) => ({
      metadata: { namespace: 'b', name, resourceVersion: expect.any(String) },
      spec: { nodeName: 'a', containers: [{ resources }], volumes: [claim] },
      status: {},
    })),
  );
});
