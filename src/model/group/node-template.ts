import type { ResolvedGroup } from '../../api/resolved/group.js';
import { GPU_RESOURCE } from '../../api/settings/gpu.js';
import { MAX_TAG_KEY, taintTags, templateTag } from '../../api/settings/node-template.js';
import { getAllocatable, getEvictionReserve } from '../../api/settings/reserved.js';
import { GIB, MIB } from '../../api/values/units.js';
import { sortedByKey } from '../../api/values/sorted.js';
import type { MachineType } from '../../aws/compute/machine-type.js';
import { UNKNOWN } from '../../engine/values.js';
import type { ModelContext } from '../context.js';
import { findPodLimits } from './max-pods.js';

/**
 * The minimum of a resource across a group's instance types, since a pod must fit whichever is launched. Undefined
 * offline.
 */
type MinAcrossTypes = (
  field: keyof Pick<MachineType, 'vcpus' | 'memoryMiB' | 'gpus' | 'instanceStoreGB'>,
) => number | undefined;

const GB = 1e9;

/** What an autoscaler should expect of the first node of an empty group. It knows the zone and architecture itself. */
export function nodeTemplateTags(context: ModelContext, group: ResolvedGroup): Record<string, string> {
  const { facts } = context;
  const least: MinAcrossTypes = (field) => {
    const amounts = group.machineTypes.flatMap((name) => facts.machineTypes.get(name)?.[field] ?? []);
    return amounts.length > 0 ? Math.min(...amounts) : undefined;
  };
  const resources = {
    ...cpuAndMemory(group, least),
    'ephemeral-storage': ephemeralStorage(group, least),
    pods: (group.kubelet.maxPods ?? findPodLimits(context, group)?.maxPods)?.toString(),
    [GPU_RESOURCE]: group.offersGpus ? String(least('gpus') ?? UNKNOWN) : undefined,
  };
  const tags = [
    ...Object.entries(sortedByKey(group.nodeLabels)).map(([key, value]) => [templateTag('label', key), value] as const),
    ...Object.entries(taintTags(group.taints)),
    ...Object.entries(resources).flatMap(([key, value]) =>
      value ? [[templateTag('resources', key), value] as const] : [],
    ),
  ];
  return Object.fromEntries(tags.filter(([key]) => key.length <= MAX_TAG_KEY));
}

/**
 * Without these tags, the autoscaler assumes the first type's full capacity. Tags are scarce, so a plain group omits
 * them.
 */
function cpuAndMemory(group: ResolvedGroup, least: MinAcrossTypes): Record<string, string> {
  const { kubelet } = group;
  const { kubeReserved, systemReserved, evictionHard } = kubelet;
  const isReserving =
    [kubeReserved, systemReserved].some((amounts) => amounts?.cpu ?? amounts?.memory) ||
    evictionHard['memory.available'] !== '100Mi';
  if (!isReserving && group.machineTypes.length === 1) return {};
  const requirements = group.mixedInstances?.requirements;
  const vcpus = requirements?.cpu.min ?? least('vcpus');
  const memoryMiB = requirements?.memory.min ?? least('memoryMiB');
  if (vcpus === undefined || memoryMiB === undefined) return { cpu: UNKNOWN, memory: UNKNOWN };
  const cpu = getAllocatable(kubelet, 'cpu', vcpus);
  const memory = getAllocatable(kubelet, 'memory', memoryMiB * MIB);
  return { cpu: `${Math.max(Math.round(cpu * 1000), 0)}m`, memory: `${Math.max(Math.floor(memory / MIB), 0)}Mi` };
}

/** Undefined where the disk under kubelet's folder is none that kwarm knows. */
function ephemeralStorage({ kubelet, kubeletDisks }: ResolvedGroup, least: MinAcrossTypes): string | undefined {
  const { volumes, instanceStore } = kubeletDisks;
  const sizes = volumes.map(({ size }) => size);
  if (instanceStore) {
    const gigabytes = least('instanceStoreGB');
    if (gigabytes === undefined) return UNKNOWN;
    sizes.push((gigabytes * GB) / GIB);
  }
  if (sizes.length === 0) return undefined;
  // A G for each GiB allows, roughly, for the default eviction threshold of a tenth. Only what exceeds that is taken off.
  const bytes = Math.min(...sizes) * GB;
  const allowance = Math.min(getEvictionReserve(kubelet, 'nodefs.available', bytes), bytes / 10);
  return `${Math.max(Math.floor((getAllocatable(kubelet, 'ephemeral-storage', bytes) + allowance) / GB), 0)}G`;
}
