import { expect, test, vi } from 'vitest';
import { systemClock } from '../../src/clients/clock.js';
import { PublishedPools } from '../../src/controller/published-pools.js';
import { fakeTime, recordingLog, untilTestEnds } from '../nodeup/fakes.js';
import { fakeFolder, publishedText } from './fake-folder.js';

const KEY = 'warmpools/content/gpu.large.yaml';

function following() {
  const [configBase, log, pass, onChange] = [fakeFolder(), recordingLog(), fakeTime(), vi.fn()];
  configBase.texts.set(KEY, publishedText()).set('warmpools/content/notes.txt', 'none');
  const pools = new PublishedPools({ configBase, clock: systemClock, log });
  pools.onChange(onChange);
  void pools.follow(untilTestEnds());
  return { configBase, log, pass, onChange, pools };
}

test('a document is read again only when it changes, and its removal is noticed', async () => {
  const { configBase, pass, onChange, pools } = following();
  await pass(60);
  configBase.texts.set(KEY, publishedText({ keepPrevious: 2 }));
  await pass(60);
  expect([...pools.current]).toMatchObject([['gpu.large', { keepPrevious: 2 }]]);
  configBase.texts.delete(KEY);
  await pass(10);
  expect(pools.current.size).toBe(0);
  expect(configBase.calls.filter((call) => call.startsWith('read'))).toHaveLength(2);
  expect(onChange).toHaveBeenCalledTimes(3);
});

test('while S3 fails the last answer stands, and the failure is logged once', async () => {
  const { configBase, log, pass, pools } = following();
  await pass(1);
  configBase.failure = new Error('SlowDown');
  await pass(60);
  expect([...pools.current.keys()]).toEqual(['gpu.large']);
  expect(log.lines).toEqual(["warn: Cannot read the pools' content yet: SlowDown"]);
});

test.each(['{ [', '{"formatVersion":2}'])('a pool whose document is %j is there without content', async (text) => {
  const { configBase, log, pass, pools } = following();
  configBase.texts.set(KEY, text);
  await pass(60);
  expect([...pools.current]).toEqual([['gpu.large', undefined]]);
  expect(log.lines).toEqual([expect.stringContaining('Cannot read the content of gpu.large')]);
});
