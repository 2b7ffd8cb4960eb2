import { expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';

// Nothing boots, so no controller answers the terminating hook. Its timeout is longer than any wait here.
const lab = await labForSuite({ boots: () => false });
const cluster = new Cluster(lab, 'unattended.lab.test');
const instances = (group) => lab.instances(cluster.groupName(group));
const inState = (state, group) => instances(group).filter(({ lifecycleStates }) => lifecycleStates.at(-1) === state);
const listPowerStates = (some) => [...new Set(some.map(({ state }) => state))];

async function leaveOneInTheHook(group) {
  await cluster.scale(0, group);
  await until('the hook', () => inState('Terminating:Wait', group).length === 1);
}

test('a roll takes its own instances through the terminating hook', async () => {
  delete cluster.spec.nodeTerminationHandler;
  for (const name of ['doomed', 'other']) cluster.groups[name] = { ...cluster.groups.nodes };
  Object.assign(cluster.groups.nodes, {
    minSize: 1,
    maxSize: 2,
    warmPool: { reuseOnScaleIn: true, enableLifecycleHook: false },
  });
  await cluster.apply();
  await until('the pool', () => inState('Warmed:Stopped').length === 1);
  const [old, [serving]] = [instances(), inState('InService')];
  // No agent runs to report that its instance serves.
  const unchecked = ['--cloudonly', '--validation-timeout=6s', '--fail-on-validate-error=false', '--validate-count=1'];
  const roll = ['rolling-update', 'cluster', '--yes', '--force', '--instance-group=nodes', ...unchecked];
  await cluster.kwarm(roll, { timeout: 80_000 });
  await serving.reaches('Terminated', { seconds: 30 });
  expect(serving.lifecycleStates).toContain('Terminating:Wait');
  await expect.poll(() => listPowerStates(old)).toEqual(['terminated']);
}, 100_000);

test('a pool is turned off while one of its instances waits in the hook', async () => {
  const [warm] = await until('the pool', () => inState('Warmed:Stopped').length > 0 && inState('Warmed:Stopped'));
  cluster.groups.nodes.warmPool.maxSize = 1;
  await cluster.apply();
  await warm.reaches('Warmed:Terminating:Wait');
  delete cluster.groups.nodes.warmPool;
  await cluster.apply();
  expect(warm.lifecycleStates.at(-1)).toBe('Warmed:Terminated');
}, 100_000);

test('delete ig and delete cluster wait for no hook', async () => {
  for (const group of ['doomed', 'other']) {
    await cluster.scale(1, group);
    await until('a node', () => inState('InService', group).length === 1);
    await leaveOneInTheHook(group);
  }
  await cluster.kwarm(['delete', 'ig', 'doomed', '--yes']);
  await cluster.update();
  expect({ doomed: listPowerStates(instances('doomed')), other: listPowerStates(instances('other')) }).toEqual({
    doomed: ['terminated'],
    other: ['running'],
  });
  await cluster.delete();
  expect(listPowerStates(['nodes', 'other'].flatMap((group) => instances(group)))).toEqual(['terminated']);
}, 100_000);
