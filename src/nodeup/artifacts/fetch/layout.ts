import { dirname } from 'node:path';
import type { ArtifactFile, ArtifactListing } from '../../../api/formats/artifact-listing.js';
import { fileNameError } from '../../../api/values/artifact-source.js';
import { PermanentError } from '../../retry.js';

/** What a version's folder holds, by relative path. */
export interface Layout {
  downloads: Map<string, ArtifactFile>;
  /** Files that no source has. */
  texts: Map<string, string>;
  /** Each comes after its parent. */
  folders: Set<string>;
}

/** Refuses a listing whose names do not make a tree inside the folder. */
export function planLayout(listing: ArtifactListing): Layout {
  const { origin, files } = listing;
  const base = origin.kind === 'hub' ? `snapshots/${origin.commit}/` : '';
  const downloads = new Map(files.map((file) => [base + file.name, file]));
  const texts = new Map(origin.kind === 'hub' ? listHubTexts(origin, files) : []);
  const folders = new Set<string>();
  const addFolder = (path: string): void => {
    if (path === '.' || folders.has(path)) return;
    addFolder(dirname(path));
    folders.add(path);
  };
  const paths = [...downloads.keys(), ...texts.keys()];
  for (const path of paths) {
    const problem = fileNameError(path);
    if (problem) throw new PermanentError(`${JSON.stringify(path)} ${problem}`);
    addFolder(dirname(path));
  }
  const clash = paths.find((path) => folders.has(path));
  if (clash !== undefined) throw new PermanentError(`${clash} is both a file and a folder at its source`);
  return { downloads, texts, folders };
}

/** Equal for files that are known to have the same bytes, whatever their names. */
export function identifyContent({ sha256, blobId, etag, size }: ArtifactFile): string {
  return sha256 ?? blobId ?? `${etag ?? ''}:${size ?? ''}`;
}

/** What the Hub's client needs to find a snapshot offline. One that names no revision asks for `main`. */
function listHubTexts(
  { revision, commit }: { revision: string; commit: string },
  files: ArtifactFile[],
): [string, string][] {
  const refs = ['main', revision].filter((ref) => ref !== commit && !revision.startsWith(`${ref}/`));
  const entries = files.map(
    ({ name, size, blobId, sha256 }) =>
      [name, { size, blob_id: blobId, ...(sha256 && { lfs_sha256: sha256, lfs_size: size }) }] as const,
  );
  const tree = JSON.stringify({ format_version: 1, files: Object.fromEntries(entries) });
  return [...refs.map((ref): [string, string] => [`refs/${ref}`, commit]), [`trees/${commit}.json`, tree]];
}
