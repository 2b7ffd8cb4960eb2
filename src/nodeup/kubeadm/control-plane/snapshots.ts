import { errorMessage } from '../../../api/errors.js';
import { mergeKeyTables } from '../../../api/formats/encryption-config.js';
import { type Snapshot, snapshotName } from '../../../api/formats/etcd-store.js';
import type { SnapshotRequest } from '../../../api/formats/snapshot-request.js';
import { DAY, MINUTE, SECOND } from '../../../clients/clock.js';
import { readEncryption, writeSnapshotKeys } from '../../../content/encryption.js';
import type { ControlPlaneNode } from './control-plane-node.js';

/** Gives a function to call often. It takes a snapshot when one is due and this member is etcd's leader. */
export function createSnapshotScheduler(node: ControlPlaneNode): () => Promise<void> {
  const { settings, store, connectEtcd, clock, log } = node;
  const { intervalSeconds, retentionDays } = settings.etcd.snapshots;
  const etcd = connectEtcd('127.0.0.1');
  let due = 0;
  return async () => {
    const started = clock.date();
    if (started.getTime() < due || !(await etcd.isLeader())) return;
    // The last one may be another member's.
    const existing = (await store.snapshots()).filter(({ taken }) => taken <= started);
    due = (existing.findLast(({ label }) => !label)?.taken.getTime() ?? 0) + intervalSeconds * SECOND;
    if (started.getTime() < due) return;

    // Delays the retry in case this attempt fails, since each one reads the whole database.
    due = started.getTime() + Math.min(intervalSeconds * SECOND, MINUTE);
    const name = snapshotName(started);
    await store.saveSnapshot(name, readSnapshot(node, name));
    log.info(`Saved the etcd snapshot ${name}`);
    // A member that was down during a restore still needs that snapshot.
    const needed = [(await store.restoreRequest())?.snapshot, await store.pinnedSnapshot()];
    await store.removeSnapshots(
      listExpiredSnapshots(existing, retentionDays, started).filter((old) => !needed.includes(old.name)),
    );
  };
}

/**
 * Takes the snapshot that the CLI has asked of this instance, if any. etcd needs no quorum for that, nor an API server.
 */
export async function snapshotIfRequested(node: ControlPlaneNode): Promise<void> {
  const { instance, store, clock, log, signal } = node;
  const request = await store.snapshotRequest(instance.id);
  // A request that is `started` was interrupted when the agent stopped.
  if (request?.status !== 'requested' && request?.status !== 'started') return;
  const { label } = request;
  const etag = await store.answerSnapshotRequest(instance.id, { label, status: 'started' }, request.etag);
  if (etag === undefined) return;
  const name = snapshotName(clock.date(), label);
  let answer: SnapshotRequest = { label, status: 'saved', result: name };
  try {
    await store.saveSnapshot(name, readSnapshot(node, name));
    log.info(`Saved the etcd snapshot ${name}`);
  } catch (error) {
    signal.throwIfAborted();
    log.warn(`Cannot save the etcd snapshot ${name}: ${errorMessage(error)}`);
    answer = { label, status: 'failed', result: errorMessage(error) };
  }
  await store.answerSnapshotRequest(instance.id, answer, etag);
}

/**
 * Of snapshots in order of age, those to delete. All of the last 24 hours stay, and the last of each earlier day within
 * the retention. So does the newest, however old: it is the last state from before an outage. One with a label
 * stays for the whole retention, and displaces no other.
 */
export function listExpiredSnapshots(snapshots: Snapshot[], retentionDays: number, now: Date): Snapshot[] {
  const getDay = ({ taken }: Snapshot): number => Math.floor(taken.getTime() / DAY);
  const scheduled = snapshots.filter(({ label }) => !label);
  return snapshots.filter((snapshot) => {
    const age = now.getTime() - snapshot.taken.getTime();
    if (snapshot.label) return age > Math.max(retentionDays, 1) * DAY;
    const next = scheduled[scheduled.indexOf(snapshot) + 1];
    return next !== undefined && age > DAY && (age > retentionDays * DAY || getDay(next) === getDay(snapshot));
  });
}

/** Records the keys that it needs before it ends, so that no snapshot appears without that record. */
async function* readSnapshot(node: ControlPlaneNode, name: string): AsyncGenerator<Buffer> {
  const { settings, configBase, connectEtcd } = node;
  const readKeys = async () => settings.encryptsData && (await readEncryption(configBase))?.state.inUse;
  const before = await readKeys();
  yield* connectEtcd('127.0.0.1').snapshot();
  if (before) await writeSnapshotKeys(configBase, name, mergeKeyTables(before, (await readKeys()) ?? {}));
}
