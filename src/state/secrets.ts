import { KwarmError } from '../api/errors.js';
import { SECRET_KEYS, type SecretName, SECRETS_FOLDER } from '../api/names.js';
import type { ClusterState } from './cluster-state.js';
import { damagedFileError } from './stored-json.js';

/** One kind of secret, which the state store keeps and an update gives to the nodes. */
export interface SecretFormat<T> {
  name: SecretName;
  /** Throws for a text that is damaged, or that a later kwarm wrote. `advice` ends that error. */
  parse(text: string, where: string, advice: string): T;
  format(secret: T): string;
}

export type SecretOutcome = 'created' | 'replaced' | 'unchanged';

export const HUB_TOKEN: SecretFormat<string> = {
  name: 'huggingface',
  parse(text, where, advice) {
    if (!isToken(text)) throw damagedFileError(where, 'it does not hold one token', advice);
    return text;
  },
  format: (token) => token,
};

/** What can stand in an `Authorization: Bearer` header. */
export function isToken(text: string): boolean {
  return /^[\w.~+/-]+=*$/.test(text);
}

/** Which of the nodes' secrets the cluster has, in one call. */
export async function listSecrets(state: ClusterState): Promise<SecretName[]> {
  const keys = await state.store.keys(state.key(SECRETS_FOLDER));
  return (Object.keys(SECRET_KEYS) as SecretName[]).filter((name) => keys.includes(state.key(SECRET_KEYS[name])));
}

export async function readSecret<T>(state: ClusterState, format: SecretFormat<T>): Promise<T | undefined> {
  const stored = await state.store.read(state.key(SECRET_KEYS[format.name]));
  return stored && parseSecret(state, format, stored.text);
}

export async function writeSecret<T>(
  state: ClusterState,
  format: SecretFormat<T>,
  secret: T,
  replace: boolean,
): Promise<SecretOutcome> {
  const key = state.key(SECRET_KEYS[format.name]);
  const text = format.format(secret);
  const stored = await state.store.read(key);
  if (stored?.text === text) return 'unchanged';
  // Not even --force overwrites one that is damaged, or that a later kwarm wrote.
  if (stored) parseSecret(state, format, stored.text);
  if (stored && !replace) {
    throw new KwarmError(`Cluster ${state.name} already has a ${format.name} secret. Add --force to replace it.`);
  }
  if (await state.store.write(key, text, stored?.version)) return stored ? 'replaced' : 'created';
  throw new KwarmError(`Someone else has just changed the ${format.name} secret. Nothing was stored.`);
}

/** Returns whether there was one. A damaged one can be removed too. */
export async function removeSecret(state: ClusterState, name: SecretName): Promise<boolean> {
  const key = state.key(SECRET_KEYS[name]);
  if (!(await state.store.read(key))) return false;
  await state.store.remove(key);
  return true;
}

function parseSecret<T>(state: ClusterState, format: SecretFormat<T>, text: string): T {
  const advice = `remove it with \`kwarm delete secret ${format.name}\`, and create it again`;
  return format.parse(text, `${state.store.location}/${state.key(SECRET_KEYS[format.name])}`, advice);
}
