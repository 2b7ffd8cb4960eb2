import { GetCallerIdentityCommand } from '@aws-sdk/client-sts';
import { errorMessage } from '../../../api/errors.js';
import { type Cloud, required } from '../../../aws/cloud.js';
import { describeEksCluster, type RunningEksCluster } from '../../../aws/eks/cluster.js';
import { createEksToken } from '../../../clients/aws/eks-token.js';
import type { KubeconfigUser } from '../../../kube/kubeconfig.js';
import type { KubernetesApi } from '../kubernetes-api.js';

const ADMIN_NOTICE =
  "--admin has no effect on EKS: kubectl signs in with your AWS identity, and may do what that identity's access entry allows.";

type EksEndpoint = Pick<RunningEksCluster, 'endpoint' | 'certificateAuthority' | 'publicRanges'>;

/** Asks EKS each time, since the authority and the admitted ranges can change while a command runs. */
export async function findEksApi(cloud: Cloud): Promise<KubernetesApi> {
  const eksName = required(cloud.eksName, "the EKS cluster's name");
  return buildEksApi(cloud, eksName, await describeEksCluster(cloud.eks, eksName));
}

/** The API of an EKS cluster, as the caller's AWS identity. It needs no record, so a first plan can use it too. */
export function buildEksApi(cloud: Cloud, eksName: string, cluster: EksEndpoint): KubernetesApi {
  const { region, sts } = cloud;
  return {
    server: cluster.endpoint,
    ca: Buffer.from(cluster.certificateAuthority, 'base64').toString(),
    hint: describeEndpointLimits(eksName, cluster),
    explainRefusal: (status) => explainRefusal(cloud, status),
    createCredential: async () => ({
      token: await createEksToken({ region, eksName, credentials: sts.config.credentials }),
    }),
    exportUser: (adminUntil) =>
      Promise.resolve({ user: buildExecUser(region, eksName), notice: adminUntil && ADMIN_NOTICE }),
  };
}

/** Says who the caller is, since that is often the surprise. */
export async function explainRefusal({ sts, region, eksName = '' }: Cloud, status: 401 | 403): Promise<string> {
  let caller: string;
  try {
    caller = (await sts.send(new GetCallerIdentityCommand({}))).Arn ?? '';
  } catch (error) {
    return `AWS does not accept your credentials either: ${errorMessage(error)}`;
  }
  // An entry takes a role's ARN with its path, which that of a session lacks.
  const principal = caller.includes(':assumed-role/') ? 'ROLE_ARN' : caller;
  const target = `--region ${region} --cluster-name ${eksName} --principal-arn ${principal}`;
  const policy = `arn:${caller.split(':')[1] ?? 'aws'}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`;
  const grant = `\`aws eks associate-access-policy ${target} --access-scope type=cluster --policy-arn ${policy}\``;
  return status === 401
    ? `${caller} has no access entry in EKS cluster ${eksName}. Use an identity that has one, or have an administrator run \`aws eks create-access-entry ${target}\` and ${grant}`
    : `EKS cluster ${eksName} knows ${caller}, but does not allow it that. Have an administrator grant it through RBAC, or run ${grant}`;
}

function describeEndpointLimits(name: string, { publicRanges }: EksEndpoint): string | undefined {
  if (publicRanges.length === 0)
    return `EKS cluster ${name} has only a private endpoint: connect from its VPC, or a network that is connected to it`;
  if (publicRanges.includes('0.0.0.0/0')) return undefined;
  return `EKS cluster ${name} admits only ${publicRanges.join(', ')} to its public endpoint: connect from there, or add your address to its publicAccessCidrs`;
}

/** As `aws eks update-kubeconfig` writes it, so that kubectl keeps the profile in a shell that has another. */
function buildExecUser(region: string, eksName: string): KubeconfigUser {
  const profile = process.env.AWS_PROFILE;
  return {
    exec: {
      apiVersion: 'client.authentication.k8s.io/v1beta1',
      command: 'aws',
      args: ['--region', region, 'eks', 'get-token', '--cluster-name', eksName, '--output', 'json'],
      ...(profile && { env: [{ name: 'AWS_PROFILE', value: profile }] }),
    },
  };
}
