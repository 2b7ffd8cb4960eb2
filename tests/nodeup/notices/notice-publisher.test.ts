import { expect, test, vi } from 'vitest';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { readEc2Notice } from '../../../src/nodeup/notices/ec2-notices.js';
import { NoticePublisher } from '../../../src/nodeup/notices/notice-publisher.js';
import { fakeTime, recordingLog, untilTestEnds } from '../fakes.js';

const SPOT = { 'spot/instance-action': '{"action":"terminate","time":"2030-01-21T09:02:00Z"}' };
const REBALANCE = { 'events/recommendations/rebalance': '{"noticeTime":"2030-01-21T08:50:00Z"}' };
const events = (...all) => ({
  'events/maintenance/scheduled': JSON.stringify(all.map(([NotBefore, State = 'active']) => ({ NotBefore, State }))),
});
const [NEAR, FAR] = ['21 Jan 2030 09:19:00 GMT', '21 Jan 2030 09:21:00 GMT'];

test.each([
  [{}, undefined],
  [events(), undefined],
  [events([NEAR, 'completed'], [NEAR, 'canceled']), undefined],
  [events([FAR]), 'MaintenanceScheduled'],
  [events([FAR], [NEAR]), 'MaintenanceDue'],
  [events(['soon']), 'MaintenanceDue'],
  [{ ...REBALANCE, ...events([FAR]) }, 'RebalanceRecommendation'],
  [{ ...REBALANCE, ...SPOT, ...events([NEAR]) }, 'SpotInterruption'],
])('at nine, the metadata %j means %s', async (values, notice) => {
  const metadata = { read: async (path) => values[path] };
  expect(await readEc2Notice(metadata, new Date('2030-01-21T09:00:00Z'), untilTestEnds())).toBe(notice);
});

function relaying(conditions = []) {
  const pass = fakeTime();
  const values = {};
  const node = { status: { conditions } };
  const kube = {
    get: vi.fn(async () => node),
    setCondition: vi.fn(async (_path, condition) => void (node.status.conditions = [condition])),
  };
  const metadata = { read: vi.fn(async (path) => values[path]) };
  const log = recordingLog();
  new NoticePublisher({ metadata, kube, readNodeName: async () => 'i-1', clock, log })
    .relayEc2Notices(untilTestEnds())
    .catch(() => undefined);
  const written = () => kube.setCondition.mock.calls.map(([, { reason }]) => reason);
  return { pass, values, kube, metadata, log, written };
}

test('a node with no notice reads its Node once, and writes nothing', async () => {
  const { pass, kube, written } = relaying();
  await pass(600);
  expect({ reads: kube.get.mock.calls.length, written: written() }).toEqual({ reads: 1, written: [] });
});

test('a notice is written once, as soon as the API is back', async () => {
  const { pass, values, kube, log, written } = relaying();
  await pass(1);
  Object.assign(values, SPOT);
  for (let count = 0; count < 3; count++) kube.get.mockRejectedValueOnce(new Error('refused'));
  await pass(60);
  expect(written()).toEqual(['SpotInterruption']);
  expect(log.lines.filter((line) => line.startsWith('warn'))).toHaveLength(1);
});

test('a notice from before a reboot is withdrawn', async () => {
  const { pass, written } = relaying([{ type: 'KwarmInstanceNotice', status: 'True', reason: 'MaintenanceDue' }]);
  await pass(1);
  expect(written()).toEqual(['Withdrawn']);
});

test('a metadata service that fails withdraws nothing', async () => {
  const { pass, values, metadata, written } = relaying();
  Object.assign(values, SPOT);
  await pass(6);
  metadata.read.mockRejectedValue(new Error('HTTP 503'));
  await pass(60);
  expect(written()).toEqual(['SpotInterruption']);
});
