import { isDeepStrictEqual } from 'node:util';
import { KwarmError } from '../api/errors.js';
import type { Revision } from '../api/formats/revision.js';
import { validateRevision } from '../api/validators.generated.js';
import type { ClusterState } from './cluster-state.js';
import { damagedFileError, formatStored, parseStored } from './stored-json.js';

const REVISIONS_FOLDER = 'revisions';

/** From the oldest. */
export async function listRevisionNumbers(state: ClusterState): Promise<number[]> {
  const keys = await state.store.keys(state.key(REVISIONS_FOLDER));
  return keys
    .flatMap((key) => /\/(\d+)\.json$/.exec(key)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
}

export async function readRevision(state: ClusterState, number: number): Promise<Revision> {
  const stored = await state.store.read(getRevisionStoreKey(state, number));
  if (!stored)
    throw new KwarmError(`Cluster ${state.name} has no revision ${number}. \`kwarm get revisions\` lists them.`);
  const where = `${state.store.location}/${getRevisionStoreKey(state, number)}`;
  const value = parseStored(stored.text, where);
  if (!validateRevision(value)) throw damagedFileError(where, 'it holds no manifests');
  return value;
}

/** The number is 0 where there is none. A damaged revision is left out, since it must not stop an apply. */
export async function readLatestRevision(state: ClusterState): Promise<{ number: number; revision?: Revision }> {
  const number = (await listRevisionNumbers(state)).at(-1) ?? 0;
  const revision = await readRevision(state, number).catch((error: unknown) => {
    if (!(error instanceof KwarmError)) throw error;
    return undefined;
  });
  return { number, revision };
}

/** Adds a revision, unless the latest has the same manifests and pins. None is ever overwritten. */
export async function recordRevision(state: ClusterState, revision: Omit<Revision, 'formatVersion'>): Promise<void> {
  const { number: latest, revision: previous } = await readLatestRevision(state);
  const parts = ['manifests', 'machineImages', 'digests', 'artifacts'] as const;
  if (parts.every((part) => isDeepStrictEqual(previous?.[part], revision[part]))) return;
  const written = await state.store.write(
    getRevisionStoreKey(state, latest + 1),
    formatStored({ formatVersion: 1, ...revision }),
  );
  if (!written) await recordRevision(state, revision);
}

function getRevisionStoreKey(state: ClusterState, number: number): string {
  return state.key(revisionKey(number));
}

export function revisionKey(number: number): string {
  return `${REVISIONS_FOLDER}/${number}.json`;
}
