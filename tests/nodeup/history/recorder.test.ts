import { expect, onTestFinished, test, vi } from 'vitest';
import { validateScaleOutRecord } from '../../../src/api/validators.generated.js';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { ContentFollower } from '../../../src/nodeup/content/follower.js';
import { ScaleOutRecorder } from '../../../src/nodeup/history/recorder.js';
import { fakeTime, recordingLog } from '../fakes.js';

const STATE = '/var/lib/kwarm/scaleouts.json';

/** An instance whose disk, Node and bucket outlast its agent. `boot` ends the last agent, and starts another. */
function instance() {
  const files = new Map();
  const world = { pass: fakeTime(), files, log: recordingLog(), wanted: ['app:1'], held: ['app:1'], events: [] };
  world.node = { metadata: { name: 'node' } };
  world.setReady = () => {
    const lastTransitionTime = new Date(Math.floor(Date.now() / 1000) * 1000).toISOString();
    world.node.status = { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime }] };
  };
  world.send = vi.fn(async (text) => void (world.record = JSON.parse(text)));
  world.refresh = vi.fn(async () => {});
  world.kube = {
    get: vi.fn(async () => world.node),
    patch: async (_, { metadata }) => Object.assign(world.node.metadata, metadata),
    create: async (_, { reason, message }) => world.events.push(`${reason}: ${message}`),
  };
  let agent = new AbortController();
  onTestFinished(() => agent.abort());
  world.stop = () => agent.abort();
  world.boot = async () => {
    agent.abort();
    agent = new AbortController();
    world.recorder = await ScaleOutRecorder.open({
      group: 'gpu',
      host: { read: async (path) => files.get(path), persist: async (path, text) => void files.set(path, text) },
      node: { kube: world.kube, readName: async () => 'node' },
      content: {
        describe: () => [...world.held],
        listMissing: (held = world.held) => world.wanted.filter((name) => !held.includes(name)),
        refreshUnlessFresh: world.refresh,
      },
      send: world.send,
      clock,
      log: world.log,
      signal: agent.signal,
    });
  };
  world.park = async () => {
    world.recorder.enterPool();
    await world.recorder.finishWarming();
  };
  world.call = () => world.recorder.enterService(agent.signal);
  /** Prepares in one second, joins in two more, and is Ready one later. */
  world.serve = async () => {
    const steps = world.call();
    await world.pass(1);
    steps.markPrepared();
    await world.pass(2);
    steps.markJoined();
    await world.pass(1);
    if (!world.node.status) world.setReady();
    await world.pass(6);
  };
  world.starts = () => world.record.entries.map(({ start }) => start);
  return world;
}

test('a wake is recorded by step, and its Node gets the label and one Event', async () => {
  const world = instance();
  await world.boot();
  await world.park();
  await world.pass(100);
  await world.boot();
  await world.serve();
  await world.pass(3600);
  expect(validateScaleOutRecord(world.record)).toBe(true);
  expect({ record: world.record, labels: world.node.metadata.labels, events: world.events }).toMatchObject({
    record: {
      group: 'gpu',
      entries: [{ start: 'warm', calledAt: 100_000, preparedAt: 101_000, joinedAt: 103_000, missing: [] }],
    },
    labels: { 'kwarm/start': 'warm' },
    events: ['WarmStart: The instance entered service from the warm pool, and had nothing to fetch'],
  });
  expect(world.record.entries[0].readyAt / 1000).toBeCloseTo(104, 0);
  expect(world.send.mock.calls.length).toBeLessThanOrEqual(3);
});

test.each([
  ['a new instance', () => undefined, 'cold'],
  ['one that is woken before it has warmed', (world) => world.recorder.enterPool(), 'cold'],
  ['one that ran or hibernated in the pool', (world) => world.park(), 'warm'],
  [
    'one that reads its old target on waking',
    (world) =>
      world
        .park()
        .then(world.boot)
        .then(() => world.recorder.enterPool()),
    'warm',
  ],
  ['one whose state is damaged', (world) => (world.files.set(STATE, '{"pha'), world.boot()), 'cold'],
])('%s starts as its warming says', async (_, before, start) => {
  const world = instance();
  await world.boot();
  await before(world);
  await world.serve();
  expect(world.starts()).toEqual([start]);
});

test('a reboot in service changes nothing, and a return from the pool is a new entry', async () => {
  const world = instance();
  await world.boot();
  await world.serve();
  const first = world.record;
  await world.boot();
  await world.serve();
  expect({ record: world.record, events: world.events.length }).toEqual({ record: first, events: 1 });

  await world.park();
  world.node = { metadata: { name: 'node' } };
  await world.boot();
  await world.serve();
  expect({ starts: world.starts(), labels: world.node.metadata.labels }).toEqual({
    starts: ['cold', 'warm'],
    labels: { 'kwarm/start': 'warm' },
  });
});

test('a reboot on the way into service keeps the first start, and Ready is timed by the Node', async () => {
  const world = instance();
  await world.boot();
  const steps = world.call();
  steps.markPrepared();
  steps.markJoined();
  await world.pass(5);
  world.stop();
  await world.pass(5);
  world.setReady();
  await world.pass(600);
  await world.boot();
  await world.serve();
  expect(world.record.entries).toMatchObject([{ calledAt: 0, joinedAt: 0, readyAt: 11_000 }]);
});

test('content that was published while it slept is listed, with the time at which it arrived', async () => {
  const world = instance();
  await world.boot();
  await world.park();
  world.refresh.mockImplementation(async () => {
    world.wanted = ['app:1', 'small:2', 'large:2'];
    world.held.push('small:2');
  });
  await world.serve();
  await world.pass(19.5);
  world.held.push('large:2');
  await world.pass(5);
  expect({ entries: world.record.entries, events: world.events }).toMatchObject({
    entries: [{ start: 'warm', missing: ['small:2', 'large:2'], fetchedAt: 30_000 }],
    events: [expect.stringContaining('had to fetch small:2, large:2')],
  });
});

test('a Node that never becomes Ready is recorded and labelled, and is asked seldom', async () => {
  const world = instance();
  await world.boot();
  world.call().markJoined();
  await world.pass(600);
  expect(world.record.entries[0]).not.toHaveProperty('readyAt');
  expect(world.node.metadata.labels).toEqual({ 'kwarm/start': 'cold' });
  expect(world.kube.get.mock.calls.length).toBeLessThan(80);
});

test('while S3 and the API fail it backs off, and afterwards catches up', async () => {
  const world = instance();
  const [send, get] = [world.send, world.kube.get].map((mock) => mock.getMockImplementation());
  for (const mock of [world.send, world.kube.get]) mock.mockRejectedValue(new Error('refused'));
  await world.boot();
  await world.serve();
  await world.pass(3600);
  expect(world.send.mock.calls.length).toBeLessThan(20);
  expect(world.log.lines).toContain('warn: Cannot record the entry into service yet: refused');
  world.send.mockImplementation(send);
  world.kube.get.mockImplementation(get);
  await world.pass(610);
  expect({ entries: world.record.entries, labels: world.node.metadata.labels }).toMatchObject({
    entries: [{ readyAt: 5000 }],
    labels: { 'kwarm/start': 'cold' },
  });
});

test('a Node that is made anew is labelled again', async () => {
  const world = instance();
  await world.boot();
  await world.serve();
  world.node = { metadata: { name: 'node' } };
  await world.pass(600);
  expect(world.node.metadata.labels).toEqual({ 'kwarm/start': 'cold' });
});

test('an instance that is reused very often drops its oldest entries', async () => {
  const world = instance();
  const entries = Array.from({ length: 20 }, (_, calledAt) => ({ calledAt, missing: ['x'.repeat(20_000)] }));
  world.files.set(STATE, JSON.stringify({ phase: 'warm', entries }));
  await world.pass(1);
  await world.boot();
  await world.serve();
  expect(world.record.entries.map(({ calledAt }) => calledAt)).toEqual([14, 15, 16, 17, 18, 19, 1000]);
});

test('what is missing is each image that is not held, and each artifact that is held in no or another version', () => {
  const artifact = (source, version) => ({ source, path: '/models', version });
  const content = {
    images: [{ name: 'app:1' }, { name: 'app:2' }],
    artifacts: [artifact('s3://same/', 'a'), artifact('s3://changed/', 'b'), artifact('s3://new/', 'c')],
  };
  const held = {
    images: [{ name: 'app:1' }],
    artifacts: [artifact('s3://same/', 'a'), artifact('s3://changed/', 'a')],
  };
  const follower = new ContentFollower({ source: { content }, keeper: { describe: () => held } });
  expect(follower.listMissing()).toEqual(['app:2', 's3://changed/', 's3://new/']);
});
