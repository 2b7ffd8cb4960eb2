import { buildGateDropIn, holdsContainerd } from '../../api/formats/gates.js';
import type { EksNodeConfig } from '../../api/formats/node-config.js';
import { NODEADM_PART_NAME } from '../../api/formats/user-data-parts.js';
import type { EksCluster } from '../../api/resolved/eks/cluster.js';
import { resolveKubeletOverrides } from '../../api/resolved/eks/kubelet.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { deeplySorted } from '../../api/values/sorted.js';
import { yamlText } from '../../api/values/yaml-text.js';
import { UNKNOWN } from '../../engine/values.js';
import type { ModelContext } from '../context.js';
import type { Part } from '../user-data/parts.js';
import { formatContainerdConfig } from './containerd.js';
import { buildEksNodeConfig } from './node-config.js';

export interface NodeadmParts {
  /** For the user data, beside kwarm's script. */
  parts: Part[];
  /** For that script to install, by path. They hold the daemons back until the agent lets them start. */
  dropIns: Record<string, string>;
}

export function buildNodeadmParts(context: ModelContext<EksCluster>, group: ResolvedGroup): NodeadmParts {
  const config = buildEksNodeConfig(context, group);
  const content = yamlText(buildNodeadmConfig(context.cluster, group, config));
  return {
    parts: [{ name: NODEADM_PART_NAME, type: 'application/node.eks.aws', content }],
    dropIns: Object.fromEntries([
      buildGateDropIn('kubelet.service', 'kubelet'),
      ...(holdsContainerd(config) ? [buildGateDropIn('containerd.service', 'containerd')] : []),
    ]),
  };
}

function buildNodeadmConfig({ described }: EksCluster, group: ResolvedGroup, config: EksNodeConfig): object {
  const { eks, kubelet, containerd } = config;
  const labels = Object.entries(kubelet.labels).map((label) => label.join('='));
  return {
    apiVersion: 'node.eks.aws/v1alpha1',
    kind: 'NodeConfig',
    spec: {
      cluster: {
        name: eks.name,
        apiServerEndpoint: eks.endpoint,
        certificateAuthority: eks.certificateAuthority,
        cidr: described?.serviceCIDR ?? UNKNOWN,
      },
      kubelet: {
        config: {
          ...deeplySorted(resolveKubeletOverrides(group)),
          registerWithTaints: kubelet.taints.length > 0 ? kubelet.taints : undefined,
        },
        flags: [`--node-labels=${labels.join()}`],
      },
      containerd: { config: formatContainerdConfig(containerd.configAdditions ?? {}, described?.version) },
    },
  };
}
