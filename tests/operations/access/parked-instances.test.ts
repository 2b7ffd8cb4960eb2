import * as scaling from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { applyWithDrains } from '../../../src/operations/drain/apply.js';
import { awsError, listInputs, mockCloud } from '../../aws/mock-cloud.js';

/** An update that has lowered a pool to one instance. Auto Scaling trims the other ten seconds later. */
function shrinking() {
  const { cloud, autoScaling } = mockCloud();
  const getState = (id) => (id === 'i-2' && cloud.clock.now() >= 10_000 ? 'Warmed:Terminating:Wait' : 'Warmed:Stopped');
  const describe = (InstanceId) => ({ InstanceId, AutoScalingGroupName: 'gpu', LifecycleState: getState(InstanceId) });
  const WarmPoolConfiguration = { MinSize: 1, MaxGroupPreparedCapacity: 1 };
  autoScaling.on(scaling.DescribeAutoScalingGroupsCommand).resolves({ AutoScalingGroups: [{ WarmPoolConfiguration }] });
  autoScaling.on(scaling.DescribeWarmPoolCommand).callsFake(() => ({ Instances: ['i-1', 'i-2'].map(describe) }));
  autoScaling
    .on(scaling.DescribeAutoScalingInstancesCommand)
    .callsFake(({ InstanceIds }) => ({ AutoScalingInstances: InstanceIds.map(describe) }));
  const messages = [];
  cloud.onDelay = (message) => messages.push(message);
  const impact = [{ autoScalingGroup: 'gpu', pool: 'shrinks' }];
  const update = { plan: { tasks: [], removals: [] }, drains: [], impact, cloud };
  return { autoScaling, messages, apply: (kind) => applyWithDrains({ ...update, commitments: { kind } }, {}) };
}

test.each([
  ['eks', ['i-2']],
  ['kubeadm', []],
])('an update ends the drain hook of the instances that it trims only without a controller: %s', async (kind, ids) => {
  const { autoScaling, apply } = shrinking();
  await apply(kind);
  const completed = listInputs(autoScaling, scaling.CompleteLifecycleActionCommand);
  expect(completed.map(({ InstanceId }) => InstanceId)).toEqual(ids);
});

test('a hook that cannot be ended is left to time out, and fails no update', async () => {
  const { autoScaling, apply, messages } = shrinking();
  autoScaling.on(scaling.CompleteLifecycleActionCommand).rejects(awsError('AccessDenied'));
  await apply('eks');
  expect(messages).toEqual([expect.stringMatching(/times out: AccessDenied/)]);
});
