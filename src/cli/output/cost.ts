import { formatSeconds } from '../../api/values/units.js';
import type { Amount } from '../../operations/cost/amounts.js';
import type { ClusterCost } from '../../operations/cost/cluster-cost.js';
import type { PlanCost } from '../../operations/cost/plan-cost.js';
import type { PoolCost } from '../../operations/cost/pool-cost.js';
import { formatTable } from './result.js';

/** A plan's sentence names this many parts, the largest first. */
const MAX_PARTS = 5;

export function formatClusterCost(cost: ClusterCost): string {
  const { cluster, region, currency, monthly, monthlyAtLeast, lines, pools, notes } = cost;
  const rows = lines.map(({ group, use, item, count, monthly }) => [
    group ?? '-',
    use,
    item,
    count,
    formatAmount(monthly),
  ]);
  const total = `${monthly === null ? 'at least ' : ''}${formatAmount(monthlyAtLeast)}`;
  return [
    ...(rows.length > 0 ? [formatTable(['GROUP', 'USE', 'ITEM', 'COUNT', 'MONTHLY'], rows)] : []),
    ...(pools.length > 0 ? [formatPools(pools)] : []),
    `Cluster ${cluster} in ${region} costs ${total} ${currency} a month.\n`,
    notes.join('\n'),
  ].join('\n');
}

/** One paragraph. `quote` is for the parts that come from manifests or from AWS. */
export function formatPlanCost(cost: PlanCost, quote: (text: string) => string): string {
  const { currency, monthlyChange, lines, notes } = cost;
  if (monthlyChange === null)
    return ['Cost: the change is unknown.', ...notes.slice(0, MAX_PARTS).map(quote)].join(' ');
  const changes = new Map<string, number>();
  for (const { group, use, monthly } of lines) {
    const part = group === null ? use : quote(group);
    changes.set(part, (changes.get(part) ?? 0) + (monthly ?? 0));
  }
  const parts = [...changes]
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .map(([part, change]) => `${part} ${formatChange(change)}`);
  const more = parts.length > MAX_PARTS ? `, and ${parts.length - MAX_PARTS} more` : '';
  const detail = `${parts.slice(0, MAX_PARTS).join(', ')}${more}`;
  return [`Cost: ${formatChange(monthlyChange)} ${currency} a month at list prices (${detail}).`, ...notes].join(' ');
}

function formatPools(pools: PoolCost[]): string {
  return formatTable(
    ['POOL', 'STATE', 'PARKED', 'SPARE', 'MONTHLY', 'IF-RUNNING', 'WARMED-IN', 'ONE-REFRESH'],
    pools.map(({ group, state, parked, spareNodes, monthly, monthlyIfRunning, secondsToWarm, refresh }) => [
      group,
      state,
      parked,
      spareNodes,
      formatAmount(monthly),
      formatAmount(monthlyIfRunning),
      secondsToWarm === null ? '-' : formatSeconds(secondsToWarm),
      formatAmount(refresh),
    ]),
  );
}

function formatAmount(amount: Amount): string {
  if (amount === null) return 'unknown';
  return amount > 0 && amount < 0.01 ? '<0.01' : amount.toFixed(2);
}

function formatChange(amount: number): string {
  // A sum of cents may miss 0 by a binary fraction.
  return `${amount <= -0.005 ? '-' : '+'}${Math.abs(amount).toFixed(2)}`;
}
