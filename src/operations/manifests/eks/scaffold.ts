import { KwarmError } from '../../../api/errors.js';
import { API_VERSION } from '../../../api/manifest.js';
import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import type { ClusterOptions } from '../../options.js';
import type { StoredManifest } from '../load.js';
import { scaffoldGroup } from '../scaffold-group.js';

export interface EksChoices {
  /** Default: the EKS cluster's, as a DNS name. */
  name?: string;
  /** The EKS cluster's name or ARN. */
  eks: string;
  region?: string;
  /** Further fields of the Cluster's spec. */
  spec?: Record<string, unknown>;
}

/** As `kubectl config current-context` gives it. */
const CLUSTER_ARN = /^arn:[\w-]+:eks:([\w-]+):\d+:cluster\/(.+)$/;

/** Only the Cluster, since a group needs a subnet's id. */
export async function scaffoldEksCluster(choices: EksChoices): Promise<StoredManifest> {
  const [, arnRegion, eksName = choices.eks] = CLUSTER_ARN.exec(choices.eks) ?? [];
  if (arnRegion && choices.region && arnRegion !== choices.region)
    throw new KwarmError(`--eks names a cluster in ${arnRegion}, but --region says ${choices.region}. Keep one.`);
  const region = choices.region ?? arnRegion ?? (await findDefaultRegion());
  if (!region) throw new KwarmError(`Say where EKS cluster ${eksName} is, with --region or AWS_REGION.`);
  const { name = eksName.toLowerCase().replaceAll('_', '-') } = choices;
  const stated = Object.entries(choices.spec ?? {}).filter(([, value]) => value !== undefined);
  const spec = { eks: { name: eksName, region }, ...Object.fromEntries(stated) };
  return { apiVersion: API_VERSION, kind: 'Cluster', metadata: { name }, spec };
}

/** It names no image, so that its nodes follow the cluster's version. */
export async function scaffoldEksGroup(
  cluster: EksCluster,
  name: string,
  role: string,
  subnets: string[] | undefined,
  options: ClusterOptions,
): Promise<StoredManifest> {
  const chosen = subnets ?? (await (await import('./default-subnets.js')).findDefaultSubnets(cluster, options));
  return scaffoldGroup(cluster.name, name, role, chosen);
}

async function findDefaultRegion(): Promise<string | undefined> {
  return (await import('../../../clients/aws/region.js')).findDefaultRegion();
}
