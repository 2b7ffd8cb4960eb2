import { errorMessage } from '../../api/errors.js';
import type { ArtifactFile, ArtifactListing, ArtifactOrigin } from '../../api/formats/artifact-listing.js';
import type { Selection } from '../../api/settings/warm-content.js';
import { parseSource, toFileName } from '../../api/values/artifact-source.js';
import { hasTransferReason } from '../../clients/transfer/error.js';
import { readFileSize } from './https.js';
import { type HubAccess, HubRepository } from './hub.js';
import { openS3Source, type S3Access } from './s3.js';
import { selectFiles } from './selection.js';

export type SourceAccess = S3Access & HubAccess;

export interface ListedSource {
  listing: ArtifactListing;
  notices: string[];
}

/** Picks a Hub repository's commit. `resolve` gives the one that the source's revision stands for now. */
export type CommitChooser = (resolve: () => Promise<string>) => Promise<string>;

/** The exact files that a selection stands for now. An error's message names the cause, but not the source. */
export async function listSource(
  selection: Selection,
  access: SourceAccess,
  chooseCommit: CommitChooser = (resolve) => resolve(),
): Promise<ListedSource> {
  const source = parseSource(selection.source);
  switch (source.kind) {
    case 's3': {
      const { origin, files } = await openS3Source(source, access);
      return toListedSource(origin, await selectFiles(files, selection));
    }
    case 'hub': {
      const hub = new HubRepository(source.repository, access);
      const commit = await chooseCommit(() => hub.resolveCommit(source.revision));
      const selected = await selectFiles(hub.listFiles(commit), selection);
      // A gated model's card and licence are open to all.
      await hub.checkAccess(commit, selected.files.reduce((a, b) => ((b.size ?? 0) > (a.size ?? 0) ? b : a)).name);
      const hasToken = access.hubToken === undefined ? undefined : true;
      return toListedSource({ ...source, endpoint: hub.endpoint, commit, hasToken }, selected);
    }
    case 'https':
      try {
        return listHttpsFile(selection, await readFileSize(source.url, access));
      } catch (error) {
        // Nodes may have a route or an address that the operator lacks, and the hash is all that they need.
        if (!hasTransferReason(error, 'unreachable', 'denied')) throw error;
        return { ...listHttpsFile(selection), notices: [`it could not be checked: ${errorMessage(error)}`] };
      }
  }
}

/** The listing of an `https://` source, which needs nothing from its server. */
export function listHttpsFile({ source: url, sha256 }: Selection, size?: number): ListedSource {
  return toListedSource({ kind: 'https', url }, { files: [{ name: toFileName(url), size, sha256 }], notices: [] });
}

/** Undefined where the source states no size. */
export function sumFileSizes({ files }: ArtifactListing): number | undefined {
  return files.some(({ size }) => size === undefined) ? undefined : files.reduce((sum, { size = 0 }) => sum + size, 0);
}

function toListedSource(
  origin: ArtifactOrigin,
  { files, notices }: { files: ArtifactFile[]; notices: string[] },
): ListedSource {
  return { listing: { formatVersion: 1, origin, files }, notices };
}
