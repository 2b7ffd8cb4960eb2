import type { ErrorObject, ValidateFunction } from 'ajv';
import type { Finding, Path } from '../finding.js';
import { type AnyManifest, API_VERSION } from '../manifest.js';
import type { SchemaNode } from '../schema/schema-node.js';
import { isSensitive } from '../sensitive.js';
import { schemas, validateCluster, validateInstanceGroup, validateSSHCredential } from '../validators.generated.js';
import { isMapping } from '../values/mapping.js';
import { findSourceText } from './document.js';
import { type SchemaViolation, explainViolation, findAdvice } from './schema-message.js';
import { formatSuggestion, suggest } from './suggest.js';

export interface SchemaResult {
  /** The manifest, if it is valid once its invalid optional fields are removed, so that later checks can still run. */
  manifest?: AnyManifest;
  findings: Finding[];
}

const KINDS = new Map<unknown, [SchemaNode, ValidateFunction<AnyManifest>]>([
  ['Cluster', [schemas.Cluster, validateCluster]],
  ['InstanceGroup', [schemas.InstanceGroup, validateInstanceGroup]],
  ['SSHCredential', [schemas.SSHCredential, validateSSHCredential]],
]);

/** Checks one document against the schema of its kind. Empty and invalid fields are removed from it. */
export function checkSchema(value: Record<string, unknown>): SchemaResult {
  const finding = (severity: Finding['severity'], path: Path, message: string): Finding => {
    return { severity, manifest: value, path, message };
  };
  const known = KINDS.get(value.kind);
  if (!known) {
    const kind = typeof value.kind === 'string' ? value.kind : '';
    if (kind.startsWith('EncryptionConfig')) {
      const message =
        'holds keys, which belong in no manifest; give the file to `kwarm create secret encryptionconfig`';
      return { findings: [finding('error', ['kind'], message)] };
    }
    const message = `${kind ? `kwarm does not support ${JSON.stringify(kind)}` : 'is missing'}; ${formatSuggestion(kind, Object.keys(schemas))}`;
    const isOtherObject = kind !== '' && !suggest(kind, Object.keys(schemas));
    const wayOver = isOtherObject
      ? '. Without this object the cluster lacks what it sets; for one that kOps would apply, use helmCharts'
      : '';
    return { findings: [finding('error', ['kind'], message + wayOver)] };
  }

  // The API group's old name, which kOps still takes.
  if (value.apiVersion === 'kops/v1alpha2') value.apiVersion = API_VERSION;
  const [schema, validate] = known;
  const findings = [...normalizeFields(value, schema, [])].map(([path, reason]) =>
    finding('notice', path, `is ignored: ${reason}`),
  );
  // A failed `if` only repeats the errors of its branch.
  const listViolations = (): ErrorObject[] =>
    (validate.errors ?? []).filter((error) => error.keyword !== 'if' && !isInIgnoredEtcd(error, value));
  const isValid = (document: unknown): document is AnyManifest => validate(document) || listViolations().length === 0;
  if (isValid(value)) return { manifest: value, findings };

  const errors = listViolations().map((error) => {
    const { path, ...violation } = toViolation(error, value, schema);
    return finding(
      'error',
      path,
      explainViolation({ ...violation, written: findSourceText(value, path), isSensitive: isSensitive(path) }),
    );
  });
  for (const { path } of errors) removeField(value, path);
  return { manifest: isValid(value) ? value : undefined, findings: [...findings, ...errors] };
}

/** As in kOps, a field with no value is absent, and a label with none is empty. Yields the ignored fields. */
function* normalizeFields(value: unknown, schema: SchemaNode, path: Path): Generator<[Path, string]> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* normalizeFields(item, schema.items ?? {}, [...path, index]);
  }
  if (!isMapping(value)) return;
  for (const [key, child] of Object.entries(value)) {
    const field = findFieldSchema(schema, key);
    const entry = schema.additionalProperties || undefined;
    if (child === null) {
      if (field ? !field.switchedOnWhenEmpty : findAdvice(schema, key)) Reflect.deleteProperty(value, key);
      else if (!field && entry?.type === 'string') value[key] = '';
    } else if (!field && findAdvice(schema, key) && isMapping(child) && child.enabled === false) {
      Reflect.deleteProperty(value, key);
      yield [[...path, key], 'kwarm does not have it, and it is turned off'];
    } else if (field?.ignored) yield [[...path, key], field.ignored];
    else yield* normalizeFields(child, field ?? entry ?? {}, [...path, key]);
  }
}

/** Nothing reads more than the name of an etcd cluster that kwarm does not make. */
function isInIgnoredEtcd({ instancePath }: ErrorObject, root: unknown): boolean {
  const [, index] = /^\/spec\/etcdClusters\/(\d+)/.exec(instancePath) ?? [];
  const name = index && ['spec', 'etcdClusters', index, 'name'].reduce(getChild, root);
  return name === 'events' || name === 'leases';
}

/** Follows an error's path down the document and its schema, which keeps the compiled validators small. */
function toViolation(
  { keyword, instancePath, params }: ErrorObject,
  root: unknown,
  top: SchemaNode,
): SchemaViolation & { path: Path } {
  let [value, schema] = [root, top];
  const path: Path = [];
  for (const escaped of instancePath.split('/').slice(1)) {
    const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
    const step = Array.isArray(value) ? Number(key) : key;
    schema =
      (Array.isArray(value) ? schema.items : (findFieldSchema(schema, key) ?? schema.additionalProperties)) || {};
    value = getChild(value, step);
    path.push(step);
  }
  const field: unknown = params.additionalProperty ?? params.missingProperty;
  const violation = { keyword, schema, value, path };
  return typeof field === 'string' ? { ...violation, field, path: [...path, field] } : violation;
}

function findFieldSchema({ properties }: SchemaNode, key: string): SchemaNode | undefined {
  return properties && Object.hasOwn(properties, key) ? properties[key] : undefined;
}

/** An invalid item removes its whole list, since removing it alone would renumber the others. */
function removeField(root: unknown, path: Path): void {
  const last = path.findLastIndex((step) => typeof step === 'string');
  const parent = path.slice(0, last).reduce(getChild, root);
  if (isMapping(parent)) Reflect.deleteProperty(parent, String(path[last]));
}

function getChild(value: unknown, step: string | number): unknown {
  return typeof value === 'object' && value !== null ? Reflect.get(value, step) : undefined;
}
