import { stringify } from 'smol-toml';
import { parseMinorVersion } from '../../api/settings/cluster.js';
import {
  CRI_IMAGES,
  CRI_RUNTIME,
  downgradeKey,
  isUnder,
  MAX_DOWNLOADS,
  SYNC_FS,
  type TomlValue,
} from '../../api/settings/containerd-keys.js';
import { CNI_FOLDERS, dottedEntries, type TomlEntry } from '../../api/settings/containerd-toml.js';

/**
 * Every containerd from 1.7 takes these, and from 2.1 either makes it pull without the transfer service. Layers are on
 * disk before they are recorded, and each has a connection of its own. Chunks would need a later containerd than EKS's.
 */
const PULL_SETTINGS = { [SYNC_FS]: true, [MAX_DOWNLOADS]: 0 };

/** The machine images of this minor release and later have never had containerd 1. */
const FIRST_MINOR_WITH_FORMAT_3 = 34;

/**
 * The TOML that nodeadm lays over its own config.toml. nodeadm takes text that names one of format 3's tables as that
 * format, and fails on it with containerd 1. Other text counts as format 2, which it has to migrate on every boot.
 */
export function formatContainerdConfig(additions: Record<string, TomlValue>, kubernetesVersion?: string): string {
  const entries = dottedEntries({ ...PULL_SETTINGS, ...additions }).filter(({ path }) => path.join() !== 'version');
  const mayBeOld = kubernetesVersion !== undefined && parseMinorVersion(kubernetesVersion) < FIRST_MINOR_WITH_FORMAT_3;
  const needsFormat3 = entries.some(({ path }) =>
    [CRI_IMAGES, CRI_RUNTIME].some((table) => isUnder(downgradeKey(path, 2), table)),
  );
  const format = mayBeOld && !needsFormat3 ? 2 : 3;
  const lines = entries.map(withOneCniFolder).map(({ path, value }) => {
    const key = downgradeKey(path, format).map((name) => (/^\w+$/.test(name) ? name : JSON.stringify(name)));
    return [key.join('.'), stringify({ value }).trim().replace('value = ', '')] as const;
  });
  // Of two spellings of one key, the later stays.
  return [...new Map(lines)].map(([key, value]) => `${key} = ${value}\n`).join('');
}

/** nodeadm sets `bin_dir`, and containerd refuses `bin_dirs` beside it. */
function withOneCniFolder({ path, value }: TomlEntry): TomlEntry {
  return isUnder(path, CNI_FOLDERS) && Array.isArray(value)
    ? { path: path.with(-1, 'bin_dir'), value: value[0] ?? '' }
    : { path, value };
}
