import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, InstanceGroup } from '../../manifest.js';
import { formatSuggestion } from '../../reading/suggest.js';
import type { ResolvedGroup } from '../../resolved/group.js';
import { nodeMaskSize, podAddressesPerNode } from '../../settings/cluster-ranges.js';
import { isPublic, listSubnets, resolveNetworkPlugin } from '../../settings/cluster.js';
import { isControlPlane, listGroupSubnets } from '../../settings/group.js';
import { kubeletError, kubeletNotice } from '../kubelet-findings.js';
import { checkGpuTypes } from './gpu.js';
import { checkSpareNodes } from './spare-nodes.js';

const SECURITY_GROUPS = { ControlPlane: 'masters', Node: 'nodes', Bastion: 'bastion' };

export function* checkKubeadmGroup(cluster: Cluster, group: ResolvedGroup): Generator<Finding> {
  const { manifest, role, securityGroupOverride: override } = group;
  yield* checkPlacement(cluster, manifest);
  yield* checkMaxPods(cluster, group);
  yield* checkSpareNodes(cluster, manifest);
  if (role !== 'Bastion') yield* checkGpuTypes(cluster, manifest);
  if (override) {
    const pattern = `SecurityGroup/${SECURITY_GROUPS[role]}.${cluster.metadata.name}`;
    const message = `kwarm does not change ${override}; give it the rules of ${pattern}`;
    yield fieldNotice(manifest, 'securityGroupOverride', message);
  }
}

export function* checkGroupNames(groups: InstanceGroup[]): Generator<Finding> {
  const members = groups.filter(isControlPlane).map(({ metadata }) => `${metadata.name}.masters`);
  for (const group of groups) {
    if (isControlPlane(group) || !members.includes(group.metadata.name)) continue;
    const message = "is what AWS's resources for a control-plane group are called; rename this group";
    yield { severity: 'error', manifest: group, path: ['metadata', 'name'], message };
  }
}

function* checkPlacement(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const names = listSubnets(cluster).map(({ name }) => name);
  for (const [index, name] of group.spec.subnets.entries()) {
    if (names.includes(name)) continue;
    yield fieldError(
      group,
      ['subnets', index],
      `the cluster has no subnet ${JSON.stringify(name)}; ${formatSuggestion(name, names)}`,
    );
  }
  const subnets = listGroupSubnets(cluster, group);
  if (subnets.some(isPublic) && !subnets.every(isPublic)) {
    yield fieldError(group, 'subnets', 'mixes public and private subnets; use one type, or two groups');
  } else if (group.spec.associatePublicIp && !subnets.every(isPublic)) {
    yield fieldNotice(group, 'associatePublicIp', 'is ignored: a public address is of no use in a private subnet');
  }
  const zones = [...new Set(subnets.map(({ zone }) => zone))].sort();
  if (isControlPlane(group) && zones.length > 1) {
    yield fieldError(group, 'subnets', "must all be in one zone, that of the member's etcd volume");
  }
  const written = [...new Set(group.spec.zones)].sort();
  if (written.length > 0 && zones.length > 0 && written.join() !== zones.join()) {
    yield fieldError(group, 'zones', `on AWS the subnets decide, and they are in ${zones.join(', ')}; make them agree`);
  }
}

function* checkMaxPods(cluster: Cluster, { manifest: group, kubelet }: ResolvedGroup): Generator<Finding> {
  const addresses = podAddressesPerNode(cluster);
  if ((kubelet.maxPods ?? 0) <= addresses) return;
  yield resolveNetworkPlugin(cluster) === 'kubenet'
    ? kubeletError(cluster, group, ['maxPods'], `kubenet has addresses for ${addresses} pods on a node; lower it`)
    : kubeletNotice(
        cluster,
        group,
        ['maxPods'],
        `Cilium has addresses for ${addresses} pods in a node's /${nodeMaskSize(cluster)}, and any more would be scheduled and never start; lower it`,
      );
}
