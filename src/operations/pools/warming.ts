import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import { PULL_DEADLINE_MINUTES } from '../../api/names.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { getHookLimit, MAX_HOOK_TIMEOUTS, type WarmPool } from '../../api/settings/warm-pool.js';
import { formatSeconds } from '../../api/values/units.js';
import type { Bandwidth } from '../../aws/compute/machine-type.js';
import { adviseThroughput, type DiskLoad, estimateTransfer, findSlowest, type TransferEstimate } from './throughput.js';

/** The time to write the artifacts and every layer, compressed and unpacked. All else only adds to it. */
export interface WarmingEstimate extends TransferEstimate {
  /** After this long, the instance is abandoned. Absent without the hook. */
  limitSeconds?: number;
}

const PULL_LIMIT_SECONDS = PULL_DEADLINE_MINUTES * 60;

/** Booting, downloading and decompressing are not in the estimate, so this share of the limit is already close. */
const WARNING_SHARE = 0.5;

/** `leastBytes` is certain, where `bytes` is an estimate. */
export function checkWarming(
  group: ResolvedGroup,
  pool: WarmPool,
  writes: (DiskLoad & { leastBytes: number })[],
  bandwidth: Bandwidth,
): { warming?: WarmingEstimate; findings: Finding[] } {
  const slowest = findSlowest(writes, bandwidth);
  if (!slowest) return { findings: [] };
  const { volume, leastBytes, estimatedSeconds, throughputMiBPerSecond } = slowest;
  const estimate = { estimatedSeconds, throughputMiBPerSecond };
  if (!pool.enableLifecycleHook) return { warming: estimate, findings: [] };

  const limitSeconds = Math.min(getHookLimit(pool), PULL_LIMIT_SECONDS);
  const warming = { ...estimate, limitSeconds };
  if (estimatedSeconds <= limitSeconds * WARNING_SHARE) return { warming, findings: [] };

  const report =
    estimateTransfer(volume, leastBytes, bandwidth).estimatedSeconds > limitSeconds ? fieldError : fieldNotice;
  const facts =
    `writing the content at ${throughputMiBPerSecond} MiB/s takes an estimated ${formatSeconds(estimatedSeconds)}, ` +
    `and an instance is abandoned after ${formatSeconds(limitSeconds)}`;
  if (limitSeconds < PULL_LIMIT_SECONDS) {
    const message = `${facts} (${MAX_HOOK_TIMEOUTS} timeouts); raise this to ${PULL_LIMIT_SECONDS / MAX_HOOK_TIMEOUTS} or more`;
    return { warming, findings: [report(group.manifest, 'warmPool.lifecycleHookTimeout', message)] };
  }
  const { field, advice } = adviseThroughput(slowest, bandwidth);
  return { warming, findings: [report(group.manifest, field, `${facts}; ${advice}`)] };
}
