import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Manifests } from '../../manifest.js';
import { listEtcdMembers } from '../../settings/group.js';
import { listAcceptedIssuers, type IssuerFacts, getIssuerPublication } from '../../settings/issuer.js';

const STORE = 'serviceAccountIssuerDiscovery.discoveryStore';
const FORMER = 'kubeAPIServer.additionalServiceAccountIssuers';

/** Pods hold their tokens for up to a day, and the control plane goes on signing as before until it is replaced. */
export function* checkIssuerChange(
  { cluster, groups }: Manifests,
  { storeRegion, applied }: IssuerFacts,
): Generator<Finding> {
  const [signer, ...others] = applied?.accepted ?? [];
  if (!applied || !signer) return;
  const accepted = listAcceptedIssuers(cluster, storeRegion);
  const [wanted = ''] = accepted;
  const field = cluster.spec.kubeAPIServer?.serviceAccountIssuer ? 'kubeAPIServer.serviceAccountIssuer' : STORE;

  if (!accepted.includes(signer)) {
    const message = `the tokens in use are from ${signer}, and this change would break them; add that to ${FORMER} until they have been renewed`;
    yield fieldError(cluster, field, message);
  }
  const store = getIssuerPublication(cluster, storeRegion)?.store;
  const storeIssuer = applied.publications.find((each) => each.store === store)?.issuer;
  if (storeIssuer && storeIssuer !== wanted && (storeIssuer === signer || accepted.includes(storeIssuer)))
    yield fieldError(
      cluster,
      STORE,
      `holds the documents of ${storeIssuer}, whose tokens need them; give ${wanted} another folder`,
    );

  for (const dropped of others.filter((issuer) => !accepted.includes(issuer))) {
    const message = `tokens from ${dropped} will stop working; the last is renewed a day after the control plane stopped issuing them`;
    yield fieldNotice(cluster, FORMER, message);
  }
  if (!applied.accepted.includes(wanted) && listEtcdMembers(groups).length > 1) {
    const message = `during the roll, members not yet replaced refuse new tokens; to avoid that, first roll with only ${wanted} added to ${FORMER}`;
    yield fieldNotice(cluster, field, message);
  }
}
