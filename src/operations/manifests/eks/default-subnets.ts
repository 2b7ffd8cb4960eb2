import type { RouteTable, Subnet } from '@aws-sdk/client-ec2';
import { errorMessage, isBug, KwarmError } from '../../../api/errors.js';
import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import { describeEksCluster } from '../../../aws/eks/cluster.js';
import { describeRouteTables, describeSubnets } from '../../../aws/network/describe.js';
import { awsClients } from '../../../clients/aws/clients.js';
import { SECOND, systemClock, withTimeout } from '../../../clients/clock.js';
import { type ClusterOptions, notify } from '../../options.js';

/** Writing a manifest should not wait out the retries that an update allows AWS. */
const TIMEOUT = 10 * SECOND;

const GIVE_SUBNETS = "Give the ids of the group's subnets with --subnet";

interface Network {
  subnets: Subnet[];
  tables: RouteTable[];
}

/**
 * Those of the EKS cluster's own subnets from which a node reaches the internet: the private ones, if there are any. A
 * cluster often lists subnets with no way out, which are meant for its control plane's interfaces alone.
 */
export async function findDefaultSubnets(cluster: EksCluster, options: ClusterOptions): Promise<string[]> {
  const { subnets, tables } = await readNetwork(cluster, options);
  const chosen = (['private', 'public'] as const)
    .map((egress) => subnets.filter((subnet) => findEgress(subnet, tables) === egress))
    .find(({ length }) => length > 0);
  if (!chosen) {
    throw new KwarmError(
      `${GIVE_SUBNETS}, since none that EKS cluster ${cluster.eksName} lists would let a node reach the internet.`,
    );
  }
  const names = chosen.map(({ SubnetId = '', AvailabilityZone = '' }) => `${SubnetId} (${AvailabilityZone})`).sort();
  notify(options, [
    `The group gets subnets of EKS cluster ${cluster.eksName}: ${names.join(', ')}. --subnet chooses others.`,
  ]);
  return chosen.flatMap(({ SubnetId }) => SubnetId ?? []).sort();
}

/** An internet gateway serves only instances with a public address. */
function findEgress(subnet: Subnet, tables: RouteTable[]): 'private' | 'public' | undefined {
  const table =
    tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnet.SubnetId)) ??
    tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  const route = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === '0.0.0.0/0');
  if (!route || route.State === 'blackhole') return undefined;
  if (!route.GatewayId?.startsWith('igw-')) return 'private';
  return subnet.MapPublicIpOnLaunch ? 'public' : undefined;
}

async function readNetwork({ eksName, region }: EksCluster, options: ClusterOptions): Promise<Network> {
  const clock = systemClock;
  const silence = new KwarmError(`AWS gave no answer within ${TIMEOUT / SECOND} s.`);
  try {
    return await withTimeout({ clock, signal: options.signal }, TIMEOUT, silence, async (signal) => {
      const clients = awsClients(region, { clock, signal });
      const { subnetIds, vpcId } = await describeEksCluster(clients.eks, eksName);
      const [subnets, tables] = await Promise.all([
        describeSubnets(clients, [{ Name: 'subnet-id', Values: subnetIds }]),
        describeRouteTables(clients, [{ Name: 'vpc-id', Values: [vpcId] }]),
      ]);
      return { subnets, tables };
    });
  } catch (error) {
    if (isBug(error) || options.signal?.aborted) throw error;
    throw new KwarmError(
      `${GIVE_SUBNETS}, since kwarm could not look up those of EKS cluster ${eksName}.\n${errorMessage(error)}`,
    );
  }
}
