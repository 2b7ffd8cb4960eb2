import { hash } from 'node:crypto';
import { posix } from 'node:path';
import pLimit from 'p-limit';
import { KwarmError } from '../api/errors.js';
import type { ClusterRecord } from '../api/formats/cluster-record.js';
import type { StateCopy } from '../api/formats/state-copy.js';
import { AUTHORITIES_KEY, SECRET_KEYS } from '../api/names.js';
import { validateStateCopy } from '../api/validators.generated.js';
import { extractCaCertificate } from './authorities.js';
import { type ClusterState, COPY_KEY, RECORD_KEY } from './cluster-state.js';
import { isKeptKey, listKeptKeys } from './kept.js';
import { revisionKey, listRevisionNumbers } from './revisions.js';
import type { Store } from './store.js';
import { damagedFileError, formatStored, parseStored } from './stored-json.js';

/**
 * The copy of a cluster's state under `configBase`, from which a lost store is rebuilt.
 *
 * A store notes in its record which version of the copy it builds on, and which it is about to write. Only then does it
 * write the copy. So wherever it is killed it knows the copy's version, and one that it does not know is another store's.
 */

/** The version of a copy that does not exist. */
const NO_COPY = '0';

const MAX_ATTEMPTS = 5;

export interface StoredCopy extends StateCopy {
  etag: string;
}

export async function readCopy(configBase: Store): Promise<StoredCopy | undefined> {
  const stored = await configBase.read(COPY_KEY);
  if (!stored) return undefined;
  const where = `${configBase.location}/${COPY_KEY}`;
  const advice = 'remove it, and `kwarm update cluster --yes` writes it again from the latest state store';
  const value = parseStored(stored.text, where, advice);
  if (!validateStateCopy(value)) throw damagedFileError(where, "it does not hold a cluster's files", advice);
  return { ...value, etag: stored.version };
}

/** Whether the copy holds this path of a cluster's folder among its `files`. */
export function isCopiedFile(path: string): boolean {
  return [RECORD_KEY, AUTHORITIES_KEY, ...Object.values(SECRET_KEYS)].includes(path) || isKeptKey(path);
}

export function copiedRevisionKey(number: number): string {
  return posix.join(posix.dirname(COPY_KEY), revisionKey(number));
}

export function isBehind({ copyVersions = [] }: ClusterRecord, copy: StateCopy): boolean {
  return !copyVersions.includes(copy.version);
}

/** Whether a copy is known to have been written. */
export function hasHadCopy({ copyVersions = [NO_COPY] }: ClusterRecord): boolean {
  return !copyVersions.includes(NO_COPY);
}

/** Rejects a store that is behind the copy. Returns the copy, which may be another cluster's. */
export async function rejectIfBehind(state: ClusterState, configBase: Store): Promise<StoredCopy | undefined> {
  for (let copy = await readCopy(configBase); copy;) {
    const record = await state.read();
    if (copy.id !== record.id || !isBehind(record, copy)) return copy;
    // Without the lock, a writer of this same store may have moved both on between the two reads.
    const latest = await readCopy(configBase);
    if (latest?.version === copy.version) {
      throw new KwarmError(
        `The state of ${state.name} in ${state.store.location} is behind: the cluster has since been changed through another state store. ` +
          `Use that one, or bring this one up to date with \`${formatRestoreCommand(state, configBase.location)}\`.`,
      );
    }
    copy = latest;
  }
  return undefined;
}

export function formatRestoreCommand({ store }: ClusterState, configBase: string): string {
  const location = /^[\w@+=:,./\\-]+$/.test(store.location) ? store.location : `"${store.location}"`;
  return `kwarm restore state --from ${configBase} --state ${location} --yes`;
}

/** Brings the copy up to date with the store. Writes nothing if it already is. */
export async function writeCopy(state: ClusterState, configBase: Store): Promise<void> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const old = await rejectIfBehind(state, configBase);
    const { id, ...contents } = await readCopyContents(state, old);
    if (old && old.id !== id) throw new KwarmError(`${configBase.location} holds the state of another kwarm cluster.`);
    const base = old?.version ?? NO_COPY;
    const digest = hash('sha256', JSON.stringify(contents)).slice(0, 16);
    if (base.endsWith(`-${digest}`)) return;

    const serial = `${Number.parseInt(base) + 1}-`;
    const version = serial + digest;
    const added = contents.revisions.filter((number) => !old?.revisions.includes(number));
    await pLimit(8).map(added, (number) => copyRevision(state, configBase, number));
    await state.update((record) => {
      // The write of a run that was killed may still be on its way.
      const attempted = record.copyVersions?.filter((each) => each.startsWith(serial)) ?? [];
      return { ...record, copyVersions: [...new Set([base, ...attempted, version])] };
    });
    const copy: StateCopy = { formatVersion: 1, cluster: state.name, id, version, ...contents };
    if (await configBase.write(COPY_KEY, formatStored(copy), old?.etag)) return;
  }
  throw new KwarmError(`${configBase.location}/${COPY_KEY} keeps changing. Try again.`);
}

/** Authorities and revisions that the store has lost stay in the copy, which is there to bring them back. */
async function readCopyContents(
  state: ClusterState,
  old: StateCopy | undefined,
): Promise<Pick<StateCopy, 'id' | 'files' | 'revisions'>> {
  const [{ copyVersions, ...record }, kept, numbers] = await Promise.all([
    state.read(),
    listKeptKeys(state),
    listRevisionNumbers(state),
  ]);
  const readText = async (path: string): Promise<string | undefined> => {
    const text = (await state.store.read(state.key(path)))?.text;
    return path === AUTHORITIES_KEY && !extractCaCertificate(text ?? '') ? old?.files[path] : text;
  };
  const others = await Promise.all(
    [AUTHORITIES_KEY, ...Object.values(SECRET_KEYS), ...kept].map(async (path): Promise<[string, string][]> => {
      const text = await readText(path);
      return text === undefined ? [] : [[path, text]];
    }),
  );
  return {
    id: record.id,
    files: { [RECORD_KEY]: formatStored(record), ...Object.fromEntries(others.flat()) },
    revisions: [...new Set([...numbers, ...(old?.revisions ?? [])])].sort((a, b) => a - b),
  };
}

/** An existing object was left by a run that ended before it could list the revision in the copy. */
async function copyRevision(state: ClusterState, configBase: Store, number: number): Promise<void> {
  const key = copiedRevisionKey(number);
  const [local, copied] = await Promise.all([state.store.read(state.key(revisionKey(number))), configBase.read(key)]);
  if (!local || local.text === copied?.text || (await configBase.write(key, local.text, copied?.version))) return;
  await copyRevision(state, configBase, number);
}

/** The copy's objects, with the one that lists the others last. Others in its folder are not kwarm's. */
export async function listCopyKeys(configBase: Store): Promise<string[]> {
  const keys = await configBase.keys(posix.dirname(copiedRevisionKey(1)));
  return [...keys.filter((key) => key === copiedRevisionKey(Number.parseInt(posix.basename(key)))), COPY_KEY];
}
