import { newId } from '../front/account.js';

export function addVolume(cloud, settings) {
  const { VolumeType = 'gp2' } = settings;
  const performance = VolumeType === 'gp3' ? { Iops: 3000, Throughput: 125 } : {};
  const volume = {
    Encrypted: false,
    ...performance,
    ...settings,
    VolumeType,
    VolumeId: newId('vol'),
    CreateTime: Date.now(),
  };
  cloud.volumes.set(volume.VolumeId, volume);
  return volume;
}

export function attachment(instance, Device, DeleteOnTermination = false) {
  return { InstanceId: instance.id, Device, DeleteOnTermination, State: 'attaching', AttachTime: Date.now() };
}

export function listAttachedVolumes(cloud, instance) {
  return [...cloud.volumes.values()].filter((volume) => volume.attachment?.InstanceId === instance.id);
}
