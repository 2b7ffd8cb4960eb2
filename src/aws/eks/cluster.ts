import type { Cluster } from '@aws-sdk/client-eks';
import type { AwsClients } from '../../clients/aws/clients.js';
import { ignoring } from '../../clients/aws/error.js';
import { Refusal } from '../../engine/resource.js';
import { required } from '../cloud.js';

/** What EKS says of a cluster that is running. kwarm never changes one. */
export interface RunningEksCluster {
  /** Such as `1.34`. */
  version: string;
  endpoint: string;
  /** PEM, in base64. It holds two certificates while the authority is rotated. */
  certificateAuthority: string;
  /** Absent in an IPv6 cluster. */
  serviceCIDR?: string;
  vpcId: string;
  securityGroup?: string;
  /** Those that the control plane's own interfaces are in. */
  subnetIds: string[];
  hasAccessEntries: boolean;
  hasPrivateEndpoint: boolean;
  /** What the public endpoint admits. Empty where there is none. */
  publicRanges: string[];
}

/** Undefined if there is no such cluster. */
export async function findEksCluster(eks: AwsClients['eks'], name: string): Promise<Cluster | undefined> {
  return (await ignoring(['ResourceNotFoundException'], eks.describeCluster({ name })))?.cluster;
}

/** Refuses a cluster that is missing, or that does not serve its API. */
export async function describeEksCluster(eks: AwsClients['eks'], name: string): Promise<RunningEksCluster> {
  const cluster = await findEksCluster(eks, name);
  if (!cluster) {
    throw new Refusal(
      `This account has no EKS cluster ${name} in ${await eks.config.region()}. Check spec.eks and AWS_PROFILE; ` +
        '`aws eks list-clusters` gives the names.',
    );
  }
  const obstacle = whyUnusable(cluster);
  if (obstacle) throw new Refusal(`EKS cluster ${name} ${obstacle}.`);
  const { resourcesVpcConfig: vpc = {}, kubernetesNetworkConfig: network = {} } = cluster;
  return {
    version: required(cluster.version, "the cluster's version"),
    endpoint: required(cluster.endpoint, "the cluster's endpoint"),
    certificateAuthority: required(cluster.certificateAuthority?.data, "the cluster's certificate authority"),
    serviceCIDR: network.ipFamily === 'ipv6' ? undefined : required(network.serviceIpv4Cidr, 'the service range'),
    vpcId: required(vpc.vpcId, "the cluster's VPC"),
    securityGroup: vpc.clusterSecurityGroupId,
    subnetIds: vpc.subnetIds ?? [],
    hasAccessEntries: (cluster.accessConfig?.authenticationMode ?? 'CONFIG_MAP') !== 'CONFIG_MAP',
    hasPrivateEndpoint: vpc.endpointPrivateAccess ?? false,
    publicRanges: vpc.endpointPublicAccess === false ? [] : (vpc.publicAccessCidrs ?? ['0.0.0.0/0']),
  };
}

function whyUnusable({ name = '', status, connectorConfig, outpostConfig }: Cluster): string | undefined {
  if (connectorConfig) return 'is only registered with EKS, and runs elsewhere. Name one that EKS runs';
  if (outpostConfig) return 'is local to an Outpost, which kwarm does not support. Name one that runs in the region';
  if (status === 'ACTIVE' || status === 'UPDATING') return undefined;
  if (status === 'CREATING' || status === 'PENDING')
    return `is still being created. Wait for it with \`aws eks wait cluster-active --name ${name}\``;
  return `has the status ${status ?? 'unknown'}. To remove kwarm's groups from it, run \`kwarm delete cluster\``;
}
