import type { Path } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { listSubnets, type Subnet } from './cluster.js';
import { type Volume, resolveVolume, type VolumeSettings } from './volumes.js';

/** An InstanceGroup's settings with their defaults. */

/** An instance's role in Kubernetes. */
export type Role = 'ControlPlane' | 'Node';

/** A bastion is outside Kubernetes: it has no agent, no node config and no Node. */
export type GroupRole = Role | 'Bastion';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

/** A role as tags, labels and names spell it. */
export function roleSlug(role: GroupRole): string {
  return { ControlPlane: 'control-plane', Node: 'node', Bastion: 'bastion' }[role];
}

export function getGroupRole({ spec }: InstanceGroup): GroupRole {
  return spec.role === 'Master' ? 'ControlPlane' : spec.role;
}

/** For a group that is in Kubernetes. */
export function getNodeRole(group: InstanceGroup): Role {
  const role = getGroupRole(group);
  if (role === 'Bastion') throw new TypeError(`${group.metadata.name} is a bastion, which has no role in Kubernetes`);
  return role;
}

export function isControlPlane(group: InstanceGroup): boolean {
  return getGroupRole(group) === 'ControlPlane';
}

export function isWorker({ spec }: InstanceGroup): boolean {
  return spec.role === 'Node';
}

export function isBastion({ spec }: InstanceGroup): boolean {
  return spec.role === 'Bastion';
}

export function resolveGroupSize(group: InstanceGroup): { min: number; max: number } {
  const defaultSize = isWorker(group) ? 2 : 1;
  const min = group.spec.minSize ?? Math.min(defaultSize, group.spec.maxSize ?? defaultSize);
  return { min, max: group.spec.maxSize ?? Math.max(defaultSize, min) };
}

export function resolveMachineType({ spec }: InstanceGroup): string {
  return spec.machineType ?? spec.mixedInstancesPolicy?.instances?.[0] ?? defaultMachineType(spec.role);
}

export function defaultMachineType(role: string): string {
  return role === 'Bastion' ? 't3.micro' : 't3.medium';
}

/** Every instance type that the group may launch. */
export function listMachineTypes(group: InstanceGroup): string[] {
  const mixed = group.spec.mixedInstancesPolicy?.instances ?? [];
  return mixed.length > 0 ? [...new Set(mixed)] : [resolveMachineType(group)];
}

/** The field that names one of those types. */
export function machineTypePath({ spec }: InstanceGroup, machineType: string): Path {
  const index = spec.mixedInstancesPolicy?.instances?.indexOf(machineType) ?? -1;
  return index < 0 ? ['machineType'] : ['mixedInstancesPolicy', 'instances', index];
}

export function resolveRootVolume(group: InstanceGroup): Volume {
  return resolveVolume(getRootVolumeSettings(group));
}

/** The `rootVolume*` fields, in the shape of an entry of `volumes`. */
export function getRootVolumeSettings(group: InstanceGroup): VolumeSettings {
  const { spec } = group;
  return {
    size: spec.rootVolumeSize ?? { ControlPlane: 64, Node: 128, Bastion: 32 }[getGroupRole(group)],
    type: spec.rootVolumeType,
    iops: spec.rootVolumeIops,
    throughput: spec.rootVolumeThroughput,
    encrypted: spec.rootVolumeEncryption,
    key: spec.rootVolumeEncryptionKey,
    deleteOnTermination: spec.rootVolumeDeleteOnTermination,
  };
}

export function listGroupSubnets(cluster: Cluster, group: InstanceGroup): Subnet[] {
  return listSubnets(cluster).filter(({ name }) => group.spec.subnets.includes(name));
}

/** The name of the group's own instance profile, if it has one. */
export function getCustomProfile({ spec }: InstanceGroup): string | undefined {
  return spec.iam?.profile?.split('/').at(-1);
}

/** Splits `key=value:Effect` or `key:Effect`. The parts are checked elsewhere. */
export function parseTaint(text: string): Taint {
  const [, key = '', value, effect = ''] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/s.exec(text) ?? [];
  return value ? { key, value, effect } : { key, effect };
}

/** The names of the control-plane groups, each of which is one etcd member. */
export function listEtcdMembers(groups: InstanceGroup[]): string[] {
  return groups
    .filter(isControlPlane)
    .map(({ metadata }) => metadata.name)
    .sort();
}

/**
 * AWS's zone rebalancing terminates serving nodes, even those that a roll or the autoscaler counts on. A group in one
 * zone has nothing to rebalance.
 */
export function listSuspendedProcesses(group: InstanceGroup, zoneCount: number): string[] {
  const { suspendProcesses = [], zoneRebalance = !isWorker(group) || zoneCount < 2 } = group.spec;
  return [...new Set([...suspendProcesses, ...(zoneRebalance ? [] : ['AZRebalance'])])].sort();
}
