import { KwarmError } from '../errors.js';
import { ManifestError, type Path } from '../finding.js';
import { buildEncryptionConfig, type Cipher, CIPHERS, type EncryptionConfig } from '../formats/encryption-config.js';
import { formatKeyName, listCoveringEntries, type Provider, toKeyTable } from '../formats/encryption-config.js';
import { isMapping } from '../values/mapping.js';
import { parseDocuments, type Source, throwOnErrors } from './document.js';

/** No error here quotes the file, not even a field's name: after a slip in the YAML, any part of it may be a key. */

type Report = (path: Path, message: string) => void;

/** The API server still takes the second, which kOps's manual shows. */
const TYPES = ['apiserver.config.k8s.io/v1 EncryptionConfiguration', 'v1 EncryptionConfig'];
const KEY_BYTES: Record<Cipher, number[]> = { aescbc: [16, 24, 32], aesgcm: [16, 24, 32], secretbox: [32] };
const RESOURCE = /^(\*\.\*|\*\.|(\*(?=\.)|[a-z\d-]+)(\.[a-z\d-]+)*)$/;
const NOT_ENCRYPTABLE = /^(apiserveripinfo|serviceipallocations|servicenodeportallocations|[^.]+\.extensions)$/;

/** Checks a file as the API server would, since it does not start with a bad one. */
export function readEncryptionConfig(source: Source): EncryptionConfig {
  const { values, problems } = parseDocuments(source);
  if (problems.length > 0)
    throw new ManifestError(problems.map((each) => ({ ...each, path: '', message: 'is not a valid YAML mapping' })));
  const [manifest, other] = values;
  if (!manifest || other) throw new KwarmError(`${source.name} must hold one EncryptionConfiguration.`);
  const errors: { path: Path; message: string }[] = [];
  const report: Report = (path, message) => errors.push({ path, message });

  const { apiVersion, kind, resources } = readFields(manifest, ['apiVersion', 'kind', 'resources'], [], report);
  if (!TYPES.includes([apiVersion, kind].join(' ')))
    report(['kind'], 'must be EncryptionConfiguration, with apiVersion: apiserver.config.k8s.io/v1');
  const seen = new Set<string>();
  const config = buildEncryptionConfig(
    readList(resources, ['resources'], report, (value, path) => {
      const entry = readFields(value, ['resources', 'providers'], path, report);
      return {
        resources: readList(entry.resources, [...path, 'resources'], report, (name, at) =>
          readResource(name, seen, at, report),
        ),
        providers: readList(entry.providers, [...path, 'providers'], report, readProvider),
      };
    }),
  );
  // Data names its key, and the wrong AES-CBC key sometimes yields garbage instead of an error.
  const hasNamesakes = (ids: string[]): boolean => new Set(ids).size > new Set(ids.map(formatKeyName)).size;
  if (errors.length === 0 && Object.values(toKeyTable(config)).some(hasNamesakes))
    report(['resources'], 'gives a resource two keys of one name and provider; rename the new one');
  throwOnErrors(errors.map((error) => ({ ...error, severity: 'error', manifest })));
  return config;
}

function readResource(value: unknown, seen: Set<string>, path: Path, report: Report): string {
  const name = typeof value === 'string' ? value : '';
  if (!RESOURCE.test(name))
    report(path, 'must be a resource in lower case, such as secrets, widgets.example.com, "*.apps", "*." or "*.*"');
  else if (name.endsWith('.events.k8s.io')) report(path, 'is stored as events; name that');
  else if (NOT_ENCRYPTABLE.test(name)) report(path, 'cannot be encrypted; remove it');
  else if (listCoveringEntries(name).some((entry) => entry.startsWith('*') && seen.has(entry)))
    report(path, 'is covered by an earlier wildcard; move it before that, or remove it');
  seen.add(name);
  return name;
}

function readProvider(value: unknown, path: Path, report: Report): Provider {
  const [[type, settings] = [], other] = Object.entries(isMapping(value) ? value : {});
  const cipher = CIPHERS.find((each) => each === type);
  if (type === 'kms') {
    report(path, 'kwarm does not support kms, whose plugin it does not run; use secretbox, aescbc or aesgcm');
  } else if (other || !(cipher ?? (type === 'identity' && isMapping(settings)))) {
    report(path, 'must have exactly one of secretbox, aescbc, aesgcm and identity: {}');
  } else if (cipher) {
    const { keys } = readFields(settings, ['keys'], [...path, cipher], report);
    const read = (key: unknown, at: Path) => readKey(key, KEY_BYTES[cipher], at, report);
    return { [cipher]: { keys: readList(keys, [...path, cipher, 'keys'], report, read) } };
  }
  return { identity: {} };
}

function readKey(value: unknown, sizes: number[], path: Path, report: Report): { name: string; secret: string } {
  const fields = readFields(value, ['name', 'secret'], path, report);
  const name = typeof fields.name === 'string' ? fields.name : '';
  const secret = typeof fields.secret === 'string' ? fields.secret.replaceAll(/[\r\n]/g, '') : '';
  if (!/^[^\p{C}:]+$/u.test(name)) report([...path, 'name'], 'must be text without a colon, such as key1');
  const isBase64 = /^[A-Za-z\d+/]*={0,2}$/.test(secret) && secret.length % 4 === 0;
  if (!isBase64 || !sizes.includes(Buffer.from(secret, 'base64').length)) {
    const message = `must be ${sizes.join(' or ')} bytes in base64, as from \`head -c 32 /dev/urandom | base64\``;
    report([...path, 'secret'], message);
  }
  return { name, secret };
}

function readFields(value: unknown, names: string[], path: Path, report: Report): Record<string, unknown> {
  const fields = isMapping(value) ? value : {};
  if (Object.keys(fields).some((name) => !names.includes(name)))
    report(path, `has an unknown field; it takes only ${names.join(', ')}`);
  return fields;
}

function readList<T>(
  value: unknown,
  path: Path,
  report: Report,
  readItem: (item: unknown, path: Path, report: Report) => T,
): T[] {
  const items: unknown[] = Array.isArray(value) ? value : [];
  if (items.length === 0) report(path, 'must be a list with at least one entry');
  return items.map((item, index) => readItem(item, [...path, index], report));
}
