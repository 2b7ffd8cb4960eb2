import { listAddons } from '../../../addons/list.js';
import { SYSTEM_NAMESPACE } from '../../../api/settings/addons.js';
import { iamArn, type Statement } from '../../../api/statements.js';
import { getIamPath } from '../../../aws/iam/iam-resource.js';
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

/** The ARN that pods name. It follows from the manifests, so nothing has to wait for the role. */
export function getRoleArn(context: KubeadmModelContext, account: ServiceAccount): string {
  const path = getIamPath({ owner: { value: context.facts.clusterId } });
  return iamArn(context, `role${path}${serviceAccountRoleName(context.cluster, account)}`);
}

/** A ServiceAccount that both an add-on and the manifest name has one role, with the permissions of both. */
function modelRoles(context: KubeadmModelContext, providers: string[], after: AwsTask[]): AwsTask[] {
  const { cluster } = context;
  const denial = buildPolicy([denyPrivateObjects(context, 'other')]);
  const ofAddons = listAddons(cluster).flatMap((addon) => {
    const { serviceAccount: name, namespace = SYSTEM_NAMESPACE } = addon;
    return name ? [{ name, namespace, statements: addon.permissions?.(context).ServiceAccount ?? [] }] : [];
  });
  const accounts = [...cluster.serviceAccounts, ...ofAddons];
  return [...new Map(accounts.map((each) => [serviceAccountRoleName(cluster, each), each]))].flatMap(
    ([name, account]) => {
      const index = cluster.serviceAccounts.findIndex((each) => serviceAccountRoleName(cluster, each) === name);
      const { policyARNs, inlinePolicy: text } = cluster.serviceAccounts[index]?.aws ?? {};
      const role = task(
        iamRole,
        name,
        () => ({
          RolePolicyDocument: buildPolicy(providers.map((provider) => buildTrustStatement(context, provider, account))),
          PermissionsBoundary: cluster.iam.permissionsBoundary,
          ExternalPolicies: [...new Set(policyARNs)].sort(),
          Tags: buildTags(context, name),
        }),
        after,
      );
      const statements = 'statements' in account ? account.statements : [];
      const policies = { deny: denial, ...(statements.length > 0 && { addon: buildPolicy(statements) }) };
      const path = ['iam', 'serviceAccountExternalPermissions', index, 'aws', 'inlinePolicy'];
      return [
        role,
        ...Object.entries(policies).map(([prefix, PolicyDocument]) =>
          task(iamRolePolicy, `${prefix}.${name}`, (read) => ({ Role: read.link(role), PolicyDocument })),
        ),
        ...modelUsersPolicy(
          name,
          role,
          { cluster, text, path, alternative: 'policyARNs' },
          Object.values(policies).join(''),
        ),
      ];
    },
  );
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
