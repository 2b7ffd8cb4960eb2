import { GetAWSDefaultServiceQuotaCommand, GetServiceQuotaCommand } from '@aws-sdk/client-service-quotas';
import { ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import type { WaitContext } from '../clock.js';
import { checkedClient } from './checked-client.js';
import { awsConfig } from './config.js';
import type { CredentialsProvider } from './credentials.js';
import { ignoring } from './error.js';
import { createRetryStrategy } from './retries.js';

/** Gives the value of one of EC2's quotas, by its code. */
export type QuotaReader = (code: string) => Promise<number>;

/** The context's signal ends every request. */
export function createQuotaReader(region: string, credentials: CredentialsProvider, waits: WaitContext): QuotaReader {
  const config = { ...awsConfig(region, createRetryStrategy(waits)), credentials };
  const client = checkedClient('servicequotas', new ServiceQuotasClient(config));
  const options = { abortSignal: waits.signal };
  return async (QuotaCode) => {
    const request = { ServiceCode: 'ec2', QuotaCode };
    const applied = await ignoring(
      ['NoSuchResourceException'],
      client.send(new GetServiceQuotaCommand(request), options),
    );
    const { Quota } = applied ?? (await client.send(new GetAWSDefaultServiceQuotaCommand(request), options));
    if (Quota?.Value === undefined) throw new Error(`Service Quotas gives no value for ${QuotaCode}`);
    return Quota.Value;
  };
}
