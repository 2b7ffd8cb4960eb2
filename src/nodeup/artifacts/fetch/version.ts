import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { errorMessage } from '../../../api/errors.js';
import type { ArtifactFile, ArtifactListing } from '../../../api/formats/artifact-listing.js';
import { forEachLimited } from '../../../clients/concurrency.js';
import type { TransferSettings } from '../../../clients/transfer/request.js';
import { MismatchError } from './checksum.js';
import { Downloader, type Tuning } from './download.js';
import { indexVersions, prepareFolder, type Reuse } from './folder.js';
import { httpsSource, hubSource } from './http-source.js';
import { identifyContent, planLayout } from './layout.js';
import { type FileRecord, ProgressLog, type ProgressOptions, readProgress } from './progress.js';
import type { FetchSummary, VersionFolders } from './protocol.js';
import { s3Source } from './s3-source.js';
import { type Source, ValidatorChangedError } from './source.js';

export interface VersionOptions extends ProgressOptions {
  listing: ArtifactListing;
  reuse: VersionFolders[];
  hubToken?: string;
  tuning: Tuning;
  signal: AbortSignal;
}

interface Run {
  folder: string;
  source: Source;
  downloader: Downloader;
  progress: ProgressLog;
  reuse: Reuse;
}

/** Its `cause` tells whether another attempt may help. */
export class FileError extends Error {}

/** Turns a listing into a complete, verified and flushed folder. A failure keeps what had arrived. */
export async function fetchVersion(options: VersionOptions): Promise<FetchSummary> {
  const { host, clock, folder, listing, tuning } = options;
  const layout = planLayout(listing);
  const records = await prepareFolder(folder, layout, await readProgress(host, options.stateFolder));
  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);
  const run: Run = {
    folder,
    source: createSource(options, { clock, signal }),
    downloader: new Downloader(tuning, { clock, signal }),
    progress: await ProgressLog.start(options, records.values()),
    reuse: await indexVersions(host, options.reuse),
  };

  let unverifiedFiles = 0;
  // The small files come last, to fill the connections while the large ones end.
  const files = [...layout.downloads].sort(([, a], [, b]) => (b.size ?? 0) - (a.size ?? 0));
  await forEachLimited(files, tuning.connections, async ([path, file]) => {
    try {
      signal.throwIfAborted();
      if (!(await fetchFile(run, path, file, records.get(path)))) unverifiedFiles++;
    } catch (cause) {
      failure.abort(new FileError(`${file.name}: ${errorMessage(cause)}`, { cause }));
      throw cause;
    }
  }).catch(async () => {
    await run.progress.close().catch(() => undefined);
    throw signal.reason;
  });
  await run.progress.close();
  return { files: files.length, downloadedBytes: run.downloader.downloadedBytes, unverifiedFiles };
}

/** Says whether the file was checked against a hash. */
async function fetchFile(run: Run, path: string, file: ArtifactFile, record?: FileRecord): Promise<boolean> {
  if (record?.kind === 'whole') return record.isVerified;
  const { progress } = run;
  const [target, content] = [join(run.folder, path), identifyContent(file)];

  async function download(mismatch?: MismatchError): Promise<{ stamp: string; isVerified: boolean }> {
    // Servers behind one name may give one file different ETags. Over one connection, its hash decides.
    const isParallel = !(mismatch instanceof ValidatorChangedError);
    try {
      return await run.downloader.download({
        remote: run.source(file, mismatch !== undefined),
        path: target,
        size: file.size,
        isParallel,
        heldRanges: new Set(!mismatch && record?.kind === 'partial' ? record.ranges : []),
        onRange: (range) => progress.add({ kind: 'partial', path, content, ranges: [range] }),
      });
    } catch (error) {
      if (!(error instanceof MismatchError)) throw error;
      await progress.forget(path);
      await rm(target);
      if (mismatch) throw isParallel ? error : mismatch;
      return download(error);
    }
  }

  const { stamp, isVerified } = (record ? undefined : await run.reuse(content, target)) ?? (await download());
  progress.add({ kind: 'whole', path, content, stamp, isVerified });
  return isVerified;
}

function createSource({ listing: { origin }, hubToken }: VersionOptions, settings: TransferSettings): Source {
  if (origin.kind === 's3') return s3Source(origin, settings);
  return origin.kind === 'hub' ? hubSource(origin, hubToken, settings) : httpsSource(origin.url, settings);
}
