import { fieldError, type Finding } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { getKubernetesVersion } from '../../settings/cluster.js';
import { resolveNodePorts, restrictsAnonymousAuth } from '../../settings/components.js';
import { listAcceptedIssuers } from '../../settings/issuer.js';
import { parseQuantity } from '../../values/quantity.js';

export function* checkApiServer(cluster: Cluster): Generator<Finding> {
  for (const [field, message] of [
    ...authenticationErrors(cluster),
    ...featureGateErrors(cluster),
    ...servingErrors(cluster),
  ])
    yield fieldError(cluster, ['kubeAPIServer', ...field], message);
}

type SettingError = [field: (string | number)[], message: string];

function* authenticationErrors(cluster: Cluster): Generator<SettingError> {
  const { kubeAPIServer: settings = {} } = cluster.spec;
  const { oidcIssuerURL, oidcClientID, oidcRequiredClaim = [], authenticationConfigFile, anonymousAuth } = settings;
  const [oidc] = Object.keys(settings)
    .filter((field) => field.startsWith('oidc'))
    .sort();
  if (oidc && !(oidcIssuerURL && oidcClientID)) yield [[oidc], 'OIDC needs both oidcIssuerURL and oidcClientID'];
  if (oidcIssuerURL && listAcceptedIssuers(cluster).includes(oidcIssuerURL))
    yield [['oidcIssuerURL'], "is the issuer of the cluster's own service accounts; give the identity provider's"];
  const claims = oidcRequiredClaim.map((pair) => pair.split('=')[0]);
  for (const [index, claim] of claims.entries())
    if (claims.indexOf(claim) < index)
      yield [['oidcRequiredClaim', index], 'repeats a claim, which can have one value'];
  if (!authenticationConfigFile) return;
  if (oidc) yield [[oidc], 'cannot be used with authenticationConfigFile; configure it in that file, under jwt'];
  if (anonymousAuth === false) {
    const message =
      'cannot be used with authenticationConfigFile; configure it in that file, and leave /livez and /readyz open';
    yield [['anonymousAuth'], message];
  }
}

/** The authentication file needs two gates, which are beta until 1.34. Without them the API server does not start. */
function* featureGateErrors(cluster: Cluster): Generator<SettingError> {
  if (!restrictsAnonymousAuth(cluster)) return;
  const gates = cluster.spec.kubeAPIServer?.featureGates ?? {};
  const areBeta = /^1\.3[23]\./.test(getKubernetesVersion(cluster));
  for (const needed of ['AnonymousAuthConfigurableEndpoints', 'StructuredAuthenticationConfiguration']) {
    const gate = needed in gates || !areBeta ? needed : 'AllBeta';
    if (String(gates[gate]) !== 'false') continue;
    const message = `keeping anonymous callers to the health checks needs ${needed}; turn that gate on, or set anonymousAuth: true`;
    yield [['featureGates', gate], message];
  }
}

function* servingErrors(cluster: Cluster): Generator<SettingError> {
  const {
    goawayChance = 0,
    auditWebhookBatchThrottleQps = 1,
    runtimeConfig = {},
    corsAllowedOrigins = [],
  } = cluster.spec.kubeAPIServer ?? {};
  const { first, last } = resolveNodePorts(cluster);
  if (first > last || last > 65_535)
    yield [['serviceNodePortRange'], 'must be an ascending range that ends at 65535 or below'];
  if (parseQuantity(goawayChance) > 0.02) yield [['goawayChance'], 'must be at most 0.02'];
  if (parseQuantity(auditWebhookBatchThrottleQps) === 0) yield [['auditWebhookBatchThrottleQps'], 'must be above 0'];
  for (const api of Object.keys(runtimeConfig).filter((key) => !/^[a-z0-9.-]+(\/[a-z0-9]+){0,2}$/.test(key)))
    yield [['runtimeConfig', api], 'must be a group and version, such as resource.k8s.io/v1beta1 or api/beta'];
  for (const [index, origin] of corsAllowedOrigins.entries()) {
    if (!/\^|\/\//.test(origin) || !/[$:]/.test(origin))
      yield [['corsAllowedOrigins', index], 'must match a whole host, as //example\\.com(:|$) does'];
  }
}
