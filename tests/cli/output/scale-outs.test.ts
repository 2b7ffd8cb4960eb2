import picocolors from 'picocolors';
import { expect, test } from 'vitest';
import { formatHistory } from '../../../src/cli/output/scale-outs.js';
import { parsePeriod } from '../../../src/cli/program/values.js';

const ROW = { at: '2027-01-01T03:00:00.250Z', group: 'gpu', timedFrom: 'launch', outcome: 'ready', fromPool: true };
const SUMMARY = { count: 3, warm: 1, cold: 1, neverReady: 1, hitRate: 1 / 3, medianSeconds: 10, p95Seconds: 20 };
const HISTORY = {
  scaleOuts: [
    { ...ROW, instance: 'i-1', start: 'warm', secondsToReady: 10, steps: { launch: 6, join: 4 }, missing: [] },
    {
      ...ROW,
      instance: 'i-2',
      start: 'cold',
      secondsToReady: 20,
      steps: { launch: 8, boot: 7, join: 5 },
      missing: ['app\u001b[2J'],
      secondsToFetch: 90,
    },
    { ...ROW, instance: 'i-3', start: 'warm', outcome: 'never-ready', steps: {} },
  ],
  groups: [{ group: 'gpu', hasPool: true, ...SUMMARY, coveringPoolSize: 2, refillSeconds: 600, isRefillAssumed: true }],
  summary: SUMMARY,
};

test('the table has the steps that occur, escapes what an instance wrote, and ends with the summary', () => {
  expect(formatHistory(HISTORY).split('\n')).toEqual([
    'TIME                  GROUP  INSTANCE  START               TO-READY     LAUNCH  BOOT  JOIN  HAD-TO-FETCH',
    '2027-01-01T03:00:00Z  gpu    i-1       warm                10.0 s       6.0     -     4.0   nothing',
    '2027-01-01T03:00:00Z  gpu    i-2       cold (woken early)  20.0 s       8.0     7.0   5.0   app\\u001b[2J, there after 90.0 s',
    '2027-01-01T03:00:00Z  gpu    i-3       warm                never-ready  -       -     -     -',
    '',
    'GROUP  WARM  COLD  NEVER-READY  HIT-RATE  MEDIAN  P95     REFILL            POOL-TO-COVER',
    'gpu    1     1     1            33%       10.0 s  20.0 s  10 min (assumed)  2',
    '',
  ]);
});

test('on a terminal the steps are bars on one scale, which fit its width', () => {
  const [, bars] = formatHistory(HISTORY, { columns: 40, colours: picocolors.createColors(false) }).split('\n\n');
  expect(bars.split('\n')).toEqual([
    'i-1  warm  10.0 s  ░░░░░░████',
    'i-2  cold  20.0 s  ░░░░░░░░▒▒▒▒▒▒▒█████',
    '░ launch  ▒ boot  █ join',
  ]);
});

test('several pools get a total', () => {
  const groups = ['a', 'b'].map((group) => ({ ...HISTORY.groups[0], group }));
  expect(formatHistory({ ...HISTORY, groups })).toMatch(/\n\(all pools\) +1 +1 +1 +33% +10.0 s +20.0 s\n$/);
});

test('--since takes days as well as the units of other durations', () => {
  expect(['7d', '1d12h', '0.5d', '90m'].map((text) => parsePeriod(text) / 3_600_000)).toEqual([168, 36, 12, 1.5]);
});

test.each(['', '7', '0d', '-1d', '1w', '12h1d'])('--since refuses %j', (text) => {
  expect(() => parsePeriod(text)).toThrow('Give a period above zero');
});
