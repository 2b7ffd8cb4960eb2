import gte from 'semver/functions/gte.js';
import {
  CHUNK_SIZE,
  LOCAL_PULL,
  MAX_DOWNLOADS,
  SYNC_FS,
  type TomlValue,
  TRANSFER,
} from '../../api/settings/containerd-keys.js';
import { MIN_CHUNK_DOWNLOADS, supportsChunks } from '../../api/settings/containerd-pulls.js';
import { getTomlValue, type TomlEntry } from '../../api/settings/containerd-toml.js';

export interface Hardware {
  cpus: number;
  memoryBytes: number;
}

/** One connection for each layer. The limit is for the whole daemon, so a huge image would hold up others: 0 lifts it. */
export const WHOLE_LAYERS = { [MAX_DOWNLOADS]: 0, [CHUNK_SIZE]: 0 };

const CHUNK_BYTES = 8 * 2 ** 20;
const MAX_CHUNK_DOWNLOADS = 64;
// Chunks wait in memory, and an instance of 2 GiB has none to spare.
const MIN_MEMORY_BYTES = 3 * 2 ** 30;

/** How this release of containerd should pull. `given` are the manifest's own settings, which go on top. */
export function buildPullSettings(version: string, given: TomlEntry[], hardware: Hardware): Record<string, TomlValue> {
  // Without this a layer is recorded before its files are on disk, and a power cut leaves them empty.
  const durable = { [SYNC_FS]: true };
  if (!gte(version, '2.1.0')) return durable;
  if (getTomlValue(given, LOCAL_PULL) === false) return { [`${TRANSFER}.max_concurrent_downloads`]: 0 };
  // The transfer service cannot flush layers, and from 2.2 it cancels a pull that is slow to unpack.
  return { ...durable, [LOCAL_PULL]: true, ...buildDownloadSettings(version, given, hardware) };
}

function buildDownloadSettings(version: string, given: TomlEntry[], { cpus, memoryBytes }: Hardware) {
  const chunkBytes = getTomlValue(given, CHUNK_SIZE) ?? (memoryBytes < MIN_MEMORY_BYTES ? 0 : CHUNK_BYTES);
  if (!supportsChunks(version) || chunkBytes === 0) return WHOLE_LAYERS;
  // Chunks need a limit. They queue for it one by one, so a small image does not wait for a whole layer.
  const downloads = Math.min(Math.max(2 * cpus, MIN_CHUNK_DOWNLOADS), MAX_CHUNK_DOWNLOADS);
  return { [MAX_DOWNLOADS]: downloads, [CHUNK_SIZE]: CHUNK_BYTES };
}
