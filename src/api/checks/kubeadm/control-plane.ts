import { fieldError, type Finding } from '../../finding.js';
import { ETCD_DEVICE } from '../../formats/etcd-store.js';
import type { InstanceGroup, Manifests } from '../../manifest.js';
import { isControlPlane } from '../../settings/group.js';
import { normalizeDeviceName } from '../../settings/volumes.js';

export function* checkControlPlane({ cluster, groups }: Manifests): Generator<Finding> {
  for (const group of groups.filter(isControlPlane)) yield* checkEtcdSlot(group);
  const count = groups.filter(isControlPlane).length;
  if (count === 1 || count === 3) return;
  const message = `has ${count} groups with role ControlPlane; it needs one, or three to survive the loss of one`;
  yield { severity: 'error', manifest: cluster, path: ['metadata', 'name'], message };
}

/** With the slot taken, a member could never attach its volume. */
function* checkEtcdSlot(group: InstanceGroup): Generator<Finding> {
  for (const field of ['volumes', 'volumeMounts'] as const) {
    for (const [index, { device }] of (group.spec[field] ?? []).entries()) {
      if (normalizeDeviceName(device) === ETCD_DEVICE)
        yield fieldError(group, [field, index, 'device'], "is the device of etcd's volume; choose another letter");
    }
  }
}
