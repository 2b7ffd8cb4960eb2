import { createHash } from 'node:crypto';
import type { ResolvedCluster } from '../api/resolved/cluster.js';
import type { ResolvedGroup } from '../api/resolved/group.js';
import type { GroupRole, Role } from '../api/settings/group.js';
import { roleSlug } from '../api/settings/group.js';

/** AWS resources are named as kOps names them. */

export interface ServiceAccount {
  name: string;
  namespace: string;
}

const LIMITS = { iamRole: 64, launchTemplate: 128 };

export function withClusterSuffix(cluster: Pick<ResolvedCluster, 'name'>, name: string): string {
  return `${name}.${cluster.name}`;
}

export function launchTemplateName(group: ResolvedGroup): string {
  // A template's name needs at least three characters, which the cluster's suffix guarantees.
  return truncateName(group.autoScalingGroup, LIMITS.launchTemplate);
}

export function securityGroupName(cluster: ResolvedCluster, role: GroupRole): string {
  return withClusterSuffix(cluster, { ControlPlane: 'masters', Node: 'nodes', Bastion: 'bastion' }[role]);
}

export function sshKeyName(cluster: ResolvedCluster, fingerprint: string): string {
  return `kubernetes.${cluster.name}-${fingerprint}`;
}

export function iamRoleName(cluster: ResolvedCluster, role: GroupRole): string {
  return truncateName(
    role === 'Bastion' ? withClusterSuffix(cluster, 'bastions') : securityGroupName(cluster, role),
    LIMITS.iamRole,
  );
}

export function serviceAccountRoleName(cluster: ResolvedCluster, { name, namespace }: ServiceAccount): string {
  return truncateName(
    withClusterSuffix(cluster, `${name}.${namespace.replaceAll('*', 'wildcard')}.sa`),
    LIMITS.iamRole,
  );
}

/** The folder under `configBase` that holds a role's node configs. The role may read no other's. */
export function nodeConfigFolder(role: Role): string {
  return `nodeup/${roleSlug(role)}`;
}

/** A name that is too long ends in a hash of the whole, so that two never collide. */
function truncateName(name: string, limit: number): string {
  return name.length <= limit ? name : `${name.slice(0, limit - 9)}-${shortHash(name)}`;
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 8);
}
