import type {
  CreateAutoScalingGroupCommandInput,
  DeleteAutoScalingGroupCommandInput,
  LifecycleHookSpecification,
  TagDescription,
  UpdateAutoScalingGroupCommandInput,
} from '@aws-sdk/client-auto-scaling';
import { batches } from '../../clients/aws/paging.js';
import { waitForZero } from '../../clients/poll.js';
import { retryWhile } from '../../clients/retry.js';
import type { Outputs } from '../../engine/resource.js';
import { Link, sameValue } from '../../engine/values.js';
import { getSubnetIds } from '../../pool/staleness.js';
import type { AwsResource, Cloud } from '../cloud.js';
import { isOwned, retag, toTagList, type Tags, parseTags } from '../tags.js';
import { attach, ATTACHED_TAG, buildAttachedTag, type Attachments, getAttachments, detach } from './attachments.js';
import { ignoreNotFound, retryWhileBusy } from './errors.js';
import { fromLaunchResponse, type LaunchFields, toLaunchRequest } from './launch.js';
import { describeGroups, ownedGroups } from './reads.js';
import { setProcessesAndMetrics, type ProcessesAndMetrics, getProcessesAndMetrics } from './processes-and-metrics.js';
import { getReservation, type ReservationFields, toReservationFields, toReservationRequest } from './reservation.js';

export type GroupFields = LaunchFields &
  ReservationFields &
  Attachments &
  ProcessesAndMetrics & {
    MinSize?: number;
    MaxSize?: number;
    Subnets: Link[];
    CapacityRebalance?: true;
    InstanceProtection?: true;
    /** In seconds. */
    MaxInstanceLifetime?: number;
    /** Installed with the group, so that no instance launches without them. Each also has a task of its own. */
    LifecycleHooks?: LifecycleHookSpecification[];
    Tags: Tags;
    Status?: string;
  };

const IAM_LAG_SECONDS = 180;
const DELETE_SECONDS = 1200;
const MAX_TAGS_PER_CALL = 25;

/** The desired capacity is never sent: it is the autoscaler's, and AWS moves it only to keep it within bounds. */
export const autoscalingGroup: AwsResource<GroupFields> = {
  kind: 'AutoscalingGroup',
  uses: [
    'LaunchTemplate',
    'Subnet',
    'Route',
    'RouteTableAssociation',
    'SecurityGroupRule',
    'IAMRolePolicy',
    'EKSAccessEntry',
    'TargetGroup',
    'EBSVolume',
  ],
  writeOnly: ['LifecycleHooks'],

  async list(cloud) {
    return (await ownedGroups(cloud)).map((group) => ({
      name: group.AutoScalingGroupName,
      fields: {
        MinSize: group.MinSize,
        MaxSize: group.MaxSize,
        ...fromLaunchResponse(group),
        ...toReservationFields(getReservation(group)),
        Subnets: getSubnetIds(group).map((id) => new Link(id)),
        ...getAttachments(group),
        ...getProcessesAndMetrics(group),
        CapacityRebalance: group.CapacityRebalance || undefined,
        InstanceProtection: group.NewInstancesProtectedFromScaleIn || undefined,
        MaxInstanceLifetime: group.MaxInstanceLifetime || undefined,
        Tags: parseTags(group.Tags?.filter(({ Key }) => Key !== ATTACHED_TAG).map(markUnpropagated)),
        Status: group.Status || undefined,
      },
      outputs: { id: group.AutoScalingGroupName, desiredCapacity: String(group.DesiredCapacity) },
    }));
  },

  async foreign(names, cloud) {
    const sameNamed = await describeGroups(cloud, names);
    return sameNamed.filter(({ Tags }) => !isOwned(Tags, cloud)).map((group) => group.AutoScalingGroupName);
  },

  create,

  async update({ name, fields: old }, fields, cloud) {
    if (old.Status) {
      // The group is being deleted, which cannot be cancelled.
      await waitUntilGone(cloud, name);
      return create(name, fields, cloud);
    }
    const { autoScaling } = cloud;
    const settings = toGroupSettings(name, fields, old);
    const hasNewSettings = !sameValue(settings, toGroupSettings(name, old, old));
    // A larger minimum, or a resumed process, launches instances at once.
    const mayLaunch = hasNewSettings || !sameValue(old.SuspendProcesses, fields.SuspendProcesses);
    for (const hook of mayLaunch ? (fields.LifecycleHooks ?? []) : []) {
      await autoScaling.putLifecycleHook({ AutoScalingGroupName: name, ...hook });
    }
    // Launches resume last, since the old settings may be why AWS suspended them.
    const SuspendProcesses = [...new Set([...(old.SuspendProcesses ?? []), ...(fields.SuspendProcesses ?? [])])];
    const suspended = { ...fields, SuspendProcesses };
    await setProcessesAndMetrics(cloud, name, old, suspended);
    await detach(cloud, name, old, fields);
    await updateTags(cloud, name, old, fields);
    await attach(cloud, name, old, fields);
    const request: UpdateAutoScalingGroupCommandInput = settings;
    if (hasNewSettings)
      await retryUntilProfileVisible(cloud, () =>
        retryWhileBusy(cloud, () => autoScaling.updateAutoScalingGroup(request)),
      );
    await setProcessesAndMetrics(cloud, name, suspended, fields);
    return undefined;
  },

  async delete({ name, fields }, cloud) {
    const request: DeleteAutoScalingGroupCommandInput = { AutoScalingGroupName: name, ForceDelete: true };
    if (!fields.Status)
      await ignoreNotFound(retryWhileBusy(cloud, () => cloud.autoScaling.deleteAutoScalingGroup(request)));
    await waitUntilGone(cloud, name);
  },
};

async function create(name: string, fields: GroupFields, cloud: Cloud): Promise<Outputs> {
  const request: CreateAutoScalingGroupCommandInput = {
    ...toGroupSettings(name, fields),
    TargetGroupARNs: toOptionalIds(fields.TargetGroups),
    LoadBalancerNames: toOptionalIds(fields.LoadBalancers),
    LifecycleHookSpecificationList: fields.LifecycleHooks?.length ? fields.LifecycleHooks : undefined,
    Tags: toTagList(getAllTags(fields)).map((tag) => toGroupTag(name, tag)),
  };
  await retryUntilProfileVisible(cloud, () => cloud.autoScaling.createAutoScalingGroup(request));
  await setProcessesAndMetrics(cloud, name, {}, fields);
  return { id: name };
}

/**
 * An update keeps omitted settings, so those of `old` must be cleared explicitly. A create call rejects the clearing
 * values.
 */
function toGroupSettings(AutoScalingGroupName: string, fields: GroupFields, old?: GroupFields) {
  const VPCZoneIdentifier = fields.Subnets.map(({ id }) => id)
    .sort()
    .join(',');
  return {
    AutoScalingGroupName,
    MinSize: fields.MinSize,
    MaxSize: fields.MaxSize,
    VPCZoneIdentifier,
    ...toLaunchRequest(fields, old),
    CapacityReservationSpecification: toReservationRequest(fields, old),
    CapacityRebalance: fields.CapacityRebalance ?? false,
    NewInstancesProtectedFromScaleIn: fields.InstanceProtection ?? false,
    MaxInstanceLifetime: fields.MaxInstanceLifetime ?? (old?.MaxInstanceLifetime ? 0 : undefined),
  };
}

function updateTags(cloud: Cloud, name: string, old: GroupFields, wanted: GroupFields): Promise<void> {
  return retag(getAllTags(old), getAllTags(wanted), {
    async set(tags) {
      for (const batch of batches(tags, MAX_TAGS_PER_CALL)) {
        const Tags = batch.map((tag) => toGroupTag(name, tag));
        await retryWhileBusy(cloud, () => cloud.autoScaling.createOrUpdateTags({ Tags }));
      }
    },
    async remove(keys) {
      for (const batch of batches(keys, MAX_TAGS_PER_CALL)) {
        const Tags = batch.map((Key) => toGroupTag(name, { Key }));
        await retryWhileBusy(cloud, () => cloud.autoScaling.deleteTags({ Tags }));
      }
    },
  });
}

function toOptionalIds(links: Link[] = []): string[] | undefined {
  return links.length > 0 ? links.map(({ id }) => id) : undefined;
}

function getAllTags(fields: GroupFields): Tags {
  return { ...fields.Tags, ...buildAttachedTag(fields) };
}

/** Instances would launch without a tag that is not propagated, so the plan must show it as a difference. */
function markUnpropagated(tag: TagDescription): TagDescription {
  return tag.PropagateAtLaunch === false ? { ...tag, Value: `${tag.Value ?? ''} (not propagated)` } : tag;
}

function toGroupTag(ResourceId: string, tag: { Key: string; Value?: string }) {
  return { ...tag, ResourceId, ResourceType: 'auto-scaling-group', PropagateAtLaunch: tag.Key !== ATTACHED_TAG };
}

/** A new instance profile takes up to a minute or so to reach EC2. */
function retryUntilProfileVisible(cloud: Cloud, call: () => Promise<unknown>): Promise<unknown> {
  const isLagging = ({ message }: Error): boolean =>
    /Invalid IAM Instance Profile|has no associated IAM Roles/i.test(message);
  return retryWhile(cloud, IAM_LAG_SECONDS, isLagging, call);
}

function waitUntilGone(cloud: Cloud, name: string): Promise<void> {
  return waitForZero(cloud, DELETE_SECONDS, `group ${name} to go`, async () => {
    const [group] = await describeGroups(cloud, [name]);
    return group ? 1 + (group.Instances?.length ?? 0) : 0;
  });
}
