import type { KubeadmNodeConfig, NodeFile } from '../../../api/formats/node-config.js';
import type { Architecture } from '../../../api/names.js';
import type { NodeGroup } from '../../../api/resolved/group.js';
import { buildTomlSettings } from '../../../api/settings/containerd.js';
import { deeplySorted, sortedByKey } from '../../../api/values/sorted.js';
import { resolveContainerdVersion, nodeFiles } from '../../../assets/catalog/files.js';
import { resolveSandboxImage } from '../../../assets/catalog/images.js';
import { findPodLimits } from '../../group/max-pods.js';
import { buildHeader } from '../../node-config/header.js';
import { buildMachineConfig } from '../../node-config/machine.js';
import { buildPullConfig } from '../../node-config/pulls.js';
import { buildTerminations } from '../../node-config/terminations.js';
import type { KubeadmModelContext, ApplyTimeOutputs } from '../context.js';
import { egressProxyConfig } from '../egress-proxy.js';
import { buildControlPlaneConfig } from './control-plane.js';

export function buildNodeConfig(
  context: KubeadmModelContext,
  group: NodeGroup,
  outputs: ApplyTimeOutputs,
): KubeadmNodeConfig {
  const { cluster, assets } = context;
  const listFiles = (architecture: Architecture): NodeFile[] =>
    nodeFiles(group, assets.release, architecture).map((file) => ({
      name: file.name,
      ...assets.download(file),
    }));
  const { containerd } = group;
  const { skipInstall } = containerd;
  const additions = buildTomlSettings(containerd);

  return {
    formatVersion: 1,
    ...buildHeader(context, group),
    role: group.role,
    kubernetesVersion: cluster.kubernetesVersion,
    api: { host: outputs.internalHost, caCertificate: outputs.caCertificate },
    network: { plugin: cluster.networkPlugin, ...cluster.ranges },
    podLimits: findPodLimits(context, group),
    egressProxy: egressProxyConfig(context, outputs),
    cloudController: cluster.addons.cloudController !== undefined,
    controlPlane: group.role === 'ControlPlane' ? buildControlPlaneConfig(context, outputs) : undefined,
    files: { amd64: listFiles('amd64'), arm64: listFiles('arm64') },
    containerd: {
      version: resolveContainerdVersion(containerd),
      sandboxImage: assets.image(resolveSandboxImage(group, assets.release)),
      skipInstall: skipInstall ? true : undefined,
      configOverride: skipInstall ? undefined : containerd.configOverride,
      configAdditions: Object.keys(additions).length > 0 ? sortedByKey(additions) : undefined,
    },
    kubelet: {
      labels: sortedByKey(group.nodeLabels),
      taints: group.taints,
      settings: deeplySorted(group.kubelet),
    },
    ...buildMachineConfig(context, group),
    ...buildPullConfig(context, group),
    terminations:
      group.role === 'ControlPlane' && cluster.terminationHandler
        ? buildTerminations(cluster.terminationHandler)
        : undefined,
  };
}
