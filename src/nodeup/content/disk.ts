import { stat, statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { KubeletSettings } from '../../api/settings/kubelet.js';
import { isThresholdOff, thresholdAmount } from '../../api/values/quantity.js';
import { formatBytes, GIB } from '../../api/values/units.js';
import { hasErrno } from '../../clients/errno.js';

/** What kubelet calls the filesystem of its own folder, and that of the images. They are often one. */
export type FilesystemRole = 'nodefs' | 'imagefs';

/** By the names of kubelet's eviction signals: bytes, and inodes. */
export type Space = Record<'available' | 'inodesFree', number>;

export interface Filesystem {
  device: number;
  capacity: Space;
  free: Space;
}

export interface DiskOptions {
  settings: Pick<KubeletSettings, 'evictionHard' | 'evictionSoft'>;
  paths: Record<FilesystemRole, string>;
  measure(path: string): Promise<Filesystem>;
}

export interface Room {
  free: Space;
  /** How far a download stays from kubelet's thresholds. */
  margin: Space;
  /** Gives the figures if there is no room left. */
  shortage: string | undefined;
}

const ROLES = ['nodefs', 'imagefs'] as const;
const SIGNALS = ['available', 'inodesFree'] as const;
const MARGIN_SHARE = 0.02;
const MAX_MARGIN: Space = { available: GIB, inodesFree: 50_000 };

/** The instance's disks, as kubelet's eviction manager sees them. */
export class Disk {
  constructor(private readonly options: DiskOptions) {}

  /** The room for downloads on one of kubelet's filesystems. */
  findRoom(role: FilesystemRole, margins = 1): Promise<Room> {
    return this.findRoomAt(this.options.paths[role], margins);
  }

  /** The room on the filesystem of any folder. */
  async findRoomAt(path: string, margins = 1): Promise<Room> {
    const { device, capacity, free } = await this.options.measure(path);
    const roles = await this.findRoles(device);
    const toMargin = (signal: keyof Space): number => Math.min(capacity[signal] * MARGIN_SHARE, MAX_MARGIN[signal]);
    const margin = { available: toMargin('available'), inodesFree: toMargin('inodesFree') };
    // Some filesystems count no inodes.
    const shortages = SIGNALS.filter((signal) => capacity[signal] > 0).flatMap((signal) => {
      const threshold = this.findThreshold(roles, signal, capacity[signal]);
      const needed = (threshold?.amount ?? 0) + margin[signal] * margins;
      if (free[signal] >= needed) return [];
      const format = signal === 'available' ? formatBytes : (count: number) => `${Math.ceil(count)} inodes`;
      const why = threshold ? ` to stay clear of ${threshold.setting}` : '';
      return `${path} has ${format(free[signal])} free of ${format(capacity[signal])}, and needs ${format(needed)}${why}`;
    });
    return { free, margin, shortage: shortages[0] };
  }

  /** Whether this folder is on the filesystem of the images. */
  async hasImages(path: string): Promise<boolean> {
    return (await this.findRoles((await this.options.measure(path)).device)).includes('imagefs');
  }

  /** Why kubelet would evict pods, if it would once a join has written its files. Half the margin allows for those. */
  async findPressure(): Promise<string | undefined> {
    const shortage = (await this.findRoom('nodefs', 0.5)).shortage ?? (await this.findRoom('imagefs', 0.5)).shortage;
    return (
      shortage && `The Node would be under disk pressure: ${shortage}. Raise the volume's size, or hold less content`
    );
  }

  /** None for a filesystem that kubelet does not watch. */
  private async findRoles(device: number): Promise<FilesystemRole[]> {
    const { options } = this;
    const filesystems = await Promise.all(ROLES.map((role) => options.measure(options.paths[role])));
    return ROLES.filter((_, index) => filesystems[index]?.device === device);
  }

  /** The one that kubelet meets first. */
  private findThreshold(
    roles: readonly FilesystemRole[],
    signal: keyof Space,
    capacity: number,
  ): { amount: number; setting: string } | undefined {
    const thresholds = (['evictionHard', 'evictionSoft'] as const).flatMap((field) =>
      roles.flatMap((role) => {
        const text = this.options.settings[field]?.[`${role}.${signal}`];
        if (text === undefined || isThresholdOff(text)) return [];
        return { amount: thresholdAmount(text, capacity), setting: `kubelet.${field} ${role}.${signal}<${text}` };
      }),
    );
    return thresholds.sort((a, b) => b.amount - a.amount)[0];
  }
}

/** The filesystem that has this path, or will have it: kubelet's folder is made only on joining. */
export async function measureFilesystem(path: string): Promise<Filesystem> {
  try {
    const [{ dev }, { bsize, blocks, bavail, files, ffree }] = await Promise.all([stat(path), statfs(path)]);
    return {
      device: dev,
      capacity: { available: blocks * bsize, inodesFree: files },
      free: { available: bavail * bsize, inodesFree: ffree },
    };
  } catch (error) {
    if (!hasErrno(error, 'ENOENT')) throw error;
    return measureFilesystem(dirname(path));
  }
}
