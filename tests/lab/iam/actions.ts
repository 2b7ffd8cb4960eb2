import { ACCOUNT } from '../front/account.js';
import { AwsError } from '../front/errors.js';
import { FORWARD } from '../front/forward.js';

const INLINE_POLICY_LIMIT = 10_240;
const MANAGED_POLICY_LIMIT = 6144;

export function GetCallerIdentity(cloud, params, { caller }) {
  return { Account: ACCOUNT, Arn: caller.arn, UserId: caller.userId };
}

export function PutRolePolicy(cloud, { RoleName, PolicyDocument }) {
  if (PolicyDocument.replace(/\s/g, '').length <= INLINE_POLICY_LIMIT) return FORWARD;
  const message = `Maximum policy size of ${INLINE_POLICY_LIMIT} bytes exceeded for role ${RoleName}`;
  throw new AwsError('LimitExceeded', message, 409);
}

/** moto keeps the limit of five versions, but not this one. */
export function CreatePolicy(cloud, { PolicyDocument }) {
  if (PolicyDocument.replace(/\s/g, '').length <= MANAGED_POLICY_LIMIT) return FORWARD;
  throw new AwsError('LimitExceeded', `Cannot exceed quota for PolicySize: ${MANAGED_POLICY_LIMIT}`, 409);
}

export const CreatePolicyVersion = CreatePolicy;

/** moto would delete a policy that is still attached, or has other versions. */
export async function DeletePolicy(cloud, { PolicyArn }) {
  const { Policy } = await cloud.moto.iam.getPolicy({ PolicyArn });
  const { Versions } = await cloud.moto.iam.listPolicyVersions({ PolicyArn });
  if (!Policy.AttachmentCount && Versions.length === 1) return FORWARD;
  throw new AwsError('DeleteConflict', 'Cannot delete a policy that is attached or has more than one version.', 409);
}

/** moto crashes where the profile does not hold the role. */
export async function RemoveRoleFromInstanceProfile(cloud, { InstanceProfileName, RoleName }) {
  const { InstanceProfile } = await cloud.moto.iam.getInstanceProfile({ InstanceProfileName });
  if (InstanceProfile.Roles.some((role) => role.RoleName === RoleName)) return FORWARD;
  throw new AwsError('NoSuchEntity', `The role with name ${RoleName} cannot be found.`, 404);
}
