import type { Subnet } from '@aws-sdk/client-ec2';
import { fieldError, type Finding } from '../../../api/finding.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import { type ResolvedManifests, resolveManifests, sourceManifests } from '../../../api/resolved/resolve.js';
import { readEach, required } from '../../../aws/cloud.js';
import { describeEksCluster, type RunningEksCluster } from '../../../aws/eks/cluster.js';
import { describeSubnets } from '../../../aws/network/describe.js';
import { batches } from '../../../clients/aws/paging.js';
import type { DescribeClients } from '../planner.js';

/** Resolves the manifests with what EKS and EC2 say, and refuses a cluster or a subnet that no group could use. */
export async function describeManifests(
  manifests: ResolvedManifests<EksCluster>,
  clients: DescribeClients,
): Promise<ResolvedManifests<EksCluster>> {
  const { cluster, groups } = manifests;
  const ids = [...new Set(groups.flatMap(({ subnets }) => subnets.map(({ name }) => name)))];
  const [running, subnets] = await Promise.all([
    describeEksCluster(clients.eks, cluster.eksName),
    readEach(batches(ids, 100), (Values) => describeSubnets(clients, [{ Name: 'subnet-id', Values }])),
  ]);
  throwOnErrors([...checkCluster(cluster, running), ...checkSubnets(manifests, running, subnets)]);
  const { version, endpoint, certificateAuthority, vpcId, hasPrivateEndpoint, publicRanges } = running;
  return resolveManifests(sourceManifests(manifests), {
    version,
    endpoint,
    certificateAuthority,
    vpcId,
    hasPrivateEndpoint,
    publicRanges,
    serviceCIDR: required(running.serviceCIDR, 'the service range'),
    securityGroup: required(running.securityGroup, 'the cluster security group'),
    subnets: subnets.map(({ SubnetId: id = '', AvailabilityZone: zone = '' }) => ({ id, zone })),
  }) as ResolvedManifests<EksCluster>;
}

function* checkCluster({ manifest, eksName, region }: EksCluster, running: RunningEksCluster): Generator<Finding> {
  if (!running.hasAccessEntries) {
    const command = `aws eks update-cluster-config --name ${eksName} --region ${region} --access-config authenticationMode=API_AND_CONFIG_MAP`;
    const message = `${eksName} admits nodes only through the aws-auth ConfigMap, and kwarm needs access entries; turn them on with \`${command}\`, which keeps aws-auth working and cannot be undone`;
    yield fieldError(manifest, 'eks.name', message);
  }
  if (running.serviceCIDR === undefined)
    yield fieldError(manifest, 'eks.name', `${eksName} uses IPv6, which kwarm does not support; name an IPv4 cluster`);
}

function* checkSubnets(
  { cluster, groups }: ResolvedManifests<EksCluster>,
  { vpcId, subnetIds }: RunningEksCluster,
  subnets: Subnet[],
): Generator<Finding> {
  const advice = `name a subnet of ${vpcId}, such as ${subnetIds.join(' or ')}`;
  for (const { manifest } of groups) {
    for (const [index, id] of manifest.spec.subnets.entries()) {
      const found = subnets.find(({ SubnetId }) => SubnetId === id)?.VpcId;
      if (found === vpcId) continue;
      const problem = found
        ? `${id} is in ${found}, and EKS cluster ${cluster.eksName} in another VPC`
        : `${cluster.region} has no subnet ${id}`;
      yield fieldError(manifest, ['subnets', index], `${problem}; ${advice}`);
    }
  }
}
