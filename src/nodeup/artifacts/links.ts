import { lstat, mkdir, readdir, readlink, rename, rm, rmdir, symlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { hasErrno, ignoreErrno } from '../../clients/errno.js';

/** The links by which pods find an artifact. kubelet and containerd make an empty folder where a pod finds none. */

/** Undefined where the path is no link. */
export function readLink(path: string): Promise<string | undefined> {
  return ignoreErrno(readlink(path), 'ENOENT', 'ENOTDIR', 'EINVAL', 'ENAMETOOLONG');
}

/** Replaces a link in one step, through `spare` on the same filesystem. Empty folders give way, and files do not. */
export async function placeLink(path: string, target: string, spare: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(spare, { force: true });
  await symlink(target, spare);
  await removeEmptyFolders(path);
  await rename(spare, path);
}

/** Whether there is nothing at the path but, perhaps, empty folders. */
export async function isVacant(path: string): Promise<boolean> {
  const stats = await ignoreErrno(lstat(path), 'ENOENT');
  if (!stats?.isDirectory()) return !stats;
  for (const name of await readdir(path)) if (!(await isVacant(`${path}/${name}`))) return false;
  return true;
}

/** Says if the folder is gone. */
export async function removeIfEmpty(folder: string): Promise<boolean> {
  try {
    await ignoreErrno(rmdir(folder), 'ENOENT');
    return true;
  } catch (error) {
    if (hasErrno(error, 'ENOTEMPTY')) return false;
    throw error;
  }
}

async function removeEmptyFolders(path: string): Promise<void> {
  if (!(await ignoreErrno(lstat(path), 'ENOENT'))?.isDirectory()) return;
  for (const name of await readdir(path)) await removeEmptyFolders(`${path}/${name}`);
  await rmdir(path);
}
