// scripts/build.ts compiles the schemas into the JavaScript that this file describes.
import type { ValidateFunction } from 'ajv';
import type { AddonDocument } from './formats/addon-document.js';
import type { ArtifactListing } from './formats/artifact-listing.js';
import type { Authorities } from './formats/authorities.js';
import type { ClusterRecord } from './formats/cluster-record.js';
import type { DrainAnswer, DrainRequest } from './formats/drain-request.js';
import type { InstanceReport } from './formats/instance-report.js';
import type { KeptRecord } from './formats/kept-record.js';
import type { LockRecord } from './formats/lock-record.js';
import type { NodeConfig } from './formats/node-config.js';
import type { RefreshRecord } from './formats/refresh-record.js';
import type { Revision } from './formats/revision.js';
import type { StateCopy } from './formats/state-copy.js';
import type { PublishedContent, WorkloadContent } from './formats/warm-content.js';
import type { Cluster, InstanceGroup } from './manifest.js';
import type { SchemaNode } from './schema/schema-node.js';
import type { SSHCredential } from './schema/ssh.js';

export const schemas: { Cluster: SchemaNode; InstanceGroup: SchemaNode; SSHCredential: SchemaNode };

export const validateAddonDocument: ValidateFunction<AddonDocument>;
export const validateArtifactListing: ValidateFunction<ArtifactListing>;
export const validateAuthorities: ValidateFunction<Authorities>;
export const validateCluster: ValidateFunction<Cluster>;
export const validateInstanceGroup: ValidateFunction<InstanceGroup>;
export const validateClusterRecord: ValidateFunction<ClusterRecord>;
export const validateDrainAnswer: ValidateFunction<DrainAnswer>;
export const validateDrainRequest: ValidateFunction<DrainRequest>;
export const validateInstanceReport: ValidateFunction<InstanceReport>;
export const validateKeptRecord: ValidateFunction<KeptRecord>;
export const validateLockRecord: ValidateFunction<LockRecord>;
export const validateNodeConfig: ValidateFunction<NodeConfig>;
export const validatePublishedContent: ValidateFunction<PublishedContent>;
export const validateRefreshRecord: ValidateFunction<RefreshRecord>;
export const validateRevision: ValidateFunction<Revision>;
export const validateSSHCredential: ValidateFunction<SSHCredential>;
export const validateStateCopy: ValidateFunction<StateCopy>;
export const validateWorkloadContent: ValidateFunction<WorkloadContent>;
