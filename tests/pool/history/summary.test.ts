import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLaunches } from '../../../src/pool/history/launch.js';
import { sizePool, summarize } from '../../../src/pool/history/summary.js';
import { activity, failed } from './activities.js';

const row = (more) => ({ at: 0, start: 'warm', outcome: 'ready', timedFrom: 'launch', ...more });

test('a node that never became Ready is a miss, and a pending one does not count yet', () => {
  const rows = [{}, { outcome: 'unrecorded' }, { start: 'cold' }, { outcome: 'never-ready' }, { outcome: 'pending' }];
  expect(summarize(rows.map(row))).toMatchObject({ count: 4, warm: 2, cold: 1, neverReady: 1, hitRate: 0.5 });
});

test("the percentiles are by nearest rank, and leave out times that lack AWS's part", () => {
  const rows = Array.from({ length: 20 }, (_, index) => row({ secondsToReady: 20 - index }));
  rows.push(row({ secondsToReady: 0.1, timedFrom: 'agent' }), row({ secondsToReady: 0.1, timedFrom: 'agent' }));
  expect(summarize(rows)).toMatchObject({ medianSeconds: 10, p95Seconds: 19 });
});

test('with nothing to count there is no rate and no time', () => {
  expect(summarize([])).toMatchObject({ count: 0, hitRate: null, medianSeconds: null, p95Seconds: null });
});

test('the covering size is the least with which a pool that refills never runs empty', () => {
  const runsEmpty = (size, times, refill) => {
    const parkedAt = Array(size).fill(-Infinity);
    return times.some((time) => !(parkedAt.shift() < time) || void parkedAt.push(time + refill));
  };
  const seconds = fc.integer({ min: 1, max: 300 });
  fc.assert(
    fc.property(fc.array(seconds, { minLength: 1, maxLength: 30 }), seconds, (times, refill) => {
      const rows = times.map((time) => row({ at: time * 1000 }));
      const { coveringPoolSize } = sizePool(rows, parseLaunches([activity('warm', 'i-1', 0, refill)]));
      const inOrder = times.toSorted((a, b) => a - b);
      expect({
        atSize: runsEmpty(coveringPoolSize, inOrder, refill),
        below: runsEmpty(coveringPoolSize - 1, inOrder, refill),
      }).toEqual({ atSize: false, below: true });
    }),
  );
});

test('failed launches add no demand, and where no warming succeeded the refill is said to be assumed', () => {
  const rows = [row({}), row({ outcome: 'never-ready' }), row({ at: 599_000 })];
  const launches = parseLaunches([activity('warm', 'i-1', 0, 5, failed('ABANDON')), activity('warm', 'i-2', 0)]);
  expect(sizePool(rows, launches)).toEqual({ coveringPoolSize: 2, refillSeconds: 600, isRefillAssumed: true });
});
