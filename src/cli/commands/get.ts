import type { Cluster, InstanceGroup } from '../../api/manifest.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { resolveManifests } from '../../api/resolved/resolve.js';
import { countWarmInstances } from '../../api/settings/warm-pool.js';
import { findGroup, listClusters, readManifests } from '../../operations/manifests/stored.js';
import { toClusterOptions } from '../options.js';
import { formatTable, printManifests } from '../output/result.js';
import type { Handler, OutputFlags } from '../program/flags.js';

export const getClusters: Handler<OutputFlags> = async (args, flags) => {
  const options = toClusterOptions(flags);
  const chosen = args.length > 0 ? args : options.name ? [options.name] : undefined;
  const names = chosen ?? (await listClusters(options));
  const clusters = await Promise.all(names.map(async (name) => (await readManifests({ ...options, name })).cluster));
  printManifests(flags.output, clusters, chosen?.length === 1, () => formatClusterTable(clusters));
};

export const getGroups: Handler<OutputFlags> = async (names, flags) => {
  const manifests = await readManifests(toClusterOptions(flags));
  const groups = names.length > 0 ? names.map((name) => findGroup(manifests, name)) : manifests.groups;
  printManifests(flags.output, groups, names.length === 1, () => formatGroupTable(manifests.cluster, groups));
};

export const getAll: Handler<OutputFlags> = async ([name], flags) => {
  const { cluster, groups, sshCredential } = await readManifests(toClusterOptions(flags, name));
  printManifests(
    flags.output,
    [cluster, ...groups, ...(sshCredential ? [sshCredential] : [])],
    false,
    () => `${formatClusterTable([cluster])}\n${formatGroupTable(cluster, groups)}`,
  );
};

function formatClusterTable(clusters: Cluster[]): string {
  const rows = clusters.map((cluster) => {
    const { name, region } = resolveManifests({ cluster, groups: [] }).cluster;
    // Only AWS knows the version and the zones of an EKS cluster.
    const { kubernetesVersion = '-', subnets, eks } = cluster.spec;
    return [name, 'aws', kubernetesVersion, subnets ? formatZones(subnets) : '-', region, eks?.name ?? '-'];
  });
  return formatTable(['NAME', 'CLOUD', 'KUBERNETES', 'ZONES', 'REGION', 'EKS'], rows);
}

function formatGroupTable(cluster: Cluster, groups: InstanceGroup[]): string {
  const rows = resolveManifests({ cluster, groups }).groups.map(
    ({ name, role, machineTypes, size, warmPool, subnets }) => {
      const { min, max } = size;
      const warm = warmPool
        ? [...new Set([max, min].map((inService) => countWarmInstances(warmPool, max, inService)))].join('-')
        : '-';
      return [name, role, machineTypes.join(','), min, max, warm, formatZones(subnets)];
    },
  );
  return formatTable(['NAME', 'ROLE', 'MACHINETYPE', 'MIN', 'MAX', 'WARM', 'ZONES'], rows);
}

/** A subnet whose zone only AWS knows stands for itself. */
function formatZones(subnets: ResolvedGroup['subnets']): string {
  return [...new Set(subnets.map(({ name, zone }) => zone ?? name))].join(',');
}
