import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { KwarmError } from '../../api/errors.js';
import { withDiskFullError } from '../../clients/errno.js';
import { type KubeconfigEntry, mergeKubeconfig } from '../../kube/kubeconfig.js';
import { notify } from '../options.js';
import { type AccessOptions, findApi } from './api-access.js';

export interface ExportOptions extends AccessOptions {
  /** Default: the file that kubectl would read first. */
  path?: string;
  /** Adds an administrator's credential that lasts this many milliseconds. */
  adminLifetime?: number;
}

export interface ExportedKubeconfig {
  cluster: string;
  path: string;
  server: string;
  hasUser: boolean;
  adminUntil?: Date;
}

export async function exportKubeconfig(options: ExportOptions): Promise<ExportedKubeconfig> {
  const { path = findDefaultKubeconfig(), adminLifetime } = options;
  const api = await findApi(options);
  const { name, server, ca, hint } = api;
  const wantedUntil = adminLifetime === undefined ? undefined : new Date(Date.now() + adminLifetime);
  const { user, adminUntil, notice } = await api.exportUser(wantedUntil);
  notify(options, [...(hint ? [`${hint}.`] : []), ...(notice ? [notice] : [])]);
  await writeKubeconfig(path, { name, server, ca, user });
  return { cluster: name, path, server, hasUser: user !== undefined, adminUntil };
}

/** Of several files, the first one's entries win. */
export function findDefaultKubeconfig(variable = process.env.KUBECONFIG ?? ''): string {
  const listed = variable.split(delimiter).filter(Boolean);
  return listed.find((path) => existsSync(path)) ?? listed[0] ?? join(homedir(), '.kube', 'config');
}

/** Writes atomically, with mode 0600. If the path is a symbolic link, the file that it points to is replaced. */
export async function writeKubeconfig(path: string, entry: KubeconfigEntry): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  // kubectl takes the same lock.
  const lock = `${path}.lock`;
  await writeFile(lock, '', { flag: 'wx' }).catch((error: unknown) => {
    if (!existsSync(lock)) throw error;
    throw new KwarmError(`Another program is changing ${path}. If none is, remove ${lock}.`);
  });
  let partial: string | undefined;
  try {
    const exists = existsSync(path);
    const target = exists ? await realpath(path) : path;
    const text = mergeKubeconfig(exists ? await readFile(target, 'utf8') : '', entry, path);
    partial = `${target}.${process.pid}.partial`;
    await withDiskFullError(path, writeFile(partial, text, { flag: 'wx', mode: 0o600, flush: true }));
    await rename(partial, target);
  } finally {
    if (partial) await rm(partial, { force: true });
    await rm(lock, { force: true });
  }
}
