import { CompleteLifecycleActionCommand, DescribeAutoScalingInstancesCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeLifecycleHooksCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { skipDrainHook } from '../../../src/aws/autoscaling/drain-hook.js';
import { listCalls, listInputs, mockCloud } from '../mock-cloud.js';

/** The instance shows each state in turn, and stays in the last. */
async function skip(states, hooks = ['drain']) {
  const { cloud, autoScaling, ec2 } = mockCloud();
  autoScaling
    .on(DescribeLifecycleHooksCommand)
    .resolves({ LifecycleHooks: hooks.map((LifecycleHookName) => ({ LifecycleHookName })) });
  autoScaling.on(DescribeAutoScalingInstancesCommand).callsFake(() => {
    const LifecycleState = states.length > 1 ? states.shift() : states[0];
    return { AutoScalingInstances: LifecycleState && [{ AutoScalingGroupName: 'nodes', LifecycleState }] };
  });
  await skipDrainHook(cloud, 'drain', 'i-1');
  const results = listInputs(autoScaling, CompleteLifecycleActionCommand).map((input) => input.LifecycleActionResult);
  return { results, seconds: cloud.clock.now() / 1000, ec2: listCalls(ec2) };
}

test('the action is completed once it opens, also after minutes of leaving load balancers', async () => {
  const states = ['InService', ...Array(70).fill('Terminating'), 'Terminating:Wait'];
  expect(await skip(states)).toMatchObject({ results: ['CONTINUE'], ec2: [] });
});

test.each([
  [[], undefined],
  [['Terminating:Proceed'], undefined],
  [['Terminating:Retained'], undefined],
  [['Terminating'], ['theirs']],
])('with the states %j and the hooks %j there is nothing to wait for', async (states, hooks) => {
  expect(await skip(states, hooks)).toEqual({ results: [], seconds: 0, ec2: [] });
});

test('a termination that Auto Scaling does not show is left to the controller', async () => {
  const { results, seconds } = await skip(['InService']);
  expect({ results, isQuick: seconds < 30 }).toEqual({ results: [], isQuick: true });
});

test('an instance that AWS would reuse is terminated all the same', async () => {
  expect(await skip(['Warmed:Pending:Wait'])).toMatchObject({ results: ['ABANDON'], ec2: ['TerminateInstances'] });
});
