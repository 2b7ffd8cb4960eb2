import { posix } from 'node:path';
import { type Document, LineCounter } from 'yaml';
import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, Manifests } from '../../manifest.js';
import { describeSyntaxError, composeDocuments, YamlLimitError } from '../../reading/yaml-syntax.js';
import { API_FILES } from '../../settings/components.js';
import { isControlPlane } from '../../settings/group.js';
import { type FileAsset, resolveFileAssets, runsScripts, decodeFileAsset } from '../../settings/machine.js';

/** The operating system's CA certificates. */
const SYSTEM_FILE = /^\/(etc\/(ssl|pki)|usr\/share\/ca-certificates)\//;
const SYSTEM_FOLDER = /^\/((bin|dev|etc|lib|proc|sys|usr|var)?$|(dev|proc|sys|usr)\/|etc\/kubernetes\/manifests)/;

/** The files that the API server reads and writes. */
export function* checkApiFiles({ cluster, groups }: Manifests): Generator<Finding> {
  const { kubeAPIServer: settings = {} } = cluster.spec;
  for (const field of API_FILES) {
    const [file, path] = [settings[field], ['kubeAPIServer', field]];
    if (file === undefined || SYSTEM_FILE.test(file)) continue;
    for (const group of groups.filter(isControlPlane)) {
      const asset = resolveFileAssets(cluster, group).find((each) => each.path === file);
      const missing = `no entry of fileAssets puts ${file} on the control plane, and the API server does not start without it`;
      const policyError = asset && field === 'auditPolicyFile' && auditPolicyError(asset);
      if (!asset)
        yield runsScripts(cluster, group)
          ? fieldNotice(cluster, path, missing)
          : fieldError(cluster, path, `${missing}; add one`);
      else if (policyError) yield fieldError(cluster, path, `the content of ${file} ${policyError}`);
    }
  }
  yield* checkAudit(cluster);
}

function* checkAudit(cluster: Cluster): Generator<Finding> {
  const { auditLogPath, auditWebhookConfigFile, auditPolicyFile } = cluster.spec.kubeAPIServer ?? {};
  const sink = auditLogPath ? 'auditLogPath' : auditWebhookConfigFile && 'auditWebhookConfigFile';
  if (sink && !auditPolicyFile)
    yield fieldNotice(cluster, ['kubeAPIServer', sink], 'records nothing without an auditPolicyFile');
  if (auditPolicyFile && !sink)
    yield fieldNotice(cluster, 'kubeAPIServer.auditPolicyFile', 'records nothing without an auditLogPath or a webhook');
  if (auditLogPath && !/^\/dev\/std(out|err)$/.test(auditLogPath) && SYSTEM_FOLDER.test(posix.dirname(auditLogPath))) {
    const message = 'its whole folder is mounted for writing; choose one for logs, such as /var/log/kubernetes';
    yield fieldError(cluster, 'kubeAPIServer.auditLogPath', message);
  }
}

function auditPolicyError(asset: FileAsset): string | undefined {
  const text = decodeFileAsset(asset);
  if (text.trimStart().startsWith('{') && !isJson(text))
    return 'starts with {, so Kubernetes reads it as JSON, which it is not';
  const policy = parseFirstDocument(text);
  if (typeof policy === 'string') return `is not YAML: ${policy}`;
  if (policy.get('apiVersion') !== 'audit.k8s.io/v1' || policy.get('kind') !== 'Policy')
    return 'must have apiVersion: audit.k8s.io/v1 and kind: Policy';
  return policy.hasIn(['rules', 0]) ? undefined : 'has no rules; add one, such as "- level: Metadata"';
}

/** Kubernetes reads only the first document. Returns a string with the reason if there is none. */
function parseFirstDocument(text: string): Document | string {
  const lines = new LineCounter();
  try {
    const [document] = composeDocuments(text, lines);
    const [error] = document?.errors ?? [];
    return error
      ? `${describeSyntaxError(error)}, on its line ${lines.linePos(error.pos[0]).line}`
      : (document ?? 'it is empty');
  } catch (error) {
    if (!(error instanceof YamlLimitError)) throw error;
    return error.message;
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
