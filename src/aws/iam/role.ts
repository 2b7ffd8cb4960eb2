import type { Role } from '@aws-sdk/client-iam';
import { collect } from '../../clients/aws/paging.js';
import type { Outputs } from '../../engine/resource.js';
import { type AwsResource, type Cloud, readEach, cachedRead } from '../cloud.js';
import { isOwned, retag, toTagList, type Tags, parseTags } from '../tags.js';
import { formatPolicy, getIamPath, decodePolicy, findTakenNames, ignoreNoSuchEntity } from './iam-resource.js';

type RoleFields = { RolePolicyDocument: string; PermissionsBoundary?: string; ExternalPolicies: string[]; Tags: Tags };

/** Each with the ARNs of the cluster's own managed policies on it, which are resources that attach themselves. */
export const ownedRoles = cachedRead(async (cloud) => {
  const listed = await collect(cloud.iam.paginateListRoles({ PathPrefix: getIamPath(cloud) }), (page) => page.Roles);
  return readEach(listed, async ({ RoleName = '' }) => {
    const role = await getRole(cloud, RoleName);
    if (!role || !isOwned(role.Tags, cloud)) return [];
    const pages = cloud.iam.paginateListAttachedRolePolicies({ RoleName });
    const attached = await collect(pages, (page) => page.AttachedPolicies);
    const arns = attached.flatMap(({ PolicyArn }) => PolicyArn ?? []).sort();
    const ownPolicies = arns.filter((arn) => arn.includes(`:policy${getIamPath(cloud)}`));
    const fields = {
      RolePolicyDocument: decodeTrustPolicy(role.AssumeRolePolicyDocument),
      PermissionsBoundary: role.PermissionsBoundary?.PermissionsBoundaryArn,
      ExternalPolicies: arns.filter((arn) => !ownPolicies.includes(arn)),
      Tags: parseTags(role.Tags),
    };
    return [{ found: { name: RoleName, fields, outputs: toOutputs(RoleName, role) }, ownPolicies }];
  });
});

export const iamRole: AwsResource<RoleFields> = {
  kind: 'IAMRole',

  list: async (cloud) => (await ownedRoles(cloud)).map(({ found }) => found),

  foreign: (names, cloud) => findTakenNames(names, cloud, (name) => getRole(cloud, name)),

  async create(RoleName, { RolePolicyDocument, PermissionsBoundary, ExternalPolicies, Tags }, cloud) {
    const request = { RoleName, Path: getIamPath(cloud), PermissionsBoundary, Tags: toTagList(Tags) };
    const created = await cloud.iam.createRole({ ...request, AssumeRolePolicyDocument: RolePolicyDocument });
    await syncAttachedPolicies(cloud, RoleName, [], ExternalPolicies);
    return toOutputs(RoleName, created.Role);
  },

  async update({ name: RoleName, fields: old }, fields, cloud) {
    const { iam } = cloud;
    const { RolePolicyDocument: PolicyDocument, PermissionsBoundary } = fields;
    if (old.RolePolicyDocument !== PolicyDocument) await iam.updateAssumeRolePolicy({ RoleName, PolicyDocument });
    if (old.PermissionsBoundary !== PermissionsBoundary) {
      if (PermissionsBoundary) await iam.putRolePermissionsBoundary({ RoleName, PermissionsBoundary });
      else await iam.deleteRolePermissionsBoundary({ RoleName });
    }
    await syncAttachedPolicies(cloud, RoleName, old.ExternalPolicies, fields.ExternalPolicies);
    await retag(old.Tags, fields.Tags, {
      set: (Tags) => iam.tagRole({ RoleName, Tags }),
      remove: (TagKeys) => iam.untagRole({ RoleName, TagKeys }),
    });
    return undefined;
  },

  async delete({ name: RoleName, fields }, cloud) {
    await syncAttachedPolicies(cloud, RoleName, fields.ExternalPolicies, []);
    await ignoreNoSuchEntity(cloud.iam.deleteRole({ RoleName }));
  },
};

function toOutputs(name: string, role?: Role): Outputs {
  return { id: name, arn: role?.Arn ?? '', roleId: role?.RoleId ?? '' };
}

/** IAM stores a trust policy parsed, and promises no order within a condition. The model writes those sorted. */
function decodeTrustPolicy(encoded?: string): string {
  return formatPolicy(
    JSON.parse(decodePolicy(encoded), (key, value: unknown) => (key === 'Condition' ? sortDeeply(value) : value)),
  );
}

function sortDeeply(value: unknown): unknown {
  if (Array.isArray(value)) return value.toSorted();
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, each]) => [key, sortDeeply(each)]));
}

async function getRole({ iam }: Cloud, RoleName: string): Promise<Role | undefined> {
  return (await ignoreNoSuchEntity(iam.getRole({ RoleName })))?.Role;
}

async function syncAttachedPolicies(
  { iam }: Cloud,
  RoleName: string,
  before: string[],
  after: string[],
): Promise<void> {
  for (const PolicyArn of after.filter((arn) => !before.includes(arn))) {
    await iam.attachRolePolicy({ RoleName, PolicyArn });
  }
  for (const PolicyArn of before.filter((arn) => !after.includes(arn))) {
    await ignoreNoSuchEntity(iam.detachRolePolicy({ RoleName, PolicyArn }));
  }
}
