import { type Finding, fieldNotice } from '../api/finding.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../api/settings/addons.js';
import { DEFAULT_AUDIENCE, getPublicIssuer } from '../api/settings/issuer.js';
import { sortedByKey } from '../api/values/sorted.js';
import type { Addon, ReleaseContext, ReleaseSettings } from './addon.js';
import { CERT_MANAGER, requireCertManager } from './cert-manager.js';
import { controlPlaneTolerations, SAFE_TO_EVICT, spreadConstraints } from './values.js';

// The program looks for a ConfigMap of this name.
const NAME = 'pod-identity-webhook';
const IMAGE = 'public.ecr.aws/eks/amazon-eks-pod-identity-webhook:v0.6.17';
const PORT = 8443;
const LABELS = { 'app.kubernetes.io/name': NAME };
const metadata = { name: NAME, namespace: SYSTEM_NAMESPACE, labels: LABELS };

/**
 * The pods that may have to start before this webhook can answer: its own, the network plugin's, and those of a
 * cert-manager that the user installs, which issues its certificate.
 */
const IS_SYSTEM_POD = [
  `request.namespace in ['${SYSTEM_NAMESPACE}', '${CERT_MANAGER}']`,
  '(has(object.spec.hostNetwork) && object.spec.hostNetwork)',
  "(has(object.spec.priorityClassName) && object.spec.priorityClassName.startsWith('system-'))",
].join(' || ');

/** Its makers publish no chart, so kwarm writes its objects. */
export function podIdentityWebhook(cluster: KubeadmCluster): Addon | undefined {
  const { enabled, replicas = 0 } = cluster.manifest.spec.podIdentityWebhook ?? {};
  if (!enabled) return undefined;
  return {
    name: NAME,
    images: [{ name: IMAGE }],
    needs: [CERT_MANAGER],
    guests: [{ namespace: SYSTEM_NAMESPACE, labels: LABELS }],
    configure: (context) => configure(context, replicas === 0 ? 2 : replicas),
    check: () => check(cluster),
  };
}

function configure(context: ReleaseContext, replicas: number): ReleaseSettings {
  const objects = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...grantReading('Role', 'configmaps'),
    ...grantReading('ClusterRole', 'serviceaccounts'),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { config: formatRoles(context) } },
    { apiVersion: 'cert-manager.io/v1', kind: 'Issuer', metadata, spec: { selfSigned: {} } },
    {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Certificate',
      metadata,
      spec: {
        secretName: NAME,
        commonName: NAME,
        dnsNames: [`${NAME}.${SYSTEM_NAMESPACE}.svc`],
        issuerRef: { name: NAME },
      },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: LABELS, ports: [{ port: 443, targetPort: PORT }] },
    },
    buildDeployment(context, replicas),
    buildWebhooks(),
  ];
  const probe = {
    path: '/api/v1/namespaces/default/pods',
    object: {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'kwarm-probe' },
      spec: { containers: [{ name: 'probe', image: context.image(IMAGE) }] },
    },
  };
  return { values: {}, objects, probe };
}

function grantReading(kind: 'Role' | 'ClusterRole', resource: string): Record<string, unknown>[] {
  const apiGroup = 'rbac.authorization.k8s.io';
  const common = {
    apiVersion: `${apiGroup}/v1`,
    metadata: kind === 'Role' ? metadata : { name: NAME, labels: LABELS },
  };
  return [
    { ...common, kind, rules: [{ apiGroups: [''], resources: [resource], verbs: ['get', 'list', 'watch'] }] },
    {
      ...common,
      kind: `${kind}Binding`,
      roleRef: { apiGroup, kind, name: NAME },
      subjects: [{ kind: 'ServiceAccount', name: NAME, namespace: SYSTEM_NAMESPACE }],
    },
  ];
}

/** The roles that the manifest lists, so that their ServiceAccounts need no annotation. */
function formatRoles({ cluster, getRoleArn }: ReleaseContext): string {
  const entries = cluster.serviceAccounts
    .filter(({ namespace }) => !isPattern(namespace))
    .map((account) => {
      const entry = { RoleARN: getRoleArn(account), Audience: DEFAULT_AUDIENCE, UseRegionalSTS: true };
      return [`${account.namespace}/${account.name}`, entry] as const;
    });
  return JSON.stringify(sortedByKey(Object.fromEntries(entries)));
}

function buildDeployment(context: ReleaseContext, replicas: number): Record<string, unknown> {
  const container = {
    name: 'webhook',
    image: context.image(IMAGE),
    command: ['/webhook'],
    args: [
      // It then reads its certificate from the files.
      '--in-cluster=false',
      `--port=${PORT}`,
      `--namespace=${SYSTEM_NAMESPACE}`,
      '--watch-config-map',
      `--token-audience=${DEFAULT_AUDIENCE}`,
      `--aws-default-region=${context.cluster.region}`,
      '--sts-regional-endpoint',
      // A pod that is made along with its ServiceAccount may come before the webhook has heard of that.
      '--service-account-lookup-grace-period=100ms',
    ],
    ports: [{ name: 'https', containerPort: PORT }],
    readinessProbe: { httpGet: { path: '/healthz', port: 'https', scheme: 'HTTPS' }, periodSeconds: 5 },
    resources: { requests: { cpu: '10m', memory: '32Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [{ name: 'certificate', mountPath: '/etc/webhook/certs', readOnly: true }],
  };
  const pod = {
    serviceAccountName: NAME,
    priorityClassName: 'system-cluster-critical',
    // No pod can be made without it, so it must not depend on a worker. It has no disruption budget, which would stop
    // the drain of a cluster's only node.
    tolerations: controlPlaneTolerations(context),
    topologySpreadConstraints: spreadConstraints(LABELS),
    securityContext: { runAsNonRoot: true, runAsUser: 65_534, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
    volumes: [{ name: 'certificate', secret: { secretName: NAME } }],
  };
  const template = { metadata: { labels: LABELS, annotations: SAFE_TO_EVICT }, spec: pod };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { replicas, selector: { matchLabels: LABELS }, template },
  };
}

/** While it is down, an ordinary pod is refused and tried again, since it would run without its role for good. */
function buildWebhooks(): Record<string, unknown> {
  const webhook = (name: string, failurePolicy: string, expression: string): object => ({
    name: `${name}.${NAME}.amazonaws.com`,
    failurePolicy,
    matchConditions: [{ name, expression }],
    objectSelector: {
      matchExpressions: [{ key: 'eks.amazonaws.com/skip-pod-identity-webhook', operator: 'DoesNotExist' }],
    },
    rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }],
    clientConfig: { service: { name: NAME, namespace: SYSTEM_NAMESPACE, path: '/mutate' } },
    admissionReviewVersions: ['v1beta1'],
    sideEffects: 'None',
    timeoutSeconds: 5,
  });
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: {
      name: NAME,
      labels: LABELS,
      annotations: { 'cert-manager.io/inject-ca-from': `${SYSTEM_NAMESPACE}/${NAME}` },
    },
    webhooks: [webhook('system', 'Ignore', IS_SYSTEM_POD), webhook('workloads', 'Fail', `!(${IS_SYSTEM_POD})`)],
  };
}

function* check({ manifest, serviceAccounts }: KubeadmCluster): Generator<Finding> {
  const field = 'podIdentityWebhook.enabled';
  yield* requireCertManager(manifest, field);
  if (!getPublicIssuer(manifest)) {
    const message = 'gives pods tokens that AWS cannot verify; add serviceAccountIssuerDiscovery with a discoveryStore';
    yield fieldNotice(manifest, field, message);
  }
  for (const [index, { namespace }] of serviceAccounts.entries()) {
    if (!isPattern(namespace)) continue;
    const message =
      'is a pattern that the pod identity webhook cannot match; annotate each ServiceAccount with eks.amazonaws.com/role-arn';
    yield fieldNotice(manifest, ['iam', 'serviceAccountExternalPermissions', index, 'namespace'], message);
  }
}

/** The webhook understands `*` only by itself. */
function isPattern(namespace: string): boolean {
  return namespace !== '*' && namespace.includes('*');
}
