import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { CRI_IMAGES } from '../../api/settings/containerd-keys.js';
import { dottedEntries, parseToml, tableEntries, getTomlValue } from '../../api/settings/containerd-toml.js';
import type { KubeletSettings } from '../../api/settings/kubelet.js';
import { parseQuantity, isThresholdOff } from '../../api/values/quantity.js';
import { formatBytes, GIB, MIB } from '../../api/values/units.js';
import type { LayerSize } from '../../assets/registry/inspection.js';
import type { Machines } from '../update/lookups/machines.js';
import { findImageVolume, type ImageVolume } from './image-volume.js';

/** In bytes. A layer that several images share counts once. */
export type ImageSizes = Omit<LayerSize, 'digest'>;

export interface DiskUse {
  volumeBytes: number;
  /** The images, the artifacts beside them and, on the root volume, the system and the memory of an instance that hibernates. */
  neededBytes: number;
  /** The use at which kubelet starts to collect images or to evict pods, whichever comes first. */
  limitBytes: number;
}

/** The use at which kubelet acts, as `share` of the filesystem less `freeBytes`. */
interface DiskThreshold {
  /** Absent for a full disk. */
  field?: 'imageGCHighThresholdPercent' | 'evictionHard';
  share: number;
  freeBytes: number;
}

type Filesystem = 'nodefs' | 'imagefs';

/** How much a volume can hold. */
export interface DiskRoom extends Pick<DiskUse, 'volumeBytes' | 'limitBytes'> {
  /** The lowest first. */
  thresholds: DiskThreshold[];
}

// Allowances, not measurements: boot partitions and the filesystem's own tables; the distribution and Kubernetes.
const FILESYSTEM_SHARE = 0.95;
const SYSTEM_BYTES = 4 * GIB;

export function sumLayerSizes(layers: LayerSize[]): ImageSizes {
  const distinct = [...new Map(layers.map((layer) => [layer.digest, layer])).values()];
  const sum = (field: keyof ImageSizes): number => distinct.reduce((bytes, layer) => bytes + layer[field], 0);
  return { compressed: sum('compressed'), unpacked: sum('unpacked'), leastUnpacked: sum('leastUnpacked') };
}

/** The memory that a Hibernated pool's instances save to the root volume. Zero if EC2 was not asked. */
export function getHibernationBytes(group: ResolvedGroup, machines?: Machines): number {
  if (!group.hibernates) return 0;
  return Math.max(...group.machineTypes.map((name) => machines?.types.get(name)?.memoryMiB ?? 0)) * MIB;
}

/**
 * Gives an error if even the images' minimum size does not fit, and a notice if only the estimate does not.
 * `artifactBytes` is what artifacts take of the same volume.
 */
export function checkDisk(
  group: ResolvedGroup,
  sizes: ImageSizes,
  memoryBytes: number,
  artifactBytes = 0,
): { disk?: DiskUse; findings: Finding[] } {
  const volume = findImageVolume(group);
  if (!volume) {
    const message = 'whether the images fit could not be checked, since `volumes` does not name their device';
    return { findings: [fieldNotice(group.manifest, 'volumeMounts', message)] };
  }
  const isRoot = volume.device === undefined;
  const overheadBytes =
    getSystemBytes(volume, memoryBytes) + artifactBytes + (keepsLayers(group) ? sizes.compressed : 0);
  const neededBytes = overheadBytes + sizes.unpacked;
  const room = measureDisk(group, volume, isRoot ? ['nodefs', 'imagefs'] : ['imagefs']);
  const disk = { volumeBytes: room.volumeBytes, neededBytes, limitBytes: room.limitBytes };
  if (neededBytes <= room.limitBytes) return { disk, findings: [] };

  const isCertain = overheadBytes + sizes.leastUnpacked > room.limitBytes;
  const artifacts = artifactBytes > 0 ? `${isRoot ? ',' : ' and'} ${formatBytes(artifactBytes)} of artifacts` : '';
  const subject = `the images${artifacts}${isRoot ? ' and the system' : ''}`;
  const message = `${subject} ${isCertain ? 'need' : 'may need'} about ${formatBytes(neededBytes)}, ${describeShortage(room, neededBytes)}`;
  return { disk, findings: [(isCertain ? fieldError : fieldNotice)(group.manifest, volume.fields.size, message)] };
}

/** What the system, and the memory of an instance that hibernates, take of a volume. */
export function getSystemBytes({ device }: ImageVolume, memoryBytes: number): number {
  return device === undefined ? SYSTEM_BYTES + memoryBytes : 0;
}

/** `filesystems` are what the volume is to kubelet. */
export function measureDisk(group: ResolvedGroup, { size }: ImageVolume, filesystems: Filesystem[]): DiskRoom {
  const toBytes = ({ share, freeBytes }: DiskThreshold): number =>
    Math.floor(size * GIB * FILESYSTEM_SHARE * share - freeBytes);
  const thresholds = listDiskThresholds(group.kubelet, filesystems).sort((a, b) => toBytes(a) - toBytes(b));
  return { volumeBytes: size * GIB, limitBytes: Math.max(Math.min(...thresholds.map(toBytes)), 0), thresholds };
}

/** Completes "... need about 20 GiB, ". */
export function describeShortage({ volumeBytes, limitBytes, thresholds }: DiskRoom, neededBytes: number): string {
  const requiredBytes = Math.max(
    ...thresholds.map(({ share, freeBytes }) => (neededBytes + freeBytes) / share / FILESYSTEM_SHARE),
  );
  const [field, limit] = [thresholds[0]?.field, formatBytes(limitBytes)];
  const action = field === 'evictionHard' ? 'evicts pods' : 'collects images';
  const effect = field ? `kubelet ${action} from ${limit} (kubelet.${field})` : `there is room for ${limit}`;
  const advice = Number.isFinite(requiredBytes)
    ? `make it at least ${Math.ceil(requiredBytes / GIB)}, plus what pods write`
    : 'change that';
  return `but on ${volumeBytes / GIB} GiB ${effect}; ${advice}`;
}

/** containerd keeps each compressed layer beside its unpacked copy, unless it is told not to. */
function keepsLayers(group: ResolvedGroup): boolean {
  const { configOverride = '', configAdditions = {} } = group.containerd;
  const entries = [...tableEntries(parseToml(configOverride)), ...dottedEntries(configAdditions)];
  return getTomlValue(entries, `${CRI_IMAGES}.discard_unpacked_layers`) !== true;
}

/** Where images and pods share a volume, the signals of both filesystems apply. */
function listDiskThresholds(
  { imageGCHighThresholdPercent, evictionHard }: KubeletSettings,
  filesystems: Filesystem[],
): DiskThreshold[] {
  const thresholds = filesystems
    .flatMap((name) => evictionHard[`${name}.available`] ?? [])
    .filter((text) => !isThresholdOff(text));
  const evictions = thresholds.map((text): DiskThreshold =>
    text.endsWith('%')
      ? { field: 'evictionHard', share: 1 - parseFloat(text) / 100, freeBytes: 0 }
      : { field: 'evictionHard', share: 1, freeBytes: parseQuantity(text) },
  );
  const share = imageGCHighThresholdPercent / 100;
  const collection: DiskThreshold = { field: 'imageGCHighThresholdPercent', share, freeBytes: 0 };
  return [...(filesystems.includes('imagefs') ? [collection] : []), ...evictions, { share: 1, freeBytes: 0 }];
}
