import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { KwarmError, errorMessage } from '../api/errors.js';
import type { ClusterRecord } from '../api/formats/cluster-record.js';
import type { StateCopy } from '../api/formats/state-copy.js';
import { AUTHORITIES_KEY, SECRET_KEYS } from '../api/names.js';
import { yamlText } from '../api/values/yaml-text.js';
import { extractCaCertificate } from './authorities.js';
import { type ClusterState, COPY_KEY, parseRecord, RECORD_KEY } from './cluster-state.js';
import { copiedRevisionKey, isBehind, isCopiedFile } from './copy.js';
import { readRevision, revisionKey, listRevisionNumbers } from './revisions.js';
import type { Store, StoredObject } from './store.js';
import { formatStored } from './stored-json.js';

/** Holds what a rebuild has displaced and the copy lacks: edits that were never applied. */
export const SUPERSEDED_FOLDER = 'superseded';

const SECRET_PATHS = Object.values(SECRET_KEYS);

export interface FileChange {
  /** In the cluster's folder. */
  path: string;
  /** Undefined to remove the file. */
  text?: string;
  old?: StoredObject;
}

export interface Rebuild {
  /** In the order of writing. The record is last, so a store that is half rebuilt is still empty or behind. */
  changes: FileChange[];
  notices: string[];
}

/** What it takes to make a store hold all that the copy does. A store that is not behind only regains lost files. */
export async function planRebuild(state: ClusterState, configBase: Store, copy: StateCopy): Promise<Rebuild> {
  const record = parseCopiedRecord(copy, configBase);
  const stored = await state.store.read(state.key(RECORD_KEY));
  const local = stored && parseLocalRecord(state, stored);
  await rejectOtherCluster(state, local, copy);

  const files = Object.entries(copy.files).filter(([path]) => isCopiedFile(path) && path !== RECORD_KEY);
  const revisions = await pLimit(8).map(copy.revisions, async (number): Promise<[string, string | undefined]> => [
    revisionKey(number),
    (await configBase.read(copiedRevisionKey(number)))?.text,
  ]);
  const found = [...files, ...revisions.filter(([, text]) => text !== undefined)];
  const notices = revisions.flatMap(([path, text]) => (text === undefined ? `The copy has lost ${path}.` : []));

  if (local?.id === copy.id && !isBehind(local, copy)) {
    // A secret that is missing may have been deleted on purpose. Encryption keys cannot be made again, so they return.
    const staysDeleted = (path: string): boolean =>
      SECRET_PATHS.includes(path) && path !== SECRET_KEYS.encryptionconfig;
    const differing = await diffStoredFiles(state, found);
    return { changes: differing.filter(({ path, old }) => !old && !staysDeleted(path)), notices };
  }
  const unwanted = [...SECRET_PATHS, ...(await listRevisionNumbers(state)).map(revisionKey)];
  const wanted = new Map<string, string | undefined>([...unwanted.map((path) => [path, undefined] as const), ...found]);
  const changes = await diffStoredFiles(state, [...wanted]);
  const secrets = changes.filter(({ path }) => SECRET_PATHS.includes(path));
  const edits = local && (await hasEdits(state, local, record)) ? local.manifests : undefined;
  const saved = await planSupersededFiles(state, { edits, secrets });
  const text = formatStored({ ...record, copyVersions: [copy.version] });
  return {
    changes: [...saved.changes, ...changes, { path: RECORD_KEY, text, old: stored }],
    notices: [...notices, ...saved.notices],
  };
}

export async function applyRebuild(state: ClusterState, changes: FileChange[]): Promise<void> {
  for (const { path, text, old } of changes) {
    if (text === undefined) await state.store.remove(state.key(path), old?.version);
    else if (!(await state.store.write(state.key(path), text, old?.version))) {
      throw new KwarmError(`Someone has just changed ${formatLocation(state, path)}. Run the command again.`);
    }
  }
}

export function parseCopiedRecord(copy: StateCopy, configBase: Store): ClusterRecord {
  return parseRecord(copy.files[RECORD_KEY] ?? '', `${configBase.location}/${COPY_KEY}`);
}

function parseLocalRecord(state: ClusterState, { text }: StoredObject): ClusterRecord {
  try {
    return parseRecord(text, formatLocation(state, RECORD_KEY), 'move it out of the store, and run the command again');
  } catch (cause) {
    throw new KwarmError(`Nothing was restored. ${errorMessage(cause)}`, { cause });
  }
}

/**
 * A cluster of the same name that was never applied is only manifests, as a CI job may store them, and can be replaced.
 */
async function rejectOtherCluster(
  state: ClusterState,
  local: ClusterRecord | undefined,
  copy: StateCopy,
): Promise<void> {
  if (local?.id === copy.id) return;
  await state.rejectKopsState();
  const keys = await state.store.read(state.key(AUTHORITIES_KEY));
  const hasOtherKeys =
    keys && extractCaCertificate(keys.text) !== extractCaCertificate(copy.files[AUTHORITIES_KEY] ?? '');
  if (!local?.applied && !hasOtherKeys) return;
  throw new KwarmError(
    `${state.store.location} holds another cluster named ${state.name}${local ? ` (id ${local.id})` : ''}, and nothing was changed. Restore into another --state.`,
  );
}

async function diffStoredFiles(state: ClusterState, files: [string, string | undefined][]): Promise<FileChange[]> {
  const all = await pLimit(8).map(files, async ([path, text]) => ({
    path,
    text,
    old: await state.store.read(state.key(path)),
  }));
  return all.filter(({ text, old }) => text !== old?.text);
}

/** Whether the store's manifests are neither those that it last applied nor those of the copy. */
async function hasEdits(state: ClusterState, local: ClusterRecord, copied: ClusterRecord): Promise<boolean> {
  const latest = (await listRevisionNumbers(state)).at(-1) ?? 0;
  const applied = await readRevision(state, latest).catch(() => undefined);
  return ![applied, copied].some((other) => isDeepStrictEqual(other?.manifests, local.manifests));
}

async function planSupersededFiles(
  state: ClusterState,
  { edits, secrets }: { edits?: ClusterRecord['manifests']; secrets: FileChange[] },
): Promise<Rebuild> {
  const earlier = await state.store.keys(state.key(SUPERSEDED_FOLDER));
  const numbers = earlier.map((key) => Number(key.split('/').at(-2)) || 0);
  const folder = `${SUPERSEDED_FOLDER}/${Math.max(0, ...numbers) + 1}`;
  const saved: Rebuild = { changes: [], notices: [] };
  const save = (file: string, text: string, what: string): void => {
    saved.changes.push({ path: `${folder}/${file}`, text });
    saved.notices.push(`${what} to ${formatLocation(state, `${folder}/${file}`)}.`);
  };
  if (edits) save('manifests.yaml', edits.map(yamlText).join('---\n'), 'Manifests that were never applied move');
  for (const { path, old } of secrets) {
    if (old) save(posix.basename(path), old.text, 'A secret that differs from the copy moves');
  }
  return saved;
}

function formatLocation(state: ClusterState, path: string): string {
  return `${state.store.location}/${state.key(path)}`;
}
