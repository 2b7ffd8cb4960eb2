import { type Finding, fieldNotice } from '../../api/finding.js';
import type { Architecture } from '../../api/names.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { getArtifactFolder } from '../../api/settings/warm-content.js';
import type { WarmPool } from '../../api/settings/warm-pool.js';
import type { WakeOutlook } from '../capacity/check.js';
import type { Machines } from '../update/lookups/machines.js';
import { checkArtifactDisks, sumArtifactSizes } from './artifact-disk.js';
import type { CheckedArtifact } from './artifacts.js';
import { checkDisk, type DiskUse, getHibernationBytes, sumLayerSizes } from './disk.js';
import { checkFirstRead, type FirstReadEstimate } from './first-read.js';
import { findImageVolume, findVolume } from './image-volume.js';
import type { CheckedImage } from './images.js';
import { type DiskLoad, findBandwidth } from './throughput.js';
import { checkWarming, type WarmingEstimate } from './warming.js';

/** Sizes are absent for what could not be read, and the estimates then leave it out. */
export interface PoolReport {
  name: string;
  architecture: Architecture;
  architectureFrom: 'ec2' | 'machineType';
  images: { download: string; compressedBytes?: number; estimatedUnpackedBytes?: number }[];
  artifacts: CheckedArtifact[];
  /** These are absent where the content is on no EBS volume of the group's. */
  disk?: DiskUse;
  warming?: WarmingEstimate;
  firstRead?: FirstReadEstimate;
  /** Absent where AWS was not asked, or did not say. */
  wake?: WakeOutlook;
}

interface PoolUnderCheck {
  group: ResolvedGroup;
  pool: WarmPool;
  architecture: Architecture;
  machines?: Machines;
}

/** Whether a pool's content fits its disks, and how long they take to write and to read it. */
export function assessPool(
  subject: PoolUnderCheck,
  images: CheckedImage[],
  artifacts: CheckedArtifact[],
): { report: PoolReport; findings: Finding[] } {
  const { group, pool, architecture, machines } = subject;
  const sizes = sumLayerSizes(images.flatMap(({ layers = [] }) => layers));
  const [memoryBytes, bandwidth] = [getHibernationBytes(group, machines), findBandwidth(group, machines)];
  const volume = findImageVolume(group);
  const besideImages = sumArtifactSizes(group, artifacts, volume);
  const { disk, findings: onDisk } = checkDisk(group, sizes, memoryBytes, besideImages);

  const reads = {
    artifacts: listArtifactLoads(group, artifacts),
    images: volume ? [{ volume, bytes: sizes.unpacked }] : [],
  };
  const stored = sizes.compressed + besideImages;
  const writes = [
    ...(volume ? [{ volume, bytes: stored + sizes.unpacked, leastBytes: stored + sizes.leastUnpacked }] : []),
    ...reads.artifacts.map((load) => ({ ...load, leastBytes: load.bytes })),
  ];
  const { warming, findings: onTime } = checkWarming(group, pool, writes, bandwidth);
  const { firstRead, findings: onRead } = checkFirstRead(group, reads, bandwidth);
  const report: PoolReport = {
    name: group.name,
    architecture,
    architectureFrom: machines ? 'ec2' : 'machineType',
    images: images.map(({ download, layers }) => {
      const imageSizes = layers && sumLayerSizes(layers);
      return { download, compressedBytes: imageSizes?.compressed, estimatedUnpackedBytes: imageSizes?.unpacked };
    }),
    artifacts,
    disk,
    warming,
    firstRead,
  };
  const sized = artifacts.filter(({ bytes }) => bytes !== undefined);
  return {
    report,
    findings: [
      ...images.flatMap(({ problem }) => problem?.finding ?? []),
      ...onDisk,
      ...checkArtifactDisks(group, sized, memoryBytes),
      ...onTime,
      ...onRead,
      ...checkHook(subject),
    ],
  };
}

/** One for each artifact, with the size of all that share its volume. */
function listArtifactLoads(group: ResolvedGroup, artifacts: CheckedArtifact[]): DiskLoad[] {
  return artifacts.flatMap((artifact) => {
    const volume = findVolume(group, getArtifactFolder(artifact));
    return volume ? { volume, bytes: sumArtifactSizes(group, artifacts, volume) } : [];
  });
}

function checkHook({ group, pool }: PoolUnderCheck): Finding[] {
  if (pool.enableLifecycleHook || pool.additionalImages.length === 0) return [];
  const message = `without the hook, AWS does not wait for an instance of ${group.name} to pull its images; set this to true`;
  return [fieldNotice(group.manifest, 'warmPool.enableLifecycleHook', message)];
}
