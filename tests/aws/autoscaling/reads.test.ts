import { DescribeWarmPoolCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { readLiveAndWarmInstances } from '../../../src/aws/autoscaling/reads.js';
import { mockCloud } from '../mock-cloud.js';

test('an instance that a scale-out is taking from the pool is listed once, and not as parked', async () => {
  const { cloud, autoScaling } = mockCloud();
  const waking = { InstanceId: 'i-1', LifecycleState: 'Pending' };
  const parked = { InstanceId: 'i-2', LifecycleState: 'Warmed:Stopped' };
  autoScaling.on(DescribeWarmPoolCommand).resolves({ Instances: [{ ...parked, InstanceId: 'i-1' }, parked] });
  const group = { AutoScalingGroupName: 'nodes', Instances: [waking], WarmPoolConfiguration: {} };
  expect(await readLiveAndWarmInstances(cloud, group)).toEqual([waking, parked]);
});
