import { TAGS } from '../../../api/names.js';
import type { ResolvedManifests } from '../../../api/resolved/resolve.js';
import { type GroupRole, roleSlug } from '../../../api/settings/group.js';
import type { Cloud } from '../../../aws/cloud.js';
import { ownedInstances } from '../../../aws/compute/instances.js';
import { iamInstanceProfile } from '../../../aws/iam/instance-profile.js';
import { securityGroupRule } from '../../../aws/network/security-group-rule.js';
import { securityGroup } from '../../../aws/network/security-group.js';
import type { Inventory } from '../../../engine/resource.js';
import { Link } from '../../../engine/values.js';
import type { KubeadmFacts } from '../../../model/kubeadm/context.js';
import { iamRoleName } from '../../../model/names.js';

export type StillInUse = Pick<KubeadmFacts, 'lingeringRoles' | 'lingeringOverrides'>;

const ROLES: GroupRole[] = ['ControlPlane', 'Node', 'Bastion'];

/**
 * Finds the roles and security-group rules that the manifests no longer have, but that instances need until they are
 * rolled.
 */
export async function findStillInUse(
  { cluster, groups }: ResolvedManifests,
  inventory: Inventory,
  cloud: Cloud,
): Promise<StillInUse> {
  const existing = ({ kind }: { kind: string }) => inventory.get(kind) ?? [];
  const roles = ROLES.filter((role) => {
    const holders = groups.filter((group) => group.role === role);
    const isMade = existing(iamInstanceProfile).some(({ name }) => name === iamRoleName(cluster, role));
    return isMade && holders.length > 0 && holders.every(({ customProfile }) => customProfile);
  });
  const ownGroupIds = existing(securityGroup).map(({ outputs }) => outputs.id);
  const wanted = [...ownGroupIds, ...groups.map((group) => group.securityGroupOverride)];
  const admitted = existing(securityGroupRule).flatMap(({ fields: { SourceGroup } }) =>
    SourceGroup instanceof Link ? SourceGroup.id : [],
  );
  const overrides = [...new Set(admitted)].filter((id) => !wanted.includes(id));
  if (roles.length === 0 && overrides.length === 0) return { lingeringRoles: [], lingeringOverrides: [] };

  const instances = [...(await ownedInstances(cloud)).values()];
  const overridden = instances.filter(({ securityGroups }) => !securityGroups.some((id) => ownGroupIds.includes(id)));
  return {
    lingeringRoles: roles.filter((role) => instances.some(({ profile }) => profile === iamRoleName(cluster, role))),
    lingeringOverrides: ROLES.flatMap((role) => overrides.map((id) => ({ role, id }))).filter(({ role, id }) =>
      overridden.some(({ tags, securityGroups }) => tags[TAGS.role] === roleSlug(role) && securityGroups.includes(id)),
    ),
  };
}
