import type { EksNodeConfig } from '../../api/formats/node-config.js';
import type { EksCluster } from '../../api/resolved/eks/cluster.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { buildTomlSettings } from '../../api/settings/containerd.js';
import { deeplySorted, sortedByKey, sortedUnlessEmpty } from '../../api/values/sorted.js';
import { UNKNOWN } from '../../engine/values.js';
import type { ModelContext } from '../context.js';
import { buildHeader } from '../node-config/header.js';
import { buildMachineConfig } from '../node-config/machine.js';
import { buildPullConfig } from '../node-config/pulls.js';
import { buildTerminations } from '../node-config/terminations.js';

/** Those of the NVIDIA machine image. */
const DRIVER_UNITS = ['nvidia-kmod-load.service', 'nvidia-fabricmanager.service'];

export function buildEksNodeConfig(context: ModelContext<EksCluster>, group: ResolvedGroup): EksNodeConfig {
  const { cluster } = context;
  const { endpoint = UNKNOWN, certificateAuthority = UNKNOWN } = cluster.described ?? {};
  const { updatePolicy, nvidiaGPU, ...machine } = buildMachineConfig(context, group);
  return {
    formatVersion: 1,
    ...buildHeader(context, group),
    eks: { name: cluster.eksName, endpoint, certificateAuthority },
    containerd: { skipInstall: true, configAdditions: sortedUnlessEmpty(buildTomlSettings(group.containerd)) },
    kubelet: { labels: sortedByKey(group.nodeLabels), taints: group.taints, settings: deeplySorted(group.kubelet) },
    terminations: cluster.terminationHandler && buildTerminations(cluster.terminationHandler),
    ...machine,
    nvidiaGPU: group.offersGpus ? { driverUnits: DRIVER_UNITS } : undefined,
    ...buildPullConfig(context, group),
  };
}
