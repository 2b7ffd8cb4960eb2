import { randomUUID } from 'node:crypto';
import { KwarmError } from '../../api/errors.js';
import { findOwnControlPlane } from '../../api/formats/applied-kind.js';
import {
  ETCD_KEYS,
  parseRestoreAnswer,
  parseRestoreRequest,
  type RestoreRequest,
} from '../../api/formats/etcd-store.js';
import {
  formatPin,
  formatRestore,
  type Snapshot,
  snapshotName,
  parseSnapshotKeys,
} from '../../api/formats/etcd-store.js';
import { hasCode } from '../../clients/aws/error.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import { MINUTE, SECOND, type WaitContext } from '../../clients/clock.js';
import { poll } from '../../clients/poll.js';
import { readKept } from '../../state/kept.js';
import { connect } from '../connect.js';
import { rejectUnreadableSnapshot } from '../encryption/snapshots.js';
import { type ClusterLock, type ClusterOptions, notify, openCluster } from '../options.js';
import { rejectOlderKwarm } from '../versions/installation.js';
import { createWaitContext } from '../wait-context.js';
import { type KeptSource, getKeptUrl, openKeptSource } from './kept-source.js';
import { takeLastSnapshot } from './last-snapshot.js';

export interface RestoreOptions extends ClusterOptions {
  /** Default: the newest, not counting snapshots that an earlier restore took or imported. */
  snapshot?: string;
  /** A deleted cluster's folder under `kept/`. Default: this cluster's own snapshots. */
  from?: string;
  /** How many milliseconds `apply` waits for the members. */
  wait?: number;
}

export interface PendingRestore {
  cluster: string;
  /** Oldest first. */
  snapshots: Snapshot[];
  chosen: Snapshot;
  members: string[];
  notices: string[];
  /** Takes a last snapshot, asks every member to restore, and waits for their answers. */
  apply(lock: ClusterLock): Promise<void>;
}

/** A cluster's control plane, as `restore etcd` reaches it. */
export interface RestoreTarget extends WaitContext {
  cluster: string;
  members: string[];
  configBase: S3Folder;
  takeLastSnapshot(): Promise<void>;
  kept?: KeptSource;
}

const POLL_MS = 2 * SECOND;

// More than etcd can write, so a revision derived from the clock exceeds every earlier one, even after many restores.
const REVISIONS_PER_MILLISECOND = 100;

/** Needs neither a valid manifest nor a working API server: the request travels through `configBase`. */
export async function planRestore(options: RestoreOptions): Promise<PendingRestore> {
  const state = await openCluster(options);
  const record = await state.read();
  rejectOlderKwarm(record);
  const { applied } = record;
  if (!applied)
    throw new KwarmError(`Cluster ${state.name} has never been applied. Run \`kwarm update cluster --yes\` first.`);
  const own = findOwnControlPlane(applied);
  if (!own) {
    throw new KwarmError(
      `kwarm does not run the control plane of ${state.name}, so it has no etcd to restore, and no snapshots. \`kwarm rollback cluster\` takes its groups back to an earlier revision.`,
    );
  }
  const { cloud } = await connect(state, record, applied, createWaitContext(options));
  const target: RestoreTarget = {
    cluster: state.name,
    members: own.members,
    configBase: cloud.configBase,
    clock: cloud.clock,
    signal: cloud.signal,
    takeLastSnapshot: () => takeLastSnapshot(cloud, 'before-restore', options),
    kept: options.from === undefined ? undefined : await openKeptSource(options.from, cloud, own),
  };
  const earlier = target.kept ? [] : await readKept(state).catch(() => []);
  notify(
    options,
    earlier.map((kept) => `For the snapshots of an earlier ${state.name}, add --from ${getKeptUrl(kept)}.`),
  );
  return planTargetRestore(target, options);
}

export async function planTargetRestore(target: RestoreTarget, options: RestoreOptions): Promise<PendingRestore> {
  const { cluster, members, configBase, kept } = target;
  const source = kept?.folder ?? configBase;
  const snapshots = parseSnapshotKeys(await source.keys(ETCD_KEYS.snapshots));
  const newest = snapshots.findLast(({ label }) => !label || label === 'before-delete') ?? snapshots.at(-1);
  if (!newest) throw new KwarmError(`There are no snapshots in ${source.url}/${ETCD_KEYS.snapshots}.`);
  const chosen = snapshots.find(({ name }) => name === (options.snapshot ?? newest.name));
  if (!chosen) {
    throw new KwarmError(
      `${kept ? source.url : `Cluster ${cluster}`} has no snapshot ${options.snapshot ?? ''}. The newest is ${newest.name}; leave out --snapshot and --yes to list them.`,
    );
  }
  // Without a named snapshot, this run may only list them.
  const validateKeys = () => rejectUnreadableSnapshot(target, source, chosen.name);
  if (options.snapshot !== undefined) await validateKeys();
  const apply = async (): Promise<void> => {
    await validateKeys();
    const name = kept ? snapshotName(chosen.taken, 'kept') : chosen.name;
    await configBase.write(ETCD_KEYS.pinned, formatPin(name));
    await kept?.copy(chosen, name);
    // Adopt the volumes first, since the members carry out a request even if this command ends.
    await kept?.adoptVolumes();
    await waitForRestoreAnswers(target, await publishRestoreRequest(target, name, options), {
      ...options,
      snapshot: chosen.name,
    });
  };
  return { cluster, snapshots, chosen, members, notices: kept?.notices ?? [], apply };
}

/** Resumes the last request if that is for the same snapshot and is only waiting for answers. */
async function publishRestoreRequest(
  target: RestoreTarget,
  name: string,
  { onEvent }: RestoreOptions,
): Promise<RestoreRequest> {
  const stored = await target.configBase.read(ETCD_KEYS.restore);
  const last = stored && tryParseRestoreRequest(stored.text);
  if (last?.snapshot === name) {
    const { waiting, failures } = await readRestoreAnswers(target, last);
    if (waiting.length > 0 && failures.length === 0) {
      onEvent?.({ type: 'notice', message: `The restore of ${name} is already under way.` });
      return last;
    }
  }
  await target.takeLastSnapshot();
  const request = {
    id: randomUUID(),
    snapshot: name,
    revision: target.clock.date().getTime() * REVISIONS_PER_MILLISECOND,
  };
  try {
    await target.configBase.write(
      ETCD_KEYS.restore,
      formatRestore(request),
      stored ? { IfMatch: stored.etag } : { IfNoneMatch: '*' },
    );
  } catch (error) {
    if (!hasCode(error, 'PreconditionFailed', 'ConditionalRequestConflict')) throw error;
    throw new KwarmError('Someone else has just asked for a restore, so this one was not started.');
  }
  return request;
}

async function waitForRestoreAnswers(
  target: RestoreTarget,
  request: RestoreRequest,
  options: RestoreOptions,
): Promise<void> {
  const { wait = 15 * MINUTE, onEvent } = options;
  let reported = '';
  for await (const { isLast } of poll(target, { timeout: wait, interval: POLL_MS })) {
    const { waiting, failures } = await readRestoreAnswers(target, request);
    if (failures.length > 0) {
      const outcome = 'A member that fails keeps the data that it had. Try again, or choose another snapshot.';
      throw new KwarmError([...failures, outcome].join('\n'));
    }
    if (waiting.length === 0) return;
    const names = waiting.join(', ');
    if (isLast) {
      throw new KwarmError(
        `No answer from ${names} after ${wait / SECOND} s; \`kwarm logs INSTANCE\` says why. The request stands, and each member carries it out when it can. To keep waiting, run the command again with --snapshot ${options.snapshot ?? request.snapshot}.`,
      );
    }
    if (names !== reported) onEvent?.({ type: 'progress', message: `Waiting for ${names}` });
    reported = names;
  }
}

async function readRestoreAnswers(
  { members, configBase }: RestoreTarget,
  { id }: RestoreRequest,
): Promise<Record<'waiting' | 'failures', string[]>> {
  const [waiting, failures]: [string[], string[]] = [[], []];
  for (const member of members) {
    const stored = await configBase.read(ETCD_KEYS.answer(id, member));
    const error = stored && parseRestoreAnswer(stored.text).error;
    if (!stored) waiting.push(member);
    if (error !== undefined) failures.push(`${member}: ${error}`);
  }
  return { waiting, failures };
}

/** A damaged request must not stand in the way of the next. */
function tryParseRestoreRequest(text: string): RestoreRequest | undefined {
  try {
    return parseRestoreRequest(text);
  } catch {
    return undefined;
  }
}
