import type { NodeTemplate } from '../../api/formats/warm-content.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { parseMinorVersion } from '../../api/settings/cluster.js';
import { architectureByName } from '../../api/settings/machine-image.js';
import { isStartupTaint } from '../../api/settings/startup-taints.js';
import { sortedByKey } from '../../api/values/sorted.js';
import { UNKNOWN } from '../../engine/values.js';
import type { Facts, ModelContext } from '../context.js';

/** From this minor release on, nodeadm labels a node that has an NVIDIA GPU. */
const FIRST_MINOR_WITH_GPU_LABEL = 35;

/** No controller runs on EKS, so every pool gets its workloads' images from the CLI. */
export function buildWorkloadFacts(
  context: ModelContext,
  getDocument: (group: string) => string | undefined,
): Facts['workloads'] {
  const pools = context.groups.filter(({ warmPool }) => warmPool);
  return new Map(
    pools.map((group) => [group.name, { node: buildNodeTemplate(context, group), document: getDocument(group.name) }]),
  );
}

export function buildNodeTemplate({ cluster }: ModelContext, group: ResolvedGroup): NodeTemplate {
  const hasGpuLabel = group.offersGpus && parseMinorVersion(cluster.kubernetesVersion) >= FIRST_MINOR_WITH_GPU_LABEL;
  return {
    labels: sortedByKey({ ...(hasGpuLabel && { 'nvidia.com/gpu.present': 'true' }), ...group.nodeLabels }),
    taints: group.taints.filter(({ key }) => !isStartupTaint(key)),
    architecture: architectureByName(group.machineType),
    machineTypes: group.machineTypes.toSorted(),
    region: cluster.region,
    zones: [...new Set(group.subnets.map(({ zone = UNKNOWN }) => zone))].sort(),
  };
}
