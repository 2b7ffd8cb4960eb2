import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { KwarmError } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import type { Pins } from '../../api/formats/pins.js';
import type { Revision } from '../../api/formats/revision.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { readRevision, listRevisionNumbers } from '../../state/revisions.js';
import { type ClusterOptions, openCluster } from '../options.js';
import { listChangedPins, getRevisionPins } from '../update/pins/record.js';
import { migrateRevision } from '../versions/changed-defaults.js';
import { wasAppliedByFirstRelease } from '../versions/installation.js';
import { type StoredManifest, getStoredTitle } from './load.js';

export interface RevisionSummary extends Pins {
  revision: number;
  appliedAt: string;
  kwarmVersion: string;
  /** The manifests that it added, changed or removed, and the pins that it changed, as `Kind/name`. */
  changed: string[];
}

export async function listRevisions(options: ClusterOptions): Promise<RevisionSummary[]> {
  const state = await openCluster(options);
  const record = await state.read();
  const all = await pLimit(8).map(await listRevisionNumbers(state), async (revision) => ({
    revision,
    ...(await readRevision(state, revision)),
  }));
  return all.map((each, index) => {
    const { revision, appliedAt, kwarmVersion, manifests, machineImages, digests, artifacts } = each;
    const previous = all[index - 1];
    const repinned = previous ? listChangedPins(getRevisionPins(previous, record), each) : [];
    const changed = [...listChangedManifests(previous?.manifests ?? [], manifests), ...repinned];
    return { revision, appliedAt, kwarmVersion, changed, machineImages, digests, artifacts };
  });
}

/** The manifests and pins of a revision, by default of the one before the latest. */
export async function readRollbackManifests(
  options: ClusterOptions,
  to?: number,
): Promise<{ revision: number; manifests: StoredManifest[]; pins: Pins; notices: string[] }> {
  const state = await openCluster(options);
  const [record, numbers] = await Promise.all([state.read(), listRevisionNumbers(state)]);
  const [revision, latest] = [to ?? numbers.at(-2), numbers.at(-1)];
  if (revision === undefined || latest === undefined)
    throw new KwarmError(`Cluster ${state.name} has no earlier revision.`);
  const [stored, applied] = await Promise.all([readRevision(state, revision), readRevision(state, latest)]);
  if (to === undefined && record.unsettled) await rejectRepeatedRollback(state, record, numbers.slice(0, -1), applied);
  const unapplied = listChangedManifests(applied.manifests, record.manifests).join(', ');
  const notices = unapplied
    ? [`A rollback discards the edits to ${unapplied} that were never applied. \`kwarm get all -o yaml\` prints them.`]
    : [];
  const migrated = migrateRevision(stored, record.manifests);
  return {
    revision,
    manifests: migrated.manifests,
    pins: getRevisionPins(stored, record),
    notices: [...notices, ...migrated.notices, ...pinNotices(stored, applied, record)],
  };
}

function* pinNotices(restored: Revision, latest: Revision, record: ClusterRecord): Generator<string> {
  if (listChangedPins(latest, record).length > 0)
    yield 'A rollback discards the pins that `kwarm upgrade cluster` stored, which were never applied.';
  if (wasAppliedByFirstRelease(restored) && (latest.machineImages ?? latest.digests)) {
    yield `kwarm ${restored.kwarmVersion} recorded no pins. Machine images go back to the last that it applied, and tags are resolved anew.`;
  }
}

/**
 * A rollback is recorded as a revision before it is applied. So repeating an unfinished one without --to would restore
 * the very revision that it was meant to undo.
 */
async function rejectRepeatedRollback(
  state: ClusterState,
  record: ClusterRecord,
  earlier: number[],
  latest: Revision,
): Promise<void> {
  for (const number of earlier.toReversed()) {
    const revision = await readRevision(state, number).catch(() => undefined);
    if (!revision || !isDeepStrictEqual(migrateRevision(revision, latest.manifests).manifests, latest.manifests))
      continue;
    if (listChangedPins(getRevisionPins(revision, record), latest).length > 0) continue;
    throw new KwarmError(
      `The last apply went back to revision ${number}, and may not have finished. Carry on with \`kwarm rollback cluster --to ${number} --yes\`, or choose another revision with --to.`,
    );
  }
}

export function listChangedManifests(before: StoredManifest[], after: StoredManifest[]): string[] {
  const [old, next] = [before, after].map(
    (manifests) => new Map(manifests.map((each) => [getStoredTitle(each), each])),
  );
  const titles = new Set([...before, ...after].map(getStoredTitle));
  return [...titles].filter((title) => !isDeepStrictEqual(old?.get(title), next?.get(title)));
}
