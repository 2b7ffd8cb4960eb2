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
    warmPool: shared.warmPool && { ...shared.warmPool, refresh: 'Manual' },
    image: image ?? defaultImage(cluster.kubernetesVersion, shared.machineType, offersGpus),
    hasPublicAddress: associatePublicIp,
    nodeLabels: { ...(offersGpus && ACCELERATOR), ...nodeLabels, [GROUP_LABEL]: shared.name },
    taints: taints.map(parseTaint),
    kubelet: withNodeadmDefaults(shared),
    offersGpus,
  };
}

function defaultImage(version: string, machineType: string, hasGpus: boolean): string {
  const architecture = architectureByName(machineType) === 'arm64' ? 'arm64' : 'x86_64';
  const variant = hasGpus ? 'nvidia' : 'standard';
  return `ssm:/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}/recommended/image_id`;
}
