import { DescribeLifecycleHooksCommand } from '@aws-sdk/client-auto-scaling';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LAUNCH_HOOK } from '../../../src/api/names.js';
import * as inspect from '../../../src/operations/pools/inspect.js';
import * as pool from '../../../src/operations/roll/pool.js';
import { planPoolRoll } from '../../../src/operations/roll/warm-pools.js';
import { holding, mockPools } from '../pools/mock-pools.js';

const [READY, OUTDATED] = [holding('app:1'), holding('app:0')];
const STALE = { ...READY, isStale: true };
const WITHOUT_POOL = { group: { WarmPoolConfiguration: undefined } };

/** Gives the mock of `refreshPool`. */
function mockCluster(pools, applied = { kwarmVersion: '0.1.0' }) {
  onTestFinished(() => vi.restoreAllMocks());
  const { cloud, autoScaling } = mockPools(pools);
  autoScaling.on(DescribeLifecycleHooksCommand).resolves({ LifecycleHooks: [{ LifecycleHookName: LAUNCH_HOOK }] });
  vi.spyOn(inspect, 'connectToInspect').mockResolvedValue({ cloud, applied });
  return vi.spyOn(pool, 'refreshPool').mockResolvedValue([]);
}

test('it takes the stale and the outdated instances of pools, and none that serves', async () => {
  const serving = { ...STALE, state: 'InService' };
  const refresh = mockCluster({ gpu: { instances: [READY, STALE, OUTDATED, serving] }, plain: WITHOUT_POOL });
  const pending = await planPoolRoll({});
  expect(pending.instances).toMatchObject([{ id: 'i-a1' }, { id: 'i-a2', reason: 'outdated: it lacks app:1' }]);
  expect(refresh).not.toHaveBeenCalled();
  await pending.apply();
  expect(refresh.mock.calls).toMatchObject([[{}, { name: 'gpu' }, { ids: ['i-a1'], outdated: true }]]);
});

test('it keeps to the named groups, and refuses one that is unknown or has no pool', async () => {
  mockCluster({ cpu: { instances: [OUTDATED] }, gpu: { instances: [OUTDATED] }, plain: WITHOUT_POOL });
  expect((await planPoolRoll({ groups: ['gpu'] })).instances).toMatchObject([{ group: 'gpu' }]);
  await expect(planPoolRoll({ groups: ['gpu', 'plain'] })).rejects.toThrow('plain has no warm pool');
  await expect(planPoolRoll({ groups: ['gup'] })).rejects.toThrow('no group "gup"');
});

test('a suspended process is a notice in the plan, and stops the refresh of every pool', async () => {
  const suspended = { instances: [OUTDATED], group: { SuspendedProcesses: [{ ProcessName: 'Launch' }] } };
  const refresh = mockCluster({ cpu: { instances: [OUTDATED] }, gpu: suspended });
  const events = [];
  const pending = await planPoolRoll({ onEvent: (event) => events.push(event) });
  expect(events).toEqual([{ type: 'notice', message: expect.stringContaining('Launch suspended') }]);
  await expect(pending.apply()).rejects.toThrow('gpu cannot be rolled');
  expect(refresh).not.toHaveBeenCalled();
});

test("one pool's failure holds up no other, and is the error", async () => {
  const refresh = mockCluster({ cpu: { instances: [OUTDATED] }, gpu: { instances: [OUTDATED] } });
  refresh.mockRejectedValueOnce(new Error('The canary failed.'));
  await expect((await planPoolRoll({})).apply()).rejects.toThrow(/^The canary failed\.\nNo pool has fewer/);
  expect(refresh).toHaveBeenCalledTimes(2);
});

test('it refuses a cluster that a later kwarm has updated', async () => {
  mockCluster({ gpu: {} }, { kwarmVersion: '99.0.0' });
  await expect(planPoolRoll({})).rejects.toThrow('Upgrade kwarm');
});
