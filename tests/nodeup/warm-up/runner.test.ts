import { expect, test, vi } from 'vitest';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { hashWarmUp } from '../../../src/pool/warm-up.js';
import { fakeInstance } from '../content/fake-instance.js';

const APP = 'r.io/app:1';
const warmUp = (name, more) => ({ name, image: APP, timeoutSeconds: 600, ...more });

/** Each warm-up takes a minute, and the pulls take 20 seconds. */
function warming(...warmUps) {
  const events = [];
  const container = {
    run: vi.fn(async ({ name }, _, signal) => {
      events.push(`run ${name}`);
      await clock.sleep(60_000, signal);
    }),
    remove: vi.fn(async () => void events.push('remove')),
    flush: vi.fn(async ({ name }) => void events.push(`flush ${name}`)),
  };
  const instance = fakeInstance({ warmPoolImages: [APP] }, { warmUpContainer: () => container });
  const publish = (...list) => instance.publish([APP], { warmUp: list });
  publish(...warmUps);
  return { ...instance, publish, container, events };
}

test('warm-ups run in order once the rest is on disk, are flushed before the launch, and never run again', async () => {
  const { boot, events, pass } = warming(warmUp('a'), warmUp('b'));
  const { warm, report } = await boot();
  const outcome = warm();
  await pass(19);
  expect(events).toEqual([]);
  await pass(110);
  expect(outcome()).toBeUndefined();
  await pass(20);
  expect(outcome()).toBe('done');
  expect(report().warmUps).toEqual(['a', 'b'].map((name) => ({ name, hash: hashWarmUp(warmUp(name), []) })));
  const again = (await boot()).warm();
  await pass(5);
  expect(again()).toBe('done');
  expect(events).toEqual(['run a', 'remove', 'flush a', 'run b', 'remove', 'flush b']);
});

test('none runs in service, or while a required image is missing', async () => {
  const { boot, runtime, events, pass } = warming(warmUp('a'));
  runtime.registry.set(APP, { error: { code: 2, details: 'pull access denied' } });
  (await boot()).follow('pool');
  await pass(100);
  runtime.registry.clear();
  (await boot()).follow('service');
  await pass(100);
  expect(events).toEqual([]);
});

test('in a running pool a changed warm-up runs, and stops the one that it replaces', async () => {
  const { boot, publish, events, pass } = warming(warmUp('a'));
  const { follow, report } = await boot();
  follow('pool');
  await vi.waitUntil(() => pass(1).then(() => events.length > 0), { interval: 0 });
  const changed = warmUp('a', { command: ['new'] });
  publish(changed);
  await pass(200);
  expect(events).toEqual(['run a', 'remove', 'run a', 'remove', 'flush a']);
  expect(report().warmUps).toEqual([{ name: 'a', hash: hashWarmUp(changed, []) }]);
});

test('a wake stops it at once, and does not count against it', async () => {
  const { boot, events, pass } = warming(warmUp('a'), warmUp('b'));
  const { content, report } = await boot();
  for (let wakes = 0; wakes < 4; wakes++) {
    const stage = new AbortController();
    const warm = content.warm(stage.signal).catch(() => 'aborted');
    await pass(30);
    stage.abort();
    await pass(0);
    expect({ warm: await warm, events: events.splice(0) }).toEqual({ warm: 'aborted', events: ['run a', 'remove'] });
  }
  expect(report().warmUps).toBeUndefined();
});

test('after a power cut it runs again, and three cuts count as its failure', async () => {
  const { boot, container, pass } = warming(warmUp('a'));
  container.run.mockImplementation(() => new Promise(() => {}));
  for (let cuts = 0; cuts < 3; cuts++) {
    (await boot()).warm();
    await pass(30);
  }
  const { warm, report } = await boot();
  const outcome = warm();
  await pass(5);
  expect({ outcome: outcome(), runs: container.run.mock.calls.length }).toEqual({ outcome: 'done', runs: 3 });
  expect(report().warmUps).toMatchObject([{ failure: expect.stringContaining('stopped during each of 3 runs') }]);
});

test('a container that has outlived its agent is removed in service too', async () => {
  const { boot, container, events, pass } = warming(warmUp('a'));
  container.run.mockImplementation(() => new Promise(() => {}));
  (await boot()).warm();
  await pass(30);
  (await boot()).follow('service');
  await pass(60);
  expect(events).toEqual(['remove']);
});

test('a failure or a timeout is reported with the end of its output, and the rest goes on', async () => {
  const environment = { TOKEN: 'a-secret-value' };
  const { boot, container, log, pass } = warming(warmUp('a', { environment }), warmUp('b', { timeoutSeconds: 5 }));
  container.run.mockImplementationOnce(async (_, onOutput) => {
    for (const text of ['x'.repeat(100_000), '\n\u001b[31mbad token a-secr', 'et-value\r\n']) onOutput(text);
    throw new Error('it exited with status 3');
  });
  const { warm, report } = await boot();
  const outcome = warm();
  await pass(40);
  expect({ outcome: outcome(), flushes: container.flush.mock.calls.length }).toEqual({ outcome: 'done', flushes: 2 });
  expect(report().warmUps.map(({ failure }) => failure)).toEqual([
    expect.stringMatching(/^it exited with status 3: x{900,1000} bad token \(sensitive\)$/),
    'it took more than 5 s',
  ]);
  expect(log.lines.join()).not.toContain('a-secret-value');
});
