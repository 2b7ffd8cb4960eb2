import type { AutoScalingGroup, Instance } from '@aws-sdk/client-auto-scaling';
import { batches, collect } from '../../clients/aws/paging.js';
import { type Cloud, readEach, cachedRead } from '../cloud.js';
import { isOwned, buildOwnerFilter } from '../tags.js';

export type Group = AutoScalingGroup & { AutoScalingGroupName: string };

export const ownedGroups = cachedRead(readOwnedGroups);

/** Unlike `ownedGroups`, this asks AWS every time. */
export async function readOwnedGroups(cloud: Cloud): Promise<Group[]> {
  const pages = cloud.autoScaling.paginateDescribeAutoScalingGroups(
    { Filters: buildOwnerFilter(cloud) },
    { pageSize: 100 },
  );
  return toNamedGroups(await collect(pages, (page) => page.AutoScalingGroups)).filter(({ Tags }) =>
    isOwned(Tags, cloud),
  );
}

export function describeGroups(cloud: Pick<Cloud, 'autoScaling'>, names: string[]): Promise<Group[]> {
  return readEach(batches(names, 50), async (AutoScalingGroupNames) => {
    const pages = cloud.autoScaling.paginateDescribeAutoScalingGroups({ AutoScalingGroupNames });
    return toNamedGroups(await collect(pages, (page) => page.AutoScalingGroups));
  });
}

/** A group's description leaves out its warm instances. */
export async function readLiveAndWarmInstances(cloud: Cloud, group: Group): Promise<Instance[]> {
  const { AutoScalingGroupName, Instances = [], WarmPoolConfiguration } = group;
  if (!WarmPoolConfiguration) return Instances;
  const pages = cloud.autoScaling.paginateDescribeWarmPool({ AutoScalingGroupName }, { pageSize: 50 });
  const warm = await collect(pages, (page) => page.Instances);
  // One that a scale-out is taking may be in both lists. It must not pass for parked.
  const live = new Set(Instances.map(({ InstanceId }) => InstanceId));
  return [...Instances, ...warm.filter(({ InstanceId }) => !live.has(InstanceId))];
}

/** AWS gives a group a status only while it is being deleted. */
export function isBeingDeleted({ Status }: Group): boolean {
  return Boolean(Status);
}

function toNamedGroups(groups: AutoScalingGroup[]): Group[] {
  return groups.map((group) => ({ ...group, AutoScalingGroupName: group.AutoScalingGroupName ?? '' }));
}
