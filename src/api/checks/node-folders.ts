import type { Cluster, InstanceGroup } from '../manifest.js';
import { containerdRoot, resolveContainerd } from '../settings/containerd.js';
import { isWithin, KUBELET_ROOT } from '../settings/mounts.js';

/** Which of a node's folders an artifact may fill, and a warm-up may mount. */

const EXAMPLE = 'such as /models/chat';

/** Between them they hold the node's programs, credentials and sockets, and all that a boot clears. */
const RESERVED_FOLDERS: Record<string, string[]> = {
  "the system's": [
    ...['/bin', '/boot', '/dev', '/etc', '/home', '/lib', '/lib32', '/lib64', '/libx32', '/proc', '/root', '/run'],
    ...['/sbin', '/snap', '/sys', '/tmp', '/usr', '/var/lock', '/var/log', '/var/run', '/var/snap', '/var/spool'],
    ...['/var/tmp', '/var/lib/amazon', '/var/lib/apt', '/var/lib/cloud', '/var/lib/dpkg', '/var/lib/rpm'],
    '/var/lib/systemd',
  ],
  "kubelet's": [KUBELET_ROOT, '/opt/cni', '/var/lib/cni'],
  "containerd's": ['/opt/containerd', '/var/lib/containerd'],
  "kwarm's": ['/opt/kwarm', '/var/cache/kwarm', '/var/lib/kwarm'],
};

/** Why no node can give this folder to an artifact or a warm-up, if that is so. */
export function folderError(path: string): string | undefined {
  if (!path.startsWith('/')) return `must be an absolute path, ${EXAMPLE}`;
  if (path === '/') return `must be a folder of its own, ${EXAMPLE}`;
  if (!/^(\/(?!\.\.?(\/|$))[\w.@+=-]{1,200})+$/.test(path))
    return 'must be a plain path, of letters, digits and ._@+=- and with no part that is empty, . or ..';
  for (const [owner, folders] of Object.entries(RESERVED_FOLDERS)) {
    const error = overlapError(path, folders, owner);
    if (error) return error;
  }
  return undefined;
}

/** The same for the folders that a group's settings move. */
export function groupFolderError(cluster: Cluster, group: InstanceGroup, path: string): string | undefined {
  const containerd = resolveContainerd(cluster, group);
  return overlapError(path, [containerdRoot(containerd), containerd.state ?? []].flat(), "containerd's");
}

function overlapError(path: string, folders: string[], owner: string): string | undefined {
  const folder = folders.find((each) => isWithin(path, each) || isWithin(each, path));
  if (!folder) return undefined;
  const relation = path === folder ? 'is' : `${isWithin(path, folder) ? 'lies in' : 'holds'} ${folder}, which is`;
  return `${relation} ${owner} folder; use one of its own, ${EXAMPLE}`;
}
