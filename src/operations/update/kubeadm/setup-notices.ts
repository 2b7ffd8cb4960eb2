import type { Role } from '../../../api/settings/group.js';
import type { Cloud } from '../../../aws/cloud.js';
import { iamRole } from '../../../aws/iam/role.js';
import { s3Endpoint } from '../../../aws/network/s3-endpoint.js';
import { vpc } from '../../../aws/network/vpc.js';
import { listChanges, type Plan } from '../../../engine/plan.js';
import type { Outputs } from '../../../engine/resource.js';
import { getTaskKey } from '../../../engine/task.js';
import type { KubeadmModelContext } from '../../../model/kubeadm/context.js';
import { listAddonPolicies } from '../../../model/kubeadm/iam/addon-permissions.js';
import { kubeadmPermissions } from '../../../model/kubeadm/iam/roles.js';
import { getRoleArn } from '../../../model/kubeadm/iam/service-accounts.js';
import { iamRoleName, serviceAccountRoleName } from '../../../model/names.js';
import { ecrCacheNotices } from '../ecr-caches.js';
import { dnsRecordNotices } from './dns-records.js';

const DEFAULT_POLICIES_PER_ROLE = 10;

/** What is left for the user to do, and the values that it takes. */
export function setupNotices(plan: Plan<Cloud>, modelContext: KubeadmModelContext): string[] {
  const before = plan.tasks.map(({ task, existing }): [typeof task, Outputs | undefined] => [task, existing?.outputs]);
  return [
    ...dnsRecordNotices(modelContext.cluster, before),
    ...roleNotices(plan, modelContext),
    ...(['ControlPlane', 'Node'] as const).flatMap((role) => [
      ...ecrCacheNotices(modelContext, role, kubeadmPermissions(modelContext, role)),
      ...policyQuotaNotices(modelContext, role),
    ]),
    ...s3EndpointNotices(plan),
  ];
}

/** The DNS records whose targets were unknown until the apply. */
export function noticesAfter(
  plan: Plan<Cloud>,
  modelContext: KubeadmModelContext,
  outputs: Map<string, Outputs>,
): string[] {
  const given = setupNotices(plan, modelContext);
  const after = plan.tasks.map(({ task }): [typeof task, Outputs | undefined] => [task, outputs.get(getTaskKey(task))]);
  return dnsRecordNotices(modelContext.cluster, after).filter((notice) => !given.includes(notice));
}

function roleNotices({ tasks }: Plan<Cloud>, modelContext: KubeadmModelContext): string[] {
  const { cluster } = modelContext;
  return cluster.serviceAccounts.flatMap((account) => {
    const name = serviceAccountRoleName(cluster, account);
    if (!tasks.some(({ task, existing }) => task.resource === iamRole && task.name === name && !existing)) return [];
    const arn = getRoleArn(modelContext, account);
    return [`Pods of ${account.namespace}/${account.name} get their role with AWS_ROLE_ARN=${arn}`];
  });
}

function policyQuotaNotices(modelContext: KubeadmModelContext, role: Role): string[] {
  const { cluster } = modelContext;
  const forAddons = listAddonPolicies(modelContext, role).size;
  const count = forAddons + new Set(cluster.iam.roles[role].externalPolicies).size;
  if (forAddons === 0 || count <= DEFAULT_POLICIES_PER_ROLE) return [];
  return [
    `With those of its add-ons, ${iamRoleName(cluster, role)} has ${count} managed policies. IAM allows ${DEFAULT_POLICIES_PER_ROLE} unless the account's quota has been raised.`,
  ];
}

function s3EndpointNotices(plan: Plan<Cloud>): string[] {
  const changes = listChanges(plan);
  const findAction = (kind: string): string | undefined => changes.find((change) => change.kind === kind)?.action;
  const action = findAction(s3Endpoint.kind);
  if (!action || action === 'update' || findAction(vpc.kind) === 'create') return [];
  const [verb, address, remedy] =
    action === 'create'
      ? ['Adding', 'private', 'To do without it, set s3Endpoint: false.']
      : ['Removing', 'public', 'To keep it, set s3Endpoint: true.'];
  return [
    `${verb} the S3 endpoint resets open connections to S3. Their source address becomes a ${address} one, which matters to bucket policies that test it. ${remedy}`,
  ];
}
