import type { GroupRole } from '../../api/settings/group.js';
import type { Statement } from '../../api/statements.js';
import { iamInstanceProfile } from '../../aws/iam/instance-profile.js';
import { iamRolePolicy } from '../../aws/iam/role-policy.js';
import { iamRole } from '../../aws/iam/role.js';
import { task } from '../../engine/task.js';
import type { AwsTask, ModelContext } from '../context.js';
import { iamRoleName } from '../names.js';
import { buildTags } from '../tags.js';
import { buildPolicy } from './policy.js';
import { modelAdditionalPolicy } from './role-extras.js';

/** An instance's IAM role, profile and policies. */
export interface Identity {
  role: AwsTask;
  profile: AwsTask;
  policies: AwsTask[];
}

export function modelIdentity(
  context: ModelContext,
  role: GroupRole,
  statements: Statement[],
  managedPolicies: string[] = [],
): Identity {
  const name = iamRoleName(context.cluster, role);
  const Tags = buildTags(context, name);
  const Service = context.cluster.partition.ec2Principal;
  const RolePolicyDocument = buildPolicy([{ Effect: 'Allow', Principal: { Service }, Action: 'sts:AssumeRole' }]);
  const PolicyDocument = buildPolicy(statements);

  const roleTask = task(iamRole, name, () => ({
    RolePolicyDocument,
    PermissionsBoundary: context.cluster.iam.permissionsBoundary,
    ExternalPolicies: [...new Set([...managedPolicies, ...context.cluster.iam.roles[role].externalPolicies])].sort(),
    Tags,
  }));
  return {
    role: roleTask,
    profile: task(iamInstanceProfile, name, (read) => ({ Role: read.link(roleTask), Tags })),
    policies: [
      task(iamRolePolicy, name, (read) => ({ Role: read.link(roleTask), PolicyDocument })),
      ...modelAdditionalPolicy(context.cluster, role, roleTask, PolicyDocument),
    ],
  };
}
