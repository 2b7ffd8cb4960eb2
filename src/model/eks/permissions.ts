import { buildArn, permit, type Statement } from '../../api/statements.js';
import type { ModelContext } from '../context.js';
import { drainHookPermission } from '../iam/hook-permissions.js';
import { instancePermissions } from '../iam/permissions.js';
import { ECR_READ } from '../iam/pull-permissions.js';

/** Where EKS keeps the images of its add-ons. The account differs by region. */
const ADDON_REPOSITORIES = ['amazon-k8s-cni*', 'amazon/*', 'eks/*'];

/** The ARNs of the managed policies that EKS asks of a node's role. */
export function listManagedPolicies({ cluster }: ModelContext): string[] {
  const registry = cluster.iam.allowContainerRegistry ? ['AmazonEC2ContainerRegistryPullOnly'] : [];
  return [...registry, 'AmazonEKSWorkerNodePolicy', 'AmazonEKS_CNI_Policy'].map(
    (name) => `arn:${cluster.partition.name}:iam::aws:policy/${name}`,
  );
}

/** The role's inline policy. */
export function nodePermissions(context: ModelContext): Statement[] {
  return instancePermissions(context, 'Node', eksPermissions(context));
}

/** What the role needs beyond the agent's permissions in any cluster. */
export function eksPermissions(context: ModelContext): Statement[] {
  const { terminationHandler, iam } = context.cluster;
  return [
    ...(terminationHandler ? [drainHookPermission(context)] : []),
    ...(iam.allowContainerRegistry ? [] : addonPullPermissions(context)),
  ];
}

/** Without the images of aws-node and kube-proxy, a node never becomes ready. */
function addonPullPermissions(context: ModelContext): Statement[] {
  const arns = ADDON_REPOSITORIES.map((name) => buildArn(context, 'ecr', `repository/${name}`, { account: '*' }));
  return [permit(['ecr:GetAuthorizationToken'], '*'), permit(ECR_READ, arns)];
}
