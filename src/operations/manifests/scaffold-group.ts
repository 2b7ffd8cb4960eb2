import { API_VERSION, CLUSTER_LABEL } from '../../api/manifest.js';
import { defaultMachineType } from '../../api/settings/group.js';
import type { StoredManifest } from './load.js';

export interface GroupChoices {
  count?: number;
  machineType?: string;
  image?: string;
  volumeSize?: number;
}

export function scaffoldGroup(
  cluster: string,
  name: string,
  role: string,
  subnets: string[],
  choices: GroupChoices = {},
): StoredManifest {
  const { count = role === 'Node' ? 2 : 1, machineType = defaultMachineType(role), image, volumeSize } = choices;
  return {
    apiVersion: API_VERSION,
    kind: 'InstanceGroup',
    metadata: { name, labels: { [CLUSTER_LABEL]: cluster } },
    spec: {
      role,
      ...(image && { image }),
      machineType,
      minSize: count,
      maxSize: count,
      subnets,
      ...(volumeSize && { rootVolumeSize: volumeSize }),
    },
  };
}
