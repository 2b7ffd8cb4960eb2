import { KwarmError } from '../../../api/errors.js';
import { API_VERSION, type Cluster } from '../../../api/manifest.js';
import { DEFAULT_NETWORK, listSubnets, type Subnet } from '../../../api/settings/cluster.js';
import { defaultMachineType } from '../../../api/settings/group.js';
import { defaultImage } from '../../../api/settings/machine-image.js';
import { parseRange, subrange } from '../../../api/values/cidr.js';
import { DEFAULT_KUBERNETES } from '../../../assets/catalog/versions.js';
import type { StoredManifest } from '../load.js';
import { type GroupChoices, scaffoldGroup } from '../scaffold-group.js';

/** Generates a new cluster's manifests from a few choices. They are validated like any others. */

export interface KubeadmChoices {
  name: string;
  zones: string[];
  controlPlaneZones?: string[];
  controlPlane: GroupChoices;
  nodes: GroupChoices;
  kubernetesVersion?: string;
  networking?: string;
  networkCIDR?: string;
  topology?: 'public' | 'private';
  bastion?: boolean;
  /** Further fields of the Cluster's spec. */
  spec?: Record<string, unknown>;
}

export function scaffoldKubeadmCluster(choices: KubeadmChoices): StoredManifest[] {
  const { name, zones, controlPlaneZones, networkCIDR = DEFAULT_NETWORK, networking = 'cilium' } = choices;
  const spec = {
    cloudProvider: 'aws',
    kubernetesVersion: choices.kubernetesVersion ?? DEFAULT_KUBERNETES,
    networkCIDR,
    networking: { [networking]: {} },
    subnets: scaffoldSubnets(
      [...new Set([...zones, ...(controlPlaneZones ?? [])])],
      networkCIDR,
      choices.topology === 'private',
    ),
    ...choices.spec,
  };
  const cluster = { apiVersion: API_VERSION, kind: 'Cluster', metadata: { name }, spec };
  // As plain data, without the choices that were not made.
  return JSON.parse(
    JSON.stringify([
      cluster,
      ...scaffoldControlPlane(choices),
      ...scaffoldWorkers(choices),
      ...scaffoldBastion(choices),
    ]),
  ) as StoredManifest[];
}

/** By default it gets all but the utility subnets. */
export function scaffoldKubeadmGroup(cluster: Cluster, name: string, role: string, subnets?: string[]): StoredManifest {
  const usual = listSubnets(cluster).flatMap((subnet) => (subnet.type === 'Utility' ? [] : subnet.name));
  return scaffoldUbuntuGroup(cluster.metadata.name, name, role, subnets ?? usual, {});
}

function scaffoldUbuntuGroup(
  cluster: string,
  name: string,
  role: string,
  subnets: string[],
  choices: GroupChoices,
): StoredManifest {
  const { machineType = defaultMachineType(role), image = defaultImage(machineType) } = choices;
  return scaffoldGroup(cluster, name, role, subnets, { ...choices, image });
}

function scaffoldControlPlane({ name, zones, controlPlaneZones, controlPlane }: KubeadmChoices): StoredManifest[] {
  const memberZones = controlPlaneZones ?? zones;
  const count = controlPlane.count ?? controlPlaneZones?.length ?? 1;
  return Array.from({ length: count }, (_, index) => {
    const zone = memberZones[index % memberZones.length] ?? '';
    const suffix = count > memberZones.length ? `-${Math.floor(index / memberZones.length) + 1}` : '';
    return scaffoldUbuntuGroup(name, `control-plane-${zone}${suffix}`, 'ControlPlane', [zone], {
      ...controlPlane,
      count: 1,
    });
  });
}

function scaffoldWorkers({ name, zones, nodes }: KubeadmChoices): StoredManifest[] {
  const total = nodes.count ?? zones.length;
  return zones.map((zone, index) => {
    const count = Math.floor(total / zones.length) + (index < total % zones.length ? 1 : 0);
    return scaffoldUbuntuGroup(name, `nodes-${zone}`, 'Node', [zone], { ...nodes, count });
  });
}

function scaffoldBastion({ name, zones, topology, bastion }: KubeadmChoices): StoredManifest[] {
  if (!bastion) return [];
  if (topology !== 'private')
    throw new KwarmError('--bastion is for instances without public addresses; add --topology private.');
  return [scaffoldUbuntuGroup(name, 'bastions', 'Bastion', zones, {})];
}

/** Eighths of the network, so that zones can be added later. The first is split among the utility subnets. */
function scaffoldSubnets(zones: string[], networkCIDR: string, isPrivate: boolean): Subnet[] {
  const network = parseRange(networkCIDR);
  if (!network || network.bits > 22)
    throw new KwarmError(`--network-cidr must be an IPv4 range from /16 to /22, such as ${DEFAULT_NETWORK}.`);
  if (zones.length > 7) throw new KwarmError('Give seven zones at most.');
  const main = zones.map((zone, index): Subnet => {
    return {
      name: zone,
      zone,
      type: isPrivate ? 'Private' : 'Public',
      cidr: subrange(network, network.bits + 3, index + 1),
    };
  });
  const utility = zones.map((zone, index): Subnet => {
    return { name: `utility-${zone}`, zone, type: 'Utility', cidr: subrange(network, network.bits + 6, index) };
  });
  return isPrivate ? [...main, ...utility] : main;
}
