import { isIP } from 'node:net';
import { missingIssuerError } from '../api/checks/kubeadm/service-accounts.js';
import { fieldError, type Finding, fieldNotice, markLacking } from '../api/finding.js';
import type { Cluster } from '../api/manifest.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../api/settings/addons.js';
import { proxyEnvironment } from '../api/settings/egress-proxy.js';
import { getPublicIssuer } from '../api/settings/issuer.js';
import { buildArn, permit, type Statement } from '../api/statements.js';
import { isEmpty } from '../engine/values.js';
import { type Addon, type AddonContext, pickByMinor, type ReleaseContext, type ReleaseSettings } from './addon.js';
import { CONTROL_PLANE_SELECTOR, controlPlaneTolerations, getReplicaCount, hasListedRole } from './values.js';
import { imageValues, webIdentity } from './values.js';

type Spec = NonNullable<Cluster['spec']['certManager']>;
type Images = Record<'controller' | 'webhook' | 'cainjector' | 'acmesolver', string>;

export const CERT_MANAGER = 'cert-manager';

/** The webhook must agree with the controller on these, and would exit on any other. */
const WEBHOOK_GATES = [
  'AdditionalCertificateOutputFormats',
  'LiteralCertificateSubject',
  'NameConstraints',
  'OtherNames',
];
const GATES = `${WEBHOOK_GATES.join(' ')} ACMEHTTP01IngressPathTypeExact DefaultPrivateKeyRotationPolicyAlways
  DisallowInsecureCSRUsageDefinition ExperimentalCertificateSigningRequestControllers ExperimentalGatewayAPISupport
  ListenerSets SecretsFilteredCaching ServerSideApply StableCertificateRequestName
  UseCertificateRequestBasicConstraints UseDomainQualifiedFinalizer ValidateCAA`.split(/\s+/);

// Upstream tests 1.21 with Kubernetes 1.33 to 1.36.
const RELEASES = {
  '1.32': { version: 'v1.20.3', gates: GATES },
  '1.33': { version: 'v1.21.1', gates: [...GATES, 'ACMEUseARI'] },
};

// A pod's resolv.conf, and the room in a role's inline policies.
const LIMITS = { nameservers: 3, hostedZoneIDs: 40 };

export function certManager(cluster: KubeadmCluster): Addon | undefined {
  const spec = cluster.addons.certManager;
  if (!spec) return undefined;
  const { version, gates } = pickByMinor(cluster, RELEASES);
  const image = (part: string): string => `quay.io/jetstack/cert-manager-${part}:${version}`;
  const images = {
    controller: image('controller'),
    webhook: image('webhook'),
    cainjector: image('cainjector'),
    // The controller starts this one for each HTTP-01 challenge.
    acmesolver: image('acmesolver'),
  };
  const { hostedZoneIDs = [] } = spec;
  const hasRole = hostedZoneIDs.length > 0 || hasListedRole(cluster, CERT_MANAGER);
  return {
    name: CERT_MANAGER,
    chart: {
      canonical: `https://charts.jetstack.io/charts/cert-manager-${version}.tgz`,
      published: 'https://charts.jetstack.io/index.yaml',
    },
    images: Object.values(images).map((name) => ({ name })),
    configure: (context) => configure(context, spec, images, hasRole),
    serviceAccount: hasRole ? CERT_MANAGER : undefined,
    permissions: (context) => ({ ServiceAccount: listPermissions(context, hostedZoneIDs) }),
    check: () => check(cluster.manifest, spec, gates),
  };
}

/** For an add-on whose certificate cert-manager issues. */
export function* requireCertManager(cluster: Cluster, field: string): Generator<Finding> {
  if (cluster.spec.certManager?.enabled) return;
  const message =
    'needs cert-manager for its certificate; set certManager.enabled: true, and also managed: false if you install it yourself';
  yield markLacking(fieldError(cluster, field, message), ['certManager.enabled']);
}

/** Where the user installs it, there is no add-on to take these settings. */
export function* checkUnmanagedCertManager(cluster: Cluster): Generator<Finding> {
  const { certManager: spec } = cluster.spec;
  if (!spec?.enabled || spec.managed !== false) return;
  for (const field of ['defaultIssuer', 'nameservers', 'hostedZoneIDs', 'featureGates'] as const) {
    if (isEmpty(spec[field])) continue;
    const remedy =
      field === 'hostedZoneIDs'
        ? 'give your cert-manager a role in iam.serviceAccountExternalPermissions'
        : 'set it in your own cert-manager';
    yield fieldNotice(cluster, ['certManager', field], `is ignored with managed: false; ${remedy}`);
  }
}

function configure(context: ReleaseContext, spec: Spec, images: Images, hasRole: boolean): ReleaseSettings {
  const { defaultIssuer, nameservers = [], featureGates = {} } = spec;
  const identity = hasRole ? webIdentity(context, CERT_MANAGER) : undefined;
  const environment = { AWS_REGION: context.cluster.region, ...identity?.env, ...proxyEnvironment(context.proxy) };
  // It then serves before there is a worker, and keeps none from being scaled away.
  const placement = { nodeSelector: CONTROL_PLANE_SELECTOR, tolerations: controlPlaneTolerations(context) };
  const gates = Object.entries(featureGates).sort(([a], [b]) => (a < b ? -1 : 1));
  const formatGates = (list: typeof gates): string => list.map((gate) => gate.join('=')).join();
  const values = {
    crds: { enabled: true },
    global: { priorityClassName: 'system-cluster-critical' },
    image: imageValues(context, images.controller),
    ...placement,
    enableCertificateOwnerRef: true,
    featureGates: formatGates(gates),
    ingressShim: defaultIssuer && {
      defaultIssuerName: defaultIssuer,
      defaultIssuerKind: 'ClusterIssuer',
      defaultIssuerGroup: 'cert-manager.io',
    },
    ...(nameservers.length > 0 && { podDnsPolicy: 'None', podDnsConfig: { nameservers } }),
    extraEnv: Object.entries(environment).map(([name, value]) => ({ name, value })),
    volumes: identity?.volumes,
    volumeMounts: identity?.volumeMounts,
    webhook: {
      image: imageValues(context, images.webhook),
      ...placement,
      replicaCount: getReplicaCount(context),
      featureGates: formatGates(gates.filter(([name]) => WEBHOOK_GATES.includes(name))),
    },
    cainjector: { image: imageValues(context, images.cainjector), ...placement },
    acmesolver: { image: imageValues(context, images.acmesolver) },
    // This hook would fail the release while the cluster has no network yet. The probe makes the same check.
    startupapicheck: { enabled: false },
  };
  const probe = {
    path: `/apis/cert-manager.io/v1/namespaces/${SYSTEM_NAMESPACE}/issuers`,
    object: {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Issuer',
      metadata: { name: 'kwarm-probe' },
      spec: { selfSigned: {} },
    },
  };
  return { values, probe };
}

/** It may write only the TXT records of ACME's challenges. */
function listPermissions(context: AddonContext, zoneIds: string[]): Statement[] {
  if (zoneIds.length === 0) return [];
  const arn = (resource: string): string => buildArn(context, 'route53', resource, { region: '', account: '' });
  const zones = [...new Set(zoneIds)].sort().map((id) => arn(`hostedzone/${id}`));
  return [
    permit(['route53:ListHostedZonesByName'], '*'),
    permit(['route53:GetChange'], arn('change/*')),
    permit(['route53:ListResourceRecordSets'], zones),
    permit(['route53:ChangeResourceRecordSets'], zones, {
      'ForAllValues:StringEquals': { 'route53:ChangeResourceRecordSetsRecordTypes': 'TXT' },
      'ForAllValues:StringLike': { 'route53:ChangeResourceRecordSetsNormalizedRecordNames': '_acme-challenge.*' },
    }),
  ];
}

function* check(cluster: Cluster, spec: Spec, gates: string[]): Generator<Finding> {
  for (const field of ['nameservers', 'hostedZoneIDs'] as const) {
    if ((spec[field]?.length ?? 0) > LIMITS[field])
      yield fieldError(cluster, ['certManager', field], `takes ${LIMITS[field]} at most; remove some`);
  }
  for (const [index, address] of (spec.nameservers ?? []).entries()) {
    if (!isIP(address))
      yield fieldError(cluster, ['certManager', 'nameservers', index], 'must be an IP address, without a port');
  }
  for (const gate of Object.keys(spec.featureGates ?? {}).filter((name) => !gates.includes(name))) {
    const message = `is no feature gate of this cert-manager, which would not start; it has ${gates.toSorted().join(', ')}`;
    yield fieldError(cluster, ['certManager', 'featureGates', gate], message);
  }
  if (!spec.hostedZoneIDs?.length) return;
  const field = 'certManager.hostedZoneIDs';
  if (!getPublicIssuer(cluster)) {
    yield missingIssuerError(cluster, field);
  } else if (!cluster.spec.serviceAccountIssuerDiscovery?.enableAWSOIDCProvider) {
    const message =
      'needs an IAM OIDC provider for the issuer; set serviceAccountIssuerDiscovery.enableAWSOIDCProvider or make one yourself';
    yield fieldNotice(cluster, field, message);
  }
}
