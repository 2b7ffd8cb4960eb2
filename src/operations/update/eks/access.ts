import type { AccessEntry } from '@aws-sdk/client-eks';
import type { Role } from '@aws-sdk/client-iam';
import { fieldError, type Finding, fieldNotice } from '../../../api/finding.js';
import { TAGS } from '../../../api/names.js';
import type { ResolvedGroup } from '../../../api/resolved/group.js';
import type { ResolvedManifests } from '../../../api/resolved/resolve.js';
import { type Cloud, readEach } from '../../../aws/cloud.js';
import { ownedInstances } from '../../../aws/compute/instances.js';
import { eksAccessEntry, findAccessEntry, NODE_ENTRY_TYPE } from '../../../aws/eks/access-entry.js';
import { findProfiles } from '../../../aws/referenced.js';
import type { Inventory } from '../../../engine/resource.js';
import { UNKNOWN } from '../../../engine/values.js';
import type { EksFacts, RoleIdentity } from '../../../model/eks/context.js';
import { iamRoleName } from '../../../model/names.js';

/** Which roles need an access entry from kwarm. */

type AccessFacts = Pick<EksFacts, 'entryRoles' | 'isRoleInUse'>;

/** An entry that someone else made for a role of the user's is used as it is, and so must suit a node. */
export async function lookUpAccess(
  manifests: ResolvedManifests,
  inventory: Inventory,
  cloud: Cloud,
): Promise<{ facts: AccessFacts; findings: Finding[] }> {
  const { groups } = manifests;
  const [profiles, inUse] = await Promise.all([
    findProfiles(cloud, listCustomProfiles(groups)),
    findRolesInUse(manifests, inventory, cloud),
  ]);
  const wanted = await readEach([...profiles], async ([profile, { Roles = [] }]) => {
    const [role] = Roles;
    if (!role?.Arn) return [];
    const entry = await findAccessEntry(cloud, role.Arn);
    return [{ profile, role, foreign: entry?.tags?.[TAGS.clusterId] === cloud.owner.value ? undefined : entry }];
  });
  const roles = wanted.flatMap(({ role: { RoleName = '', Arn = '', RoleId = '' }, foreign }) =>
    foreign ? [] : [{ name: RoleName, arn: Arn, id: RoleId }],
  );
  const entryRoles = [...new Map([...inUse.entryRoles, ...roles].map((role) => [role.name, role])).values()];
  const findings = wanted.flatMap(({ profile, role, foreign }) => {
    const group = groups.find(({ customProfile }) => customProfile === profile);
    return group && foreign ? [...checkForeignEntry(group, role, foreign)] : [];
  });
  return { facts: { ...inUse, entryRoles }, findings };
}

/** Offline a profile's role is unknown, so its entry goes by the profile's name. */
export function previewAccess({ groups }: ResolvedManifests): AccessFacts {
  const entryRoles = listCustomProfiles(groups).map((name) => ({ name, arn: UNKNOWN, id: UNKNOWN }));
  return { entryRoles, isRoleInUse: false };
}

function listCustomProfiles(groups: ResolvedGroup[]): string[] {
  return [...new Set(groups.flatMap(({ customProfile }) => customProfile ?? []))];
}

/** A group that has changed its profile still has instances with the old one. Without its entry they would be cut off. */
async function findRolesInUse(
  { cluster, groups }: ResolvedManifests,
  inventory: Inventory,
  cloud: Cloud,
): Promise<AccessFacts> {
  const instances = [...(await ownedInstances(cloud)).values()].filter(({ tags }) =>
    groups.some(({ name }) => name === tags[TAGS.group]),
  );
  const entryRoles = (inventory.get(eksAccessEntry.kind) ?? [])
    .filter(({ name }) => instances.some(({ tags }) => tags[TAGS.iamRole] === name))
    .map(({ name, fields }): RoleIdentity => ({ name, arn: String(fields.PrincipalARN), id: String(fields.RoleID) }));
  return { entryRoles, isRoleInUse: instances.some(({ profile }) => profile === iamRoleName(cluster, 'Node')) };
}

function* checkForeignEntry({ manifest }: ResolvedGroup, role: Role, entry: AccessEntry): Generator<Finding> {
  const subject = `the access entry of ${role.RoleName ?? ''}`;
  if (entry.type !== NODE_ENTRY_TYPE) {
    const message = `${subject} has the type ${entry.type ?? 'STANDARD'}, and the group's nodes need ${NODE_ENTRY_TYPE}; use a profile with another role, or none`;
    yield fieldError(manifest, 'iam.profile', message);
  } else if (entry.createdAt && role.CreateDate && entry.createdAt < role.CreateDate) {
    const message = `${subject} is older than the role, so it admits only an earlier role of that name; delete the entry, and kwarm makes a new one`;
    yield fieldError(manifest, 'iam.profile', message);
  } else if (entry.tags?.[TAGS.clusterId]) {
    const message = `${subject} belongs to another kwarm cluster, and goes when that one no longer needs it; the group's nodes are then cut off until you update this cluster`;
    yield fieldNotice(manifest, 'iam.profile', message);
  }
}
