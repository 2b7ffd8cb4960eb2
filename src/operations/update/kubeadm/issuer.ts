import { parse } from 'yaml';
import { checkIssuerChange } from '../../../api/checks/kubeadm/issuer.js';
import { fieldError } from '../../../api/finding.js';
import type { Authorities } from '../../../api/formats/authorities.js';
import type { Cluster, Manifests } from '../../../api/manifest.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import { listEtcdMembers } from '../../../api/settings/group.js';
import {
  listAcceptedIssuers,
  type AppliedIssuers,
  getDiscoveryStore,
  type IssuerFacts,
  getPrivateIssuer,
  getOidcProviderName,
  getIssuerPublication,
} from '../../../api/settings/issuer.js';
import { isMapping } from '../../../api/values/mapping.js';
import type { Cloud } from '../../../aws/cloud.js';
import { oidcProvider } from '../../../aws/iam/oidc-provider.js';
import { issuerDiscovery } from '../../../aws/s3/issuer-discovery.js';
import { managedFile, formatNodeConfigName } from '../../../aws/s3/managed-file.js';
import { ignoring } from '../../../clients/aws/error.js';
import { parseS3Url } from '../../../clients/aws/s3-url.js';
import type { Inventory } from '../../../engine/resource.js';

interface Issuers {
  facts: IssuerFacts;
  notices: string[];
}

/** Refuses a change of issuer that would break the tokens in use. */
export async function observeIssuers(
  manifests: Manifests,
  inventory: Inventory,
  cloud: Cloud,
  authorities?: Authorities,
): Promise<Issuers> {
  const applied: AppliedIssuers = {
    accepted: findAcceptedIssuers(inventory, manifests),
    publications: (inventory.get(issuerDiscovery.kind) ?? []).map(({ name, fields, outputs }) => ({
      store: name,
      issuer: String(fields.Issuer),
      isPublic: outputs.access === 'public',
    })),
    providers: (inventory.get(oidcProvider.kind) ?? []).map(({ name }) => name),
  };
  const storeRegion = await fetchStoreRegion(manifests.cluster, cloud);
  const facts = { storeRegion, publicKey: authorities?.serviceAccount.publicKey, applied };
  return { facts, notices: throwOnErrors([...checkIssuerChange(manifests, facts)]) };
}

/** The same for a preview, which takes `old` as applied. */
export function previewIssuers(old: Cluster | undefined, wanted: Manifests): Issuers {
  if (!old) return { facts: {}, notices: [] };
  const [accepted, publication] = [listAcceptedIssuers(old), getIssuerPublication(old)];
  const hasProvider = old.spec.serviceAccountIssuerDiscovery?.enableAWSOIDCProvider;
  const providers = hasProvider ? accepted.slice(0, 1).map(getOidcProviderName) : [];
  const facts = { applied: { accepted, publications: publication ? [publication] : [], providers } };
  return { facts, notices: throwOnErrors([...checkIssuerChange(wanted, facts)]) };
}

/** From the node config that a member would now be launched with. */
function findAcceptedIssuers(inventory: Inventory, { cluster, groups }: Manifests): string[] {
  const names = listEtcdMembers(groups).map(formatNodeConfigName);
  const file = inventory.get(managedFile.kind)?.find(({ name }) => names.includes(name));
  if (!file) return [];
  const issuers = ['controlPlane', 'components', 'kube-apiserver', 'flags', 'service-account-issuer'].reduce<unknown>(
    (value, key) => (isMapping(value) ? value[key] : undefined),
    parse(String(file.fields.Contents)),
  );
  return Array.isArray(issuers) ? issuers.map(String) : [getPrivateIssuer(cluster)];
}

/** The issuer's address holds the bucket's region, which need not be the cluster's. */
async function fetchStoreRegion(cluster: Cluster, { s3 }: Cloud): Promise<string | undefined> {
  const store = getDiscoveryStore(cluster);
  if (!store) return undefined;
  const Bucket = parseS3Url(store).bucket;
  const found = await ignoring(['NotFound', 'NoSuchBucket'], s3.headBucket({ Bucket }));
  const missing = `there is no bucket named ${Bucket}; create it`;
  if (!found) throwOnErrors([fieldError(cluster, 'serviceAccountIssuerDiscovery.discoveryStore', missing)]);
  return found?.BucketRegion;
}
