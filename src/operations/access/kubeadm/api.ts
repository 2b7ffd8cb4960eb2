import { generateEcKey, issueCertificate } from '../../../api/certificates.js';
import type { KeyPair } from '../../../api/formats/authorities.js';
import type { ClusterRecord } from '../../../api/formats/cluster-record.js';
import { API_ACCESS_ADVICE, isApiClosed } from '../../../api/settings/api-access.js';
import { loadBalancer } from '../../../aws/balancing/load-balancer.js';
import { MINUTE } from '../../../clients/clock.js';
import { apiBalancerName, type ApiSide } from '../../../model/kubeadm/network/names.js';
import { readAuthorities } from '../../../state/authorities.js';
import { wasAppliedByFirstRelease } from '../../versions/installation.js';
import { type AppliedCluster, type KubernetesApi, notAppliedError } from '../kubernetes-api.js';

const CERTIFICATE_MS = 15 * MINUTE;

/** The API of kwarm's own control plane: behind its load balancers, with certificates from the cluster's authority. */
export async function findKubeadmApi(
  { state, record, cloud }: AppliedCluster,
  internal = false,
): Promise<KubernetesApi> {
  const authorities = await readAuthorities(state);
  if (!authorities) throw notAppliedError(state, 'has not been applied');
  const balancers = await loadBalancer.list(cloud);
  const findHost = (side: ApiSide) =>
    balancers.find(({ name }) => name === apiBalancerName({ name: cloud.clusterName }, side))?.outputs.host;
  const chosen = (internal ? undefined : findHost('public')) ?? findHost('internal');
  if (!chosen) throw notAppliedError(state, 'has no load balancer for its API');
  return createKubeadmApi(`https://${chosen}`, authorities.kubernetes, record);
}

export function createKubeadmApi(server: string, authority: KeyPair, record: ClusterRecord): KubernetesApi {
  /** The name shows in the API server's audit log. Kubernetes cannot revoke a certificate. */
  const issueAdmin = async (commonName: string, notAfter: Date): Promise<{ cert: string; key: string }> => {
    const { publicKey, privateKey: key } = await generateEcKey();
    const subject = { commonName, organizations: ['system:masters'] };
    return { cert: await issueCertificate(authority, { ...subject, publicKey, usage: 'client', notAfter }), key };
  };
  return {
    server,
    ca: authority.certificate,
    hint: closedApiHint(record),
    createCredential: () => issueAdmin('kwarm', new Date(Date.now() + CERTIFICATE_MS)),
    async exportUser(adminUntil) {
      const name = `kwarm-admin-${process.env.USER ?? process.env.USERNAME ?? 'user'}`;
      return { user: adminUntil && (await issueAdmin(name, adminUntil)), adminUntil };
    },
  };
}

/** What to do where the manifests let nobody reach the API. */
function closedApiHint({ manifests, applied }: ClusterRecord): string | undefined {
  const cluster = manifests.find(({ kind }) => kind === 'Cluster');
  if (!applied || wasAppliedByFirstRelease(applied) || !isApiClosed(cluster?.spec)) return undefined;
  return `kubernetesApiAccess admits nobody: ${API_ACCESS_ADVICE}, and run \`kwarm update cluster --yes\``;
}
