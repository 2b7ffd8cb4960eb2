import type { Cluster, Manifests } from '../../manifest.js';
import { UNKNOWN } from '../../values/unknown.js';
import { type ResolvedCluster, resolveSharedSettings } from '../cluster.js';

/** An existing cluster that EKS runs, to which kwarm only adds groups. */
export interface EksCluster extends ResolvedCluster {
  kind: 'eks';
  eksName: string;
  /** Absent offline. */
  described?: EksDescription;
}

/** What AWS says of the cluster. */
export interface EksDescription {
  /** Such as `1.34`. */
  version: string;
  endpoint: string;
  /** In base64, as EKS gives it. */
  certificateAuthority: string;
  serviceCIDR: string;
  vpcId: string;
  securityGroup: string;
  hasPrivateEndpoint: boolean;
  /** What the public endpoint admits. Empty where there is none. */
  publicRanges: string[];
  /** Those that the groups name. */
  subnets: { id: string; zone: string }[];
}

export function resolveEksCluster(
  manifests: Manifests,
  { name, region }: NonNullable<Cluster['spec']['eks']>,
  described?: EksDescription,
): EksCluster {
  return {
    kind: 'eks',
    // EKS's own nodes may pull from all of ECR, where its add-ons' images are.
    ...resolveSharedSettings(manifests, { region, allowContainerRegistry: true }),
    clusterTagName: name,
    kubernetesVersion: described?.version ?? UNKNOWN,
    vpc: { id: described?.vpcId ?? UNKNOWN, additionalCIDRs: [] },
    eksName: name,
    described,
  };
}
