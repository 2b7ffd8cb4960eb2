import { invalid } from '../front/errors.js';
import { page } from '../front/paging.js';
import { describeMember, groupToChange } from './groups.js';
import { isLeaving, isWarm, remove } from './lifecycle.js';
import { createWorld } from './world.js';

export function DescribeAutoScalingInstances(cloud, request) {
  const { InstanceIds: ids = [] } = request;
  if (ids.length > 50) throw invalid('The number of instance ids that may be passed in is limited to 50');
  const instances = [...cloud.groups].flatMap(([AutoScalingGroupName, { members }]) =>
    members
      .filter(({ id }) => ids.length === 0 || ids.includes(id))
      .map(describeMember)
      // This action alone spells the health in capitals.
      .map((member) => ({ ...member, AutoScalingGroupName, HealthStatus: member.HealthStatus.toUpperCase() })),
  );
  return page(cloud, 'AutoScalingInstances', instances, request, { usual: 50 });
}

export function TerminateInstanceInAutoScalingGroup(cloud, { InstanceId, ShouldDecrementDesiredCapacity }) {
  const { group, member } = findLiveMember(cloud, InstanceId);
  if (isLeaving(member)) return { Activity: member.activity };
  if (ShouldDecrementDesiredCapacity) {
    if (group.config.DesiredCapacity <= group.config.MinSize) {
      throw invalid("Terminating instance without replacement will violate group's min size constraint.");
    }
    group.config.DesiredCapacity -= 1;
  }
  remove(group, member, 'An instance was taken out of service in response to a user request', createWorld(cloud));
  return { Activity: member.activity };
}

export function SetInstanceProtection(cloud, { AutoScalingGroupName, InstanceIds, ProtectedFromScaleIn }) {
  const owner = groupToChange(cloud, AutoScalingGroupName);
  if (InstanceIds.length > 50) throw invalid('The number of instance ids that may be passed in is limited to 50');
  const found = InstanceIds.map((id) => findLiveMember(cloud, id));
  if (found.some(({ group, member }) => group !== owner || member.state !== 'InService')) {
    throw invalid(`The instances are not all in service in the group ${AutoScalingGroupName}`);
  }
  for (const { member } of found) member.isProtected = ProtectedFromScaleIn;
}

export function SetInstanceHealth(cloud, { InstanceId, HealthStatus }) {
  if (!['Healthy', 'Unhealthy'].includes(HealthStatus)) throw invalid('HealthStatus must be Healthy or Unhealthy');
  findMember(cloud, InstanceId).member.healthy = HealthStatus === 'Healthy';
}

function findLiveMember(cloud, id) {
  const found = findMember(cloud, id);
  if (isWarm(found.member)) throw invalid(`The instance ${id} is in a warm pool, where this action is not supported.`);
  return found;
}

function findMember(cloud, id) {
  const group = cloud.groups.get(cloud.instances.get(id)?.groupName);
  const member = group?.members.find((one) => one.id === id);
  if (!member) throw invalid(`Instance Id not found - No managed instance found for instance ID: ${id}`);
  return { group, member };
}
