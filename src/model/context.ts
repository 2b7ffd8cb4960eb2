import type { ContentArtifact, NodeTemplate, PublishedContent } from '../api/formats/warm-content.js';
import type { ResolvedCluster } from '../api/resolved/cluster.js';
import type { ResolvedManifests } from '../api/resolved/resolve.js';
import type { AssetBuilder } from '../assets/builder.js';
import type { Cloud } from '../aws/cloud.js';
import type { MachineType } from '../aws/compute/machine-type.js';
import type { Program } from '../aws/s3/bundle.js';
import type { Task } from '../engine/task.js';
import { UNKNOWN } from '../engine/values.js';

export interface ListedArtifact {
  kind: 'listed';
  /** Its text. */
  listing: string;
  summary: Pick<ContentArtifact, 'version' | 'commit' | 'files' | 'bytes'>;
}

/** `--skip-checks` skips a source that cannot be resolved. */
export type ArtifactFact = ListedArtifact | { kind: 'skipped' };

/** For a pool whose workloads' images the CLI publishes. */
export interface WorkloadFact {
  node: NodeTemplate;
  /** Its text. Absent while the workloads have never been read. */
  document?: string;
}

/** What was looked up for a plan. A map has no entry for an unknown value, so all are empty offline. */
export interface Facts {
  clusterId: string;
  account: string;
  /** `s3://bucket/prefix`. */
  configBase: string;
  /** Where the state store is. Only one in S3 matters, as instances could be given access to it. */
  stateStore: string;
  /** The bucket to create for `configBase`, where the user gave none. */
  ownBucket: string | undefined;
  /** The hashes of the programs that kwarm ships, and its version. */
  bundles: Record<Program | 'version', string>;
  /** The hosts in the dockerconfig secret. Undefined where there is no such secret. */
  secretRegistries: string[] | undefined;
  hasHubToken: boolean;
  /** All the IPv4 ranges of the VPC. */
  vpcRanges: string[];
  /** The ranges of the subnets that leave theirs out, by name. */
  subnetRanges: Map<string, string>;
  /** The gateway of an existing VPC. */
  internetGateway: string;
  /** Existing Elastic IPs' allocation ids, by address. */
  addresses: Map<string, string>;
  /** What EC2 says of the groups' instance types. */
  machineTypes: Map<string, MachineType>;
  /** The role in each of the groups' own instance profiles, by the profile's name. */
  profileRoles: Map<string, string>;
  /** The size that an unfinished roll has grown each Auto Scaling group to. */
  surges: Map<string, number>;
  /** Of the Auto Scaling groups that exist. */
  desiredCapacities: Map<string, number>;
  /** What each group's agents follow now, by the group's name. */
  publishedContent: Map<string, PublishedContent>;
  /** By the group's name. Empty where a controller publishes these. */
  workloads: Map<string, WorkloadFact>;
  /** What each source stands for now, by `formatSelection`. */
  artifacts: Map<string, ArtifactFact>;
  /** What an image's tag stands for now, by the name that containerd would record. */
  digest(image: string): string;
  image(reference: string): { id: string; rootDevice: string };
}

/** The input of every part of the model. Shared code sees only the settings that every kind of cluster has. */
export interface ModelContext<C extends ResolvedCluster = ResolvedCluster> extends ResolvedManifests<C> {
  facts: Facts;
  assets: AssetBuilder;
}

export type AwsTask = Task<Cloud>;

/** Placeholder facts, for use without calling AWS. */
export function offlineFacts(
  { vpc }: ResolvedCluster,
  known: Pick<Facts, 'configBase' | 'stateStore' | 'bundles'> & Partial<Facts>,
): Facts {
  return {
    clusterId: UNKNOWN,
    account: UNKNOWN,
    ownBucket: undefined,
    secretRegistries: undefined,
    hasHubToken: false,
    vpcRanges: [vpc.cidr ?? UNKNOWN, ...vpc.additionalCIDRs],
    subnetRanges: new Map(),
    internetGateway: UNKNOWN,
    addresses: new Map(),
    machineTypes: new Map(),
    profileRoles: new Map(),
    surges: new Map(),
    desiredCapacities: new Map(),
    publishedContent: new Map(),
    workloads: new Map(),
    artifacts: new Map(),
    digest: () => UNKNOWN,
    image: (reference) => ({ id: reference.startsWith('ami-') ? reference : UNKNOWN, rootDevice: UNKNOWN }),
    ...known,
  };
}
