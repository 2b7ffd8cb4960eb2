import type { TerminateInstanceInAutoScalingGroupCommandInput } from '@aws-sdk/client-auto-scaling';
import { ignoring } from '../../clients/aws/error.js';
import { waitFor } from '../../clients/poll.js';
import { type GroupInstance, isInLaunchHook, isTerminating, isWarm, parseInstance } from '../../pool/instance.js';
import { createStalenessJudge } from '../../pool/staleness.js';
import type { Cloud } from '../cloud.js';
import { ownedInstances } from '../compute/instances.js';
import { describeVersionDifference } from '../compute/template-versions.js';
import { ignoreNotFound, retryWhileBusy } from './errors.js';
import { describeGroups, type Group, readLiveAndWarmInstances } from './reads.js';

/** An instance of a group, live or warm. */
export interface AutoScalingInstance extends GroupInstance {
  zone: string;
  machineType?: string;
  /** Absent for an instance launched after EC2's list was cached. Such an instance is in one of the group's subnets. */
  subnet?: string;
  /** How the instance differs from what the group would launch now. */
  staleness?: string;
}

const STOP_SECONDS = 900;

export async function inspectInstances(cloud: Cloud, group: Group): Promise<AutoScalingInstance[]> {
  const inspected: AutoScalingInstance[] = [];
  const instances = await readLiveAndWarmInstances(cloud, group);
  const launched = instances.length > 0 ? await ownedInstances(cloud) : undefined;
  const judge = createStalenessJudge(group, (id, versions) => describeVersionDifference(cloud, id, versions));
  // Sequential, so that the first instance caches the template's versions for the rest.
  for (const instance of instances) {
    const { id, state } = parseInstance(instance);
    const { AvailabilityZone: zone = '' } = instance;
    const facts = launched?.get(id);
    const staleness = await judge(instance, facts);
    inspected.push({ id, state, zone, machineType: instance.InstanceType, subnet: facts?.subnet, staleness });
  }
  return inspected;
}

/** The group as it is now, without the instances that are terminating. */
export async function readGroupWithInstances(
  cloud: Cloud,
  name: string,
): Promise<{ group: Group; live: AutoScalingInstance[]; warm: AutoScalingInstance[] }> {
  const [group] = await describeGroups(cloud, [name]);
  if (!group) throw new Error(`The group ${name} no longer exists.`);
  const inspected = (await inspectInstances(cloud, group)).filter((instance) => !isTerminating(instance));
  return { group, live: inspected.filter((instance) => !isWarm(instance)), warm: inspected.filter(isWarm) };
}

export async function resize(
  cloud: Cloud,
  AutoScalingGroupName: string,
  sizes: { DesiredCapacity?: number; MinSize?: number; MaxSize: number },
): Promise<void> {
  await retryWhileBusy(cloud, () => cloud.autoScaling.updateAutoScalingGroup({ AutoScalingGroupName, ...sizes }));
}

/** Unless the group is to shrink, Auto Scaling launches another. */
export async function terminate(cloud: Cloud, instance: AutoScalingInstance, shrink: boolean): Promise<void> {
  if (isWarm(instance)) {
    // Auto Scaling's own call refuses a warm instance.
    await ignoring(['InvalidInstanceID.NotFound'], cloud.ec2.terminateInstances({ InstanceIds: [instance.id] }));
    return;
  }
  const request: TerminateInstanceInAutoScalingGroupCommandInput = {
    InstanceId: instance.id,
    ShouldDecrementDesiredCapacity: shrink,
  };
  await ignoreNotFound(retryWhileBusy(cloud, () => cloud.autoScaling.terminateInstanceInAutoScalingGroup(request)));
}

/** A launch holds its place in the group until its hook is answered, even once the instance has been terminated. */
export async function abandonLaunch(
  cloud: Cloud,
  AutoScalingGroupName: string,
  LifecycleHookName: string,
  instance: AutoScalingInstance,
): Promise<void> {
  if (!isInLaunchHook(instance)) return;
  const action = { AutoScalingGroupName, LifecycleHookName, InstanceId: instance.id, LifecycleActionResult: 'ABANDON' };
  await ignoreNotFound(cloud.autoScaling.completeLifecycleAction(action));
}

export function waitUntilTerminated(cloud: Cloud, id: string): Promise<void> {
  return waitFor(cloud, STOP_SECONDS, `instance ${id} to terminate`, async () => {
    const response = await ignoring(['InvalidInstanceID.NotFound'], cloud.ec2.describeInstances({ InstanceIds: [id] }));
    return (response?.Reservations?.[0]?.Instances?.[0]?.State?.Name ?? 'terminated') === 'terminated';
  });
}
