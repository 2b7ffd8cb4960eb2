import { readdir, readFile, readlink } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isWithin } from '../../api/settings/mounts.js';
import { type Clock, MINUTE } from '../../clients/clock.js';
import { ignoreErrno } from '../../clients/errno.js';
import type { ContainerLister } from '../containerd/cri-containers.js';
import type { Host } from '../host.js';

export interface ViewTrace {
  id: string;
  path: string;
  /** When its path led to it, in milliseconds since 1970. */
  shown: { from: number; until: number };
  /** The links that lead to it now. */
  links: string[];
}

/** Whether a container reads a view, or may yet. */
export type ViewUseCheck = (view: ViewTrace, signal: AbortSignal) => Promise<boolean>;

/** kubelet starts a crashing container again within five minutes. */
const RESTART_WINDOW = 6 * MINUTE;
/** How reading about a process fails once it has ended, or if it is not ours to see. */
const NO_PROCESS = ['ENOENT', 'ESRCH', 'EINVAL', 'EACCES'];

export function viewUseCheck(options: { host: Host; listContainers: ContainerLister; clock: Clock }): ViewUseCheck {
  const { host, listContainers, clock } = options;
  return async ({ id, path, shown, links }, signal) => {
    if (await isMounted(host.path('/proc'), id)) return true;
    return (await listContainers(signal)).some(({ createdAt, finishedAt, hostPaths }) => {
      // Monitors mount the root, and would keep a version for as long as the node lives.
      const mounts = hostPaths.map((each) => resolve(each)).filter((each) => each !== '/');
      const mayRestart = finishedAt === undefined || clock.date().getTime() - finishedAt < RESTART_WINDOW;
      if (mayRestart && mounts.some((mount) => links.some((link) => isWithin(mount, link)))) return true;
      // It has yet to start, or has mounted a folder above and may have followed the link itself.
      const beganWithIt = finishedAt === undefined && createdAt >= shown.from && createdAt <= shown.until;
      return beganWithIt && mounts.some((mount) => isWithin(mount, path) || isWithin(path, mount));
    });
  };
}

/** The kernel names the folder behind each bind mount, of any runtime. kubelet makes one for a `subPath` too. */
async function isMounted(proc: string, id: string): Promise<boolean> {
  const seen = new Set<string>();
  for (const pid of (await readdir(proc)).filter((name) => /^\d+$/.test(name))) {
    const namespace = await ignoreErrno(readlink(`${proc}/${pid}/ns/mnt`), ...NO_PROCESS);
    if (namespace !== undefined && seen.has(namespace)) continue;
    const mounts = await ignoreErrno(readFile(`${proc}/${pid}/mountinfo`, 'utf8'), ...NO_PROCESS);
    if (mounts?.includes(`/views/${id}`)) return true;
    if (mounts && namespace) seen.add(namespace);
  }
  return false;
}
