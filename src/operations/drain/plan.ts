import { KwarmError } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import type { GroupRole } from '../../api/settings/group.js';
import { type AutoScalingInstance, inspectInstances } from '../../aws/autoscaling/instances.js';
import { type Group, isBeingDeleted, ownedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { subnet } from '../../aws/network/subnet.js';
import type { Plan } from '../../engine/plan.js';
import type { ModelContext } from '../../model/context.js';
import { isTerminating } from '../../pool/instance.js';
import { getTaggedGroupName, getTaggedGroupRole } from '../group-tags.js';
import type { GroupImpact, SizeLimit } from '../update/impact/impact.js';
import { findSurplus } from './surplus.js';

/** What an update takes from one group. */
export interface GroupDrain {
  /** The manifest's name. */
  name: string;
  autoScalingGroup: string;
  role: GroupRole;
  /** Present where the group is deleted, or its maximum is lowered. */
  limit?: SizeLimit;
  /** The instances that are over that limit. */
  removed: AutoScalingInstance[];
  /** The others that cannot stay where they are: their subnet is deleted, or the group has left their zone. */
  replaced: AutoScalingInstance[];
  /** Whether the group gives up a subnet. Even one that is empty now may get an instance before the apply. */
  isMoving: boolean;
  /** Also holds for an instance that is launched after the plan. */
  mustMove: (instance: AutoScalingInstance) => boolean;
}

/** Finds the instances that the plan removes or replaces. Only a group that may be affected costs extra reads. */
export async function planDrains(
  { plan, impact }: { plan: Plan<Cloud>; impact: GroupImpact[] },
  { groups }: ModelContext,
  { rolls = {} }: Pick<ClusterRecord, 'rolls'>,
  cloud: Cloud,
): Promise<GroupDrain[]> {
  const deletedSubnets = plan.removals.flatMap(({ resource, existing }) =>
    resource === subnet ? existing.outputs.id : [],
  );
  const manifests = new Map(groups.map((group) => [group.autoScalingGroup, group]));
  const impacts = new Map(impact.map((each) => [each.autoScalingGroup, each]));

  const planGroup = async (group: Group): Promise<GroupDrain[]> => {
    const { AutoScalingGroupName: autoScalingGroup, Instances = [] } = group;
    const [manifest, role] = [manifests.get(autoScalingGroup), getTaggedGroupRole(group)];
    const { limit, dropsSubnet = false, mayMoveInstances = false } = impacts.get(autoScalingGroup) ?? {};
    const zones = manifest?.subnets.map(({ zone }) => zone);
    // A zone that is not known may be the instance's own.
    const isStranded = ({ zone = '', subnet = '' }: Partial<AutoScalingInstance>): boolean =>
      zones !== undefined &&
      (deletedSubnets.includes(subnet) || zones.every((each) => each !== undefined && each !== zone));
    const mayMove =
      deletedSubnets.length > 0 ||
      mayMoveInstances ||
      Instances.some(({ AvailabilityZone: zone }) => isStranded({ zone }));
    if (limit === undefined && !mayMove) return [];

    const instances = (await inspectInstances(cloud, group)).filter(
      (instance) => !isTerminating(instance) && instance.state.phase !== 'detached',
    );
    // The group may still be grown for an unfinished roll, and that has to be taken back first.
    const surged = (instances.some(isStranded) && rolls[autoScalingGroup]?.surge?.ids) || [];
    const mustMove = (instance: AutoScalingInstance): boolean => isStranded(instance) || surged.includes(instance.id);
    const moving = instances.filter(mustMove);
    const preferred = [...moving.map(({ id }) => id), ...(rolls[autoScalingGroup]?.leaving ?? [])];
    const removed = limit === undefined ? [] : await findSurplus(cloud, { group, instances }, limit, preferred);
    const replaced = moving.filter(({ id }) => !removed.some((each) => each.id === id));
    rejectUnmovable(getTaggedGroupName(group), role, replaced);
    const isMoving = moving.length > 0 || (role !== 'ControlPlane' && dropsSubnet);
    const drain = {
      name: getTaggedGroupName(group),
      autoScalingGroup,
      role,
      limit,
      removed,
      replaced,
      isMoving,
      mustMove,
    };
    return limit !== undefined || isMoving ? [drain] : [];
  };

  const existing = (await ownedGroups(cloud)).filter((group) => !isBeingDeleted(group));
  return (await readEach(existing, planGroup)).sort((a, b) => a.name.localeCompare(b.name));
}

function rejectUnmovable(name: string, role: GroupRole, instances: AutoScalingInstance[]): void {
  const [first] = instances;
  if (first && role === 'ControlPlane') {
    throw new KwarmError(
      `The control-plane member ${first.id} of ${name} runs in a subnet that this update deletes. ` +
        'Keep the subnet in the Cluster for now, update, run `kwarm rolling-update cluster --yes`, and then remove it.',
    );
  }
  const standby = instances.find(({ state }) => state.phase === 'standby');
  if (standby) {
    throw new KwarmError(
      `${standby.id} of ${name} is on standby in a subnet that the group gives up. Put it back in service, or terminate it.`,
    );
  }
}
