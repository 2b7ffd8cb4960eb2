import { existsSync } from 'node:fs';
import { chown, mkdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { isWithin } from '../../api/settings/mounts.js';
import type { OciMount, OciSpec } from '../containerd/containers.js';
import type { Host } from '../host.js';

export interface MountInputs {
  host: Host;
  hostPaths: string[];
  /** Where the artifacts' versions are. */
  storeFolders: string[];
  user: OciSpec['process']['user'];
}

const WRITABLE_BY_ALL = 0o002;

/**
 * Makes the folders that are missing, and gives their mounts, the outer ones first. Artifacts are read-only, since
 * their versions share files: a write to one would change the others.
 */
export async function prepareMounts({ host, hostPaths, storeFolders, user }: MountInputs): Promise<OciMount[]> {
  const stores = await Promise.all(storeFolders.filter((each) => existsSync(each)).map(resolveStore));
  const mounts: OciMount[] = [];
  for (const destination of hostPaths) {
    const folder = host.path(destination);
    const source = await resolveLinks(folder);
    if (stores.some((store) => isWithin(source, store))) {
      if (!existsSync(source)) throw new Error(`${destination} is not among its artifact's files, which are read-only`);
      mounts.push(bindMount(source, destination, 'ro'));
      continue;
    }
    // An earlier warm-up or a pod may have made it, and it may lead to the node's credentials.
    if (source !== folder) throw new Error(`${destination} leads through a link; name the folder itself in hostPaths`);
    await mkdir(folder, { recursive: true });
    const { uid, mode } = await stat(folder);
    if (user.uid !== 0 && uid !== user.uid && !(mode & WRITABLE_BY_ALL)) await chown(folder, user.uid, user.gid);
    const inner = stores.filter((store) => isWithin(store, folder));
    mounts.push(
      bindMount(folder, destination, 'rw'),
      ...inner.map((store) => bindMount(store, join(destination, relative(folder, store)), 'ro')),
    );
  }
  return mounts.sort((a, b) => a.destination.length - b.destination.length);
}

export function bindMount(source: string, destination: string, access: 'ro' | 'rw'): OciMount {
  return { type: 'bind', source, destination, options: ['rbind', 'rprivate', 'nodev', 'nosuid', access] };
}

/** A warm-up with a folder far enough above can swap a store for a link, and the next would be given its target. */
async function resolveStore(folder: string): Promise<string> {
  const target = await realpath(folder);
  if (basename(target) !== basename(folder)) throw new Error(`${folder} has been replaced by a link; remove that`);
  return target;
}

/** As far as the path exists. */
async function resolveLinks(path: string): Promise<string> {
  return existsSync(path) ? realpath(path) : join(await resolveLinks(dirname(path)), relative(dirname(path), path));
}
