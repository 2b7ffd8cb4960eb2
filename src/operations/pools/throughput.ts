import { getMaxIops } from '../../api/checks/volumes.js';
import type { Path } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { Volume } from '../../api/settings/volumes.js';
import { formatSeconds, MIB } from '../../api/values/units.js';
import type { Bandwidth } from '../../aws/compute/machine-type.js';
import { GP3_BASELINE } from '../cost/items.js';
import type { Machines } from '../update/lookups/machines.js';
import type { ImageVolume } from './image-volume.js';

/** So much to read from, or write to, one volume. */
export interface DiskLoad {
  volume: ImageVolume;
  bytes: number;
}

export interface TransferEstimate {
  estimatedSeconds: number;
  /** The volume's, or the instance's limit for EBS where that is lower. */
  throughputMiBPerSecond: number;
}

/** An instance holds its maximum for this long, at least once a day. Then it falls to its baseline. */
const BURST_SECONDS = 1800;
/** What gp3 includes, and its limits. */
const GP3 = { ...GP3_BASELINE, maxThroughput: 2000, iopsPerMiB: 4 };
/** A smaller gain is not worth a change. */
const MIN_GAIN = 1.25;

/** The lowest of the group's instance types. What EC2 was not asked, or does not say, is infinite. */
export function findBandwidth({ machineTypes }: ResolvedGroup, machines?: Machines): Bandwidth {
  const findLowest = (limit: keyof Bandwidth): number =>
    Math.floor(Math.min(...machineTypes.map((name) => machines?.types.get(name)?.bandwidth[limit] ?? Infinity)));
  return {
    ebsBaseline: findLowest('ebsBaseline'),
    ebsMaximum: findLowest('ebsMaximum'),
    network: findLowest('network'),
  };
}

export function estimateTransfer(volume: Volume, bytes: number, bandwidth: Bandwidth): TransferEstimate {
  const burst = Math.min(getVolumeThroughput(volume), bandwidth.ebsMaximum);
  const inBurst = Math.min(bytes / MIB, burst * BURST_SECONDS);
  const seconds = inBurst / burst + (bytes / MIB - inBurst) / Math.min(burst, bandwidth.ebsBaseline);
  return { estimatedSeconds: Math.ceil(seconds), throughputMiBPerSecond: burst };
}

/** Volumes work side by side, so the slowest decides. */
export function findSlowest<L extends DiskLoad>(loads: L[], bandwidth: Bandwidth): (L & TransferEstimate) | undefined {
  return loads
    .map((load) => ({ ...load, ...estimateTransfer(load.volume, load.bytes, bandwidth) }))
    .sort((a, b) => b.estimatedSeconds - a.estimatedSeconds)[0];
}

/** The field that would speed this load up, and what to do with it. */
export function adviseThroughput({ volume, bytes }: DiskLoad, bandwidth: Bandwidth): { field: Path; advice: string } {
  const current = getVolumeThroughput(volume);
  const highest = Math.floor(Math.min(GP3.maxThroughput, getMaxIops('gp3', volume.size) / GP3.iopsPerMiB));
  // Without EC2's word on the instance, the advice stops where IOPS begin to cost.
  const usable = Number.isFinite(bandwidth.ebsMaximum) ? bandwidth.ebsMaximum : GP3.iops / GP3.iopsPerMiB;
  const throughput = Math.min(highest, usable);
  if (throughput < current * MIN_GAIN) {
    return bandwidth.ebsMaximum < Math.max(highest, current)
      ? {
          field: ['machineType'],
          advice: `it allows ${bandwidth.ebsMaximum} MiB/s to EBS, so only another type would help`,
        }
      : {
          field: volume.fields.throughput,
          advice: "more may not help, so check the instance type's limit for EBS first",
        };
  }
  const iops = Math.max(volume.type === 'gp3' ? (volume.iops ?? 0) : 0, GP3.iops, throughput * GP3.iopsPerMiB);
  const better: Volume = { ...volume, type: 'gp3', throughput, iops };
  const isGp3 = volume.type === 'gp3';
  const change = isGp3 ? `set this to ${throughput}` : `use gp3 with a throughput of ${throughput}`;
  const moreIops = iops > Math.max(isGp3 ? (volume.iops ?? 0) : 0, GP3.iops) ? ` and ${iops} IOPS` : '';
  const time = formatSeconds(estimateTransfer(better, bytes, bandwidth).estimatedSeconds);
  return {
    field: isGp3 ? volume.fields.throughput : volume.fields.type,
    advice: `for ${time}, ${change}${moreIops}, which AWS charges for on each instance, parked or not (a plan shows how much)`,
  };
}

/** In MiB/s. Only gp3 states it; that of the other types follows from their size or IOPS. */
function getVolumeThroughput({ type, size, iops = 0, throughput }: Volume): number {
  if (throughput !== undefined) return throughput;
  if (type === 'gp2') return size <= 170 ? 128 : 250;
  return type === 'standard' ? 40 : Math.min(iops / 4, 1000);
}
