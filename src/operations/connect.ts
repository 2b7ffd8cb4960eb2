import { GetCallerIdentityCommand } from '@aws-sdk/client-sts';
import { KwarmError } from '../api/errors.js';
import { AUTHORITIES_KEY, LISTINGS_FOLDER, poolKey, POOLS_FOLDER } from '../api/names.js';
import { SECRET_KEYS, SECRETS_FOLDER, TAGS } from '../api/names.js';
import { type Cloud, required } from '../aws/cloud.js';
import { awsClients } from '../clients/aws/clients.js';
import { S3Folder } from '../clients/aws/s3-folder.js';
import { systemClock, type WaitContext } from '../clients/clock.js';
import { HOOK_NAMES } from '../model/group/lifecycle-hooks.js';
import { createPoolSurges } from '../refresh/surges.js';
import { extractCaCertificate, ensureAuthorities } from '../state/authorities.js';
import type { ClusterState } from '../state/cluster-state.js';
import { DOCKER_SECRET } from '../state/docker-secret.js';
import { HUB_TOKEN, readSecret, type SecretFormat } from '../state/secrets.js';
import { formatStored } from '../state/stored-json.js';
import { getOwnBucketName } from './config-base.js';
import { createEncryptionPublisher } from './encryption/published.js';
import { readBundle } from './versions/installation.js';

export interface Connection {
  state: ClusterState;
  cloud: Cloud;
  account: string;
}

/** Refuses credentials for another account than the cluster's, where it would look as if nothing existed. */
export async function connect(
  state: ClusterState,
  record: { id: string; applied?: { account: string } },
  { region, configBase, eksName }: { region: string; configBase: string; eksName?: string },
  waits: WaitContext = { clock: systemClock },
): Promise<Connection> {
  const clients = awsClients(region, waits);
  const identity = await clients.sts.send(new GetCallerIdentityCommand({}));
  const account = required(identity.Account, 'the account');
  if (record.applied && record.applied.account !== account) {
    throw new KwarmError(
      `Cluster ${state.name} lives in account ${record.applied.account}, but the credentials are for ${account}. Check AWS_PROFILE.`,
    );
  }
  const folder = new S3Folder(clients.s3, configBase, waits);
  const toPublished = <T>(format: SecretFormat<T>) => {
    const read = () => readSecret(state, format).then((secret) => (secret ? format.format(secret) : undefined));
    return [format.name, { key: SECRET_KEYS[format.name], read }] as const;
  };
  const cloud: Cloud = {
    ...clients,
    clock: waits.clock,
    signal: waits.signal,
    onDelay: waits.onDelay,
    readCache: new Map(),
    region,
    clusterName: state.name,
    eksName,
    owner: { key: TAGS.clusterId, value: record.id },
    hookNames: HOOK_NAMES,
    configBase: folder,
    ownBucket: getOwnBucketName(record.id),
    readBundle,
    poolObjects: {
      folder: POOLS_FOLDER,
      listingsFolder: LISTINGS_FOLDER,
      key: poolKey,
    },
    poolSurges: createPoolSurges({ ...clients, configBase: folder, clock: waits.clock }, state.name),
    secrets: { folder: SECRETS_FOLDER, byName: new Map([toPublished(DOCKER_SECRET), toPublished(HUB_TOKEN)]) },
    encryption: createEncryptionPublisher(state),
    authorities: {
      key: AUTHORITIES_KEY,
      ensure: async () => formatStored(await ensureAuthorities(state)),
      parseCertificate: extractCaCertificate,
    },
  };
  return { state, cloud, account };
}
