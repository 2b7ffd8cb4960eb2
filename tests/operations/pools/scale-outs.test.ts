import { DescribeScalingActivitiesCommand } from '@aws-sdk/client-auto-scaling';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { describe, expect, test } from 'vitest';
import { DAY, MINUTE, systemClock } from '../../../src/clients/clock.js';
import { readHistory } from '../../../src/operations/pools/scale-outs.js';
import { listInputs, OWNED } from '../../aws/mock-cloud.js';
import { activity, entry, failed, record } from '../../pool/history/activities.js';
import { mockPools } from './mock-pools.js';

const NOW = Math.floor(Date.now() / 1000) * 1000;
const AT = NOW - 600 * MINUTE;
const iso = (time) => new Date(time).toISOString().replace('.000', '');
const raised = (time, from, to) =>
  `At ${iso(time)} a user request explicitly set group desired capacity changing the desired capacity from ${from} to ${to}.  `;

const read = ({ cloud }, period = 7 * DAY) => readHistory({ ...cloud, clock: systemClock }, period);
const account = (activities, objects, others) =>
  mockPools({ gpu: { activities, group: { CreatedTime: new Date(NOW - 30 * DAY) } }, ...others }, objects);
const readOne = async (launch, ...entries) =>
  (await read(account([launch], entries.length > 0 ? record('i-1', entries) : {}))).scaleOuts[0];

describe('the clock', () => {
  test('starts at the last rise of the desired capacity, and the steps add up', async () => {
    const Cause = `${raised(AT - 60_000, 0, 1)}${raised(AT - 7000, 1, 3)}${raised(AT - 2000, 3, 2)}At ${iso(AT)} an instance was started in response to a difference between desired and actual capacity, increasing the capacity from 0 to 2.`;
    const fetched = { missing: ['app:2'], fetchedAt: AT + 50_000 };
    expect(await readOne(activity('wake', 'i-1', AT, 19, { Cause }), entry('warm', AT, fetched))).toEqual({
      group: 'gpu',
      instance: 'i-1',
      at: new Date(AT - 7000).toISOString(),
      timedFrom: 'request',
      start: 'warm',
      fromPool: true,
      outcome: 'ready',
      secondsToReady: 27,
      steps: { request: 7, launch: 10, boot: 5, prepare: 1, join: 3, network: 1 },
      missing: ['app:2'],
      secondsToFetch: 57,
    });
  });

  test('has no boot for an instance that ran or hibernated in the pool', async () => {
    const { steps, timedFrom } = await readOne(activity('wake', 'i-1', AT, 19), entry('warm', AT, { bootedAt: 5 }));
    expect({ steps, timedFrom }).toEqual({
      steps: { launch: 15, prepare: 1, join: 3, network: 1 },
      timedFrom: 'launch',
    });
  });

  test("gives no negative step where the instance's clock is behind, or steps back", async () => {
    const behind = entry('warm', AT - 18_000, { readyAt: AT });
    expect(await readOne(activity('wake', 'i-1', AT, 19), behind)).toMatchObject({
      secondsToReady: 1,
      steps: { launch: 0, prepare: 0, join: 1, network: 0 },
    });
  });
});

const UNREADY = { readyAt: undefined };
const LATELY = NOW - MINUTE;

test.for([
  ['a wake before the warming ended', activity('wake', 'i-1', AT, 9), [entry('cold', AT)], 'cold ready'],
  ['a new instance that claims to be warm', activity('new', 'i-1', AT, 9), [entry('warm', AT)], 'cold ready'],
  ['a Node that stays NotReady', activity('wake', 'i-1', AT, 9), [entry('warm', AT, UNREADY)], 'warm never-ready'],
  ['one that may yet be Ready', activity('new', 'i-1', LATELY, 9), [entry('cold', LATELY, UNREADY)], 'cold pending'],
  ['an instance that is booting', activity('wake', 'i-1', LATELY), [], 'warm pending'],
  ['a launch that hangs', activity('new', 'i-1', AT), [], 'cold never-ready'],
  ['a wake that fails', activity('wake', 'i-1', LATELY, 9, failed('ABANDON')), [], 'warm never-ready'],
])('%s is judged by both accounts', async ([, launch, entries, expected]) => {
  const { start, outcome } = await readOne(launch, ...entries);
  expect(`${start} ${outcome}`).toBe(expected);
});

test("instances whose agent records nothing count by Auto Scaling's word, and a notice names them", async () => {
  const activities = [activity('new', 'i-2', AT + 1000, 9), activity('wake', 'i-1', AT, 9)];
  expect(await read(account(activities, record('i-2', [entry('cold', AT + 1000)])))).toMatchObject({
    scaleOuts: [{ instance: 'i-1', outcome: 'unrecorded', steps: {} }, { instance: 'i-2' }],
    summary: { count: 2, hitRate: 0.5, medianSeconds: 20 },
    notices: [expect.stringMatching(/^No agent recorded these.*: i-1\.$/)],
  });
});

test('each entry of a reused instance goes with its own launch', async () => {
  const times = [AT, AT + MINUTE, AT + 2 * MINUTE];
  const activities = times.map((at, index) => activity(index ? 'wake' : 'new', 'i-1', at, 9)).reverse();
  const entries = [entry('cold', times[0]), entry('warm', times[2], { readyAt: times[2] + 25_000 })];
  const { scaleOuts } = await read(account(activities, record('i-1', entries)));
  expect(scaleOuts.map(({ secondsToReady }) => secondsToReady)).toEqual([20, undefined, 25]);
});

test('warmings and launches that EC2 refused are no scale-outs', async () => {
  const refusedWake = activity('wake', 'i-1', AT, 0, failed('InsufficientInstanceCapacity', 'Failed'));
  const activities = [
    refusedWake,
    activity('warm', 'i-1', AT, 90),
    activity('new', undefined, AT, 0, failed('quota', 'Failed')),
  ];
  expect(await read(account(activities))).toMatchObject({ scaleOuts: [], groups: [], summary: { hitRate: null } });
});

test('each group is sized by its own bursts and warmings, and only those with a pool are in the total', async () => {
  const burst = [0, 30, 200].map((seconds, index) => activity('wake', `i-a${index}`, AT + seconds * 1000, 9));
  const tags = [...OWNED, { Key: 'kwarm/role', Value: 'control-plane' }];
  const history = await read(
    account([...burst, activity('warm', 'i-a9', AT, 100)], undefined, {
      plain: { activities: [activity('new', 'i-b0', AT, 9)], group: { WarmPoolConfiguration: undefined } },
      master: { activities: [activity('new', 'i-c0', AT, 9)], group: { Tags: tags } },
    }),
  );
  expect(history).toMatchObject({
    groups: [
      { group: 'gpu', hasPool: true, hitRate: 1, coveringPoolSize: 2, refillSeconds: 100 },
      { group: 'plain', hasPool: false, hitRate: 0, coveringPoolSize: 1, isRefillAssumed: true },
    ],
    summary: { count: 3, hitRate: 1 },
  });
});

test('records outlive their group, and are then timed from the agent', async () => {
  expect(await read(account([], record('i-1', [entry('warm', AT)], 'gone')))).toMatchObject({
    scaleOuts: [{ group: 'gone', start: 'warm', timedFrom: 'agent', secondsToReady: 5 }],
    groups: [{ group: 'gone', hitRate: 1, medianSeconds: null }],
    notices: [expect.stringContaining('has been deleted')],
  });
});

describe('an untrusted record', () => {
  const LAUNCH = [activity('new', 'i-1', AT, 9)];
  const KEY = Object.keys(record('i-1', []))[0];

  test('can add no scale-out to a group, nor move one to another', async () => {
    const entries = [0, 1, 2].map((minutes) => entry('warm', AT + minutes * MINUTE));
    const cpu = { group: { CreatedTime: new Date(0) } };
    expect(await read(account(LAUNCH, record('i-1', entries, 'cpu'), { cpu }))).toMatchObject({
      scaleOuts: [{ group: 'gpu', start: 'cold' }],
      notices: [expect.stringMatching(/has no launch.*: i-1\.$/)],
    });
  });

  test.for([
    ['is no JSON', { [KEY]: '{' }],
    ['is of a later format', { [KEY]: '{"formatVersion":2}' }],
    ['has a time in the future', record('i-1', [entry('cold', AT, { readyAt: 1e18 })])],
    ['has a negative time', record('i-1', [entry('cold', AT, { calledAt: -1 })])],
    ['names no possible group', record('i-1', [entry('cold', AT)], '\u001b[2J')],
  ])('that %s is named, and its launch still counts', async ([, objects]) => {
    const { scaleOuts, notices } = await read(account(LAUNCH, objects));
    expect(scaleOuts).toMatchObject([{ outcome: 'unrecorded' }]);
    expect(notices).toContain('These records are damaged, or of a later kwarm: i-1.');
  });

  test('that is too large, or older than the period, is not read', async () => {
    const mocks = account(LAUNCH);
    const Contents = [
      { Key: KEY, Size: 2 ** 30, LastModified: new Date() },
      { Key: KEY.replace('i-1', 'i-2'), Size: 9, LastModified: new Date(NOW - 8 * DAY) },
    ];
    mocks.s3.on(ListObjectsV2Command).resolves({ Contents });
    await read(mocks);
    expect(listInputs(mocks.s3, GetObjectCommand)).toEqual([]);
  });
});

test('it pages past an old launch that is under way, and no further than the period', async () => {
  const mocks = account([]);
  const pages = [
    [activity('warm', 'i-1', NOW - 2 * DAY)],
    [activity('new', 'i-2', AT, 9)],
    [activity('new', 'i-3', NOW - 2 * DAY, 9)],
  ];
  mocks.autoScaling
    .on(DescribeScalingActivitiesCommand)
    .callsFake(({ NextToken = '0' }) => ({ Activities: pages[NextToken], NextToken: String(Number(NextToken) + 1) }));
  expect((await read(mocks, DAY)).scaleOuts).toMatchObject([{ instance: 'i-2' }]);
  expect(listInputs(mocks.autoScaling, DescribeScalingActivitiesCommand)).toHaveLength(3);
});

test('a period longer than the history is cut, with a notice', async () => {
  const { since, notices } = await read(account([]), 400 * DAY);
  expect({ days: Math.round((NOW - Date.parse(since)) / DAY), notices }).toEqual({
    days: 35,
    notices: ['The history goes back 35 days.'],
  });
});
