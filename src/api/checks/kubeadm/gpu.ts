import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, InstanceGroup } from '../../manifest.js';
import { hasNvidiaGpu, resolveNvidiaGpu } from '../../settings/gpu.js';
import { machineTypePath, listMachineTypes } from '../../settings/group.js';
import { defaultDriver, needsGridDriver, unmetDriverNeed } from '../../settings/nvidia-driver.js';

/** Canonical's stock images, by SSM parameter or by name. Like the default image, they have no NVIDIA driver. */
const STOCK_UBUNTU = /^ssm:\/aws\/service\/canonical\/|(^|\/)ubuntu\/images\//;

export function* checkGpuTypes(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const others = listMachineTypes(group).filter((type) => !hasNvidiaGpu(type));
  if (!resolveNvidiaGpu(cluster, group)) {
    if (!group.spec.containerd?.nvidiaGPU?.enabled) return;
    yield fieldNotice(group, 'containerd.nvidiaGPU', `is ignored: there is no NVIDIA GPU in ${others.join(' or ')}`);
  } else if (others.length > 0) {
    const message = `mixes types with NVIDIA GPUs and ${others.join(', ')}; use two groups, or turn nvidiaGPU off here`;
    yield fieldError(group, 'mixedInstancesPolicy.instances', message);
  }
}

/** Whether the group's GPUs would get a driver that serves them. */
export function* checkGpuDriver(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const gpu = resolveNvidiaGpu(cluster, group);
  if (!gpu) {
    yield* checkUnusedGpu(cluster, group);
    return;
  }
  if (group.spec.image !== undefined && !STOCK_UBUNTU.test(group.spec.image)) return;
  const driver = gpu.package ?? defaultDriver(group);
  const packages = [driver, ...[cluster, group].flatMap(({ spec }) => spec.packages ?? [])];
  const installs = (pattern: RegExp): boolean => packages.some((name) => pattern.test(name));
  for (const type of listMachineTypes(group)) {
    const path = machineTypePath(group, type);
    const need = unmetDriverNeed(type, driver);
    if (needsGridDriver(type) && !installs(/grid|vgpu/)) {
      const cause = `${type} has a fractional GPU, which needs NVIDIA's GRID driver, and ${driver} would fail at every launch`;
      const remedy = 'set image to one that has the GRID driver, or choose a whole GPU, such as g6.xlarge';
      yield fieldError(group, path, `${cause}; ${remedy}`);
    } else if (need) {
      const owner = [group, cluster].find(({ spec }) => spec.containerd?.nvidiaGPU?.package);
      const field = owner ? 'containerd.nvidiaGPU.package' : path;
      const remedy = 'name one in containerd.nvidiaGPU.package, set image to one that has it, or choose another type';
      yield fieldError(
        owner ?? group,
        field,
        `${type} needs ${need}, so ${driver} would fail at every launch; ${remedy}`,
      );
    } else if (type.startsWith('p6-') && !installs(/nvlsm/)) {
      const cause = `CUDA does not start on ${type} without NVLink Subnet Manager, which kwarm does not install`;
      yield fieldNotice(group, path, `${cause}; set image to one that has it`);
    }
  }
}

/** `enabled: false` means that something else, such as NVIDIA's GPU Operator, sets up the GPUs. */
function* checkUnusedGpu(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const type = listMachineTypes(group).find(hasNvidiaGpu);
  const isDecided = [cluster, group].some(({ spec }) => spec.containerd?.nvidiaGPU?.enabled !== undefined);
  if (type === undefined || isDecided) return;
  const message =
    `${type} has an NVIDIA GPU, but pods cannot use it without a driver and a device plugin; ` +
    'set containerd.nvidiaGPU.enabled: true, or false if you install those yourself';
  yield fieldNotice(group, machineTypePath(group, type), message);
}
