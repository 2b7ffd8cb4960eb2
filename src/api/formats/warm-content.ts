import { type Static, Type } from '@sinclair/typebox';
import { LastingTaints, SpareNodes } from './spare-nodes.js';

/** What a group's instances should hold now. Any release's agent may read these, and ignores what it does not know. */

const names = Type.Array(Type.String());

/** A set of files, as an update has resolved it. Its `path` and `source` together identify it within a group. */
export const ContentArtifact = Type.Object({
  source: Type.String(),
  path: Type.String(),
  /** These three are for plans, which show by them what was asked for. Agents go by the listing. */
  sha256: Type.Optional(Type.String()),
  include: Type.Optional(names),
  exclude: Type.Optional(names),
  readAhead: Type.Optional(Type.Boolean()),
  /** The SHA-256 of its listing. In a preview it is not known, and the figures below are absent. */
  version: Type.String(),
  /** On the Hub. */
  commit: Type.Optional(Type.String()),
  files: Type.Optional(Type.Integer()),
  bytes: Type.Optional(Type.Integer()),
});

export const ContentWarmUp = Type.Object({
  name: Type.String(),
  /** An entry of the content's `images`. */
  image: Type.String(),
  command: Type.Optional(names),
  environment: Type.Optional(Type.Record(Type.String(), Type.String())),
  timeoutSeconds: Type.Number(),
  hostPaths: Type.Optional(names),
});

/** What a node of the group will be like, as far as that decides which DaemonSets run on it. */
const NodeTemplate = Type.Object({
  labels: Type.Record(Type.String(), Type.String()),
  taints: LastingTaints,
  architecture: Type.String(),
  machineTypes: names,
  region: Type.String(),
  zones: names,
});

/** The part that comes from the manifests. Only an update writes it. */
export const PublishedContent = Type.Object({
  formatVersion: Type.Literal(1),
  /** The current node config's `warmPoolImages`. */
  images: names,
  /** For `keepPrevious`: what has left `images`, the latest first. */
  previousImages: Type.Optional(names),
  /** For an entry of either list, the canonical names that pods may know it by. */
  imageAliases: Type.Optional(Type.Record(Type.String(), names)),
  /** The tag of each `TAG@DIGEST` in `images` must mean that digest before a pod starts. */
  pinDigests: Type.Optional(Type.Boolean()),
  imagesFrom: Type.Optional(
    Type.Array(Type.Object({ namespace: Type.String(), matchLabels: Type.Record(Type.String(), Type.String()) })),
  ),
  /** Present where no controller runs. The CLI then publishes the workloads' part, with such a node's DaemonSets. */
  daemonSetsFor: Type.Optional(NodeTemplate),
  artifacts: Type.Optional(Type.Array(ContentArtifact)),
  /** By path, the S3 source that an artifact had before. The role may still read it. */
  previousSources: Type.Optional(Type.Record(Type.String(), Type.String())),
  /** In the order in which they run. */
  warmUp: Type.Optional(Type.Array(ContentWarmUp)),
  keepPrevious: Type.Integer(),
  refresh: Type.Union([Type.Literal('Manual'), Type.Literal('Automatic')]),
  refreshSurge: Type.Union([Type.Integer(), Type.String()]),
  spareNodes: Type.Optional(SpareNodes),
});

/** Each image as its pods name it, with its workloads, such as `Deployment serving/chat`. */
const workloadImages = Type.Array(Type.Object({ name: Type.String(), workloads: names }));

/** The part that comes from the cluster's workloads. The controller writes it or, under `daemonSetsFor`, the CLI. */
export const WorkloadContent = Type.Object({
  formatVersion: Type.Literal(1),
  /** Those of `daemonSetsFor`. */
  daemonSetImages: Type.Optional(workloadImages),
  /** Those of `imagesFrom`. */
  images: workloadImages,
  /** For `keepPrevious`: what has left `images`, the latest first. */
  previousImages: Type.Optional(names),
  /** What is left out, and why. Each names its workload. */
  errors: Type.Optional(names),
});

export type ContentArtifact = Static<typeof ContentArtifact>;
export type ContentWarmUp = Static<typeof ContentWarmUp>;
export type NodeTemplate = Static<typeof NodeTemplate>;
export type PublishedContent = Static<typeof PublishedContent>;
export type WorkloadContent = Static<typeof WorkloadContent>;
