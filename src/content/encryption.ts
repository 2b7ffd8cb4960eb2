import type { KeyTable } from '../api/formats/encryption-config.js';
import { type EncryptionState, formatEncryptionState, formatSnapshotKeys } from '../api/formats/encryption-state.js';
import { parseEncryptionState, parseSnapshotKeyTable } from '../api/formats/encryption-state.js';
import { ETCD_KEYS } from '../api/formats/etcd-store.js';
import { ignoring } from '../clients/aws/error.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { type ListableFolder, readOptionalObject } from './optional-object.js';

export interface StoredEncryption {
  state: EncryptionState;
  etag: string;
}

const MAX_ATTEMPTS = 10;

export async function readEncryption(configBase: ListableFolder): Promise<StoredEncryption | undefined> {
  const stored = await readOptionalObject(configBase, ETCD_KEYS.encryption);
  return stored && { state: parseEncryptionState(stored.text, ETCD_KEYS.encryption), etag: stored.etag };
}

/** Replaces that version, or with none, creates. Undefined if another writer got in first. */
export async function writeEncryption(
  configBase: S3Folder,
  state: EncryptionState,
  replaces?: string,
): Promise<StoredEncryption | undefined> {
  const condition = replaces === undefined ? { IfNoneMatch: '*' } : { IfMatch: replaces };
  const written = configBase.write(ETCD_KEYS.encryption, formatEncryptionState(state), condition);
  const etag = await ignoring(['PreconditionFailed', 'ConditionalRequestConflict', 'NoSuchKey'], written);
  return etag === undefined ? undefined : { state, etag };
}

/** Calls `change` again if another writer got in first. It writes nothing where `change` gives undefined. */
export async function updateEncryption(
  configBase: S3Folder,
  change: (state?: EncryptionState) => EncryptionState | undefined,
): Promise<StoredEncryption | undefined> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const stored = await readEncryption(configBase);
    const state = change(stored?.state);
    if (!state) return stored;
    const written = await writeEncryption(configBase, state, stored?.etag);
    if (written) return written;
  }
  throw new Error(`${ETCD_KEYS.encryption} keeps changing`);
}

/** The keys that a snapshot's data needs. One that was taken without `encryptionConfig` has no record. */
export async function readSnapshotKeys(folder: ListableFolder, snapshot: string): Promise<KeyTable> {
  const key = ETCD_KEYS.snapshotKeys(snapshot);
  const stored = await readOptionalObject(folder, key);
  return stored ? parseSnapshotKeyTable(stored.text, key) : {};
}

export async function writeSnapshotKeys(configBase: S3Folder, snapshot: string, keys: KeyTable): Promise<void> {
  await configBase.write(ETCD_KEYS.snapshotKeys(snapshot), formatSnapshotKeys(keys));
}
