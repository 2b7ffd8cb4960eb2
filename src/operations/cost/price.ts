import { tryParseJson } from '../../api/values/json.js';
import { isMapping } from '../../api/values/mapping.js';
import type { Product } from './items.js';

/** Reads a product's price from the documents that GetProducts gives. */

/** The price of each unit from `from` up to `to`. */
interface Tier {
  from: number;
  to: number;
  perUnit: number;
}

export type Price = { tiers: Tier[] } | { missing: string };

/** Such as `APN1-`. Ireland's has no digit, and most of us-east-1's usage types have none at all. */
const REGION_PREFIX = /^(EU|[A-Z]+\d+)-/;

/** Several documents may describe the product, as long as they agree. */
export function findPrice(product: Product, documents: string[], currency: string): Price {
  const { name, usageType, unit } = product;
  const parsed = documents.map(tryParseJson);
  // It may be the very one that is wanted.
  if (!parsed.every(isMapping)) return { missing: `AWS's price list has a damaged entry for ${name}` };
  const prices = parsed
    .filter((document) => usageType === undefined || getUsageType(document) === usageType)
    .flatMap((document) => listValues(getMember(document, 'terms', 'OnDemand')))
    .map((term) => parseTiers(term, unit, currency));
  const [tiers, ...others] = prices;
  if (prices.length === 0) return { missing: `AWS's price list has no price for ${name}` };
  if (others.some((other) => JSON.stringify(other) !== JSON.stringify(tiers)))
    return { missing: `AWS's price list has ${prices.length} entries for ${name}, and they differ` };
  if (!tiers) return { missing: `AWS's price list has no price for ${name} in ${currency} per ${unit}` };
  // Nothing that kwarm asks for is free. The list has 0 for what is not sold that way.
  return tiers.some(({ perUnit }) => perUnit > 0) ? { tiers } : { missing: `AWS's price list gives 0 for ${name}` };
}

export function applyTiers(tiers: Tier[], quantity: number): number {
  return tiers.reduce((sum, { from, to, perUnit }) => sum + Math.max(Math.min(quantity, to) - from, 0) * perUnit, 0);
}

/** Undefined unless the term prices every quantity, in this unit and currency. */
function parseTiers(term: unknown, unit: string, currency: string): Tier[] | undefined {
  const dimensions = listValues(getMember(term, 'priceDimensions'));
  const tiers = dimensions
    .map((dimension) => ({
      from: parseAmount(getMember(dimension, 'beginRange')),
      to: parseAmount(getMember(dimension, 'endRange')),
      perUnit: parseAmount(getMember(dimension, 'pricePerUnit', currency)),
    }))
    .sort((a, b) => a.from - b.from);
  const isInUnit = dimensions.every((each) => normalizeUnit(getMember(each, 'unit')) === normalizeUnit(unit));
  const isWhole =
    tiers.at(-1)?.to === Infinity &&
    tiers.every(({ from, perUnit }, index) => from === (tiers[index - 1]?.to ?? 0) && Number.isFinite(perUnit));
  return isInUnit && isWhole ? tiers : undefined;
}

/** The list spells one unit in several ways: io2's storage is in `GB-month`, and the other types' in `GB-Mo`. */
function normalizeUnit(unit: unknown): string {
  return String(unit)
    .toLowerCase()
    .replace(/-month$/, '-mo');
}

function parseAmount(value: unknown): number {
  if (value === 'Inf') return Infinity;
  return typeof value === 'string' && /^\d+(\.\d+)?$/.test(value) ? Number(value) : NaN;
}

function getUsageType(document: unknown): string {
  return String(getMember(document, 'product', 'attributes', 'usagetype')).replace(REGION_PREFIX, '');
}

function getMember(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => (isMapping(parent) ? parent[key] : undefined), value);
}

function listValues(value: unknown): unknown[] {
  return isMapping(value) ? Object.values(value) : [];
}
