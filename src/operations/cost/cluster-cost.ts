import { getAppliedKind } from '../../api/formats/applied-kind.js';
import type { Cloud } from '../../aws/cloud.js';
import { listResources } from '../../aws/resources.js';
import { SECOND } from '../../clients/clock.js';
import { type Inventory, readInventory } from '../../engine/resource.js';
import { getControlPlane } from '../access/api-access.js';
import type { ClusterOptions } from '../options.js';
import { connectToInspect } from '../pools/inspect.js';
import { type Amount, sumAmounts, sumKnownAmounts } from './amounts.js';
import { type GroupFootprint, PRICED_RESOURCES, readFootprint } from './footprint.js';
import { type CostLine, describeMissingPrices, listItemNotes, priceUsage } from './lines.js';
import { readNetworkDefaults } from './network.js';
import { type PoolCost, pricePool } from './pool-cost.js';
import { getCurrency, readPriceList } from './price-list.js';
import { listRunningItems, listUsage, type Usage } from './usage.js';
import { readWarmingTimes } from './warming-times.js';

/** What `get cost` shows. */
export interface ClusterCost {
  cluster: string;
  region: string;
  currency: string;
  monthly: Amount;
  /** The sum of the lines whose price is known. */
  monthlyAtLeast: number;
  lines: CostLine[];
  pools: PoolCost[];
  /** Why an amount is unknown, and what the amounts leave out. */
  notes: string[];
}

const TIMEOUT_MS = 60 * SECOND;

const LEFT_OUT = [
  'These are On-Demand list prices for Linux, without discounts, Savings Plans, reservations or tax.',
  'Traffic is left out, also through NAT gateways and load balancers. So are S3, ECR, CloudWatch and CPU credits, and the volumes and load balancers that workloads make.',
];

/** Prices what AWS has now, which may differ from the stored manifests. */
export async function getClusterCost(options: ClusterOptions): Promise<ClusterCost> {
  const { cloud, applied } = await connectToInspect(options);
  const resources = listResources(getAppliedKind(applied)).filter((resource) => PRICED_RESOURCES.includes(resource));
  const [inventory, warmingTimes] = await Promise.all([readInventory(resources, cloud), readWarmingTimes(cloud)]);
  const cost = await priceInventory(inventory, warmingTimes, cloud);
  return { ...cost, notes: [...cost.notes, ...getControlPlane(applied).costNotes] };
}

export async function priceInventory(
  inventory: Inventory,
  warmingTimes: Map<string, number[]>,
  cloud: Cloud,
): Promise<ClusterCost> {
  const footprint = await readFootprint(inventory, cloud);
  const network = await readNetworkDefaults(footprint.groups, cloud);
  const usage = listUsage(footprint, network);
  const withPool = footprint.groups.flatMap(({ pool, ...group }) =>
    pool ? { ...group, pool, runningItems: listRunningItems(group, network) } : [],
  );
  // The comparison and the refresh need the prices of running instances, even where all are stopped.
  const needed = usage.concat(
    withPool.flatMap(({ name, pool, runningItems }) =>
      pool.size > 0 ? runningItems.map((item): Usage => ({ group: name, use: 'parked', item, count: pool.size })) : [],
    ),
  );
  const items = needed.map(({ item }) => item);
  const prices = await readPriceList(items, cloud, TIMEOUT_MS);
  const lines = usage.map((each) => priceUsage(each, prices));
  const pools = withPool.map((group) =>
    pricePool({ ...group, warmingTimes: warmingTimes.get(group.name) ?? [] }, lines, prices),
  );
  const amounts = lines.map(({ monthly }) => monthly);
  return {
    cluster: cloud.clusterName,
    region: cloud.region,
    currency: getCurrency(cloud.region),
    monthly: sumAmounts(amounts),
    monthlyAtLeast: sumKnownAmounts(amounts),
    lines,
    pools,
    notes: [
      ...describeMissingPrices(needed, prices),
      ...describeUnmeasured(pools),
      ...footprint.groups.flatMap(describeStaleTypes),
      ...listItemNotes(usage),
      ...LEFT_OUT,
    ],
  };
}

function describeStaleTypes({ name, staleTypes }: GroupFootprint): string[] {
  if (staleTypes.length === 0) return [];
  return [
    `Until a rolling update, ${name} still runs ${staleTypes.join(', ')}. Those instances count as their replacements.`,
  ];
}

function describeUnmeasured(pools: PoolCost[]): string[] {
  const names = pools
    .filter(({ parked, secondsToWarm }) => parked > 0 && secondsToWarm === null)
    .map(({ group }) => group);
  if (names.length === 0) return [];
  return [
    `The cost of a refresh is unknown for ${names.join(', ')}: no instance has reported how long it took to warm.`,
  ];
}
