import { KwarmError } from '../api/errors.js';
import { AUTHORITIES_KEY, CONTROL_PLANE_FOLDERS, POOLS_FOLDER, REPORTS_FOLDER, SECRETS_FOLDER } from '../api/names.js';
import type { Cloud } from '../aws/cloud.js';
import { NODE_FOLDER } from '../aws/collect-garbage.js';
import { bucket } from '../aws/s3/bucket.js';
import { ISSUER_RECORDS } from '../aws/s3/issuer-discovery.js';
import { hasCode, ignoring } from '../clients/aws/error.js';
import { type ClusterState, KOPS_MARKER, kopsConflictError } from '../state/cluster-state.js';
import { readCopy, formatRestoreCommand } from '../state/copy.js';
import { createS3Store } from '../state/s3-store.js';
import { formatStored } from '../state/stored-json.js';
import { isStateFolder } from './config-base.js';

/** A `configBase` serves one cluster, since each cluster deletes the objects there that it does not use. */

const OWNER_KEY = 'kwarm-owner.json';

/** The folders under `configBase` that kwarm writes to. */
const FOLDERS = [
  NODE_FOLDER,
  ISSUER_RECORDS,
  ...[POOLS_FOLDER, REPORTS_FOLDER, ...Object.values(CONTROL_PLANE_FOLDERS)].map((folder) => `${folder}/`),
];

/** Refuses a `configBase` that is missing or someone else's. Returns whether it is claimed for this cluster. */
export async function validateConfigBase(
  { configBase, ownBucket, owner }: Cloud,
  state: ClusterState,
): Promise<boolean> {
  if (configBase.bucket === ownBucket) return bucketExists(configBase);
  const [kops, marker] = await Promise.all([configBase.read(KOPS_MARKER), configBase.read(OWNER_KEY)]);
  if (kops) throw kopsConflictError(`${configBase.url} holds the state of a kOps cluster`);
  if (marker?.text.includes(owner.value)) return true;
  if (marker || ((await readCopy(createS3Store(configBase)))?.id ?? owner.value) !== owner.value) {
    throw new KwarmError(
      `${configBase.url} serves another kwarm cluster. If that is yours and its state store was lost, run \`${formatRestoreCommand(state, configBase.url)}\`. Otherwise give this one a configBase of its own.`,
    );
  }
  const present = await configBase.subfolders().catch((error: unknown) => {
    if (!hasCode(error, 'NoSuchBucket')) throw error;
    throw new KwarmError(
      `The bucket of ${configBase.url} does not exist. Create it, or remove configBase to have kwarm make one.`,
    );
  });
  // In the cluster's own folder of the state store, a secret may have been stored already.
  const needed = isStateFolder(configBase.url, state) ? FOLDERS : [...FOLDERS, `${SECRETS_FOLDER}/`];
  const taken = present.map((name) => `${name}/`).filter((folder) => needed.includes(folder));
  if (taken.length === 0) return false;
  throw new KwarmError(
    `${configBase.url} already has objects under ${taken.join(', ')}, where kwarm writes and deletes. Give the cluster an empty configBase.`,
  );
}

/** kwarm's own bucket is made ahead of the plan's other changes, so that the state is copied before anything is billed. */
export async function claimConfigBase(cloud: Cloud, state: ClusterState): Promise<void> {
  const { configBase, ownBucket, owner } = cloud;
  if (configBase.bucket === ownBucket) {
    await bucket.create(ownBucket, { BlockPublicAccess: true, Tags: { [owner.key]: owner.value } }, cloud);
    return;
  }
  const marker = formatStored({ formatVersion: 1, cluster: cloud.clusterName, id: owner.value });
  if (!(await createS3Store(configBase).write(OWNER_KEY, marker))) await validateConfigBase(cloud, state);
}

export async function ownsConfigBase({ configBase, ownBucket, owner }: Cloud): Promise<boolean> {
  return configBase.bucket === ownBucket || Boolean((await configBase.read(OWNER_KEY))?.text.includes(owner.value));
}

export async function bucketExists(configBase: Cloud['configBase']): Promise<boolean> {
  return (await ignoring(['NoSuchBucket'], configBase.subfolders())) !== undefined;
}

/** Removes what kwarm wrote to a `configBase` that the cluster holds, but for the copy of the state, and nothing else. */
export async function releaseConfigBase({ configBase }: Cloud): Promise<void> {
  // kOps also writes to `pki/`, and may have been pointed here since, so only kwarm's file there is removed.
  for (const folder of FOLDERS) {
    await configBase.remove(AUTHORITIES_KEY.startsWith(folder) ? [AUTHORITIES_KEY] : await configBase.keys(folder));
  }
  await configBase.remove([OWNER_KEY]);
}
