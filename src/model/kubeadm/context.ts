import type { AddonDocument, AddonRelease } from '../../api/formats/addon-document.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import type { GroupRole } from '../../api/settings/group.js';
import type { ResolvedIssuer } from '../../api/settings/issuer.js';
import type { ModelContext, Facts } from '../context.js';

export interface KubeadmModelContext extends ModelContext<KubeadmCluster> {
  facts: KubeadmFacts;
  /** During a minor upgrade, what the workers and add-ons are planned from: the control plane's present release. */
  trailing?: Pick<KubeadmModelContext, 'cluster' | 'assets'>;
}

/** What is looked up only for a control plane that kwarm runs. */
export interface KubeadmFacts extends Facts {
  /** The PEM certificate of the cluster's authority. Unknown until the first apply makes it. */
  caCertificate: string;
  issuer: ResolvedIssuer;
  /** Roles of kwarm's that no group asks for, but that instances still have. */
  lingeringRoles: GroupRole[];
  /** Security groups that no group has as its override any more, but that instances still have. */
  lingeringOverrides: { role: GroupRole; id: string }[];
  /** Releases that the manifests have turned off, but that instances still need. */
  lingeringReleases: AddonRelease[];
  /** For each resource, the names of its keys. Undefined without `encryptionConfig`. */
  encryptionKeys: string[] | undefined;
  /** What the controller reads now. Undefined before the first apply. */
  publishedAddons: AddonDocument | undefined;
}

/** Other tasks' outputs that node configs and add-ons need. They are unknown until the first apply. */
export interface ApplyTimeOutputs {
  /** DNS names of the API's load balancers. */
  internalHost: string;
  publicHost?: string;
  /** A function, so that only what calls it depends on the VPC's task. */
  readVpcId: () => string;
  /** PEM. */
  caCertificate: string;
  /** The key of the controller's bundle under `configBase`. */
  controllerKey: string;
}
