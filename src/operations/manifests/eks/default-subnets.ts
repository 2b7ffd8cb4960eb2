import type { Subnet } from '@aws-sdk/client-ec2';
import { errorMessage, isBug, KwarmError } from '../../../api/errors.js';
import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import { describeEksCluster } from '../../../aws/eks/cluster.js';
import { describeSubnets } from '../../../aws/network/describe.js';
import { awsClients } from '../../../clients/aws/clients.js';
import { systemClock } from '../../../clients/clock.js';
import { type ClusterOptions, notify } from '../../options.js';

/** Writing a manifest should not wait out the retries that an update allows AWS. */
const TIMEOUT = 10_000;

/** The EKS cluster's own subnets: the private ones, if it has any, as nodes usually belong there. */
export async function findDefaultSubnets(cluster: EksCluster, options: ClusterOptions): Promise<string[]> {
  const subnets = await listClusterSubnets(cluster, options);
  const inPrivate = subnets.filter(({ MapPublicIpOnLaunch }) => !MapPublicIpOnLaunch);
  const chosen = inPrivate.length > 0 ? inPrivate : subnets;
  const names = chosen.map(({ SubnetId = '', AvailabilityZone = '' }) => `${SubnetId} (${AvailabilityZone})`).sort();
  notify(options, [
    `The group gets subnets of EKS cluster ${cluster.eksName}: ${names.join(', ')}. Nodes there must reach AWS and your registries; --subnet chooses others.`,
  ]);
  return chosen.flatMap(({ SubnetId }) => SubnetId ?? []).sort();
}

async function listClusterSubnets({ eksName, region }: EksCluster, options: ClusterOptions): Promise<Subnet[]> {
  const timeout = AbortSignal.timeout(TIMEOUT);
  const signal = AbortSignal.any([timeout, ...(options.signal ? [options.signal] : [])]);
  const clients = awsClients(region, { clock: systemClock, signal });
  try {
    const { subnetIds } = await describeEksCluster(clients.eks, eksName);
    return await describeSubnets(clients, [{ Name: 'subnet-id', Values: subnetIds }]);
  } catch (error) {
    if (isBug(error) || options.signal?.aborted) throw error;
    const cause = timeout.aborted ? `AWS gave no answer within ${TIMEOUT / 1000} s.` : errorMessage(error);
    throw new KwarmError(
      `Give the ids of the group's subnets with --subnet, since kwarm could not look up those of EKS cluster ${eksName}.\n${cause}`,
    );
  }
}
