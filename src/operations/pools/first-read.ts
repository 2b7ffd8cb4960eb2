import { type Finding, fieldNotice } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { formatBytes, formatSeconds, MIB } from '../../api/values/units.js';
import type { Bandwidth } from '../../aws/compute/machine-type.js';
import { adviseThroughput, type DiskLoad, findSlowest, type TransferEstimate } from './throughput.js';

/** A stopped instance wakes with an empty page cache, so its first pod reads everything from EBS. */
export interface FirstReadEstimate extends TransferEstimate {
  /** The artifacts or, in a pool that has none, the images. */
  subject: 'artifacts' | 'images';
  bytes: number;
  /** To stream as much from S3 into memory. Absent for images, and where EC2 was not asked for the network's speed. */
  streamingSeconds?: number;
}

const WARNING_SECONDS = 60;
/** The fastest that Run:ai's Model Streamer has been reported to read from S3: 15 GB in 4.9 s. */
const MAX_STREAMING_MIB = 2900;

export function checkFirstRead(
  group: ResolvedGroup,
  loads: Record<FirstReadEstimate['subject'], DiskLoad[]>,
  bandwidth: Bandwidth,
): { firstRead?: FirstReadEstimate; findings: Finding[] } {
  const subject = loads.artifacts.length > 0 ? 'artifacts' : 'images';
  const slowest = findSlowest(loads[subject], bandwidth);
  if (!slowest) return { findings: [] };
  const { bytes, estimatedSeconds, throughputMiBPerSecond } = slowest;
  const canStream = subject === 'artifacts' && Number.isFinite(bandwidth.network);
  const streamingSeconds = canStream
    ? Math.ceil(bytes / MIB / Math.min(bandwidth.network, MAX_STREAMING_MIB))
    : undefined;
  const firstRead = { subject, bytes, estimatedSeconds, throughputMiBPerSecond, streamingSeconds } as const;
  // A pod reads all of its weights, but seldom all of its image.
  if (subject === 'images' || estimatedSeconds <= WARNING_SECONDS) return { firstRead, findings: [] };

  const { field, advice } = adviseThroughput(slowest, bandwidth);
  const streaming =
    streamingSeconds !== undefined && streamingSeconds < estimatedSeconds
      ? `. Streaming them from S3 would beat this disk, at about ${formatSeconds(streamingSeconds)}`
      : '';
  const message = `reading ${formatBytes(bytes)} of artifacts at wake takes an estimated ${formatSeconds(estimatedSeconds)} at ${throughputMiBPerSecond} MiB/s; ${advice}${streaming}`;
  return { firstRead, findings: [fieldNotice(group.manifest, field, message)] };
}
