import type { Policy } from '@aws-sdk/client-iam';
import { hasCode } from '../../clients/aws/error.js';
import { collect } from '../../clients/aws/paging.js';
import { Link } from '../../engine/values.js';
import { type AwsResource, type Cloud, readEach, required } from '../cloud.js';
import { isOwned, parseTags, retag, type Tags, toTagList } from '../tags.js';
import { decodePolicy, getIamPath, ignoreNoSuchEntity } from './iam-resource.js';
import { ownedRoles } from './role.js';

/** `Role` is absent only where the policy has been detached, or an apply ended before attaching it. */
type PolicyFields = { Role?: Link; PolicyDocument: string; Tags: Tags };

/** A customer-managed policy, with its attachment to one of the cluster's roles. */
export const iamManagedPolicy: AwsResource<PolicyFields> = {
  kind: 'IAMManagedPolicy',
  uses: ['IAMRole'],

  async list(cloud) {
    const [listed, roles] = await Promise.all([listUnderPath(cloud), ownedRoles(cloud)]);
    return readEach(listed, async ({ PolicyName: name = '', Arn: PolicyArn = '' }) => {
      const policy = (await ignoreNoSuchEntity(cloud.iam.getPolicy({ PolicyArn })))?.Policy;
      if (!policy || !isOwned(policy.Tags, cloud)) return [];
      const current = await ignoreNoSuchEntity(
        cloud.iam.getPolicyVersion({ PolicyArn, VersionId: policy.DefaultVersionId }),
      );
      if (!current) return [];
      const role = roles.find(({ ownPolicies }) => ownPolicies.includes(PolicyArn))?.found.name;
      const fields = {
        Role: role === undefined ? undefined : new Link(role, role),
        PolicyDocument: decodePolicy(current.PolicyVersion?.Document),
        Tags: parseTags(policy.Tags),
      };
      return [{ name, fields, outputs: { id: PolicyArn } }];
    });
  },

  async create(PolicyName, { Role, PolicyDocument, Tags }, cloud) {
    const request = { PolicyName, Path: getIamPath(cloud), PolicyDocument, Tags: toTagList(Tags) };
    const PolicyArn = required((await cloud.iam.createPolicy(request)).Policy?.Arn, "the policy's ARN");
    await attach(cloud, PolicyArn, Role);
    return { id: PolicyArn };
  },

  async update({ fields: old, outputs: { id: PolicyArn } }, { Role, PolicyDocument, Tags }, cloud) {
    const { iam } = cloud;
    if (old.PolicyDocument !== PolicyDocument) {
      // IAM holds five versions at most.
      await deleteOldVersions(cloud, PolicyArn);
      await iam.createPolicyVersion({ PolicyArn, PolicyDocument, SetAsDefault: true });
    }
    if (old.Role?.id !== Role?.id) {
      await attach(cloud, PolicyArn, Role);
      await detach(cloud, PolicyArn, old.Role);
    }
    await retag(old.Tags, Tags, {
      set: (Tags) => iam.tagPolicy({ PolicyArn, Tags }),
      remove: (TagKeys) => iam.untagPolicy({ PolicyArn, TagKeys }),
    });
    return undefined;
  },

  async delete({ fields, outputs: { id: PolicyArn } }, cloud) {
    await detach(cloud, PolicyArn, fields.Role);
    await ignoreNoSuchEntity(deleteOldVersions(cloud, PolicyArn));
    await ignoreNoSuchEntity(cloud.iam.deletePolicy({ PolicyArn }));
  },
};

/** Only some add-ons have such a policy, so the operator of a cluster without one need not be allowed to list them. */
async function listUnderPath(cloud: Cloud): Promise<Policy[]> {
  try {
    const pages = cloud.iam.paginateListPolicies({ Scope: 'Local', PathPrefix: getIamPath(cloud) });
    return await collect(pages, (page) => page.Policies);
  } catch (error) {
    if (!hasCode(error, 'AccessDenied')) throw error;
    if ((await ownedRoles(cloud)).some(({ ownPolicies }) => ownPolicies.length > 0)) throw error;
    return [];
  }
}

async function attach({ iam }: Cloud, PolicyArn: string, role: Link | undefined): Promise<void> {
  if (role) await iam.attachRolePolicy({ RoleName: role.id, PolicyArn });
}

async function detach({ iam }: Cloud, PolicyArn: string, role: Link | undefined): Promise<void> {
  if (role) await ignoreNoSuchEntity(iam.detachRolePolicy({ RoleName: role.id, PolicyArn }));
}

async function deleteOldVersions({ iam }: Cloud, PolicyArn: string): Promise<void> {
  const versions = await collect(iam.paginateListPolicyVersions({ PolicyArn }), (page) => page.Versions);
  for (const { VersionId, IsDefaultVersion } of versions) {
    if (!IsDefaultVersion) await ignoreNoSuchEntity(iam.deletePolicyVersion({ PolicyArn, VersionId }));
  }
}
