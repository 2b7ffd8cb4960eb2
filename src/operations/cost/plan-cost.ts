import { errorMessage, rethrowIfFatal } from '../../api/errors.js';
import type { Cloud } from '../../aws/cloud.js';
import { SECOND } from '../../clients/clock.js';
import type { Plan } from '../../engine/plan.js';
import type { Existing, Inventory } from '../../engine/resource.js';
import { sameValue, UNKNOWN } from '../../engine/values.js';
import { type Amount, sumAmounts } from './amounts.js';
import { PRICED_RESOURCES, readFootprint } from './footprint.js';
import { type CostLine, describeMissingPrices, listItemNotes, priceUsage } from './lines.js';
import { readNetworkDefaults } from './network.js';
import { getCurrency, readPriceList } from './price-list.js';
import { listUsage, mergeUsage, type Usage } from './usage.js';

/** How a plan changes the monthly cost. */
export interface PlanCost {
  currency: string;
  monthlyChange: Amount;
  /** Only what changes. `count` and `monthly` are negative for what goes. */
  lines: CostLine[];
  notes: string[];
}

/** A network that cannot reach the price list holds up a plan for this long. */
const TIMEOUT_MS = 5 * SECOND;

const PRICED_KINDS = new Set(PRICED_RESOURCES.map(({ kind }) => kind));

/** There is no `cost` where nothing priced changes. A failure is a notice, since a plan is of use without its cost. */
export async function pricePlan(
  { plan, inventory, cloud }: { plan: Plan<Cloud>; inventory: Inventory; cloud: Cloud },
  vpcId?: string,
): Promise<{ cost?: PlanCost; notices: string[] }> {
  const currency = getCurrency(cloud.region);
  let usage: Usage[] = [];
  try {
    usage = await diffUsage(plan, inventory, cloud, vpcId);
    if (usage.length === 0) return { notices: [] };
    const items = usage.map(({ item }) => item);
    // A retry is not worth a message of its own, where giving up is only a notice.
    const prices = await readPriceList(items, { ...cloud, onDelay: undefined }, TIMEOUT_MS);
    const lines = usage.map((each) => priceUsage(each, prices));
    const notes = [...describeMissingPrices(usage, prices), ...listItemNotes(usage)];
    const monthlyChange = sumAmounts(lines.map(({ monthly }) => monthly));
    return { cost: { currency, monthlyChange, lines, notes }, notices: [] };
  } catch (error) {
    rethrowIfFatal(cloud, error);
    const lines = usage.map((each) => priceUsage(each, new Map()));
    return {
      cost: { currency, monthlyChange: null, lines, notes: [] },
      notices: [`The change in cost is unknown. ${errorMessage(error)}`],
    };
  }
}

/** Each step reads more from AWS, and is taken only if the one before it has found a difference. */
async function diffUsage(plan: Plan<Cloud>, inventory: Inventory, cloud: Cloud, vpcId?: string): Promise<Usage[]> {
  if (![...plan.tasks, ...plan.removals].some(({ change }) => change && PRICED_KINDS.has(change.kind))) return [];
  const before = await readFootprint(inventory, cloud);
  const after = await readFootprint(predictInventory(plan), cloud, inventory);
  if (sameValue(before, after)) return [];
  const network = await readNetworkDefaults([...before.groups, ...after.groups], cloud, vpcId);
  const removed = listUsage(before, network).map((usage) => ({ ...usage, count: -usage.count }));
  const changes = mergeUsage([...removed, ...listUsage(after, network)]);
  // An instance costs the same whether it serves or is spare.
  return mergeUsage(changes.map((usage) => ({ ...usage, use: 'serving' }))).length > 0 ? changes : [];
}

/** The priced resources that exist once the plan is applied. */
function predictInventory({ tasks }: Plan<Cloud>): Inventory {
  const inventory = new Map<string, Existing[]>([...PRICED_KINDS].map((kind) => [kind, []]));
  for (const { task, existing, change } of tasks) {
    const resources = inventory.get(task.resource.kind);
    if (!resources) continue;
    const fields = Object.entries({ ...existing?.fields, ...change?.fields }).filter(([, value]) => value !== null);
    resources.push({
      name: task.name,
      fields: Object.fromEntries(fields),
      outputs: existing?.outputs ?? { id: UNKNOWN },
    });
  }
  return inventory;
}
