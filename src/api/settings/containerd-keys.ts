/**
 * Keys of containerd's config.toml. Format 3 (containerd 2.0) split CRI's table in three, and format 4 (2.3) moved the
 * sockets into plugins. kwarm takes a key in any spelling, and works with format 4's.
 */

export type KeyPath = string[];
export type TomlValue = string | number | boolean | string[];

export const CRI = 'plugins."io.containerd.grpc.v1.cri"';
export const CRI_IMAGES = 'plugins."io.containerd.cri.v1.images"';
export const CRI_RUNTIME = 'plugins."io.containerd.cri.v1.runtime"';
export const TRANSFER = 'plugins."io.containerd.transfer.v1.local"';
export const RUNTIMES = `${CRI_RUNTIME}.containerd.runtimes`;
export const SANDBOX_IMAGE = `${CRI_IMAGES}.pinned_images.sandbox`;
export const SYNC_FS = `${CRI_IMAGES}.image_pull_with_sync_fs`;
export const LOCAL_PULL = `${CRI_IMAGES}.use_local_image_pull`;
export const MAX_DOWNLOADS = `${CRI_IMAGES}.max_concurrent_downloads`;
export const CHUNK_SIZE = `${CRI_IMAGES}.concurrent_layer_fetch_buffer`;
export const HOSTS_PATH = `${CRI_IMAGES}.registry.config_path`;

export const HOSTS_FOLDER = '/etc/containerd/certs.d';

// As in kOps, a bare part may hold more than TOML allows, such as the colon of a port.
const KEY_PART = /"([^"\\\n]*)"|'([^'\n]*)'|([^\s."'=[\]]+)/g;
const DOTTED_KEY = new RegExp(`^(?:${KEY_PART.source})(?:\\.(?:${KEY_PART.source}))*$`);

/** A key, or a table with all that it holds, that `format` moved. `*` stands for any name. */
interface Move {
  format: number;
  from: KeyPath;
  to: KeyPath;
}

const server = (name: string): string => `plugins."io.containerd.server.v1.${name}"`;
const move = (format: number, from: string, to: string): Move => ({ format, from: splitKey(from), to: splitKey(to) });
const moveEach = (format: number, from: string, to: string, names: string): Move[] =>
  names.split(/\s+/).map((name) => move(format, `${from}.${name}`, `${to}.${name}`));

/** The first match counts. */
const MOVES: Move[] = [
  move(3, `${CRI}.sandbox_image`, SANDBOX_IMAGE),
  move(3, `${CRI}.containerd.runtimes.*.sandbox_mode`, `${RUNTIMES}.*.sandboxer`),
  ...moveEach(3, `${CRI}.containerd`, CRI_IMAGES, 'snapshotter disable_snapshot_annotations discard_unpacked_layers'),
  ...moveEach(
    3,
    CRI,
    CRI_IMAGES,
    `registry image_decryption max_concurrent_downloads image_pull_progress_timeout image_pull_with_sync_fs
     stats_collect_period`,
  ),
  ...moveEach(
    3,
    CRI,
    CRI,
    `disable_tcp_service stream_server_address stream_server_port stream_idle_timeout enable_tls_streaming
     x509_key_pair_streaming`,
  ),
  // This is a duration, and format 2's key of the same name is a number.
  ...moveEach(3, CRI_RUNTIME, CRI_RUNTIME, 'stats_collect_period'),
  // Format 2 never had these. containerd 2 reads them from the new table even in a file of that format.
  ...[CRI_IMAGES, CRI].flatMap((from) =>
    moveEach(3, from, CRI_IMAGES, 'use_local_image_pull concurrent_layer_fetch_buffer pinned_images runtime_platforms'),
  ),
  move(3, CRI, CRI_RUNTIME),
  ...['address', 'tls_ca', 'tls_cert', 'tls_key', 'tls_common_name'].map((name) =>
    move(4, `grpc.tcp_${name}`, `${server('grpc-tcp')}.${name}`),
  ),
  move(4, 'grpc', server('grpc')),
  move(4, 'ttrpc', server('ttrpc')),
  ...moveEach(4, 'debug', server('debug'), 'address uid gid'),
  ...moveEach(4, 'metrics', server('metrics'), 'address'),
  ...moveEach(4, 'metrics', 'plugins."io.containerd.metrics.v1.grpc-prometheus"', 'grpc_histogram'),
];

/** Where containerd finds a registry's mirrors. `*` stands for every registry that has no file of its own. */
export function hostsFile(registry: string): string {
  return `${HOSTS_FOLDER}/${registry === '*' ? '_default' : registry}/hosts.toml`;
}

/** The newest format that a release of containerd reads. */
export function configFormat(version: string): number {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major < 2) return 2;
  return major === 2 && minor < 3 ? 3 : 4;
}

export function isDottedKey(key: string): boolean {
  return DOTTED_KEY.test(key);
}

export function splitKey(key: string): KeyPath {
  return [...key.matchAll(KEY_PART)].map(([, double, single, bare]) => double ?? single ?? bare ?? '');
}

/** Format 4's spelling of a key of any format. */
export function upgradeKey(path: KeyPath): KeyPath {
  const found = MOVES.find(({ from }) => startsWith(path, from));
  return found ? replaceStart(path, found.from, found.to) : path;
}

/** An earlier format's spelling of a key of format 4. */
export function downgradeKey(path: KeyPath, format: number): KeyPath {
  const found = MOVES.find((each) => each.format > format && startsWith(path, each.to));
  return found ? replaceStart(path, found.to, found.from) : path;
}

/** Whether a path is this key, or lies in this table. `*` in the key stands for any name. */
export function isUnder(path: KeyPath, key: string): boolean {
  return startsWith(path, splitKey(key));
}

function startsWith(path: KeyPath, start: KeyPath): boolean {
  return start.length <= path.length && start.every((name, index) => name === '*' || name === path[index]);
}

function replaceStart(path: KeyPath, start: KeyPath, replacement: KeyPath): KeyPath {
  const head = replacement.map((name, index) => (name === '*' ? (path[index] ?? name) : name));
  return [...head, ...path.slice(start.length)];
}
