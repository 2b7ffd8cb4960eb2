import { DescribeScalingActivitiesCommand } from '@aws-sdk/client-auto-scaling';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE, systemClock as clock } from '../../../src/clients/clock.js';
import { collectMetrics } from '../../../src/controller/metrics/collector.js';
import { Metrics } from '../../../src/controller/metrics/metrics.js';
import { PoolCounts } from '../../../src/controller/pool-counts.js';
import { checkPools } from '../../../src/operations/pools/status.js';
import { listCalls, listInputs } from '../../aws/mock-cloud.js';
import { fakeTime, recordingLog } from '../../nodeup/fakes.js';
import { holding, mockPools, published } from '../../operations/pools/mock-pools.js';
import { activity, entry, failed, record } from '../../pool/history/activities.js';
import { scrape, scrapeNonZero } from './series.js';

const READY = holding('app:1');
const COUNTERS = /^kwarm_\w+_(total|sum)\b/;
const WARM_START = {
  'kwarm_scaleouts_total{group="gpu",start="warm",outcome="ready"}': 1,
  'kwarm_scaleout_duration_seconds_sum{group="gpu",start="warm"}': 20,
};

/** An account with the group `gpu`. Each `lead` is a term of another controller. */
function cluster(more = {}) {
  const pass = fakeTime();
  vi.setSystemTime(new Date('2027-01-01'));
  const gpu = { size: 1, instances: [READY], activities: [], abandoned: {}, ...more };
  const [objects, log] = [{}, recordingLog()];
  const mocks = mockPools({ gpu }, objects);
  const context = {
    ...mocks.cloud,
    clusterId: 'id',
    clock,
    log,
    pools: {},
    readTemplateVersion: async () => undefined,
  };

  async function lead() {
    const [metrics, term] = [new Metrics(), new AbortController()];
    const work = collectMetrics({ ...context, metrics, counts: new PoolCounts(context) }, term.signal);
    const end = () => (term.abort(), work);
    onTestFinished(end);
    await pass(1);
    return { registry: metrics.registry, end };
  }

  /** A scale-out from the pool, which is Ready after 20 s. */
  async function wake(id) {
    const at = Date.now();
    gpu.instances.push({ id, state: 'InService' });
    gpu.activities.unshift(activity('wake', id, at));
    await pass(20);
    gpu.activities[0] = activity('wake', id, at, 19);
    Object.assign(objects, record(id, [entry('warm', at)]));
  }
  return { ...mocks, gpu, log, pass, lead, wake };
}

const FAILED_PULL = { state: 'InService', report: { imageFailures: [{ image: 'bad:1', reason: 'denied', at: 5 }] } };

test.for([
  [
    'of every kind',
    {
      size: 5,
      instances: [READY, holding('app:0'), { ...READY, isStale: true }, { state: 'Warmed:Pending:Wait' }, FAILED_PULL],
    },
    { ready: 1, outdated: 1, stale: 1, warming: 1 },
  ],
  ['that 0.1.0 parked', { instances: [{ report: { imagesPulled: 3 } }] }, { stale: 1 }],
  [
    'in a subnet that the group has left',
    { instances: [{ ...READY, ec2: { SubnetId: 'subnet-1' } }], group: { VPCZoneIdentifier: 'subnet-2' } },
    { stale: 1 },
  ],
  [
    'that were launched for a capacity reservation which the group has left',
    { instances: [READY, { ...READY, ec2: { Tags: [{ Key: 'kwarm/capacity-reservation', Value: 'cr-1' }] } }] },
    { ready: 1, stale: 1 },
  ],
  [
    'that lack an image which a serving node cannot pull either',
    {
      content: published(['app:1'], { imagesFrom: [{ namespace: 'a', matchLabels: {} }] }),
      workloads: { images: [{ name: 'bad:1', workloads: ['Deployment a/b'] }], previous: [], errors: [] },
      instances: [READY, FAILED_PULL],
    },
    { ready: 1 },
  ],
])('the gauges agree with `get warmpools` on instances %s', async ([, gpu, expected]) => {
  const { cloud, lead } = cluster(gpu);
  const [{ status }] = await checkPools(cloud);
  const states = ['ready', 'outdated', 'stale', 'warming'];
  expect(status).toMatchObject(expected);
  expect(await scrape(await lead(), /^kwarm_pool/)).toEqual({
    'kwarm_pool_wanted_instances{group="gpu"}': status.wanted,
    'kwarm_pool_failed_instances{group="gpu"}': 0,
    ...Object.fromEntries(states.map((state) => [`kwarm_pool_instances{group="gpu",state="${state}"}`, status[state]])),
  });
});

const NO_AGENT = 'The agent did not start: Cannot download node.tar.gz (exit status 1)';
const parkedIn = (phase, reason) => ({ report: { phase, reason, images: [] } });

test.for([
  ['whose agent had not started yet', { instances: [parkedIn('preparing', NO_AGENT)] }, 1],
  ['whose bootstrap script gave up', { instances: [{}], abandoned: { 'i-a0': NO_AGENT } }, 1],
  ['whose agent gave up', { instances: [parkedIn('failed', 'Cannot pull app:1')] }, 1],
  ['that is still pulling', { instances: [parkedIn('preparing')] }, 0],
  ['that warmed, and cannot pull a later image', { instances: [parkedIn('warm', 'Cannot pull app:1')] }, 0],
  ['that failed under earlier settings', { instances: [{ ...parkedIn('failed', 'bad hook'), isStale: true }] }, 0],
])('whether a parked instance %s counts as failed', async ([, gpu, expected]) => {
  expect(await scrape(await cluster(gpu).lead(), /^kwarm_pool_failed/)).toEqual({
    'kwarm_pool_failed_instances{group="gpu"}': expected,
  });
});

test('a series is at 0 before it counts, and a scale-out and a warming count once', async () => {
  const { gpu, lead, wake, pass } = cluster();
  const leader = await lead();
  const before = await scrape(leader, COUNTERS);
  expect(new Set(Object.values(before))).toEqual(new Set([0]));
  await wake('i-1');
  gpu.activities.unshift(activity('warm', 'i-2', Date.now()));
  await pass(3600);
  gpu.activities[0] = activity('warm', 'i-2', Date.now() - 60 * MINUTE, 3600);
  await pass(7200);
  expect(Object.keys(await scrape(leader, COUNTERS))).toEqual(Object.keys(before));
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual({
    ...WARM_START,
    'kwarm_warming_duration_seconds_sum{group="gpu"}': 3600,
  });
});

test('a new leader does not count again what the last one did, whose series go', async () => {
  const { lead, wake, pass } = cluster();
  const first = await lead();
  await wake('i-1');
  await pass(60);
  expect(await scrapeNonZero(first, COUNTERS)).toEqual(WARM_START);
  await first.end();
  expect(await scrape(first, /group=|_leader/)).toEqual({ kwarm_controller_leader: 0 });

  const second = await lead();
  await pass(60);
  expect(await scrapeNonZero(second, COUNTERS)).toEqual({});
});

test('a launch that began under the last leader counts when it ends', async () => {
  const { gpu, lead, pass } = cluster();
  const at = Date.now() - 50 * MINUTE;
  gpu.activities.push(activity('warm', 'i-1', at));
  const leader = await lead();
  await pass(599);
  gpu.activities[0] = activity('warm', 'i-1', at, 3600);
  await pass(30);
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual({ 'kwarm_warming_duration_seconds_sum{group="gpu"}': 3600 });
});

test('a scale-out that no agent records counts as such once it can no longer be pending', async () => {
  const { gpu, lead, pass } = cluster();
  const leader = await lead();
  gpu.activities.push(activity('wake', 'i-1', Date.now(), 9));
  await pass(19 * 60);
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual({});
  await pass(3600);
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual({
    'kwarm_scaleouts_total{group="gpu",start="warm",outcome="unrecorded"}': 1,
  });
});

test.for([
  ['image', 'i-1', 'ABANDON', 'Cannot pull app:1: it does not exist'],
  ['disk', 'i-1', 'ABANDON', 'Cannot pull app:1: it does not fit on the disk: 3 GiB'],
  ['artifact', 'i-1', 'ABANDON', 'Cannot fetch s3://models/v1/: denied'],
  ['join', 'i-1', 'ABANDON', 'The controller refuses the join: no'],
  ['bootstrap', 'i-1', 'ABANDON', 'The agent did not start: Node.js cannot be downloaded'],
  ['setup', 'i-1', 'ABANDON', 'anything"} 1\nthat an instance writes'],
  ['timeout', 'i-1', 'Lifecycle Action with token 1 was abandoned: Heartbeat Timeout'],
  ['other', 'i-1', 'The instance was terminated during its launch'],
  ['capacity', undefined, 'We currently do not have sufficient g5.xlarge capacity in the Availability Zone'],
  ['quota', undefined, 'You have requested more vCPU capacity than your current vCPU limit of 0 allows'],
  ['reservation', undefined, 'ReservationCapacityExceeded'],
  ['refused', undefined, "The image id 'ami-1' does not exist"],
])('a failed launch is counted once with the cause %s', async ([cause, id, message, reason]) => {
  const { gpu, lead, pass } = cluster({ instances: [] });
  const leader = await lead();
  gpu.activities.push(activity('warm', id, Date.now(), 5, failed(message)));
  if (reason) gpu.abandoned[id] = reason;
  await pass(600);
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual({
    [`kwarm_abandoned_launches_total{group="gpu",into="pool",cause="${cause}"}`]: 1,
  });
});

test('a wake that EC2 refuses once it is under way is no scale-out, and nothing goes on waiting for its record', async () => {
  const { gpu, s3, lead, pass } = cluster();
  const leader = await lead();
  const at = Date.now();
  gpu.activities.push(activity('wake', 'i-1', at));
  await pass(60);
  gpu.activities[0] = activity('wake', 'i-1', at, 60, failed('InsufficientInstanceCapacity', 'Failed'));
  await pass(60);
  s3.resetHistory();
  await pass(600);
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual({
    'kwarm_abandoned_launches_total{group="gpu",into="service",cause="capacity"}': 1,
  });
  expect(listInputs(s3, ListObjectsV2Command).filter(({ Prefix }) => Prefix.includes('scaleouts'))).toEqual([]);
});

test("a deleted pool's gauges go, and a deleted group's series", async () => {
  const { gpu, lead, pass } = cluster();
  const leader = await lead();
  gpu.group = { WarmPoolConfiguration: undefined };
  await pass(30);
  expect(await scrape(leader, /^kwarm_pool/)).toEqual({});
  gpu.group = { Status: 'Delete in progress' };
  await pass(30);
  expect(await scrape(leader, /group=/)).toEqual({});
});

test('a pool that cannot be read shows no old figures, stops the timestamp, and still has its launches counted', async () => {
  const { gpu, lead, wake, pass } = cluster();
  const leader = await lead();
  gpu.error = 'Rate exceeded';
  await pass(90);
  const stamp = await scrape(leader, /timestamp/);
  await wake('i-1');
  await pass(90);
  expect(await scrape(leader, /^kwarm_pool|timestamp/)).toEqual(stamp);
  expect(await scrapeNonZero(leader, COUNTERS)).toEqual(WARM_START);
});

test('a scrape calls nothing, and a group at rest has its launches read every five minutes', async () => {
  const { autoScaling, ec2, s3, lead, pass, log } = cluster();
  const leader = await lead();
  await pass(60);
  const mocks = [autoScaling, ec2, s3];
  for (const mock of mocks) mock.resetHistory();
  await scrape(leader);
  expect(mocks.flatMap(listCalls)).toEqual([]);
  await pass(600);
  expect(listInputs(autoScaling, DescribeScalingActivitiesCommand)).toHaveLength(2);
  expect(listCalls(autoScaling)).toHaveLength(20 + 10 + 2);
  expect(log.lines).toEqual([]);
});
