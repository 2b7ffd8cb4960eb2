import { Type } from '@sinclair/typebox';
import { NO_EFFECT, OWN_IMAGE, OWN_WIRING } from './advice.js';
import { duration } from './amounts.js';
import { decimal, removedField, flagField, serverFields, switches, tlsFields } from './component-field.js';
import { choice, flag, ignored, integer, list, matching, optional, section, text } from './field.js';
import { absolutePath } from './machine.js';

const line = matching(/^\P{Cc}*$/u, 'text on one line');
// A list's items are joined with commas, and read back as CSV.
const item = matching(/^[^\s\p{Cc},"]+$/u, 'text without spaces, commas or double quotes');
const url = matching(/^https:\/\/[\w.-]+(:\d{1,5})?(\/[\w.~%:+=/-]*)?$/, 'an https:// address without a query');
const plugins = list(matching(/^[A-Za-z]+$/, "an admission plugin's name, such as AlwaysPullImages"));

const file = (name: string) => flagField(name, absolutePath, 'A file from `fileAssets`.');

const auditFields = {
  auditPolicyFile: file('audit-policy-file'),
  auditLogPath: flagField(
    'audit-log-path',
    Type.Unsafe<string>({ ...absolutePath, pattern: `^-$|${String(absolutePath.pattern)}` }),
    "A file on each control-plane instance, or `-` for the pod's log.",
  ),
  auditLogFormat: flagField('audit-log-format', choice(['json', 'legacy'])),
  auditLogMaxAge: flagField('audit-log-maxage', integer(0), 'In days.'),
  auditLogMaxBackups: flagField('audit-log-maxbackup', integer(0)),
  auditLogMaxSize: flagField('audit-log-maxsize', integer(0), 'In megabytes.'),
  auditWebhookConfigFile: file('audit-webhook-config-file'),
  auditWebhookMode: flagField('audit-webhook-mode', choice(['batch', 'blocking', 'blocking-strict'])),
  auditWebhookInitialBackoff: flagField('audit-webhook-initial-backoff', duration),
  auditWebhookBatchBufferSize: flagField('audit-webhook-batch-buffer-size', integer(1)),
  auditWebhookBatchMaxSize: flagField('audit-webhook-batch-max-size', integer(1)),
  auditWebhookBatchMaxWait: flagField('audit-webhook-batch-max-wait', duration),
  auditWebhookBatchThrottleEnable: flagField('audit-webhook-batch-throttle-enable', flag),
  auditWebhookBatchThrottleBurst: flagField('audit-webhook-batch-throttle-burst', integer(1)),
  auditWebhookBatchThrottleQps: flagField('audit-webhook-batch-throttle-qps', decimal),
};

const authenticationFields = {
  anonymousAuth: optional(
    flag,
    'Let callers without credentials reach more than the health checks. Default false; beside `authenticationConfigFile`, that file decides.',
  ),
  oidcIssuerURL: flagField('oidc-issuer-url', url),
  oidcClientID: flagField('oidc-client-id', line),
  oidcCAFile: file('oidc-ca-file'),
  oidcUsernameClaim: flagField('oidc-username-claim', line),
  oidcUsernamePrefix: flagField('oidc-username-prefix', line),
  oidcGroupsClaim: flagField('oidc-groups-claim', line),
  oidcGroupsPrefix: flagField('oidc-groups-prefix', line),
  oidcRequiredClaim: flagField('oidc-required-claim', list(matching(/^[^\s\p{Cc}=]+=\P{Cc}+$/u, 'CLAIM=VALUE'))),
  authenticationConfigFile: file('authentication-config'),
  authenticationTokenWebhookConfigFile: file('authentication-token-webhook-config-file'),
  authenticationTokenWebhookCacheTtl: flagField('authentication-token-webhook-cache-ttl', duration),
  authorizationMode: optional(choice(['Node,RBAC']), 'Always `Node,RBAC`.'),
  etcdServersOverrides: optional(list(text), 'Ignored. It may name only events and leases.'),
  serviceAccountIssuer: optional(url, "The issuer of service accounts' tokens. Default: `discoveryStore`'s address."),
  additionalServiceAccountIssuers: optional(list(item), 'Issuers whose tokens are still accepted.'),
  serviceAccountJWKSURI: ignored(text, "as with kOps, the keys are at openid/v1/jwks below the issuer's address"),
  apiAudiences: optional(list(item), "Audiences that the API accepts besides the cluster's own."),
};

export const KubeApiServer = section(
  {
    ...auditFields,
    ...authenticationFields,
    enableAdmissionPlugins: optional(plugins, "Plugins to add to Kubernetes's defaults and `NodeRestriction`."),
    appendAdmissionPlugins: optional(plugins, 'The same.'),
    admissionControl: optional(plugins, 'The same.'),
    disableAdmissionPlugins: flagField('disable-admission-plugins', plugins),
    admissionControlConfigFile: file('admission-control-config-file'),
    defaultNotReadyTolerationSeconds: flagField('default-not-ready-toleration-seconds', integer(0)),
    defaultUnreachableTolerationSeconds: flagField('default-unreachable-toleration-seconds', integer(0)),
    ...serverFields,
    ...tlsFields,
    runtimeConfig: flagField('runtime-config', switches),
    serviceNodePortRange: flagField(
      'service-node-port-range',
      matching(/^[1-9]\d{0,4}-[1-9]\d{0,4}$/, 'a range of ports, such as 30000-32767'),
      'Also what `nodePortAccess` opens.',
    ),
    allowPrivileged: optional(choice([true]), 'Always on.'),
    enableAggregatorRouting: flagField('enable-aggregator-routing', flag),
    kubeletPreferredAddressTypes: ignored(list(text), 'kubelets are reached by the address in their certificates'),
    eventTTL: flagField('event-ttl', duration),
    compactionInterval: flagField('etcd-compaction-interval', duration),
    requestTimeout: flagField('request-timeout', duration),
    minRequestTimeout: flagField('min-request-timeout', integer(0), 'In seconds.'),
    storageInitializationTimeout: flagField('storage-initialization-timeout', duration),
    maxRequestsInflight: flagField('max-requests-inflight', integer(0), "0 leaves Kubernetes's default."),
    maxMutatingRequestsInflight: flagField('max-mutating-requests-inflight', integer(0), 'Likewise.'),
    deleteCollectionWorkers: flagField('delete-collection-workers', integer(0), 'Likewise.'),
    http2MaxStreamsPerConnection: flagField('http2-max-streams-per-connection', integer(0)),
    goawayChance: flagField('goaway-chance', decimal, 'Up to 0.02.'),
    watchCache: flagField('watch-cache', flag),
    watchCacheSizes: flagField('watch-cache-sizes', list(matching(/^[a-z][a-z0-9.-]*#\d+$/, 'RESOURCE#SIZE'))),
    corsAllowedOrigins: flagField('cors-allowed-origins', list(item)),
    strictTransportSecurityDirectives: flagField(
      'strict-transport-security-directives',
      list(matching(/^(max-age=\d+|includeSubDomains|preload)$/, 'max-age=SECONDS, includeSubDomains or preload')),
    ),
    disableBasicAuth: removedField(flag),
    insecurePort: removedField(integer(0)),
    insecureBindAddress: removedField(text),
    etcdQuorumRead: removedField(flag),
  },
  {
    lacks: [
      ['address auditDynamicConfiguration authorizationRbacSuperUser basicAuthFile', NO_EFFECT],
      [
        `authorizationWebhookCacheAuthorizedTtl authorizationWebhookCacheUnauthorizedTtl
         authorizationWebhookConfigFile`,
        'without it the webhook is not asked; write its rules as RBAC',
      ],
      [
        'clientCAFile',
        "without it only the cluster's authority vouches for clients; use the oidc fields, or `kwarm export kubeconfig --admin`",
      ],
      ['enableBootstrapTokenAuth', 'without it no machine joins by token; nodes of instance groups need none'],
      [
        'encryptionProviderConfig experimentalEncryptionProviderConfig',
        'without it Secrets are stored unencrypted; set spec.encryptionConfig, and give the file to `kwarm create secret encryptionconfig`',
      ],
      ['env', 'without it the API server lacks those variables; for a proxy, use egressProxy'],
      [
        'etcdCaFile etcdCertFile etcdKeyFile etcdServers',
        "without it all data is in kwarm's one etcd cluster; size that in etcdClusters",
      ],
      ['image', OWN_IMAGE],
      [
        'securePort',
        'clients reach the load balancer on 443, and instances listen on 6443; point whatever calls an instance there',
      ],
      [
        'serviceAccountKeyFile serviceAccountSigningKeyFile',
        'without it tokens are signed with a new key, and old ones fail; issue them again',
      ],
      ['serviceClusterIPRange', 'kOps overwrites it with spec.serviceClusterIPRange, so put your range there'],
      [
        'tlsCertFile tlsPrivateKeyFile',
        "without it the API serves a certificate from the cluster's authority; put your names in additionalSans",
      ],
      ['tokenAuthFile', "without it those tokens do not work; use ServiceAccounts' tokens, or the oidc fields"],
      [
        `advertiseAddress apiServerCount bindAddress cloudProvider kubeletCertificateAuthority
         kubeletClientCertificate kubeletClientKey proxyClientCertFile proxyClientKeyFile
         requestheaderAllowedNames requestheaderClientCAFile requestheaderExtraHeaderPrefixes
         requestheaderGroupHeaders requestheaderUsernameHeaders storageBackend`,
        OWN_WIRING,
      ],
    ],
  },
);
