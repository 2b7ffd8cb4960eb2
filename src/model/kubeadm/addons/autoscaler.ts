import { TAGS } from '../../../api/names.js';
import { proxyEnvironment } from '../../../api/settings/egress-proxy.js';
import { autoscalerImage } from '../../../assets/catalog/images.js';
import { AUTOSCALED } from '../../group/node-template.js';
import type { KubeadmModelContext, ApplyTimeOutputs } from '../context.js';
import { egressProxyConfig } from '../egress-proxy.js';
import { flagValues } from './autoscaler-flags.js';
import { priorityValues } from './autoscaler-priorities.js';
import { type AddonSettings, controlPlaneTolerations, imageValues, CONTROL_PLANE_SELECTOR } from './values.js';

export function autoscalerSettings(context: KubeadmModelContext, outputs: ApplyTimeOutputs): AddonSettings {
  const { cluster, facts, assets } = context;
  const spec = cluster.addons.autoscaler ?? {};
  const discovery = Object.entries({ ...AUTOSCALED, [TAGS.clusterId]: facts.clusterId });
  const proxy = egressProxyConfig(context, outputs);
  const values = {
    fullnameOverride: 'cluster-autoscaler',
    image: imageValues(context, autoscalerImage(cluster, assets.release)),
    awsRegion: cluster.region,
    extraEnv: proxy && proxyEnvironment(proxy),
    autoDiscovery: { clusterName: cluster.name, tags: discovery.map((tag) => tag.join('=')) },
    // The host's network gives access to the instance's credentials. The old pod must free its port before a new one
    // starts.
    hostNetwork: true,
    updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
    nodeSelector: CONTROL_PLANE_SELECTOR,
    tolerations: controlPlaneTolerations(context),
    resources: { requests: { cpu: String(spec.cpuRequest ?? '100m'), memory: String(spec.memoryRequest ?? '300Mi') } },
    podAnnotations: spec.podAnnotations,
    ...priorityValues(context),
    ...flagValues(context),
  };
  return { values };
}
