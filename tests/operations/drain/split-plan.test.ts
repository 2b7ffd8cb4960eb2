import { ResumeProcessesCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { autoscalingGroup } from '../../../src/aws/autoscaling/group.js';
import { lifecycleHook } from '../../../src/aws/autoscaling/lifecycle-hook.js';
import { warmPool } from '../../../src/aws/autoscaling/warm-pool.js';
import { withEmptyCache } from '../../../src/aws/cloud.js';
import { splitPlanAroundDrain } from '../../../src/operations/drain/split-plan.js';
import { listInputs } from '../../aws/mock-cloud.js';
import { asg, draining } from './draining.js';

async function hold(world, removals = []) {
  const drains = await world.plan();
  const cloud = { ...withEmptyCache(world.cloud), clusterName: 'test.example.com' };
  const held = await splitPlanAroundDrain({ tasks: world.tasks, removals }, drains, cloud);
  return { ...held, release: () => held.release(drains[0]) };
}

test('a group that shrinks out of a zone keeps its size, and is not rebalanced, until the drain is over', async () => {
  const world = draining({ web: { live: ['1a', '2a', '3b', '4b'] } }, { web: { maxSize: 2, zones: ['a'] } });
  world.groups[asg('web')].max = 9;
  const { beforeDrain, release } = await hold(world);
  expect(beforeDrain.tasks).toMatchObject([{ overrides: { MaxSize: 4, SuspendProcesses: ['AZRebalance'] } }]);
  expect(world.groups[asg('web')].max).toBe(4);
  await release();
  expect(listInputs(world.autoScaling, ResumeProcessesCommand)).toMatchObject([{ ScalingProcesses: ['AZRebalance'] }]);
});

test('rebalancing that the manifest suspends stays suspended', async () => {
  const world = draining({ web: { live: ['1b'] } }, { web: { zones: ['a'] } });
  world.tasks[0].existing = { fields: { SuspendProcesses: ['AZRebalance'] }, outputs: {} };
  await (await hold(world)).release();
  expect(listInputs(world.autoScaling, ResumeProcessesCommand)).toEqual([]);
});

test('a deleted group and its terminating hook outlast the drain, and its pool does not', async () => {
  const removal = (resource, name) => ({ resource, existing: { name } });
  const [pool, ...late] = [
    removal(warmPool, asg('old')),
    removal(lifecycleHook, 'kwarm-drain-old'),
    removal(autoscalingGroup, asg('old')),
  ];
  const { beforeDrain, afterDrain } = await hold(draining({ old: { live: ['1a'] } }, {}), [pool, ...late]);
  expect({ before: beforeDrain.removals, after: afterDrain.removals }).toEqual({ before: [pool], after: late });
});
