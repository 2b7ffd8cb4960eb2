import { type Amount, multiplyAmount, sumAmounts } from './amounts.js';
import type { GroupFootprint } from './footprint.js';
import { HOURS_PER_MONTH, type Item } from './items.js';
import type { CostLine } from './lines.js';
import { priceItem, type PriceList } from './price-list.js';

export interface PoolCost {
  group: string;
  state: NonNullable<GroupFootprint['pool']>['state'];
  parked: number;
  spareNodes: number;
  /** For the parked instances and the spare nodes. */
  monthly: Amount;
  /** For the same number of instances, all running. */
  monthlyIfRunning: Amount;
  /** The median of what its instances have reported. Null if none has. */
  secondsToWarm: number | null;
  /** For replacing every parked instance once. */
  refresh: Amount;
}

export interface PoolFacts extends Required<Pick<GroupFootprint, 'name' | 'spare' | 'pool'>> {
  /** What one of its instances is charged for while it runs. */
  runningItems: Item[];
  warmingTimes: number[];
}

/** EC2 and EBS charge by the second, but for no less than this. */
const MIN_BILLED_SECONDS = 60;
/** A small pool's refresh costs less than a cent. */
const REFRESH_DECIMALS = 4;

export function pricePool(
  { name, spare, pool, runningItems, warmingTimes }: PoolFacts,
  lines: CostLine[],
  prices: PriceList,
): PoolCost {
  const sumLines = (use: CostLine['use']): Amount =>
    sumAmounts(lines.filter((line) => line.group === name && line.use === use).map(({ monthly }) => monthly));
  // Nothing parked costs nothing, whatever its price.
  const running = pool.size > 0 ? runningItems.map((item) => priceItem(item, prices).monthly) : [];
  const secondsToWarm = findMedian(warmingTimes);
  // Each new instance runs while it warms, beside the old one that it replaces.
  const months = (pool.size * Math.max(secondsToWarm ?? 0, MIN_BILLED_SECONDS)) / (HOURS_PER_MONTH * 3600);
  const refresh = multiplyAmount(sumAmounts(running, REFRESH_DECIMALS), months, REFRESH_DECIMALS);
  return {
    group: name,
    state: pool.state,
    parked: pool.size,
    spareNodes: spare,
    monthly: sumAmounts([sumLines('parked'), sumLines('spare')]),
    monthlyIfRunning: sumAmounts([...running.map((each) => multiplyAmount(each, pool.size)), sumLines('spare')]),
    secondsToWarm,
    refresh: secondsToWarm === null && pool.size > 0 ? null : refresh,
  };
}

function findMedian(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [lower, upper] = [sorted[Math.ceil(sorted.length / 2) - 1], sorted[Math.floor(sorted.length / 2)]];
  return lower === undefined || upper === undefined ? null : (lower + upper) / 2;
}
