import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { LogUploader } from '../../../src/nodeup/logs/uploader.js';
import { fakeTime, recordingLog } from '../fakes.js';

const HOUR = 3600;

test('a line is uploaded after a few seconds, and an idle instance then neither reads nor uploads', async () => {
  const it = createInstance();
  it.start();
  await it.pass(4);
  expect(it.sent).toEqual([]);
  await it.pass(24 * HOUR);
  expect({ sent: it.sent, reads: it.collect.mock.calls.length }).toEqual({ sent: ['line 0'], reads: 1 });
});

test("other programs' lines are polled for, and uploaded only when they change", async () => {
  const it = createInstance();
  it.start({ isPolling: () => true });
  await it.pass(HOUR);
  it.addLine();
  await it.pass(HOUR);
  expect(it.sent).toEqual(['line 0', 'line 1']);
});

test('a chatty agent is slowed to one upload in five minutes, and can still flush its last line', async () => {
  const it = createInstance();
  const { uploader } = it.start();
  for (let second = 0; second < 2 * HOUR; second += 5) {
    it.addLine();
    uploader.notify();
    await it.pass(5);
  }
  expect(it.sent.length).toBeLessThanOrEqual(30 + 24);
  const last = it.addLine();
  await uploader.flush(2000, new AbortController().signal);
  expect(it.sent.at(-1)).toBe(last);
});

test('an agent that keeps dying uploads at once, but from one budget', async () => {
  const it = createInstance();
  for (let run = 0; run < 200; run++) {
    it.addLine();
    const { kill } = it.start();
    await it.pass(1);
    kill();
  }
  expect({ first: it.sent[0], count: it.sent.length }).toEqual({ first: 'line 2', count: 30 });
});

test('a flush gives up on an upload that hangs', async () => {
  const it = createInstance();
  const { uploader } = it.start({ send: () => new Promise(() => {}) });
  const flushed = vi.fn();
  void uploader.flush(2000, new AbortController().signal).then(flushed);
  await it.pass(2);
  expect(flushed).toHaveBeenCalled();
});

test('a log that cannot be sent goes to the console once, and is sent when S3 is back', async () => {
  const it = createInstance();
  const [send, onUnsent] = [vi.fn().mockRejectedValue(new Error('S3 is down')), vi.fn(async () => {})];
  const { log } = it.start({ send, onUnsent });
  await it.pass(60);
  send.mockClear().mockResolvedValue(undefined);
  await it.pass(HOUR);
  expect({ sent: send.mock.calls, unsent: onUnsent.mock.calls, log: log.lines }).toEqual({
    sent: [['line 0']],
    unsent: [['line 0']],
    log: ['warn: Cannot upload the log yet: S3 is down'],
  });
});

/** One boot of an instance, on which agents can be started and killed. */
function createInstance() {
  const pass = fakeTime();
  const files = new Map();
  const host = { read: async (path) => files.get(path), write: async (path, text) => void files.set(path, text) };
  const sent = [];
  let lines = 0;
  const collect = vi.fn(async () => `line ${lines}`);
  function start(overrides = {}) {
    const [life, log] = [new AbortController(), recordingLog()];
    const defaults = {
      collect,
      send: async (text) => void sent.push(text),
      onUnsent: async () => {},
      isPolling: () => false,
    };
    const uploader = new LogUploader({ ...defaults, host, clock, log, signal: life.signal, ...overrides });
    uploader.run().catch((error) => expect(error).toBe(life.signal.reason));
    onTestFinished(() => life.abort());
    return { uploader, log, kill: () => life.abort() };
  }
  return { pass, sent, collect, start, addLine: () => `line ${++lines}` };
}
