import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { InstanceGroup, Manifests } from '../manifest.js';
import { isBastion, isControlPlane } from '../settings/group.js';
import { parseSysctls } from '../settings/machine.js';
import { normalizeDeviceName } from '../settings/volumes.js';
import { checkFileAssets, checkFileNesting } from './file-assets.js';
import { checkHooks } from './hooks.js';

/** Folders that hold the running system, the agent or etcd's volume, and so cannot be mounted over. */
const NO_MOUNT =
  /^\/((bin|boot|dev|etc|lib|lib64|proc|run|sbin|sys|usr|(opt|var\/lib)\/kwarm|mnt\/kwarm-etcd)(\/|$)|(opt|var|var\/lib)$)/;

/** What the manifests put on instances. */
export function* checkMachine({ cluster, groups }: Manifests): Generator<Finding> {
  for (const manifest of [cluster, ...groups]) {
    yield* checkFileAssets(manifest);
    yield* checkHooks(manifest);
    for (const [index, text] of (manifest.spec.sysctlParameters ?? []).entries()) {
      const [sysctl] = parseSysctls([text]);
      if (sysctl?.name !== 'net.ipv4.ip_forward' || sysctl.value !== '0') continue;
      yield fieldError(manifest, ['sysctlParameters', index], 'would cut pods off from the network; remove it');
    }
  }
  for (const group of groups.filter((each) => !isBastion(each))) {
    yield* checkFileNesting(cluster, group);
    yield* checkMounts(group);
  }
}

function* checkMounts(group: InstanceGroup): Generator<Finding> {
  const mounts = group.spec.volumeMounts ?? [];
  const attached = (group.spec.volumes ?? []).map(({ device }) => normalizeDeviceName(device));
  for (const [index, { device, path }] of mounts.entries()) {
    const at = (field: string) => ['volumeMounts', index, field];
    const earlier = mounts.slice(0, index);
    if (NO_MOUNT.test(path))
      yield fieldError(group, at('path'), 'would hide files that the instance needs; choose another');
    if (earlier.some((other) => `${other.path}/`.startsWith(`${path}/`))) {
      yield fieldError(group, at('path'), 'would hide an earlier mount; list each path once, and outer ones first');
    }
    if (earlier.some((other) => normalizeDeviceName(other.device) === normalizeDeviceName(device))) {
      yield fieldError(group, at('device'), 'is mounted twice; remove one');
    } else if (/^\/dev\/nvme/.test(device) && isControlPlane(group)) {
      yield fieldError(
        group,
        at('device'),
        "may be etcd's volume, as NVMe numbers are not fixed; use a name in volumes",
      );
    } else if (/^\/dev\/nvme/.test(device) && attached.length > 0) {
      const message = 'may be any of the disks, as NVMe numbers are not fixed; for a volume, use its name in volumes';
      yield fieldNotice(group, at('device'), message);
    } else if (
      /^\/dev\/xvd[a-z]+$/.test(normalizeDeviceName(device)) &&
      !attached.includes(normalizeDeviceName(device))
    ) {
      yield fieldNotice(
        group,
        at('device'),
        'is not in volumes, so launches fail unless the machine image attaches it',
      );
    }
  }
}
