import pLimit from 'p-limit';
import { KwarmError } from '../../api/errors.js';
import { regionPartition } from '../../api/settings/partition.js';
import type { Cloud } from '../../aws/cloud.js';
import { SECOND, withTimeout } from '../../clients/clock.js';
import type { Item, Product } from './items.js';
import { applyTiers, findPrice, type Price } from './price.js';

/** By the products' names. */
export type PriceList = ReadonlyMap<string, Price>;

/** What one item costs a month, or else why that is not known. */
export type ItemCost = { monthly: number; missing?: undefined } | { monthly: null; missing: string };

/** The Pricing API throttles a few requests a second. */
const CONCURRENCY = 4;

export function getCurrency(region: string): string {
  return { aws: 'USD', 'aws-us-gov': 'USD', 'aws-cn': 'CNY', 'aws-eusc': 'EUR' }[regionPartition(region).name];
}

/** Asks once for each distinct thing. It rejects if the list cannot be read, but not if the list lacks a price. */
export async function readPriceList(items: Item[], cloud: Cloud, timeoutMs: number): Promise<PriceList> {
  const products = items.flatMap((item) => (item.rule === 'unknown' ? [] : item.charges.map(({ product }) => product)));
  if (products.length === 0) return new Map();
  const { region, clock, onDelay } = cloud;
  const endpointRegion = findEndpointRegion(region);
  const { createProductLister } = await import('../../clients/aws/pricing.js');
  const queries = new Map(products.map((product) => [getQueryKey(product), product]));
  const late = new KwarmError(
    `pricing:GetProducts in ${endpointRegion} gave no answer within ${timeoutMs / SECOND} s. Check that this network can reach it.`,
  );
  // After one request has failed, the others must not keep the process waiting.
  const done = new AbortController();
  const answers = await withTimeout(cloud, timeoutMs, late, (limited) => {
    const signal = AbortSignal.any([limited, done.signal]);
    const list = createProductLister(endpointRegion, cloud.sts.config.credentials, { clock, onDelay, signal });
    return pLimit(CONCURRENCY).map(queries, async ([key, { service, attributes }]) => {
      signal.throwIfAborted();
      return [key, await list(service, { regionCode: region, locationType: 'AWS Region', ...attributes })] as const;
    });
  }).finally(() => done.abort());
  const documents = new Map(answers);
  return new Map(
    [...new Map(products.map((product) => [product.name, product]))].map(([name, product]) => [
      name,
      findPrice(product, documents.get(getQueryKey(product)) ?? [], getCurrency(region)),
    ]),
  );
}

export function priceItem(item: Item, prices: PriceList): ItemCost {
  if (item.rule === 'unknown') return { monthly: null, missing: item.reason };
  const amounts: number[] = [];
  for (const { product, quantity } of item.charges) {
    const price = prices.get(product.name) ?? { missing: `the price of ${product.name} was not read` };
    if ('missing' in price) return { monthly: null, missing: price.missing };
    amounts.push(applyTiers(price.tiers, quantity));
  }
  if (item.rule === 'sum') return { monthly: amounts.reduce((sum, amount) => sum + amount, 0) };
  return { monthly: item.rule === 'lowest' ? Math.min(...amounts) : Math.max(...amounts) };
}

/** Each endpoint has the prices of its whole partition, so this only picks a near one. */
function findEndpointRegion(region: string): string {
  const { name } = regionPartition(region);
  if (name === 'aws-us-gov')
    throw new KwarmError("AWS's price list has no endpoint in GovCloud, and no other accepts GovCloud's credentials.");
  if (name === 'aws-cn') return 'cn-northwest-1';
  if (name === 'aws-eusc') return 'eusc-de-east-1';
  if (region.startsWith('eu-')) return 'eu-central-1';
  return region.startsWith('ap-') ? 'ap-south-1' : 'us-east-1';
}

function getQueryKey({ service, attributes }: Product): string {
  return JSON.stringify([service, attributes]);
}
