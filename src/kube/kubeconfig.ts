import { type Document, isMap, isSeq, parseDocument, type YAMLMap } from 'yaml';
import { KwarmError } from '../api/errors.js';
import type { KubeCredential } from './client.js';

/** The cluster, context and user all get this name. Keys and certificates are PEM. */
export interface KubeconfigEntry {
  name: string;
  server: string;
  ca: string;
  /** Without it, a user that is already there stays as it is. */
  user?: KubeconfigUser;
}

/** A credential, or a command that kubectl runs to get one. */
export type KubeconfigUser =
  | Extract<KubeCredential, { cert: string }>
  | { exec: { apiVersion: string; command: string; args: string[]; env?: { name: string; value: string }[] } };

const EMPTY = 'apiVersion: v1\nkind: Config\n';
const USUAL_KEYS = ['kind', 'clusters', 'contexts', 'users', 'current-context'];

/** Makes the entry the current context. All else stays, comments too. `path` is for messages. */
export function mergeKubeconfig(text: string, { name, server, ca, user }: KubeconfigEntry, path: string): string {
  const invalid = (why: string) =>
    new KwarmError(`${path} is not a kubeconfig (${why}), so it was left alone. Repair it, or pass --kubeconfig.`);
  let document: Document = parseDocument(text);
  // The parser's message would quote the file, which holds keys.
  const [error] = document.errors;
  if (error) throw invalid(`invalid YAML on line ${error.linePos?.[0].line ?? 1}`);
  if (document.contents === null) document = parseDocument(`${text.trimEnd()}\n${EMPTY}`.trimStart());
  if (!isMap(document.contents)) throw invalid('it is not a mapping');
  if ((document.get('kind') ?? 'Config') !== 'Config') throw invalid('its kind is not Config');
  const keys = document.contents.items.map(({ key }) => String(key));
  if (keys.length > 0 && !keys.some((key) => USUAL_KEYS.includes(key))) throw invalid('it has none of the usual keys');

  function ensureEntry(list: string): YAMLMap {
    if (!document.get(list)) document.set(list, document.createNode([]));
    const entries = document.get(list);
    if (!isSeq(entries)) throw invalid(`${list} is not a list`);
    const existing = entries.items.filter(isMap).find((item) => item.get('name') === name);
    if (existing) return existing;
    const entry = document.createNode({ name });
    entries.add(entry);
    return entry;
  }

  /** An undefined value removes its key. */
  function update(kind: 'cluster' | 'context', values: Record<string, string | undefined>): void {
    const entry = ensureEntry(`${kind}s`);
    if (!isMap(entry.get(kind))) entry.set(kind, document.createNode({}));
    for (const [key, value] of Object.entries(values)) {
      if (value === undefined) entry.deleteIn([kind, key]);
      else entry.setIn([kind, key], value);
    }
  }

  const base64 = (pem: string) => Buffer.from(pem).toString('base64');
  update('cluster', {
    server,
    'certificate-authority-data': base64(ca),
    // kubectl refuses either of these beside the authority's data.
    'certificate-authority': undefined,
    'insecure-skip-tls-verify': undefined,
  });
  // A context may name a user of its owner's, such as one for single sign-on.
  const keepsUser = !user && ensureEntry('contexts').hasIn(['context', 'user']);
  update('context', { cluster: name, ...(!keepsUser && { user: name }) });
  if (user && 'exec' in user) ensureEntry('users').set('user', user);
  else if (user) {
    ensureEntry('users').set('user', {
      'client-certificate-data': base64(user.cert),
      'client-key-data': base64(user.key),
    });
  }
  document.set('current-context', name);
  return document.toString({ lineWidth: 0, indentSeq: false });
}
