import { existsSync } from 'node:fs';
import { link, lstat, mkdir, readdir, stat, unlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { ContentArtifact } from '../../api/formats/warm-content.js';
import { getArtifactFolder } from '../../api/settings/warm-content.js';
import { ignoreErrno } from '../../clients/errno.js';
import type { Host } from '../host.js';
import { PermanentError } from '../retry.js';
import type { VersionFolders } from './fetch/protocol.js';
import { isVacant, placeLink, readLink, removeIfEmpty } from './links.js';

/** What pods see at a path: one version of each of its artifacts, as hard links. It never changes once it is shown. */
export interface View {
  id: string;
  artifacts: Pick<ContentArtifact, 'source' | 'path' | 'version'>[];
}

/**
 * The versions of the artifacts at one path, in a hidden folder beside it, and so on its filesystem. The path is a link
 * to a view. containerd follows it when it creates a container, which then keeps that view.
 */
export class ArtifactStore {
  readonly folder: string;
  private readonly link: string;

  constructor(
    private readonly host: Host,
    readonly path: string,
  ) {
    this.link = host.path(path);
    this.folder = join(dirname(this.link), `.${basename(path)}.kwarm`);
  }

  locateView(id: string): string {
    return `${this.folder}/views/${id}`;
  }

  /** Where pods find this source's files. */
  locateSource(source: string): string {
    return getArtifactFolder({ source, path: this.link });
  }

  locateVersion(version: string): VersionFolders {
    const folder = `${this.folder}/versions/${version}`;
    return { folder: `${folder}/files`, stateFolder: `${folder}/state` };
  }

  hasView(id: string): boolean {
    return existsSync(this.locateView(id));
  }

  /** Finished or not. */
  async listVersions(): Promise<string[]> {
    return (await ignoreErrno(readdir(`${this.folder}/versions`), 'ENOENT')) ?? [];
  }

  /** The id of the view that the path leads to. */
  async readCurrent(): Promise<string | undefined> {
    const target = await readLink(this.link);
    return target !== undefined && target === this.toTarget(basename(target)) ? basename(target) : undefined;
  }

  /** Rejects unless the path can become a link without any loss. */
  async checkPath(): Promise<void> {
    if (await this.readCurrent()) return;
    const stats = await ignoreErrno(lstat(this.link), 'ENOENT');
    if (stats?.isDirectory() && stats.dev !== (await stat(dirname(this.link))).dev)
      throw new PermanentError(`${this.path} is a mount point; give the artifact a folder inside it`);
    if (!(await isVacant(this.link)))
      throw new PermanentError(`${this.path} holds other files; remove them, or give the artifact another path`);
  }

  async buildView({ id, artifacts }: View, signal: AbortSignal): Promise<void> {
    for (const { source, version } of artifacts)
      await linkFiles(
        this.locateVersion(version).folder,
        getArtifactFolder({ source, path: this.locateView(id) }),
        signal,
      );
    await this.flush(signal);
  }

  async show(id: string): Promise<void> {
    await this.checkPath();
    await placeLink(this.link, this.toTarget(id), `${this.folder}/link`);
  }

  async hide(): Promise<void> {
    if (await this.readCurrent()) await unlink(this.link);
  }

  /** Leaves what others have written there, and says if the view is gone. Its versions must still exist. */
  async removeView({ id, artifacts }: View): Promise<boolean> {
    for (const { source, version } of artifacts)
      await unlinkFiles(this.locateVersion(version).folder, getArtifactFolder({ source, path: this.locateView(id) }));
    return removeIfEmpty(this.locateView(id));
  }

  /** The records go first, so that they never vouch for a file that is gone. */
  async removeVersion(version: string, signal: AbortSignal): Promise<void> {
    const { stateFolder } = this.locateVersion(version);
    await this.host.run('rm', ['-rf', '--one-file-system', '--', stateFolder, dirname(stateFolder)], signal);
  }

  async removeIfEmpty(): Promise<void> {
    for (const name of ['views', 'versions', '']) await removeIfEmpty(join(this.folder, name));
  }

  async flush(signal: AbortSignal): Promise<void> {
    await this.host.flush([join(dirname(this.path), basename(this.folder))], signal);
  }

  /** Relative, so that it also leads somewhere in a pod that mounts the folder above. */
  private toTarget(id: string): string {
    return `${basename(this.folder)}/views/${id}`;
  }
}

async function linkFiles(from: string, to: string, signal: AbortSignal): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    signal.throwIfAborted();
    const [source, target] = [`${from}/${entry.name}`, `${to}/${entry.name}`];
    await (entry.isDirectory() ? linkFiles(source, target, signal) : link(source, target));
  }
}

/** Removes from `view` the names that `original` has. It follows no link, since a pod may have made one. */
async function unlinkFiles(original: string, view: string): Promise<void> {
  if (!(await ignoreErrno(lstat(view), 'ENOENT'))?.isDirectory()) return;
  const names = new Set(await ignoreErrno(readdir(original), 'ENOENT', 'ENOTDIR'));
  for (const entry of await readdir(view, { withFileTypes: true })) {
    if (!names.has(entry.name)) continue;
    const path = `${view}/${entry.name}`;
    await (entry.isDirectory() ? unlinkFiles(`${original}/${entry.name}`, path) : unlink(path));
  }
  await removeIfEmpty(view);
}
