import { type AutoScalingClient, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeAutoScalingInstancesCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand, type EC2Client } from '@aws-sdk/client-ec2';
import { ignoring } from '../../clients/aws/error.js';
import { toTagMap } from '../../clients/aws/tag-map.js';
import { SECOND } from '../../clients/clock.js';
import { findLaunchTemplate } from '../../pool/launch-template.js';
import { parseLifecycleState } from '../../pool/lifecycle.js';
import { cached } from '../cache.js';
import { retryLaterError } from './denial.js';
import type { InstanceFacts } from './rules.js';

/** Less than an instance takes to wake, so that one which is woken after an update joins by that update. */
const CACHE_MS = 2 * SECOND;

/** Gives the function that asks about an instance. Instances that join together share a read of their group. */
export function createInstanceFactsReader(
  { ec2, autoScaling }: { ec2: EC2Client; autoScaling: AutoScalingClient },
  abortSignal: AbortSignal,
): (id: string) => Promise<InstanceFacts> {
  const describeGroup = cached(CACHE_MS, async (name) => {
    const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
    const group = (await autoScaling.send(command, { abortSignal })).AutoScalingGroups?.[0];
    if (!group) throw retryLaterError(`Auto Scaling does not show the group ${name} yet`);
    return { tags: toTagMap(group.Tags), launchTemplate: findLaunchTemplate(group) };
  });

  async function readInstance(id: string): Promise<InstanceFacts['instance']> {
    const call = ec2.send(new DescribeInstancesCommand({ InstanceIds: [id] }), { abortSignal });
    const found = (await ignoring(['InvalidInstanceID.NotFound'], call))?.Reservations?.[0]?.Instances?.[0];
    if (!found) return undefined;
    const { InstanceType: type = '', PrivateIpAddress: address, PrivateDnsName: dnsName, Placement, Tags } = found;
    return { id, type, zone: Placement?.AvailabilityZone ?? '', address, dnsName, tags: toTagMap(Tags) };
  }

  async function readGroup(id: string): Promise<InstanceFacts['group']> {
    const command = new DescribeAutoScalingInstancesCommand({ InstanceIds: [id] });
    const instance = (await autoScaling.send(command, { abortSignal })).AutoScalingInstances?.[0];
    if (!instance) return undefined;
    const { AutoScalingGroupName: name = '', LifecycleState } = instance;
    return { name, state: parseLifecycleState(LifecycleState), ...(await describeGroup(name)) };
  }

  return async (id) => {
    const [instance, group] = await Promise.all([readInstance(id), readGroup(id)]);
    return { instance, group };
  };
}
