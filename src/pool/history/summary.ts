import { type Launch, measureWarming } from './launch.js';
import type { ScaleOut } from './scale-out.js';

export interface ScaleOutSummary {
  /** Those that are no longer pending: the sum of the next three. */
  count: number;
  warm: number;
  cold: number;
  /** These are neither warm nor cold here, and have no time. */
  neverReady: number;
  /** The share of `count` that was warm. */
  hitRate: number | null;
  /** Of the seconds to Ready, where Auto Scaling's part of them is known. */
  medianSeconds: number | null;
  p95Seconds: number | null;
}

export interface PoolSizing {
  /** The least `warmPool.minSize` with which each scale-out would have found a parked instance. */
  coveringPoolSize: number;
  /** How long the pool takes to replace an instance. */
  refillSeconds: number;
  /** No instance of the group warmed in the period. */
  isRefillAssumed: boolean;
}

const ASSUMED_REFILL_SECONDS = 600;

export function summarize(scaleOuts: ScaleOut[]): ScaleOutSummary {
  const settled = scaleOuts.filter(({ outcome }) => outcome !== 'pending');
  const entered = settled.filter(({ outcome }) => outcome !== 'never-ready');
  const warm = entered.filter(({ start }) => start === 'warm').length;
  const seconds = entered.flatMap(({ timedFrom, secondsToReady }) =>
    timedFrom === 'agent' ? [] : (secondsToReady ?? []),
  );
  return {
    count: settled.length,
    warm,
    cold: entered.length - warm,
    neverReady: settled.length - entered.length,
    hitRate: settled.length > 0 ? warm / settled.length : null,
    medianSeconds: findPercentile(seconds, 50) ?? null,
    p95Seconds: findPercentile(seconds, 95) ?? null,
  };
}

/**
 * For one group. Each scale-out leaves a gap in the pool until its replacement has parked, so the pool must be as large
 * as the most gaps that were open at once. A launch that failed is left out, since the next one met the same need.
 */
export function sizePool(scaleOuts: ScaleOut[], launches: Launch[]): PoolSizing {
  const measured = findPercentile(
    launches.flatMap((launch) => measureWarming(launch) ?? []),
    95,
  );
  const refillSeconds = Math.ceil(measured ?? ASSUMED_REFILL_SECONDS);
  const times = scaleOuts.flatMap(({ outcome, at }) => (outcome === 'never-ready' ? [] : at)).sort((a, b) => a - b);
  let [oldest, coveringPoolSize] = [0, 0];
  for (const [index, time] of times.entries()) {
    while (time - (times[oldest] ?? time) > refillSeconds * 1000) oldest++;
    coveringPoolSize = Math.max(coveringPoolSize, index - oldest + 1);
  }
  return { coveringPoolSize, refillSeconds, isRefillAssumed: measured === undefined };
}

/** By nearest rank, so that it is a time that one of them took. */
function findPercentile(values: number[], percent: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}
