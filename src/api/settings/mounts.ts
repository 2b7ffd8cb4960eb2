import type { InstanceGroup } from '../manifest.js';
import { listMachineTypes, resolveRootVolume } from './group.js';
import { normalizeDeviceName, type Volume, resolveVolume } from './volumes.js';

/** Which disk a folder of a node is on. */

export type Mount = NonNullable<InstanceGroup['spec']['volumeMounts']>[number];

/** The disks that a device name may refer to. If it is neither kind, the machine image or user data provides it. */
export interface Disks {
  volumes: Volume[];
  instanceStore: boolean;
}

export const KUBELET_ROOT = '/var/lib/kubelet';

// Derived from the name, so that it works offline: a `d` among the attributes, or a family that always has one.
const HAS_INSTANCE_STORE = /^([a-z]+\d+[a-z]*d|([dfi]|i[ms]|dl|trn)\d|[hx]1|[cm][13]|[gm]2|r3|(gr?|p)[4-9](?!g))/;

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** Undefined where the folder is on the root volume. Outer mounts are listed first. */
export function findMount(mounts: Mount[], folder: string): Mount | undefined {
  return mounts.findLast(({ path }) => isWithin(folder, path));
}

/** Whether the folder can only be on an instance store, which EC2 erases when an instance stops or hibernates. */
export function isErasedByStop(group: InstanceGroup, folder: string): boolean {
  const { volumes, instanceStore } = findBackingDisks(group, folder);
  return instanceStore && volumes.length === 0;
}

export function findBackingDisks(group: InstanceGroup, folder: string): Disks {
  const { volumes = [], volumeMounts = [] } = group.spec;
  const { device } = findMount(volumeMounts, folder) ?? {};
  if (device === undefined) return { volumes: [resolveRootVolume(group)], instanceStore: false };
  if (!device.startsWith('/dev/nvme')) {
    const named = volumes.filter((volume) => normalizeDeviceName(volume.device) === normalizeDeviceName(device));
    return { volumes: named.map(resolveVolume), instanceStore: device.includes('Instance_Storage') };
  }
  // NVMe numbers are not fixed, so it is any disk that no mount names.
  const unnamed = volumes.filter(
    (volume) => !volumeMounts.some((each) => normalizeDeviceName(each.device) === normalizeDeviceName(volume.device)),
  );
  return {
    volumes: unnamed.map(resolveVolume),
    instanceStore: listMachineTypes(group).some((type) => HAS_INSTANCE_STORE.test(type)),
  };
}
