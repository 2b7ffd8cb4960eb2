import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { ignoringReasons, retryTransfer, TransferError } from '../../../clients/transfer/error.js';
import { discard, type TransferResponse, type TransferSettings } from '../../../clients/transfer/request.js';
import { type ByteRange, streamWithResume } from '../../../clients/transfer/stream.js';
import { Verifier } from './checksum.js';
import { freeSocketReads, writeChunks } from './chunks.js';
import { stampFile } from './progress.js';
import type { RemoteFile } from './source.js';

export interface Tuning {
  connections: number;
  rangeBytes: number;
}

export interface FileDownload {
  remote: RemoteFile;
  path: string;
  size: number | undefined;
  /** Whether it may be fetched in ranges. */
  isParallel: boolean;
  /** What `onRange` was given in earlier runs. */
  heldRanges: Set<string>;
  /** These bytes are written, though not flushed. */
  onRange(range: string): void;
}

interface OpenDownload extends FileDownload {
  file: FileHandle;
}

const READ_BYTES = 4 * 2 ** 20;

/** Downloads any number of files at once, over a fixed number of connections and in a fixed amount of memory. */
export class Downloader {
  downloadedBytes = 0;
  private readonly connection: LimitFunction;
  /** A range counts until it is hashed, so that it is read back while it is still in the page cache. */
  private readonly unhashed: LimitFunction;
  private readonly oneFileAtATime = pLimit(1);
  private readonly oneReadAtATime = pLimit(1);
  private readonly readBuffer = Buffer.allocUnsafeSlow(READ_BYTES);

  constructor(
    private readonly tuning: Tuning,
    private readonly settings: TransferSettings,
  ) {
    this.connection = pLimit(tuning.connections);
    this.unhashed = pLimit(2 * tuning.connections);
  }

  /** When it settles, it has stopped writing. */
  async download(request: FileDownload): Promise<{ stamp: string; isVerified: boolean }> {
    const file = await open(request.path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o644);
    try {
      const size = await this.probeRanges(request);
      // With no size in the listing, an earlier run may have left the end of a longer file, which no hash would cover.
      if (request.size === undefined) await file.truncate(size ?? 0);
      const verifier = await (size
        ? this.fetchRanges({ ...request, file, size })
        : this.fetchWhole({ ...request, file }));
      await verifier?.verify();
      return { stamp: stampFile(await file.stat({ bigint: true })), isVerified: verifier !== undefined };
    } finally {
      await file.close();
    }
  }

  /** Gives the size of a file that is to be fetched in ranges, and can be. */
  private async probeRanges(download: FileDownload): Promise<number | undefined> {
    if (!download.isParallel || (download.size ?? Infinity) <= this.tuning.rangeBytes) return undefined;
    const probe = retryTransfer(this.settings, () => get(download, { range: 'bytes=0-0' }));
    // An empty file has no first byte.
    const response = await ignoringReasons(['invalid'], probe);
    if (response) discard(response);
    return response?.status === 206 ? getStatedSize(response) : undefined;
  }

  private async fetchWhole(download: OpenDownload): Promise<Verifier | undefined> {
    const { remote, size, file } = download;
    let verifier: Verifier | undefined;
    const request = async (headers: Record<string, string>): Promise<TransferResponse> => {
      const response = await get(download, headers);
      if (headers.range) return response;
      const checksum = await remote.findChecksum(response.message.headers).catch((error: unknown) => {
        discard(response);
        throw error;
      });
      verifier = checksum && new Verifier(checksum, size);
      return response;
    };
    await this.write(streamWithResume(this.settings, request, { size }), file, 0, (data) => verifier?.update(data));
    return verifier;
  }

  /** Ranges arrive in any order, and a hash takes them in one. So it reads them back, as it does those of earlier runs. */
  private async fetchRanges(download: OpenDownload & { size: number }): Promise<Verifier | undefined> {
    const { remote, size, file } = download;
    const checksum = await remote.findChecksum();
    const verifier = checksum && new Verifier(checksum, size);
    const failures: unknown[] = [];
    const fail = (error: unknown): void => void failures.push(error);
    let hashed = Promise.resolve();

    const fetchAndHash = async (range: ByteRange, earlier: Promise<void>): Promise<void> => {
      await Promise.all([this.fetchRange(download, range).catch(fail), earlier]);
      if (verifier && failures.length === 0) await this.hash(file, range, verifier).catch(fail);
    };
    await this.oneFileAtATime(async () => {
      for (const range of splitRanges(size, this.tuning.rangeBytes)) {
        if (failures.length > 0) return;
        await new Promise<void>((onStart) => {
          void this.unhashed(() => {
            onStart();
            return (hashed = fetchAndHash(range, hashed));
          });
        });
      }
    });
    await hashed;
    if (failures.length > 0) throw failures[0];
    return verifier;
  }

  private async fetchRange(download: OpenDownload, range: ByteRange): Promise<void> {
    const name = `${range.start}-${range.end}`;
    if (download.heldRanges.has(name)) return;
    const chunks = streamWithResume(this.settings, (headers) => get(download, headers), { range });
    await this.write(chunks, download.file, range.start);
    download.onRange(name);
  }

  private async write(...call: Parameters<typeof writeChunks>): Promise<void> {
    const bytes = await this.connection(writeChunks, ...call);
    this.downloadedBytes += bytes;
  }

  private hash(file: FileHandle, { start, end }: ByteRange, verifier: Verifier): Promise<void> {
    const buffer = this.readBuffer;
    return this.oneReadAtATime(async () => {
      for (let position = start; position < end; position += buffer.length) {
        this.settings.signal?.throwIfAborted();
        const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, end - position), position);
        verifier.update(buffer.subarray(0, bytesRead));
      }
    });
  }
}

/** Refuses a file of another size than the listed one. */
async function get({ remote, size }: FileDownload, headers: Record<string, string>): Promise<TransferResponse> {
  const response = await remote.get(headers);
  freeSocketReads(response.message);
  const stated = getStatedSize(response);
  if (size === undefined || stated === undefined || stated === size) return response;
  discard(response);
  throw new TransferError('invalid', `it has been replaced: it has ${stated} bytes, and was listed with ${size}`);
}

function getStatedSize({ status, message: { headers } }: TransferResponse): number | undefined {
  const size = Number(status === 206 ? headers['content-range']?.split('/')[1] : headers['content-length']);
  return Number.isSafeInteger(size) ? size : undefined;
}

function* splitRanges(size: number, rangeBytes: number): Generator<ByteRange> {
  for (let start = 0; start < size; start += rangeBytes) yield { start, end: Math.min(start + rangeBytes, size) };
}
