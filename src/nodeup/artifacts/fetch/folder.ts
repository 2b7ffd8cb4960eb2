import { chmod, link, lstat, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreErrno } from '../../../clients/errno.js';
import type { Host } from '../../host.js';
import { identifyContent, type Layout } from './layout.js';
import { type FileRecord, readProgress, stampFile } from './progress.js';
import type { VersionFolders } from './protocol.js';

type WholeRecord = Extract<FileRecord, { kind: 'whole' }>;

/** Links a file with this content to `path`, if another version has one that is still as it was fetched. */
export type Reuse = (content: string, path: string) => Promise<WholeRecord | undefined>;

/** ext4 allows a file 65,000 names. A set may have that many equal files, and each view links them all again. */
const MAX_LINKS = 1000;

/**
 * Makes the layout's folders and texts, and removes all else but the files that the records vouch for. Gives those
 * records.
 */
export async function prepareFolder(
  folder: string,
  { downloads, texts, folders }: Layout,
  records: Map<string, FileRecord>,
): Promise<Map<string, FileRecord>> {
  const trusted = new Map<string, FileRecord>();

  async function keepFile(path: string): Promise<boolean> {
    if (texts.has(path)) return (await readFile(join(folder, path), 'utf8')) === texts.get(path);
    const [file, record] = [downloads.get(path), records.get(path)];
    if (!file || record?.content !== identifyContent(file)) return false;
    if (record.kind === 'whole' && stampFile(await lstat(join(folder, path), { bigint: true })) !== record.stamp)
      return false;
    trusted.set(path, record);
    return true;
  }

  // A parent is swept before its children, so no link is ever followed.
  for (const parent of ['', ...folders]) {
    await mkdir(join(folder, parent), { recursive: true });
    await chmod(join(folder, parent), 0o755);
    for (const entry of await readdir(join(folder, parent), { withFileTypes: true })) {
      const path = join(parent, entry.name);
      const isKept = entry.isDirectory() ? folders.has(path) : entry.isFile() && (await keepFile(path));
      if (!isKept) await rm(join(folder, path), { recursive: true });
    }
  }
  for (const [path, text] of texts) await ignoreErrno(writeFile(join(folder, path), text, { flag: 'wx' }), 'EEXIST');
  return trusted;
}

export async function indexVersions(host: Host, versions: VersionFolders[]): Promise<Reuse> {
  const copies = new Map<string, Map<string, WholeRecord>>();
  for (const { folder, stateFolder } of versions) {
    for (const record of (await readProgress(host, stateFolder)).values()) {
      if (record.kind !== 'whole') continue;
      if (!copies.has(record.content)) copies.set(record.content, new Map());
      copies.get(record.content)?.set(join(folder, record.path), record);
    }
  }
  return async (content, path) => {
    for (const [original, record] of copies.get(content) ?? []) {
      // The link is checked, and not the original, which a pod may swap at any time.
      const stats = await link(original, path).then(
        () => lstat(path, { bigint: true }),
        () => undefined,
      );
      if (stats && stampFile(stats) === record.stamp && stats.nlink <= MAX_LINKS) return record;
      copies.get(content)?.delete(original);
      await rm(path, { force: true });
    }
    return undefined;
  };
}
