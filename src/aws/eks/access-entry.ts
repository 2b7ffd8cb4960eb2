import type { AccessEntry } from '@aws-sdk/client-eks';
import { hasCode, ignoring } from '../../clients/aws/error.js';
import { collect } from '../../clients/aws/paging.js';
import { retryWhile } from '../../clients/retry.js';
import type { Outputs } from '../../engine/resource.js';
import { type AwsResource, type Cloud, readEach, required } from '../cloud.js';
import { isOwned, parseTags, retag, type Tags, toTagList } from '../tags.js';

/** The type of entry that lets a self-managed Linux node join under its private DNS name. */
export const NODE_ENTRY_TYPE = 'EC2_LINUX';

/** An entry is bound to its role's unique id, which EKS does not show. So kwarm notes it in this tag. */
const ROLE_ID_TAG = 'kwarm/role-id';

const NOT_FOUND = ['ResourceNotFoundException'];
const LAG_SECONDS = 120;

type EntryFields = { PrincipalARN: string; RoleID?: string; Type?: string; Tags: Tags };

/** Lets the instances of one role join the EKS cluster. It is named after the role. */
export const eksAccessEntry: AwsResource<EntryFields> = {
  kind: 'EKSAccessEntry',
  uses: ['IAMRole'],

  async list(cloud) {
    return readEach(await listRoleArns(cloud), async (PrincipalARN) => {
      const entry = await findAccessEntry(cloud, PrincipalARN);
      const tagList = toTagList(entry?.tags ?? {});
      if (!entry || !isOwned(tagList, cloud)) return [];
      const { [ROLE_ID_TAG]: RoleID, ...Tags } = parseTags(tagList);
      const name = PrincipalARN.slice(PrincipalARN.lastIndexOf('/') + 1);
      return [{ name, fields: { PrincipalARN, RoleID, Type: entry.type, Tags }, outputs: toOutputs(entry) }];
    });
  },

  create: (_name, fields, cloud) => createEntry(cloud, fields, isUnknownPrincipal),

  async update({ fields: old, outputs }, fields, cloud) {
    // A role that was made again has the same ARN, but the old entry does not admit it.
    if (old.PrincipalARN !== fields.PrincipalARN || old.RoleID !== fields.RoleID || old.Type !== fields.Type) {
      await deleteEntry(cloud, old.PrincipalARN);
      return createEntry(cloud, fields, (error) => isUnknownPrincipal(error) || isTaken(error));
    }
    const resourceArn = outputs.id;
    await retag(old.Tags, fields.Tags, {
      set: (tags) => cloud.eks.tagResource({ resourceArn, tags: parseTags(tags) }),
      remove: (tagKeys) => cloud.eks.untagResource({ resourceArn, tagKeys }),
    });
    return undefined;
  },

  delete: ({ fields }, cloud) => deleteEntry(cloud, fields.PrincipalARN),
};

/** The entry of this principal, whoever made it. */
export async function findAccessEntry(cloud: Cloud, principalArn: string): Promise<AccessEntry | undefined> {
  const call = cloud.eks.describeAccessEntry({ clusterName: cloud.eksName, principalArn });
  return (await ignoring(NOT_FOUND, call))?.accessEntry;
}

/** EKS cannot filter by tag. A cluster that is gone has no entries, and nor has one made again on aws-auth alone. */
async function listRoleArns({ eks, eksName }: Cloud): Promise<string[]> {
  try {
    const arns = await collect(eks.paginateListAccessEntries({ clusterName: eksName }), (page) => page.accessEntries);
    return arns.filter((arn) => arn.includes(':role/'));
  } catch (error) {
    const isOnAwsAuth = hasCode(error, 'InvalidRequestException') && /authentication mode/i.test(error.message);
    if (isOnAwsAuth || hasCode(error, ...NOT_FOUND)) return [];
    throw error;
  }
}

async function createEntry(
  cloud: Cloud,
  { PrincipalARN: principalArn, RoleID = '', Type: type, Tags }: EntryFields,
  isLagging: (error: Error) => boolean,
): Promise<Outputs> {
  const request = { clusterName: cloud.eksName, principalArn, type, tags: { ...Tags, [ROLE_ID_TAG]: RoleID } };
  const { accessEntry } = await retryWhile(cloud, LAG_SECONDS, isLagging, () => cloud.eks.createAccessEntry(request));
  return toOutputs(accessEntry);
}

async function deleteEntry({ eks, eksName }: Cloud, principalArn: string): Promise<void> {
  await ignoring(NOT_FOUND, eks.deleteAccessEntry({ clusterName: eksName, principalArn }));
}

/** EKS does not know a new role for some seconds. */
function isUnknownPrincipal(error: Error): boolean {
  return hasCode(error, 'InvalidParameterException') && /invalid principal/i.test(error.message);
}

function isTaken(error: Error): boolean {
  return hasCode(error, 'ResourceInUseException');
}

function toOutputs(entry?: AccessEntry): Outputs {
  return { id: required(entry?.accessEntryArn, "the access entry's ARN") };
}
