import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { DRAIN_KEYS } from '../../src/api/names.js';
import { systemClock as clock } from '../../src/clients/clock.js';
import { serveDrainRequests } from '../../src/controller/drain-requests.js';
import { createControllerDrainer } from '../../src/operations/drain/controller-drainer.js';

const spec = { nodes: ['a'], leaving: ['a', 'b'], cover: ['c'], deleteUnmanaged: false };
const never = new AbortController().signal;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Both ends, with a bucket between them. A drain takes `seconds`, and then fails if there is a `fault`. */
function channel({ seconds = 1, fault = undefined } = {}) {
  const objects = new Map();
  const configBase = {
    read: async (key) => (objects.has(key) ? { text: objects.get(key) } : undefined),
    write: async (key, text) => void objects.set(key, text),
  };
  const done = [];
  const drainer = {
    listNodes: async () => [{ id: 'a', isClosed: false }],
    holdNodes: async (ids) => (done.push(`hold ${ids}`), drainer.listNodes()),
    whyNoRoom: async ({ isFull }) => (isFull ? 'no node has room' : undefined),
    releaseNodes: async () => void done.push('release'),
    async drain({ nodes }, onProgress, signal) {
      done.push(`drain ${nodes}`);
      onProgress('a pod is still stopping');
      await clock.sleep(seconds * 1000, signal);
      if (fault) throw new Error(fault);
    },
    uncordon: async (names) => void done.push(`uncordon ${names}`),
  };
  const lead = () => {
    const term = new AbortController();
    onTestFinished(() => term.abort());
    void serveDrainRequests({ configBase, drainer, clock, log: { info() {}, warn() {} } }, term.signal);
    return term;
  };
  return { objects, done, lead, cli: createControllerDrainer(configBase, clock) };
}

async function after(seconds, promise) {
  const outcome = promise.catch(({ message }) => ({ error: message }));
  await vi.advanceTimersByTimeAsync(seconds * 1000);
  return outcome;
}

test('the controller lists, drains and uncordons for the CLI, which receives its progress', async () => {
  const { cli, lead, done } = channel({ seconds: 600 });
  lead();
  const heard = [];
  expect(await after(20, cli.listNodes(never))).toEqual([{ id: 'a', isClosed: false }]);
  expect(
    await after(
      620,
      cli.drain(spec, (message) => heard.push(message), never),
    ),
  ).toBeUndefined();
  await after(20, cli.uncordon(['a'], never));
  expect({ done, heard }).toEqual({ done: ['drain a', 'uncordon a'], heard: ['a pod is still stopping'] });
});

test('the controller holds and releases nodes for the CLI', async () => {
  const { cli, lead, done } = channel({});
  lead();
  expect(await after(20, cli.holdNodes(['a'], never))).toEqual([{ id: 'a', isClosed: false }]);
  await after(20, cli.releaseNodes(never));
  expect(done).toEqual(['hold a', 'release']);
});

test('the controller tells the CLI whether the pods of a batch have room', async () => {
  const { cli, lead } = channel();
  lead();
  const question = { batch: ['a'], replaced: ['a'], staying: ['c'], addedCount: 1 };
  const ask = (isFull) => after(20, cli.whyNoRoom({ ...question, isFull }, never));
  expect({ full: await ask(true), other: await ask(false) }).toEqual({ full: 'no node has room', other: undefined });
});

test("a failed drain gives the CLI the controller's reason", async () => {
  const { cli, lead } = channel({ fault: 'budget web needs 2' });
  lead();
  expect(
    await after(
      30,
      cli.drain(spec, () => {}, never),
    ),
  ).toEqual({ error: 'budget web needs 2' });
});

test('a request that nobody answered is not carried out by a controller that starts later', async () => {
  const { cli, lead, done } = channel();
  expect(
    await after(
      40,
      cli.drain(spec, () => {}, never),
    ),
  ).toEqual({ error: 'The controller has not answered for 30 s' });
  lead();
  await vi.advanceTimersByTimeAsync(300_000);
  expect(done).toEqual([]);
});

test.each([
  ['is undone', 600, ['drain a', 'uncordon a,b']],
  ['stays, if it has ended', 20, ['drain a']],
])('a drain whose CLI has been killed %s', async (_outcome, seconds, expected) => {
  const { cli, lead, done } = channel({ seconds });
  lead();
  const killed = new AbortController();
  void cli.drain(spec, () => {}, killed.signal).catch(() => {});
  await vi.advanceTimersByTimeAsync(15_000);
  killed.abort();
  await vi.advanceTimersByTimeAsync(120_000);
  expect(done).toEqual(expected);
});

test('a new leader carries on with the drain', async () => {
  const { cli, lead, done } = channel({ seconds: 30 });
  const first = lead();
  const draining = cli.drain(spec, () => {}, never);
  await vi.advanceTimersByTimeAsync(15_000);
  first.abort();
  await vi.advanceTimersByTimeAsync(40_000);
  lead();
  expect(await after(60, draining)).toBeUndefined();
  expect(done).toEqual(['drain a', 'drain a']);
});

test.each(['not JSON', '{"formatVersion":1}', '{"formatVersion":2,"id":"x","heartbeat":0}'])(
  'the request %s drains nothing, and the next is served',
  async (text) => {
    const { cli, lead, objects, done } = channel();
    lead();
    await vi.advanceTimersByTimeAsync(1000);
    objects.set(DRAIN_KEYS.request, text);
    await vi.advanceTimersByTimeAsync(20_000);
    expect({ done, answer: objects.get(DRAIN_KEYS.answer) }).toEqual({ done: [] });
    expect(await after(20, cli.listNodes(never))).toHaveLength(1);
  },
);
