import pLimit from 'p-limit';
import type { AwsClients } from '../clients/aws/clients.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import type { WaitContext } from '../clients/clock.js';
import type { Fields, Resource } from '../engine/resource.js';
import type { PoolSurges } from '../pool/size.js';

/** One cluster's view of one AWS region, for one inventory and the apply that follows it. */
export interface Cloud extends AwsClients, WaitContext {
  /** A copy of a Cloud shares it. To see what has changed since, use `withEmptyCache`. */
  readCache: ReadCache;
  region: string;
  clusterName: string;
  /** The EKS cluster that the groups join, if EKS runs the control plane. */
  eksName?: string;
  /** The tag that marks what the cluster owns. */
  owner: { key: string; value: string };
  /** The lifecycle hooks that are kwarm's. Others on its groups are left alone. */
  hookNames: string[];
  configBase: S3Folder;
  /** The name of the bucket that kwarm makes where the user gives none. */
  ownBucket: string;
  /** One of kwarm's own programs, by its key under `configBase`. */
  readBundle(key: string): Promise<Uint8Array>;
  /** Where the objects of each group's pool are under `configBase`. */
  poolObjects: {
    folder: string;
    listingsFolder: string;
    key(folder: 'content' | 'workloads' | 'refreshes', group: string): string;
  };
  /** The refreshes that may be holding pools above their stated sizes. */
  poolSurges: PoolSurges;
  /** The secrets that nodes may be given, each as the state store holds it. */
  secrets: { folder: string; byName: Map<string, { key: string; read(): Promise<string | undefined> }> };
  /** The state store's encryption keys, and the control plane's copy of them. */
  encryption: {
    key: string;
    describe(cloud: Cloud): Promise<{ Keys: string[]; UpToDate: boolean } | undefined>;
    publish(cloud: Cloud): Promise<void>;
  };
  /** The certificate authorities, as the state store holds them. */
  authorities: { key: string; ensure(): Promise<string>; parseCertificate(text: string): string };
}

/** What each `cachedRead` has returned so far. Nothing in it expires. */
export type ReadCache = Map<(cloud: Cloud) => unknown, unknown>;

export type AwsResource<F extends Fields> = Resource<Cloud, F>;

const READ_CONCURRENCY = 8;

/** A read that several kinds of resource share. It is made once for each `readCache`. */
export function cachedRead<T>(read: (cloud: Cloud) => T): (cloud: Cloud) => T {
  return (cloud) => {
    if (!cloud.readCache.has(read)) cloud.readCache.set(read, read(cloud));
    return cloud.readCache.get(read) as T;
  };
}

export function withEmptyCache(cloud: Cloud): Cloud {
  return { ...cloud, readCache: new Map() };
}

/** For what AWS can only describe one at a time. */
export async function readEach<T, R>(items: T[], read: (item: T) => Promise<R[]>): Promise<R[]> {
  return (await pLimit(READ_CONCURRENCY).map(items, read)).flat();
}

/** The SDK types every field of an answer as optional. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`AWS's answer lacks ${what}`);
  return value;
}
