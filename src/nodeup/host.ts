import { existsSync } from 'node:fs';
import { mkdir, open, readdir, readFile, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorMessage } from '../api/errors.js';
import { hasErrno, ignoreErrno, withDiskFullError } from '../clients/errno.js';
import { ProgramError, type Run } from '../clients/program.js';

export const BIN = '/usr/local/bin';
export const CNI_BIN = '/opt/cni/bin';

const PROGRAM_FOLDERS = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin'];

/** The instance's files and programs. */
export class Host {
  constructor(
    readonly run: Run,
    private readonly root = '/',
  ) {}

  /** For a program whose exit status is the answer. */
  async succeeds(program: string, args: string[], signal: AbortSignal): Promise<boolean> {
    try {
      await this.run(program, args, signal);
      return true;
    } catch {
      signal.throwIfAborted();
      return false;
    }
  }

  has(program: string): boolean {
    return PROGRAM_FOLDERS.some((folder) => this.exists(`${folder}/${program}`));
  }

  exists(path: string): boolean {
    return existsSync(this.path(path));
  }

  path(absolute: string): string {
    return join(this.root, absolute);
  }

  /** A folder that is missing counts as empty. */
  async list(folder: string): Promise<string[]> {
    return (await ignoreErrno(readdir(this.path(folder)), 'ENOENT')) ?? [];
  }

  async read(path: string): Promise<string | undefined> {
    try {
      return await readFile(this.path(path), 'utf8');
    } catch (error) {
      if (hasErrno(error, 'ENOENT')) return undefined;
      throw error;
    }
  }

  /** Differs on each boot. */
  async bootId(): Promise<string> {
    const id = await this.read('/proc/sys/kernel/random/boot_id');
    if (!id) throw new Error('The kernel gives no boot id');
    return id.trim();
  }

  /** After a power cut the file is as it was, or whole. */
  async write(path: string, content: string | Uint8Array, mode = 0o644): Promise<void> {
    const target = this.path(path);
    await mkdir(dirname(target), { recursive: true });
    const file = await open(`${target}.partial`, 'w', mode);
    try {
      await withDiskFullError(path, file.writeFile(content));
      // The mode given to open is cut by the umask, and ignored for a file left by an earlier attempt.
      await file.chmod(mode);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(`${target}.partial`, target);
  }

  /** After a power cut the file has this content. */
  async persist(path: string, content: string, mode?: number): Promise<void> {
    await this.write(path, content, mode);
    const folder = await open(dirname(this.path(path)));
    await folder.sync().finally(() => folder.close());
  }

  /** Writes only if the content differs. */
  async update(path: string, content: string): Promise<void> {
    if ((await this.read(path)) !== content) await this.write(path, content);
  }

  /** Writes out the whole filesystems that hold these paths. */
  async flush(paths: string[], signal: AbortSignal): Promise<void> {
    await this.run('sync', ['--file-system', ...paths.map((path) => this.path(path))], signal);
  }

  /**
   * Runs a step unless this version of it has finished, on any boot, and says if it did. The step must flush what it
   * writes.
   */
  async once(name: string, version: string, step: () => Promise<void>): Promise<boolean> {
    const marker = `/var/lib/kwarm/done/${name}`;
    if ((await this.read(marker)) === version) return false;
    await step();
    await this.write(marker, version);
    return true;
  }
}

/** Why a program failed, without its command line and its progress. A report has room for little. */
export function stderrTail(error: unknown): string {
  const hasExplained = error instanceof ProgramError && error.exitCode !== undefined && error.stderr !== '';
  const text = hasExplained ? error.stderr : errorMessage(error);
  return text
    .trim()
    .split(/\s*\n\s*/)
    .slice(-4)
    .join(' ')
    .slice(-600);
}
