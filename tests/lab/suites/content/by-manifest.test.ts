import { expect, onTestFinished, test } from 'vitest';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { fillDisk, listIds, PATIENTLY, ServingCluster } from './serving-cluster.js';

// The cases follow one cluster through a deploy, in order.
const lab = await labForSuite();
const cluster = new ServingCluster(lab, 'manifest.lab.test', { keepPrevious: 1 });
const validatePools = (...flags) =>
  cluster.kwarm(['validate', 'cluster', '--pools', ...flags], { reject: false, all: true });

test('a new tag makes the parked instance outdated, and nothing stale', async () => {
  await cluster.push('app:2');
  cluster.listImages('app:2');
  expect((await cluster.updateFromFile()).impact).toMatchObject([
    { group: 'nodes', serving: 'none', parked: 'refresh', reasons: [expect.stringMatching(/\/app: 1 -> 2$/)] },
  ]);
  expect(await cluster.plan(), 'without --yes, nothing is stored').toEqual([]);

  await cluster.updateFromFile('--yes');
  await cluster.expectFullPool({ ready: 0, outdated: 1 });
  expect(await cluster.instanceStatus(cluster.serving)).toMatchObject({ upToDate: true });
  expect(await validatePools()).toMatchObject({ exitCode: 1, all: expect.stringContaining('outdated') });
  expect(cluster.instances()).toHaveLength(2);
});

test('a replacement whose disk is nearly full does not count as ready, and costs the pool nothing', async () => {
  const before = listIds(cluster.parked());
  const { command, replacement } = await cluster.startRefresh();
  const isItsPull = ({ client }) => client === replacement.address;
  const endStall = lab.registry.stall(0, isItsPull);
  onTestFinished(endStall);
  await until('its first pull', () => lab.registry.requests.some(isItsPull));
  await fillDisk(replacement, 5);
  endStall();

  await expect(command).rejects.toMatchObject({ exitCode: 1, stderr: expect.stringContaining('disk') });
  await cluster.expectFullPool({ ready: 0, outdated: 1, lastError: expect.stringContaining('disk') });
  expect(listIds(cluster.parked())).toEqual(before);
});

test('a refresh warms the replacement first, and meanwhile the plan is empty', async () => {
  const [old] = cluster.parked();
  const letPark = lab.hold(cluster.groupName(), 'Warmed:Pending:Proceed');
  onTestFinished(letPark);
  const { command, replacement } = await cluster.startRefresh();
  expect(await cluster.plan()).toEqual([]);
  await replacement.reaches('Warmed:Pending:Proceed');
  expect(await cluster.poolStatus()).toMatchObject({ wanted: 1, ready: 0, outdated: 1, stale: 0, warming: 1 });
  expect(old.state).toBe('stopped');

  letPark();
  await command;
  await cluster.expectFullPool();
  expect(cluster.instances().at(-1).id, 'the last launch').toBe(replacement.id);
  // If both replicas of CoreDNS began on the worker, the controller moves one at about this time.
  const { exitCode, all } = await validatePools('--wait', '1m');
  expect(exitCode, all).toBe(0);
  expect(await cluster.plan()).toEqual([]);
});

test('the serving node has pulled the new tag by itself, and keeps the earlier one', async () => {
  await expect.poll(() => cluster.imagesOn(cluster.serving, { pinned: true }), PATIENTLY).toEqual(['app:1', 'app:2']);
});

test('the next scale-out runs the new tag, and the earlier one for a rollback, with no registry request', async () => {
  await cluster.expectWarmStart('app:2', 'app:1');
});
