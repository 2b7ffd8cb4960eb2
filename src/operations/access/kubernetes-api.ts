import { KwarmError } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import type { Cloud } from '../../aws/cloud.js';
import { MINUTE } from '../../clients/clock.js';
import { type Kube, type KubeAdvice, kubeClient, type KubeCredential } from '../../kube/client.js';
import type { KubeconfigUser } from '../../kube/kubeconfig.js';
import { withMirrors } from '../../kube/mirror.js';
import type { ClusterState } from '../../state/cluster-state.js';

export interface AppliedCluster {
  name: string;
  state: ClusterState;
  record: ClusterRecord;
  cloud: Cloud;
}

/** How the CLI reaches a cluster's API server. Each kind of control plane has a function that finds it. */
export interface KubernetesApi extends KubeAdvice {
  server: string;
  /** PEM. */
  ca: string;
  /** For kwarm's own requests. It lasts five minutes or more. */
  createCredential(): Promise<KubeCredential>;
  /** What a kubeconfig gets. `adminUntil` asks for an administrator's credential that lasts until then. */
  exportUser(adminUntil?: Date): Promise<ExportedUser>;
}

export interface ExportedUser {
  user?: KubeconfigUser;
  /** Present where the user is such an administrator. */
  adminUntil?: Date;
  notice?: string;
}

/** The SDK renews AWS credentials five minutes before they expire, and a token that they signed expires with them. */
const RENEW_MS = 4 * MINUTE;

/** A client whose credential never touches the disk, and is renewed before it expires. */
export function createAdminClient(api: KubernetesApi): Kube {
  let current: { renewAt: number; credential: Promise<KubeCredential> } | undefined;
  const kube = kubeClient(async () => {
    const now = Date.now();
    if (!current || now > current.renewAt) current = { renewAt: now + RENEW_MS, credential: api.createCredential() };
    const credential = await current.credential.catch((error: unknown) => {
      current = undefined;
      throw error;
    });
    return { server: api.server, ca: api.ca, credential };
  }, api);
  return withMirrors(kube);
}

export function notAppliedError({ name }: ClusterState, what: string): KwarmError {
  return new KwarmError(`Cluster ${name} ${what}. Run \`kwarm update cluster --yes\` first.`);
}
