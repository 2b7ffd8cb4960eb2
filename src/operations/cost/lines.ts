import { type Amount, multiplyAmount } from './amounts.js';
import { priceItem, type PriceList } from './price-list.js';
import type { Usage, Use } from './usage.js';

export interface CostLine {
  /** Null for what belongs to the cluster as a whole. */
  group: string | null;
  use: Use;
  item: string;
  count: number;
  /** For all `count` of them. */
  monthly: Amount;
}

/** Each line is rounded, and totals are the sums of lines, so that a table adds up. */
export function priceUsage({ group, use, item, count }: Usage, prices: PriceList): CostLine {
  return { group, use, item: item.name, count, monthly: multiplyAmount(priceItem(item, prices).monthly, count) };
}

/** A sentence for each price that is missing. */
export function describeMissingPrices(usage: Usage[], prices: PriceList): string[] {
  const sentences = usage.flatMap(({ group, item }) => {
    const { missing } = priceItem(item, prices);
    if (missing === undefined) return [];
    return item.rule === 'unknown'
      ? `The cost of ${group ?? 'the cluster'}'s ${item.name} is unknown: ${missing}.`
      : `${missing}.`;
  });
  return [...new Set(sentences)];
}

export function listItemNotes(usage: Usage[]): string[] {
  return [...new Set(usage.flatMap(({ item }) => item.note ?? []))];
}
