import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { GPU_RESOURCE, NVIDIA_RUNTIME, GPU_NODE_SELECTOR } from '../api/settings/gpu.js';
import type { Addon, ReleaseContext, ReleaseSettings } from './addon.js';
import { chartAt } from './charts.js';
import { imageValues } from './values.js';

const VERSION = '0.17.3';

export function devicePlugin({ addons }: KubeadmCluster): Addon | undefined {
  if (!addons.devicePlugin) return undefined;
  const image = devicePluginImage(addons.devicePlugin.image);
  return {
    name: 'nvidia-device-plugin',
    chart: chartAt(`https://nvidia.github.io/k8s-device-plugin/stable/nvidia-device-plugin-${VERSION}.tgz`),
    images: [{ name: image, runsOn: 'gpuNodes' }],
    configure: (context) => configure(context, image),
  };
}

export function devicePluginImage(named: string | undefined): string {
  return named ?? `nvcr.io/nvidia/k8s-device-plugin:v${VERSION}`;
}

function configure(context: ReleaseContext, image: string): ReleaseSettings {
  const values = {
    image: imageValues(context, image),
    runtimeClassName: NVIDIA_RUNTIME,
    nodeSelector: GPU_NODE_SELECTOR,
    // The chart's default affinity needs the labels of Node Feature Discovery.
    affinity: null,
    // Whatever taints a group has, its GPUs are of no use without this.
    tolerations: [{ operator: 'Exists' }],
  };
  const runtimeClass = {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: NVIDIA_RUNTIME },
    handler: NVIDIA_RUNTIME,
    scheduling: {
      nodeSelector: GPU_NODE_SELECTOR,
      tolerations: [{ key: GPU_RESOURCE, operator: 'Exists', effect: 'NoSchedule' }],
    },
  };
  return { values, objects: [runtimeClass] };
}
