import { expect, onTestFinished, test, vi } from 'vitest';
import { createInstanceFactsReader } from '../../../src/controller/join/instance-facts.js';

test("instances that join together share a read of their group, and a later one sees the group's new template", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let version = 0;
  const describeGroup = () => {
    const LaunchTemplateSpecification = { LaunchTemplateId: 'lt-1', Version: String((version += 1)) };
    return { AutoScalingGroups: [{ MixedInstancesPolicy: { LaunchTemplate: { LaunchTemplateSpecification } } }] };
  };
  const member = { AutoScalingInstances: [{ AutoScalingGroupName: 'nodes', LifecycleState: 'Pending' }] };
  const autoScaling = { send: async ({ input }) => (input.InstanceIds ? member : describeGroup()) };
  const read = createInstanceFactsReader(
    { autoScaling, ec2: { send: async () => ({}) } },
    new AbortController().signal,
  );
  const readVersion = async (id) => (await read(id)).group.launchTemplate.version;

  expect(await Promise.all(['i-1', 'i-2'].map(readVersion))).toEqual(['1', '1']);
  vi.advanceTimersByTime(2000);
  expect(await readVersion('i-3')).toBe('2');
});
