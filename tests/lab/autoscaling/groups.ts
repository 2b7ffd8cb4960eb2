import { invalid } from '../front/errors.js';
import { isWarm } from './lifecycle.js';

export function findGroup(cloud, name) {
  const group = cloud.groups.get(name);
  if (!group) throw invalid(`AutoScalingGroup name not found - AutoScalingGroup '${name}' not found`);
  return group;
}

export function groupToChange(cloud, name) {
  const group = findGroup(cloud, name);
  if (group.deletedAt !== undefined) throw invalid(`AutoScalingGroup ${name} is pending delete.`);
  return group;
}

export function describeGroup({ config, members, pool, suspended, isSuspendedByAws, deletedAt }) {
  // AWS does not document the first of these texts.
  const SuspensionReason = isSuspendedByAws ? 'Administrative suspension' : 'User suspended';
  return {
    ...config,
    Instances: members.filter((member) => !isWarm(member)).map(describeMember),
    SuspendedProcesses: [...suspended].map((ProcessName) => ({ ProcessName, SuspensionReason })),
    Status: deletedAt === undefined ? undefined : 'Delete in progress',
    WarmPoolConfiguration: describePool(pool),
    WarmPoolSize: pool && members.filter(isWarm).length,
  };
}

export function describePool(pool) {
  return pool && { ...pool, Status: pool.deletedAt === undefined ? undefined : 'PendingDelete' };
}

export function describeMember(member) {
  return {
    InstanceId: member.id,
    InstanceType: member.type,
    AvailabilityZone: member.zone,
    LifecycleState: member.state,
    HealthStatus: member.healthy ? 'Healthy' : 'Unhealthy',
    LaunchTemplate: member.template,
    ProtectedFromScaleIn: member.isProtected,
  };
}
