import { iamArn, type Statement } from '../../../api/statements.js';
import { iamRolePolicy } from '../../../aws/iam/role-policy.js';
import { iamRole } from '../../../aws/iam/role.js';
import { task } from '../../../engine/task.js';
import type { AwsTask } from '../../context.js';
import { denyPrivateObjects } from '../../iam/denials.js';
import { buildPolicy } from '../../iam/policy.js';
import { modelUsersPolicy } from '../../iam/role-extras.js';
import { type ServiceAccount, serviceAccountRoleName } from '../../names.js';
import { buildTags } from '../../tags.js';
import type { KubeadmModelContext } from '../context.js';
import type { Infrastructure } from '../infrastructure.js';
import { modelIssuers } from './issuer.js';

/** What lets a pod trade its service account's token for an IAM role. */
export function modelServiceAccounts(context: KubeadmModelContext, { bucket }: Infrastructure): AwsTask[] {
  const { tasks, trusted } = modelIssuers(context, bucket);
  return [...tasks, ...modelRoles(context, trusted, tasks)];
}

function modelRoles(context: KubeadmModelContext, providers: string[], after: AwsTask[]): AwsTask[] {
  const { cluster } = context;
  const PolicyDocument = buildPolicy([denyPrivateObjects(context, 'other')]);
  return cluster.serviceAccounts.flatMap(({ aws, ...account }, index) => {
    const name = serviceAccountRoleName(cluster, account);
    const role = task(
      iamRole,
      name,
      () => ({
        RolePolicyDocument: buildPolicy(providers.map((provider) => buildTrustStatement(context, provider, account))),
        PermissionsBoundary: cluster.iam.permissionsBoundary,
        ExternalPolicies: [...new Set(aws.policyARNs)].sort(),
        Tags: buildTags(context, name),
      }),
      after,
    );
    const path = ['iam', 'serviceAccountExternalPermissions', index, 'aws', 'inlinePolicy'];
    return [
      role,
      task(iamRolePolicy, `deny.${name}`, (read) => ({ Role: read.link(role), PolicyDocument })),
      ...modelUsersPolicy(
        name,
        role,
        { cluster, text: aws.inlinePolicy, path, alternative: 'policyARNs' },
        PolicyDocument,
      ),
    ];
  });
}

/** Without `aud`, a token that a pod had shown to some other service would do as well. */
function buildTrustStatement(
  context: KubeadmModelContext,
  provider: string,
  { name, namespace }: ServiceAccount,
): Statement {
  const [first = '', ...more] = context.facts.issuer.audiences;
  const audience = { [`${provider}:aud`]: more.length > 0 ? [first, ...more] : first };
  const subject = { [`${provider}:sub`]: `system:serviceaccount:${namespace}:${name}` };
  return {
    Effect: 'Allow',
    Principal: { Federated: iamArn(context, `oidc-provider/${provider}`) },
    Action: 'sts:AssumeRoleWithWebIdentity',
    Condition: namespace.includes('*')
      ? { StringEquals: audience, StringLike: subject }
      : { StringEquals: { ...audience, ...subject } },
  };
}
