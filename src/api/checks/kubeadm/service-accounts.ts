import { fieldError, type Finding, fieldNotice, markLacking, type Path } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { getDiscoveryStore, getPublicIssuer } from '../../settings/issuer.js';
import { checkPolicy } from '../iam.js';

const DISCOVERY = 'serviceAccountIssuerDiscovery';
const ROLES = ['iam', 'serviceAccountExternalPermissions'];
const ISSUER_FIELDS = [`${DISCOVERY}.discoveryStore`, 'kubeAPIServer.serviceAccountIssuer'];
const LIMITS = { providerUrl: 255, audiences: 100 };

export function* checkDiscovery(cluster: Cluster): Generator<Finding> {
  const { enableAWSOIDCProvider, additionalAudiences = [] } = cluster.spec[DISCOVERY] ?? {};
  if (!enableAWSOIDCProvider) return;
  const issuer = getPublicIssuer(cluster);
  if (!issuer) {
    const message = 'needs keys that AWS can read; add a discoveryStore';
    yield markLacking(fieldError(cluster, [DISCOVERY, 'enableAWSOIDCProvider'], message), ISSUER_FIELDS);
  } else if (issuer.length > LIMITS.providerUrl || /^https:\/\/[^/]+:/.test(issuer)) {
    const field = cluster.spec.kubeAPIServer?.serviceAccountIssuer ? 'kubeAPIServer.serviceAccountIssuer' : undefined;
    const message = `IAM takes an issuer's URL of up to ${LIMITS.providerUrl} characters, without a port; change it`;
    yield fieldError(cluster, field ?? [DISCOVERY, 'discoveryStore'], message);
  }
  if (additionalAudiences.length >= LIMITS.audiences)
    yield fieldError(cluster, [DISCOVERY, 'additionalAudiences'], `IAM takes ${LIMITS.audiences} in all; remove some`);
}

/** For a field that gives pods a role, in a cluster that has only its private issuer. */
export function missingIssuerError(cluster: Cluster, field: string | Path): Finding {
  const message = `needs tokens that AWS can verify; add ${DISCOVERY} with a discoveryStore and enableAWSOIDCProvider: true`;
  return markLacking(fieldError(cluster, field, message), ISSUER_FIELDS);
}

export function* checkServiceAccounts(cluster: Cluster): Generator<Finding> {
  if (cluster.spec.iam?.useServiceAccountExternalPermissions) {
    // Separate roles would not limit the control plane, which holds the key that signs their tokens.
    const message = cluster.spec[DISCOVERY]?.enableAWSOIDCProvider
      ? "applies to the load balancer controller; kwarm's other add-ons keep their instance's role"
      : `is ignored: roles for add-ons need ${DISCOVERY}.enableAWSOIDCProvider`;
    yield fieldNotice(cluster, 'iam.useServiceAccountExternalPermissions', message);
  }
  const accounts = cluster.spec.iam?.serviceAccountExternalPermissions ?? [];
  if (accounts.length === 0) return;
  if (!getPublicIssuer(cluster)) {
    yield missingIssuerError(cluster, ROLES);
  } else if (!cluster.spec[DISCOVERY]?.enableAWSOIDCProvider) {
    const keys = getDiscoveryStore(cluster) ? '' : ', and publish its keys';
    const message = `these roles need an IAM OIDC provider for the issuer; set ${DISCOVERY}.enableAWSOIDCProvider or make one yourself${keys}`;
    yield fieldNotice(cluster, ROLES, message);
  }
  const seen = new Set<string>();
  for (const [index, { name, namespace, aws }] of accounts.entries()) {
    const { policyARNs = [], inlinePolicy = '' } = aws;
    const key = `${namespace.replaceAll('*', 'wildcard')}/${name}`;
    if (seen.has(key))
      yield fieldError(cluster, [...ROLES, index, 'name'], `${key} is listed twice; merge the two entries`);
    seen.add(key);
    if (policyARNs.length === 0 && !inlinePolicy.trim())
      yield fieldError(cluster, [...ROLES, index, 'aws'], 'grants nothing; add policyARNs or an inlinePolicy');
    yield* checkPolicy(cluster, [...ROLES, index, 'aws', 'inlinePolicy'], inlinePolicy);
  }
}
