import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { GetObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import {
  ETCD_KEYS,
  parsePin,
  parseRestoreRequest,
  type RestoreAnswer,
  type RestoreRequest,
  type Snapshot,
  parseSnapshotKeys,
} from '../../../api/formats/etcd-store.js';
import { formatSnapshotRequest, parseSnapshotRequest } from '../../../api/formats/snapshot-request.js';
import type { SnapshotRequest } from '../../../api/formats/snapshot-request.js';
import { hasCode, ignoring } from '../../../clients/aws/error.js';
import { S3Folder } from '../../../clients/aws/s3-folder.js';
import { parseS3Url } from '../../../clients/aws/s3-url.js';

/**
 * etcd's folder under `configBase`. The role may list only that folder, and so S3 may deny a read of a missing
 * object rather than say that it is missing. Absence is therefore learnt from a listing.
 */
export class EtcdStore {
  private readonly folder: S3Folder;
  private readonly seen = new Set<string>();

  constructor(
    private readonly s3: S3Client,
    configBase: string,
  ) {
    this.folder = new S3Folder(s3, configBase);
  }

  hasHeldData(member: string): Promise<boolean> {
    return this.has(ETCD_KEYS.member(member));
  }

  async recordData(member: string, instance: string): Promise<void> {
    await this.create(ETCD_KEYS.member(member), { firstInstance: instance });
  }

  /** Polled, so an empty request is left in place of none: a read costs a twelfth of a listing. */
  async restoreRequest(): Promise<RestoreRequest | undefined> {
    const stored = await ignoring(['AccessDenied'], this.folder.read(ETCD_KEYS.restore));
    if (stored) return parseRestoreRequest(stored.text);
    await this.create(ETCD_KEYS.restore, {});
    return parseRestoreRequest((await this.folder.read(ETCD_KEYS.restore))?.text ?? '{}');
  }

  /** With the ETag that an answer must replace. Like the request for a restore, an empty one stands for none. */
  async snapshotRequest(instance: string): Promise<(SnapshotRequest & { etag: string }) | undefined> {
    const key = ETCD_KEYS.snapshotRequest(instance);
    const stored = await ignoring(['AccessDenied'], this.folder.read(key));
    if (!stored) await this.create(key, {});
    const request = stored && parseSnapshotRequest(stored.text);
    return request && { ...request, etag: stored.etag };
  }

  /** Gives the new ETag, or nothing if the request has been withdrawn. */
  answerSnapshotRequest(instance: string, answer: SnapshotRequest, IfMatch: string): Promise<string | undefined> {
    const written = this.folder.write(ETCD_KEYS.snapshotRequest(instance), formatSnapshotRequest(answer), { IfMatch });
    return ignoring(['PreconditionFailed'], written);
  }

  async pinnedSnapshot(): Promise<string | undefined> {
    const stored = (await this.has(ETCD_KEYS.pinned)) && (await this.folder.read(ETCD_KEYS.pinned));
    return stored ? parsePin(stored.text) : undefined;
  }

  hasAnswered({ id }: RestoreRequest, member: string): Promise<boolean> {
    return this.has(ETCD_KEYS.answer(id, member));
  }

  async answer({ id }: RestoreRequest, member: string, answer: RestoreAnswer): Promise<void> {
    await this.create(ETCD_KEYS.answer(id, member), answer);
  }

  async snapshots(): Promise<Snapshot[]> {
    return parseSnapshotKeys(await this.folder.keys(ETCD_KEYS.snapshots));
  }

  /** The object appears only if `content` ends without an error. */
  async saveSnapshot(name: string, content: AsyncIterable<Buffer>): Promise<void> {
    const Body = createGzip({ level: 1 });
    const upload = new Upload({ client: this.s3, params: { ...this.locate(name), Body }, queueSize: 2 });
    try {
      await Promise.all([pipeline(content, Body), upload.done()]);
    } finally {
      Body.destroy();
    }
  }

  async fetchSnapshot(name: string, path: string, signal: AbortSignal): Promise<void> {
    const { Body } = await this.s3.send(new GetObjectCommand(this.locate(name)), { abortSignal: signal });
    if (!(Body instanceof Readable)) throw new Error('S3 sent no body');
    await pipeline(Body, createGunzip(), createWriteStream(path, { mode: 0o600 }), { signal });
  }

  async removeSnapshots(snapshots: Snapshot[]): Promise<void> {
    await this.folder.remove(snapshots.map(({ name }) => ETCD_KEYS.snapshot(name)));
    // Afterwards, or a failure could leave a snapshot that seems to need no key.
    await this.folder.remove(snapshots.map(({ name }) => ETCD_KEYS.snapshotKeys(name)));
  }

  private locate(snapshot: string): { Bucket: string; Key: string } {
    const { bucket, key } = parseS3Url(`${this.folder.url}/${ETCD_KEYS.snapshot(snapshot)}`);
    return { Bucket: bucket, Key: key };
  }

  /** For objects that nothing deletes. */
  private async has(key: string): Promise<boolean> {
    if (!this.seen.has(key) && (await this.folder.keys(key)).includes(key)) this.seen.add(key);
    return this.seen.has(key);
  }

  /** Leaves an object that is already there. */
  private async create(key: string, value: object): Promise<void> {
    try {
      await this.folder.write(key, `${JSON.stringify({ formatVersion: 1, ...value })}\n`, { IfNoneMatch: '*' });
    } catch (error) {
      if (!hasCode(error, 'PreconditionFailed')) throw error;
    }
  }
}
