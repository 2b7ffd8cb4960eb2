import { STSClient } from '@aws-sdk/client-sts';
import { regionPartition } from '../../api/settings/partition.js';
import { checkedClient } from './checked-client.js';
import type { CredentialsProvider } from './credentials.js';

export interface EksTokenRequest {
  region: string;
  eksName: string;
  /** Pass a client's `config.credentials`, which are cached until they are about to expire. */
  credentials: CredentialsProvider;
}

const PREFIX = 'k8s-aws-v1.';

/**
 * A bearer token for an EKS cluster's API, as `aws eks get-token` makes it: a signed GetCallerIdentity call, which EKS
 * sends. It lasts 15 minutes, or until the credentials expire. EKS asks STS about each new one, so reuse it a while.
 */
export async function createEksToken({ region, eksName, credentials }: EksTokenRequest): Promise<string> {
  // EKS sends the call only to STS's public names, so an endpoint that is configured here does not count.
  const hostname = `sts.${region}.${regionPartition(region).domain}`;
  const request = {
    method: 'GET',
    protocol: 'https:',
    hostname,
    path: '/',
    query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
    headers: { host: hostname, 'x-k8s-aws-id': eksName },
  };
  const signer = await checkedClient('sts', new STSClient({ region, credentials })).config.signer();
  const { query = {} } = await (signer as Signer & Presigner).presign(request, { expiresIn: 60 });
  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return PREFIX + Buffer.from(`https://${hostname}/?${pairs.join('&')}`).toString('base64url');
}

type Signer = Awaited<ReturnType<STSClient['config']['signer']>>;
type Request = Parameters<Signer['sign']>[0];

/** The SDK types its SigV4 signer by the one method that a client needs. */
interface Presigner {
  presign(request: Request, options: { expiresIn: number }): Promise<Request>;
}
