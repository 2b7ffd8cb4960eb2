import { listAddons } from '../../../addons/list.js';
import { exposesPodAddresses } from '../../../api/settings/calico.js';
import type { GroupRole, Role } from '../../../api/settings/group.js';
import { normalizeSource } from '../../../api/values/cidr.js';
import { DEFAULT_ROUTE_CIDR } from '../../../aws/network/route.js';
import { formatRuleName, securityGroupRule, type Traffic } from '../../../aws/network/security-group-rule.js';
import { securityGroup } from '../../../aws/network/security-group.js';
import type { Tags } from '../../../aws/tags.js';
import { task } from '../../../engine/task.js';
import { Link } from '../../../engine/values.js';
import type { AwsTask } from '../../context.js';
import { linkTo } from '../../foundation.js';
import { securityGroupName } from '../../names.js';
import { buildTags } from '../../tags.js';
import { networkDiscoveryTags } from '../addons/discovery.js';
import type { KubeadmModelContext } from '../context.js';
import type { Network } from './network.js';

export interface Firewall {
  groups: Record<Role, AwsTask>;
  /** Only where a group has that role. */
  bastion?: AwsTask;
  /** Every security group that stands for Kubernetes's instances, the users' own by their ids. */
  nodes: Peer[];
  rules: AwsTask[];
}

/** A security group, or the id of one; a range; or a prefix list. */
export type Peer = AwsTask | string;

export const SSH_PORT = 22;
export const SSH = ports('tcp', SSH_PORT);

const ALL: Traffic = { Protocol: 'all' };
const ETCD_PORTS = { first: 2379, last: 2381 };

/**
 * A role's security group is created even if every instance group overrides it: its rules are the template for
 * overrides.
 */
export function modelFirewall(context: KubeadmModelContext, network: Network): Firewall {
  const { cluster } = context;
  const modelRoleGroup = (role: GroupRole, description: string, tags?: Tags): AwsTask =>
    modelSecurityGroup(context, network, securityGroupName(cluster, role), description, tags);
  // The cloud controller must find exactly one group with these tags on each node.
  const controlPlane = modelRoleGroup('ControlPlane', 'Control plane', networkDiscoveryTags(context));
  const workers = modelRoleGroup('Node', 'Workers', networkDiscoveryTags(context));
  const bastion = context.groups.some(({ role }) => role === 'Bastion')
    ? modelRoleGroup('Bastion', 'Bastions')
    : undefined;
  const controlPlanePeers = [controlPlane, ...listOverrides(context, 'ControlPlane')];
  const workerPeers = [workers, ...listOverrides(context, 'Node')];

  const allButEtcd = [
    ports('tcp', 1, ETCD_PORTS.first - 1),
    ports('tcp', ETCD_PORTS.last + 1, 65_535),
    ports('udp', 1, 65_535),
    ports('icmp', -1),
    ...listAddons(cluster).flatMap(({ protocols = [] }) => protocols.map((number) => ({ Protocol: String(number) }))),
  ];
  const { first, last, sources: nodePortAccess } = cluster.nodePorts;
  const nodePorts = ['tcp', 'udp'].map((protocol) => ports(protocol, first, last));
  // A group as a source stands for its instances' own addresses, and without an overlay pods send from theirs.
  const { calico } = cluster.addons;
  const pods =
    cluster.networkPlugin === 'kubenet' || (calico && exposesPodAddresses(calico)) ? [cluster.ranges.podCIDR] : [];
  // As in kOps, a bastion is the only way in.
  const sshSources = bastion ? [bastion, ...listOverrides(context, 'Bastion')] : cluster.sshAccess;
  const rules = [
    ...allow(controlPlane, controlPlanePeers, [ALL]),
    ...allow(controlPlane, [...workerPeers, ...pods], allButEtcd),
    ...allow(workers, [...controlPlanePeers, ...workerPeers, ...pods], [ALL]),
    ...allow(workers, nodePortAccess, nodePorts),
    ...[controlPlane, workers].flatMap((group) => [...allow(group, sshSources, [SSH]), allowOut(group)]),
    ...(bastion ? [allowOut(bastion)] : []),
  ];
  return {
    groups: { ControlPlane: controlPlane, Node: workers },
    bastion,
    nodes: [...controlPlanePeers, ...workerPeers],
    rules,
  };
}

function listOverrides({ groups, facts }: KubeadmModelContext, role: GroupRole): string[] {
  const wanted = groups.map((group) => ({ role: group.role, id: group.securityGroupOverride }));
  return [...wanted, ...facts.lingeringOverrides].flatMap((each) => (each.role === role && each.id ? [each.id] : []));
}

export function modelSecurityGroup(
  context: KubeadmModelContext,
  network: Network,
  name: string,
  Description: string,
  more: Tags = {},
): AwsTask {
  return task(securityGroup, name, (read) => ({
    VPC: linkTo(read, network.vpc),
    Description,
    Tags: buildTags(context, name, more),
  }));
}

export function ports(Protocol: string, FromPort: number, ToPort = FromPort): Traffic {
  return { Protocol, FromPort, ToPort };
}

/** A rule for each peer and each sort of traffic. */
export function allow(group: AwsTask, peers: Peer[], traffic: Traffic[]): AwsTask[] {
  const distinct = new Set(peers.map((peer) => (typeof peer === 'string' ? normalizeSource(peer) : peer)));
  return [...distinct].flatMap((peer) => traffic.map((each) => rule(group, peer, each)));
}

export function allowOut(group: AwsTask): AwsTask {
  return rule(group, DEFAULT_ROUTE_CIDR, { ...ALL, Egress: true });
}

function rule(group: AwsTask, peer: Peer, traffic: Traffic): AwsTask {
  return task(
    securityGroupRule,
    formatRuleName(group.name, typeof peer === 'string' ? peer : peer.name, traffic),
    (read) => ({
      SecurityGroup: read.link(group),
      ...(typeof peer === 'string' ? toRuleSource(peer) : { SourceGroup: read.link(peer) }),
      ...traffic,
    }),
  );
}

function toRuleSource(peer: string): { SourceGroup: Link } | { CIDR: string } {
  return peer.startsWith('sg-') ? { SourceGroup: new Link(peer) } : { CIDR: peer };
}
