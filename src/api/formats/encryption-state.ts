import { isMapping } from '../values/mapping.js';
import { buildEncryptionConfig, type EncryptionConfig, findKeys, IDENTITY } from './encryption-config.js';
import { keepWriters, type KeyTable, mergeKeyTables, splitProvider, toKeyTable } from './encryption-config.js';
import { parseStoredObject } from './etcd-store.js';
import { UPGRADE_ADVICE } from './version.js';

/**
 * How far the control plane has got with the user's keys. The CLI sets `config`, and the members' agents do the rest:
 *
 * 1. Each loads all the keys, and goes on writing with the old one.
 * 2. Once all have, the new key is promoted, and each loads it as the one that writes.
 * 3. Once all have, the objects are rewritten, and the old key leaves `inUse`.
 */
export interface EncryptionState {
  config: EncryptionConfig;
  /** The keys that etcd's data may be encrypted with. The first of each resource is the one to write with. */
  inUse: KeyTable;
  /** Each member that follows this state, and whether its API server has loaded it. */
  members: Record<string, boolean>;
}

export type EncryptionStep =
  | { kind: 'load'; members: string[] }
  | { kind: 'promote' }
  | { kind: 'rewrite'; resources: string[] }
  | { kind: 'done' };

export function getNextStep({ config, inUse, members }: EncryptionState, all: string[]): EncryptionStep {
  const waiting = all.filter((member) => members[member] !== true);
  if (waiting.length > 0) return { kind: 'load', members: waiting };
  const table = mergeKeyTables(keepWriters(toKeyTable(config)), inUse);
  if (Object.entries(table).some(([resource, [writer]]) => findKeys(inUse, resource)[0] !== writer))
    return { kind: 'promote' };
  const resources = Object.entries(table).flatMap(([resource, ids]) => (ids.length > 1 ? resource : []));
  return resources.length > 0 ? { kind: 'rewrite', resources } : { kind: 'done' };
}

/** After any change, every member has to confirm again. */
export function changeState(state: EncryptionState, change: Partial<EncryptionState>): EncryptionState {
  const members = Object.fromEntries(Object.keys(state.members).map((member) => [member, false]));
  return { ...state, ...change, members };
}

/** The keys that must stay. The agents may promote a published key at any moment, so that one counts too. */
export function listNeededKeys({ config, inUse }: EncryptionState): KeyTable {
  return mergeKeyTables(inUse, keepWriters(toKeyTable(config)));
}

/** The API server's file. It always reads unencrypted data too, as a restored snapshot may hold some. */
export function renderServerConfig({ config, inUse }: EncryptionState): string {
  const providers = new Map(config.resources.flatMap((entry) => entry.providers).flatMap(splitProvider));
  providers.set(IDENTITY, { identity: {} });
  const table = mergeKeyTables(keepWriters(inUse), toKeyTable(config), {});
  const resources = Object.entries(table).map(([resource, ids]) => ({
    resources: [resource],
    providers: ids.flatMap((id) => providers.get(id) ?? []),
  }));
  return `${JSON.stringify(buildEncryptionConfig(resources))}\n`;
}

export function formatEncryptionState(state: EncryptionState): string {
  return `${JSON.stringify({ formatVersion: 1, ...state })}\n`;
}

export function parseEncryptionState(text: string, where: string): EncryptionState {
  const { formatVersion, ...state } = parseStoredObject(text, where, UPGRADE_ADVICE);
  if (isEncryptionState(state)) return state;
  throw new Error(`${where} is damaged: it needs config, inUse and members`);
}

export function formatSnapshotKeys(keys: KeyTable): string {
  return `${JSON.stringify({ formatVersion: 1, keys })}\n`;
}

export function parseSnapshotKeyTable(text: string, where: string): KeyTable {
  const { keys } = parseStoredObject(text, where, UPGRADE_ADVICE);
  if (isKeyTable(keys)) return keys;
  throw new Error(`${where} is damaged: it does not list keys`);
}

function isEncryptionState(value: unknown): value is EncryptionState {
  if (!isMapping(value)) return false;
  const { config, inUse, members } = value;
  return isMapping(config) && Array.isArray(config.resources) && isKeyTable(inUse) && isMapping(members);
}

function isKeyTable(value: unknown): value is KeyTable {
  return isMapping(value) && Object.values(value).every(Array.isArray);
}
