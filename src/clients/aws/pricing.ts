import { paginateGetProducts, PricingClient } from '@aws-sdk/client-pricing';
import type { WaitContext } from '../clock.js';
import { checkedClient } from './checked-client.js';
import { awsConfig } from './config.js';
import type { CredentialsProvider } from './credentials.js';
import { collect } from './paging.js';
import { createRetryStrategy } from './retries.js';

/** Gives the JSON document of each of a service's products that has all these attributes. */
export type ProductLister = (service: string, attributes: Record<string, string>) => Promise<string[]>;

/** `endpointRegion` must be one of the few that serve the price list. The context's signal ends every request. */
export function createProductLister(
  endpointRegion: string,
  credentials: CredentialsProvider,
  waits: WaitContext,
): ProductLister {
  const config = { ...awsConfig(endpointRegion, createRetryStrategy(waits)), credentials };
  const client = checkedClient('pricing', new PricingClient(config));
  return (ServiceCode, attributes) => {
    const Filters = Object.entries(attributes).map(([Field, Value]) => ({ Type: 'TERM_MATCH' as const, Field, Value }));
    const request = { ServiceCode, Filters, FormatVersion: 'aws_v1' };
    const pages = paginateGetProducts({ client }, request, { abortSignal: waits.signal });
    // The SDK wraps each document in an object that stands for its text.
    return collect(pages, ({ PriceList }) => (PriceList as object[] | undefined)?.map(String));
  };
}
