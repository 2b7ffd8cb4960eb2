import type { InstanceGroup } from '../../manifest.js';
import { GROUP_LABEL } from '../../names.js';
import { ACCELERATOR, hasNvidiaGpu } from '../../settings/gpu.js';
import { listSuspendedProcesses, parseTaint } from '../../settings/group.js';
import { architectureByName } from '../../settings/machine-image.js';
import { type ResolvedGroup, resolveSharedGroupSettings } from '../group.js';
import type { EksCluster } from './cluster.js';
import { withNodeadmDefaults } from './kubelet.js';

/** Only the zones, and the version in the default image's name, depend on what AWS says. */
export function resolveEksGroup(cluster: EksCluster, group: InstanceGroup): ResolvedGroup {
  const shared = resolveSharedGroupSettings(cluster.manifest, group);
  const { image, associatePublicIp, nodeLabels, taints = [] } = group.spec;
  const subnets = [...new Set(group.spec.subnets)].map((id) => {
    return { name: id, id, zone: cluster.described?.subnets.find((each) => each.id === id)?.zone };
  });
  const offersGpus = shared.machineTypes.some(hasNvidiaGpu);
  return {
    ...shared,
    subnets,
    // Each subnet counts as a zone, so that a preview agrees with an update.
    suspendProcesses: listSuspendedProcesses(group, subnets.length),
    // The autoscaler is the user's own, so kwarm cannot tell that there is none.
    autoscaling: shared.autoscaling && { ...shared.autoscaling, hasNodeTemplate: true },
    warmPool: shared.warmPool && { ...shared.warmPool, refresh: 'Manual' },
    image: image ?? defaultImage(cluster.kubernetesVersion, shared),
    hasPublicAddress: associatePublicIp,
    nodeLabels: { ...(offersGpus && ACCELERATOR), ...nodeLabels, [GROUP_LABEL]: shared.name },
    taints: taints.map(parseTaint),
    kubelet: withNodeadmDefaults(shared),
    offersGpus,
  };
}

function defaultImage(
  version: string,
  { machineType, machineTypes }: Pick<ResolvedGroup, 'machineType' | 'machineTypes'>,
): string {
  const architecture = architectureByName(machineType) === 'arm64' ? 'arm64' : 'x86_64';
  const family = `amazon-linux-2023/${architecture}/${chooseImageVariant(machineTypes)}`;
  return `ssm:/aws/service/eks/optimized-ami/${version}/${family}/recommended/image_id`;
}

/** Each variant has the drivers of one kind of accelerator. */
function chooseImageVariant(machineTypes: string[]): string {
  if (machineTypes.some(hasNvidiaGpu)) return 'nvidia';
  return machineTypes.some((type) => /^(inf|trn)\d/.test(type)) ? 'neuron' : 'standard';
}
