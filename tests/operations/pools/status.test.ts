import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { checkPools } from '../../../src/operations/pools/status.js';
import { surveyPool } from '../../../src/refresh/survey.js';
import { listInputs } from '../../aws/mock-cloud.js';
import { holding, mockPools, published } from './mock-pools.js';

const READY = holding('app:1');
const OUTDATED = holding('app:0');
const WARMING = { state: 'Warmed:Pending:Wait' };
const RELEASED = { report: { imagesPulled: 3, imagesWanted: 3 } };
const SELECTING = published(['app:1'], { imagesFrom: [{ namespace: 'a', matchLabels: {} }], refresh: 'Automatic' });

const settings = (MinSize) => ({ MinSize, PoolState: 'Stopped', ReuseOnScaleIn: false });
const SURGING = {
  size: 4,
  record: {
    refresh: {
      renewedAt: 0,
      stated: settings(2),
      sent: [{ settings: settings(4), surge: 2 }],
      phase: 'replacing',
      selection: { ids: [], outdated: true },
      terminatesAll: false,
      attempt: { number: 1, content: '', earlierInstances: [], lastFailedLaunchAt: 0 },
    },
  },
};

const reporting = (instance, more) => ({ ...instance, report: { ...instance.report, ...more } });
const launch = (StatusCode, id, minutesAgo) => ({
  StatusCode,
  Description: `Launching a new EC2 instance into warm pool${id ? `: ${id}` : '.'}`,
  StatusMessage: `AWS says ${StatusCode}`,
  StartTime: new Date(Date.now() - minutesAgo * 60_000),
});

const listStatuses = async (pools) => (await checkPools(mockPools(pools).cloud)).map(({ status }) => status);
const check = async (gpu) => (await checkPools(mockPools({ gpu }).cloud))[0];

test('each instance of the pool counts once, and none that serves, leaves or is gone', async () => {
  const others = [{ state: 'InService' }, { state: 'Warmed:Terminating' }, { isGone: true }];
  const instances = [READY, OUTDATED, OUTDATED, { ...READY, isStale: true }, WARMING];
  const gpu = { size: 5, instances: [...instances, ...others.map((each) => ({ ...READY, ...each }))] };
  expect(JSON.stringify(await listStatuses({ gpu }))).toBe(
    '[{"group":"gpu","wanted":5,"ready":1,"outdated":2,"stale":1,"warming":1,"lastError":null}]',
  );
});

test('the rows are the pools that are to stay, by name, and the reports are listed once for all', async () => {
  const { cloud, s3 } = mockPools({
    gpu: { instances: [READY] },
    cpu: { instances: [READY] },
    plain: { group: { WarmPoolConfiguration: undefined } },
    leaving: { group: { WarmPoolConfiguration: { Status: 'PendingDelete' } } },
  });
  expect((await checkPools(cloud)).map(({ status }) => status.group)).toEqual(['cpu', 'gpu']);
  expect(listInputs(s3, ListObjectsV2Command).map(({ Prefix }) => Prefix)).toEqual([
    'c.io/reports/latest/',
    'c.io/reports/abandoned/',
  ]);
});

test('each check asks EC2 anew, so that an instance launched during a watch counts', async () => {
  const gpu = { instances: [READY] };
  const { cloud } = mockPools({ gpu });
  await checkPools(cloud);
  gpu.instances.push(READY);
  expect(await checkPools(cloud)).toMatchObject([{ status: { ready: 2 }, problem: undefined }]);
});

test.for([
  ['sound', published(['app:1'])],
  ['damaged', '['],
])("a refresh's surge is not wanted, where the content is %s", async ([, content]) => {
  expect(await listStatuses({ gpu: { ...SURGING, content } })).toMatchObject([{ wanted: 2 }]);
});

test.for([
  ['before any update', null],
  ['once the content is published', published(['app:1'])],
])('parked instances with the agent of 0.1.0 are stale %s', async ([, content]) => {
  const statuses = await listStatuses({ gpu: { content, instances: [RELEASED, RELEASED] } });
  expect(statuses).toMatchObject([{ ready: 0, outdated: 0, stale: 2, lastError: null }]);
});

test("one pool's trouble is in its own row, and none of its instances passes for ready", async () => {
  const statuses = await listStatuses({
    damaged: { content: '[', instances: [READY] },
    sound: { instances: [READY] },
    throttled: { error: 'Rate exceeded', instances: [READY] },
  });
  expect(statuses).toMatchObject([
    { ready: 0, outdated: 1, lastError: expect.stringContaining('damaged.yaml is damaged') },
    { ready: 1, lastError: null },
    { ready: 0, wanted: 2, lastError: 'Rate exceeded' },
  ]);
});

test("a failed refresh's cause is shown once, until the content changes or nothing is left to refresh", async () => {
  const { contentHash } = await surveyPool(mockPools({ gpu: {} }).cloud.configBase, 'gpu', []);
  const lastError = 'The new instance i-9 failed: app:1 not found';
  const failed = {
    record: { lastError, failures: { content: contentHash, count: 1, at: 0 } },
    activities: [launch('Cancelled', 'i-9', 1)],
    abandoned: { 'i-9': 'app:1 not found' },
  };
  const statuses = await listStatuses({
    changed: { ...failed, content: published(['app:2']), instances: [OUTDATED, OUTDATED] },
    full: { ...failed, instances: [OUTDATED, OUTDATED] },
    ready: { ...failed, instances: [READY, READY] },
    short: { ...failed, instances: [OUTDATED] },
  });
  expect(statuses.map((status) => status.lastError)).toEqual([null, lastError, null, lastError]);
});

const ABANDONED = { activities: [launch('Cancelled', 'i-9', 5)], abandoned: { 'i-9': 'app:1 not found' } };
const failing = (image) => reporting(READY, { imageFailures: [{ image, reason: 'denied', at: 1 }] });

test.for([
  ['an abandoned launch', ABANDONED, 'The launch of i-9 failed: app:1 not found'],
  [
    'a launch that never reported',
    { activities: ABANDONED.activities },
    'The launch of i-9 failed: AWS says Cancelled',
  ],
  ['a launch that EC2 refused', { activities: [launch('Failed', '', 5)] }, 'A launch failed: AWS says Failed'],
  [
    'a success since a failure',
    { ...ABANDONED, activities: [launch('Successful', 'i-8', 1), ...ABANDONED.activities] },
    null,
  ],
  ['a failure that left the pool full', { ...ABANDONED, instances: [READY, READY] }, null],
  [
    'a pull that two instances retry',
    { instances: [WARMING, WARMING].map((each) => reporting(each, { reason: 'connection refused' })) },
    'i-a0: connection refused',
  ],
  ['a full disk', { instances: [reporting(READY, { diskPressure: true, reason: '98% used' })] }, 'i-a0: 98% used'],
  ['an old error of an instance that is ready', { instances: [reporting(READY, { reason: 'slow' })] }, null],
  ['an error of a serving instance', { instances: [reporting({ state: 'InService' }, { reason: 'slow' })] }, null],
  [
    'an earlier tag that is gone',
    { content: published(['app:1'], { previousImages: ['app:0'] }), instances: [failing('app:0')] },
    'The earlier tag app:0 is left out: denied',
  ],
  ['a failure of an image that has left', { instances: [failing('chat:1')] }, null],
  [
    'more errors than a row can hold',
    { content: SELECTING, workloads: { images: [], errors: [...'abcdefg'] } },
    'a; b; c; d; e; and 2 more',
  ],
])('after %s, lastError says what still holds', async ([, pool, lastError]) => {
  expect((await check(pool)).status.lastError).toBe(lastError);
});

test("a workload's image that cannot be pulled is named by its workload, and the pool is ready without it", async () => {
  const workloads = {
    images: [{ name: 'chat:1', workloads: ['Deployment a/chat'] }],
    errors: ['CronJob a/x: too many'],
  };
  expect(await check({ content: SELECTING, workloads, instances: [failing('chat:1'), READY] })).toMatchObject({
    status: { ready: 2, lastError: 'Deployment a/chat: chat:1 is left out: denied; CronJob a/x: too many' },
    problem: undefined,
  });
});

test('a problem gives the counts, what to run, and the error', async () => {
  const { problem } = await check({ ...ABANDONED, size: 3, instances: [READY, OUTDATED, WARMING] });
  expect(problem).toBe(
    'has 1 of 3 instances ready, 1 outdated, 1 warming; run `kwarm rolling-update warmpool --yes`. ' +
      'Last error: The launch of i-9 failed: app:1 not found',
  );
});

test.for([
  ['is filling', { instances: [WARMING] }, 'kwarm get instances --watch'],
  ['is of 0.1.0', { content: null, instances: [RELEASED] }, 'run `kwarm update cluster --yes`, then'],
  ['is being refreshed', { ...SURGING, instances: [OUTDATED] }, 'a refresh has begun'],
  ['refreshes itself', { content: SELECTING, instances: [OUTDATED] }, 'wait for the controller'],
  [
    'is stale',
    { content: SELECTING, instances: [{ ...READY, isStale: true }] },
    '; run `kwarm rolling-update warmpool',
  ],
  [
    'is running',
    { group: { WarmPoolConfiguration: { MinSize: 1, PoolState: 'Running' } }, instances: [OUTDATED] },
    'pull what they lack',
  ],
  ['has no hook', { instances: [reporting(OUTDATED, { phase: 'preparing' })] }, 'enable the lifecycle hook'],
])('a pool that %s gets advice that suits it', async ([, pool, advice]) => {
  expect((await check(pool)).problem).toContain(advice);
});

const failedWake = (id, hoursAgo) => ({
  StatusCode: 'Failed',
  Description: `Launching a new EC2 instance from warm pool: ${id}`,
  StatusMessage: 'Insufficient capacity. Launching EC2 instance failed.',
  // The virtual clock is at 0.
  StartTime: new Date(-hoursAgo * 3_600_000),
});

test('parked instances that could not start are named for a day, although the pool has refilled', async () => {
  const activities = [
    launch('Successful', 'i-8', 1),
    failedWake('i-3', 7),
    failedWake('i-2', 8),
    failedWake('i-1', 25),
  ];
  expect((await check({ instances: [READY, READY], activities })).status.failedWakes).toBe(
    'The parked instance i-3, like 1 before it, could not start at 1969-12-31T17:00Z and was terminated: ' +
      'AWS lacks capacity (Insufficient capacity.)',
  );
});

test.for([
  [0.5, [READY, READY], true],
  [2, [READY, READY], false],
  [2, [READY], true],
])(
  'a wake that failed %d hours ago is an error for an hour, or while the pool is short',
  async ([hours, instances, isError]) => {
    const { status } = await check({ instances, activities: [failedWake('i-1', hours)] });
    expect(status.lastError).toBe(isError ? status.failedWakes : null);
  },
);

test('a scale-out that the quota refuses is named, although the pool is full', async () => {
  const activities = [{ ...launch('Failed', '', 1), StatusMessage: 'VcpuLimitExceeded' }];
  const { status } = await check({ instances: [READY, READY], activities, group: { DesiredCapacity: 1 } });
  expect(status.lastError).toBe('A launch failed: the vCPU quota is used up (VcpuLimitExceeded)');
});

test.for([
  ['User suspended at 2026-10-01T08:00:00Z', /^launches are suspended .*no Launch in suspendProcesses$/],
  ['Any other text', /^AWS has suspended launches.*Any other text.*`kwarm update cluster --yes`$/],
])('launches that are suspended with "%s" are shown with the cure', async ([SuspensionReason, pattern]) => {
  const group = { SuspendedProcesses: [{ ProcessName: 'Launch', SuspensionReason }] };
  expect((await check({ instances: [READY, READY], group })).status.lastError).toMatch(pattern);
});
