import { expect, test } from 'vitest';
import { formatPoolTable } from '../../../src/cli/output/pools.js';
import { checkPools } from '../../../src/operations/pools/status.js';
import { mockPools, published } from './mock-pools.js';

const spareNodes = { count: 2, image: 'pause:3', nodeSelector: {}, taints: [], staticPods: [] };
const SERVING = { state: 'InService' };

async function check(spareReport, instances = [SERVING]) {
  const pools = { gpu: { size: 0, content: published([], { spareNodes }), instances }, plain: { size: 0 } };
  return checkPools(mockPools(pools, { 'c.io/warmpools/spare-nodes.json': spareReport }).cloud);
}
const reporting = (gpu) => JSON.stringify({ formatVersion: 1, groups: { gpu } });

test('a reported spare node counts while its instance is in service, and a shortfall fails no validation', async () => {
  const instances = [SERVING, SERVING, { state: 'Terminating:Wait' }, { ...SERVING, isGone: true }];
  const [gpu, plain] = await check(reporting({ ready: ['i-a0', 'i-a2', 'i-a3', 'i-old'] }), instances);
  expect(gpu).toMatchObject({ status: { spareNodes: { wanted: 2, ready: 1 }, lastError: null }, problem: undefined });
  expect(plain.status).not.toHaveProperty('spareNodes');
});

test.each([
  ['is missing', undefined, /^Spare nodes: the controller has not reported.*rolling-update cluster/],
  ['is damaged', '{', /has not reported/],
  ['has a later format', '{"formatVersion":2}', /has format 2.*Upgrade kwarm/],
  ['has an error', reporting({ ready: [], error: 'exceeded quota' }), /^Spare nodes: exceeded quota$/],
])('where the report %s, the last error says so', async (_what, report, error) => {
  const [{ status }] = await check(report);
  expect(status).toMatchObject({ spareNodes: { wanted: 2, ready: 0 }, lastError: expect.stringMatching(error) });
});

test('the table has a column for spare nodes only if a pool has some', async () => {
  const [gpu, plain] = (await check(reporting({ ready: ['i-a0'] }))).map(({ status }) => status);
  expect(formatPoolTable([gpu, plain])).toMatch(/WARMING +SPARE +LAST-ERROR\ngpu .* 1\/2\nplain .* 0\/0\n$/);
  expect(formatPoolTable([plain])).toMatch(/WARMING +LAST-ERROR\n/);
});
