import { posix } from 'node:path';
import type { Component, ControlPlaneConfig, Mount } from '../../../api/formats/control-plane-config.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { ADMISSION_LISTS, API_FILES } from '../../../api/settings/components.js';
import { getJwksUrl } from '../../../api/settings/issuer.js';
import { sortedByKey } from '../../../api/values/sorted.js';
import type { KubeadmModelContext } from '../context.js';
import { buildComponent } from './components.js';

/** The API server refuses these beside an authentication file. */
const OIDC_FLAGS = [
  'oidc-ca-file',
  'oidc-client-id',
  'oidc-groups-claim',
  'oidc-groups-prefix',
  'oidc-issuer-url',
  'oidc-required-claim',
  'oidc-username-claim',
  'oidc-username-prefix',
];

export function buildApiServer({ cluster, facts }: KubeadmModelContext): Component | undefined {
  const settings = cluster.components.kubeAPIServer;
  const { oidcRequiredClaim = [], apiAudiences = [] } = settings;
  const plugins = ADMISSION_LISTS.flatMap((field) => settings[field] ?? []);
  const { accepted: issuers, publicUrl: issuer, privateUrl } = facts.issuer;
  const movedToFile = buildAuthentication(cluster) ? OIDC_FLAGS : [];
  const flags = {
    // This replaces kubeadm's own list, without which a node could change any other.
    'enable-admission-plugins': plugins.length > 0 ? distinct(['NodeRestriction', ...plugins]).join() : undefined,
    'service-account-issuer': issuers.length > 1 ? issuers : undefined,
    'service-account-jwks-uri': issuer && getJwksUrl(issuer),
    // By default the audience follows the issuer. One that never changes keeps pods' tokens good through any change.
    'api-audiences':
      issuers.length > 1 || apiAudiences.length > 0 ? distinct([privateUrl, ...apiAudiences]).join() : undefined,
    'oidc-required-claim': oidcRequiredClaim.length > 0 ? oidcRequiredClaim : undefined,
    ...Object.fromEntries(movedToFile.map((name) => [name, undefined])),
  };
  return buildComponent(cluster, 'kubeAPIServer', flags, buildMounts(cluster));
}

/** `--anonymous-auth=false` would fail kubelet's probes and the load balancer's, so a file says it instead. */
export function buildAuthentication(cluster: KubeadmCluster): ControlPlaneConfig['authentication'] {
  if (!cluster.restrictsAnonymousAuth) return undefined;
  const { kubeAPIServer } = cluster.components;
  const { oidcIssuerURL: issuer, oidcClientID: clientId, oidcCAFile: caFile } = kubeAPIServer;
  if (!issuer || !clientId) return {};
  const { oidcUsernameClaim, oidcUsernamePrefix, oidcGroupsClaim, oidcGroupsPrefix = '' } = kubeAPIServer;
  // The flags have these defaults, and the file has none.
  const claim = unlessBlank(oidcUsernameClaim) ?? 'sub';
  const prefix = unlessBlank(oidcUsernamePrefix) ?? (claim === 'email' ? '' : `${issuer}#`);
  const required = (kubeAPIServer.oidcRequiredClaim ?? []).map((pair): [string, string] => {
    const split = pair.indexOf('=');
    return [pair.slice(0, split), pair.slice(split + 1).trim()];
  });
  return {
    oidc: {
      issuer,
      clientId,
      caFile,
      username: { claim, prefix: prefix === '-' ? '' : prefix },
      groups: oidcGroupsClaim ? { claim: oidcGroupsClaim, prefix: oidcGroupsPrefix } : undefined,
      requiredClaims: sortedByKey(Object.fromEntries(required)),
    },
  };
}

/** Whole folders, since one file may name its neighbours and a log is rotated by renaming. */
function buildMounts({ components: { kubeAPIServer } }: KubeadmCluster): Mount[] {
  const mounts = API_FILES.flatMap((field) => kubeAPIServer[field] ?? []).map((file): Mount => {
    const folder = posix.dirname(file);
    // A folder such as /etc would hide the image's own.
    return posix.dirname(folder) === '/'
      ? { path: file, type: 'File', readOnly: true }
      : { path: folder, type: 'DirectoryOrCreate', readOnly: true };
  });
  const { auditLogPath = '-' } = kubeAPIServer;
  if (!['-', '/dev/stdout', '/dev/stderr'].includes(auditLogPath))
    mounts.push({ path: posix.dirname(auditLogPath), type: 'DirectoryOrCreate', readOnly: false });
  return [...new Map(mounts.map((mount) => [mount.path, mount])).values()];
}

function distinct(items: string[]): string[] {
  return [...new Set(items)];
}

function unlessBlank(text?: string): string | undefined {
  return text === '' ? undefined : text;
}
