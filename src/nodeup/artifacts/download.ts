import { formatBytes } from '../../api/values/units.js';
import type { Log } from '../../clients/journal.js';
import type { DiskFullError, DiskGuard } from '../content/disk-guard.js';
import type { FetchArtifact } from './fetch/spawn.js';
import type { ArtifactStore } from './store.js';

/** What shares the filesystem of a folder. */
export interface SharedDisk {
  guard: DiskGuard;
  /** Each of these says if it removed any. */
  removeDepartedImages(): Promise<boolean>;
  removeOptionalImages(): Promise<boolean>;
}

export interface DownloadOptions {
  fetchArtifact: FetchArtifact;
  findDisk(folder: string): Promise<SharedDisk>;
  log: Log;
  /** The agent's own. */
  signal: AbortSignal;
}

export interface VersionDownload {
  source: string;
  version: string;
  store: ArtifactStore;
  /** Those whose files it may reuse. */
  stores: ArtifactStore[];
  lastError: DiskFullError | undefined;
  removeUnwanted(): Promise<boolean>;
}

/** Fetches one version within the room that the disk has. When it settles, nothing writes to the store any more. */
export async function downloadVersion(
  options: DownloadOptions,
  download: VersionDownload,
  signal: AbortSignal,
): Promise<void> {
  const { fetchArtifact, log } = options;
  const { source, version, store, stores, lastError } = download;
  const folders = store.locateVersion(version);
  const disk = await options.findDisk(store.folder);
  let running: Promise<void> | undefined;

  async function run(cancel: AbortSignal): Promise<void> {
    const all = stores.map(async (each) => (await each.listVersions()).map((other) => each.locateVersion(other)));
    const reuse = (await Promise.all(all)).flat().filter(({ folder }) => folder !== folders.folder);
    log.info(`Fetching ${source}`);
    const { files, downloadedBytes, unverifiedFiles } = await fetchArtifact({ version, ...folders, reuse }, cancel);
    const unverified = unverifiedFiles > 0 ? `, without a published hash: ${unverifiedFiles}` : '';
    log.info(`Fetched ${source}; downloaded: ${formatBytes(downloadedBytes)}, files: ${files}${unverified}`);
  }

  try {
    await disk.guard.run(
      {
        run: (cancel) => (running = run(cancel)),
        cleanUp: () => store.removeVersion(version, options.signal),
        removeUnwanted: async () => (await download.removeUnwanted()) || disk.removeDepartedImages(),
        removeLessWanted: () => disk.removeOptionalImages(),
        lastError,
      },
      signal,
    );
  } finally {
    await running?.catch(() => undefined);
  }
}
