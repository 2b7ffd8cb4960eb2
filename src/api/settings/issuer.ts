import type { Cluster } from '../manifest.js';
import { withoutTrailingSlash } from '../values/mirror.js';
import { resolveClusterRanges } from './cluster-ranges.js';
import { getClusterRegion } from './cluster.js';
import { regionPartition } from './partition.js';

/** Who signs service accounts' tokens, as the tokens and their verifiers name it. */

/** A folder that holds an issuer's documents. */
export interface IssuerPublication {
  store: string;
  issuer: string;
  /** False if the user's own issuer, such as a CDN, is in front of a private bucket. */
  isPublic: boolean;
}

/** What a cluster has now. */
export interface AppliedIssuers {
  /** The first is the one that signs. Empty before there is a control plane. */
  accepted: string[];
  publications: IssuerPublication[];
  /** The names of its IAM OIDC providers. */
  providers: string[];
}

export interface IssuerFacts {
  /** The region of `discoveryStore`'s bucket. Offline it is taken to be the cluster's. */
  storeRegion?: string;
  /** PEM, once it has been made. */
  publicKey?: string;
  applied?: AppliedIssuers;
}

/** The manifest's settings with those facts applied. */
export interface ResolvedIssuer {
  privateUrl: string;
  publicUrl: string | undefined;
  /** The signing issuer comes first. */
  accepted: string[];
  publication: IssuerPublication | undefined;
  /** The token audiences that AWS should accept. */
  audiences: string[];
  hasProvider: boolean;
  publicKey: string | undefined;
  applied: AppliedIssuers;
}

export const DEFAULT_AUDIENCE = 'amazonaws.com';

export function resolveIssuer(cluster: Cluster, { storeRegion, publicKey, applied }: IssuerFacts = {}): ResolvedIssuer {
  return {
    privateUrl: getPrivateIssuer(cluster),
    publicUrl: getPublicIssuer(cluster, storeRegion),
    accepted: listAcceptedIssuers(cluster, storeRegion),
    publication: getIssuerPublication(cluster, storeRegion),
    audiences: listAwsAudiences(cluster),
    hasProvider: cluster.spec.serviceAccountIssuerDiscovery?.enableAWSOIDCProvider ?? false,
    publicKey,
    applied: applied ?? { accepted: [], publications: [], providers: [] },
  };
}

export function getDiscoveryStore({ spec }: Cluster): string | undefined {
  const store = spec.serviceAccountIssuerDiscovery?.discoveryStore;
  return store && withoutTrailingSlash(store);
}

/** kubeadm's default issuer, which only the cluster itself can reach. */
export function getPrivateIssuer(cluster: Cluster): string {
  return `https://kubernetes.default.svc.${resolveClusterRanges(cluster).dnsDomain}`;
}

/** Undefined where there is only the private one. */
export function getPublicIssuer(cluster: Cluster, storeRegion = getClusterRegion(cluster)): string | undefined {
  const store = getDiscoveryStore(cluster);
  return cluster.spec.kubeAPIServer?.serviceAccountIssuer ?? (store && toHttpsUrl(store, storeRegion));
}

/** The signing issuer comes first. The private one always stays, so that adding a public issuer breaks no token. */
export function listAcceptedIssuers(cluster: Cluster, storeRegion?: string): string[] {
  const privateIssuer = getPrivateIssuer(cluster);
  const others = cluster.spec.kubeAPIServer?.additionalServiceAccountIssuers ?? [];
  return [...new Set([getPublicIssuer(cluster, storeRegion) ?? privateIssuer, ...others, privateIssuer])];
}

export function getIssuerPublication(cluster: Cluster, storeRegion?: string): IssuerPublication | undefined {
  const [store, issuer] = [getDiscoveryStore(cluster), getPublicIssuer(cluster, storeRegion)];
  if (!store || !issuer) return undefined;
  return { store, issuer, isPublic: issuer === toHttpsUrl(store, storeRegion ?? getClusterRegion(cluster)) };
}

export function getJwksUrl(issuer: string): string {
  return `${withoutTrailingSlash(issuer)}/openid/v1/jwks`;
}

/** How IAM names an issuer. */
export function getOidcProviderName(issuer: string): string {
  return issuer.replace(/^https:\/\//, '');
}

export function listAwsAudiences({ spec }: Cluster): string[] {
  return [...new Set([DEFAULT_AUDIENCE, ...(spec.serviceAccountIssuerDiscovery?.additionalAudiences ?? [])])].sort();
}

function toHttpsUrl(store: string, region: string): string {
  const [bucket = '', ...path] = store.replace(/^s3:\/\//, '').split('/');
  const host = `s3.${region}.${regionPartition(region).domain}`;
  // S3's certificate covers one label before its own name, so no bucket with a dot.
  return `https://${[...(bucket.includes('.') ? [host, bucket] : [`${bucket}.${host}`]), ...path].join('/')}`;
}
