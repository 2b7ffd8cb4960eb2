import { CONTROL_PLANE_FOLDERS } from '../names.js';
import { tryParseJson } from '../values/json.js';
import { isMapping } from '../values/mapping.js';
import { rejectLaterFormat, ROLL_ADVICE, UPGRADE_ADVICE } from './version.js';

/** What the control plane and `restore etcd` keep under `configBase`. */

const { etcd } = CONTROL_PLANE_FOLDERS;

/** The name asked of EC2 for a member's volume. Only Xen instances show the volume under it. */
export const ETCD_DEVICE = '/dev/xvdu';

export const ETCD_KEYS = {
  snapshots: `${etcd}/snapshots/`,
  snapshot: (name: string): string => `${etcd}/snapshots/${name}.db.gz`,
  /** Which encryption keys a snapshot needs. */
  snapshotKeys: (name: string): string => `${etcd}/snapshots/${name}.keys.json`,
  /** The encryptionconfig secret, which a deletion keeps with the snapshots. */
  keptEncryption: `${etcd}/snapshots/encryptionconfig.json`,
  /** The `EncryptionState`. */
  encryption: `${etcd}/encryption.json`,
  /** An instance's `SnapshotRequest`. */
  snapshotRequest: (instance: string): string => `${etcd}/snapshot-requests/${instance}.json`,
  /** Names the snapshot that a restore is about to ask for, so that it is not pruned meanwhile. */
  pinned: `${etcd}/pinned.json`,
  members: `${etcd}/members/`,
  /** Proof that a member has held data. */
  member: (member: string): string => `${etcd}/members/${member}.json`,
  /** The latest `RestoreRequest`, or `{}`. */
  restore: `${etcd}/restore.json`,
  /** A member's `RestoreAnswer`. */
  answer: (id: string, member: string): string => `${etcd}/restores/${id}/${member}.json`,
};

/** Why a snapshot is there outside the schedule. One that is `kept` was copied from a deleted cluster. */
const LABELS = ['before-restore', 'before-delete', 'kept'] as const;

export type SnapshotLabel = (typeof LABELS)[number];

export interface Snapshot {
  /** The time, as `2026-01-31T12-00-00Z`, and after a hyphen any label. */
  name: string;
  taken: Date;
  label?: SnapshotLabel;
}

export interface RestoreRequest {
  id: string;
  snapshot: string;
  /** The revision to bump etcd to. It is above any that a client has seen, which invalidates every client's cache. */
  revision: number;
}

/** Without an error, the member serves the snapshot's data. With one, it has kept the data that it had. */
export interface RestoreAnswer {
  error?: string;
}

export function snapshotName(taken: Date, label?: SnapshotLabel): string {
  return `${taken.toISOString().slice(0, 19).replaceAll(':', '-')}Z${label ? `-${label}` : ''}`;
}

export function parseSnapshotLabel(name: string): SnapshotLabel | undefined {
  return LABELS.find((label) => name.endsWith(`Z-${label}`));
}

export function isSnapshotLabel(value: unknown): value is SnapshotLabel {
  return LABELS.some((label) => label === value);
}

/** The snapshots among these keys, oldest first. */
export function parseSnapshotKeys(keys: string[]): Snapshot[] {
  return keys.toSorted().flatMap((key) => {
    const [, day, time = '', suffix] = /(\d{4}-\d\d-\d\d)T(\d\d-\d\d-\d\d)Z(?:-([a-z-]+))?\.db\.gz$/.exec(key) ?? [];
    const taken = new Date(`${day ?? ''}T${time.replaceAll('-', ':')}Z`);
    if (Number.isNaN(taken.getTime())) return [];
    const label = isSnapshotLabel(suffix) ? suffix : undefined;
    const name = snapshotName(taken, label);
    return key === ETCD_KEYS.snapshot(name) ? [{ name, taken, ...(label && { label }) }] : [];
  });
}

export function formatRestore(message: RestoreRequest | RestoreAnswer): string {
  return `${JSON.stringify({ formatVersion: 1, ...message })}\n`;
}

/** Undefined where none has been made. The id becomes part of paths, so it is checked. */
export function parseRestoreRequest(text: string): RestoreRequest | undefined {
  const { id, snapshot, revision } = parseStoredObject(text, ETCD_KEYS.restore, ROLL_ADVICE);
  if (id === undefined) return undefined;
  const hasId = typeof id === 'string' && /^[\w-]{1,63}$/.test(id);
  if (hasId && typeof snapshot === 'string' && typeof revision === 'number') return { id, snapshot, revision };
  throw new Error(`${ETCD_KEYS.restore} is damaged: it needs an id, a snapshot and a revision`);
}

export function formatPin(snapshot: string): string {
  return `${JSON.stringify({ formatVersion: 1, snapshot })}\n`;
}

export function parsePin(text: string): string | undefined {
  const { snapshot } = parseStoredObject(text, ETCD_KEYS.pinned, ROLL_ADVICE);
  return typeof snapshot === 'string' ? snapshot : undefined;
}

export function parseRestoreAnswer(text: string): RestoreAnswer {
  const { error } = parseStoredObject(text, 'An answer to a restore', UPGRADE_ADVICE);
  return typeof error === 'string' ? { error } : {};
}

export function parseStoredObject(text: string, what: string, remedy: string): Record<string, unknown> {
  const value = tryParseJson(text);
  rejectLaterFormat(value, what, remedy);
  if (isMapping(value)) return value;
  throw new Error(`${what} is damaged: it is not a JSON object`);
}
