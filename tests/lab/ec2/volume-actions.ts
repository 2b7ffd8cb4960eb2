import { AwsError, notModelled } from '../front/errors.js';
import { ec2Page, matchesFilters } from './filters.js';
import { once } from './idempotency.js';
import { findOwn, specifiedTags } from './tags.js';
import { addVolume, attachment, listAttachedVolumes } from './volumes.js';

/** For how long a new volume is `creating`. */
const CREATION_TIME = 300;

export const CreateVolume = once((cloud, request) => {
  const { Size, AvailabilityZone, SnapshotId } = request;
  if (SnapshotId) throw notModelled('EBS snapshots');
  if (!(Size >= 1)) throw new AwsError('MissingParameter', 'The request must contain the parameter size/snapshot');
  if (AvailabilityZone?.slice(0, -1) !== cloud.region) {
    throw new AwsError('InvalidZone.NotFound', `The zone '${AvailabilityZone}' does not exist.`);
  }
  return describe(addVolume(cloud, { ...request, Tags: specifiedTags(request, 'volume') }));
});

export function DescribeVolumes(cloud, request) {
  const { VolumeIds, Filters } = request;
  const volumes = (VolumeIds?.map((id) => findOwn(cloud, 'vol', id)) ?? [...cloud.volumes.values()])
    .map(describe)
    .filter((volume) =>
      matchesFilters(volume, Filters, {
        'volume-id': volume.VolumeId,
        'availability-zone': volume.AvailabilityZone,
        status: volume.State,
        'attachment.instance-id': volume.attachment?.InstanceId,
        'attachment.status': volume.attachment?.State,
        'attachment.device': volume.attachment?.Device,
      }),
    );
  return ec2Page(cloud, 'Volumes', volumes, request, VolumeIds);
}

export function AttachVolume(cloud, { VolumeId, InstanceId, Device }) {
  const volume = findOwn(cloud, 'vol', VolumeId);
  const instance = findOwn(cloud, 'i', InstanceId);
  if (volume.attachment) throw new AwsError('VolumeInUse', `${VolumeId} is already attached to an instance`);
  if (getState(volume) !== 'available') throw new AwsError('IncorrectState', `${VolumeId} is not 'available'.`);
  if (volume.AvailabilityZone !== instance.subnet.AvailabilityZone) {
    const message = `The volume '${VolumeId}' is not in the same availability zone as instance '${InstanceId}'`;
    throw new AwsError('InvalidVolume.ZoneMismatch', message);
  }
  if (!['running', 'stopped'].includes(instance.state)) {
    throw new AwsError('IncorrectState', `Instance '${InstanceId}' is not 'running'.`);
  }
  if (
    !/^(\/dev\/)?(sd|xvd)[a-z]/.test(Device) ||
    listAttachedVolumes(cloud, instance).some((other) => other.attachment.Device === Device)
  ) {
    throw new AwsError('InvalidParameterValue', `Attachment point ${Device} is not valid or is already in use`);
  }
  volume.attachment = attachment(instance, Device);
  return { ...volume.attachment, VolumeId };
}

export function DetachVolume(cloud, { VolumeId, InstanceId, Force }) {
  const volume = findOwn(cloud, 'vol', VolumeId);
  if (!volume.attachment) throw new AwsError('IncorrectState', `Volume '${VolumeId}' is in the 'available' state.`);
  const instance = cloud.instances.get(volume.attachment.InstanceId);
  if (InstanceId && InstanceId !== instance.id) {
    throw new AwsError(
      'InvalidAttachment.NotFound',
      `The volume ${VolumeId} is not attached to instance ${InstanceId}`,
    );
  }
  if (volume === instance.rootVolume)
    throw new AwsError('IncorrectState', `Unable to detach root volume '${VolumeId}'`);
  Object.assign(volume.attachment, { State: 'detaching', forced: Force });
  return { ...volume.attachment, VolumeId };
}

export function DeleteVolume(cloud, { VolumeId }) {
  const { attachment: current } = findOwn(cloud, 'vol', VolumeId);
  if (current) throw new AwsError('VolumeInUse', `Volume ${VolumeId} is currently attached to ${current.InstanceId}`);
  cloud.volumes.delete(VolumeId);
}

function describe(volume) {
  const Attachments = volume.attachment ? [{ ...volume.attachment, VolumeId: volume.VolumeId }] : [];
  return { ...volume, State: getState(volume), Attachments, SnapshotId: '', MultiAttachEnabled: false };
}

function getState(volume) {
  if (volume.attachment) return 'in-use';
  return Date.now() < volume.CreateTime + CREATION_TIME ? 'creating' : 'available';
}
