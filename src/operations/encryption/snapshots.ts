import { KwarmError } from '../../api/errors.js';
import { type EncryptionConfig, listMissingKeys, toKeyTable } from '../../api/formats/encryption-config.js';
import { ETCD_KEYS, parseSnapshotKeys } from '../../api/formats/etcd-store.js';
import { SECRET_KEYS } from '../../api/names.js';
import { readEach } from '../../aws/cloud.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import { readEncryption, readSnapshotKeys } from '../../content/encryption.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { ENCRYPTION_SECRET } from '../../state/encryption-secret.js';
import { listAbsentMembers } from './published.js';

/** `source` holds the snapshot: the cluster's `configBase`, or a deleted cluster's folder. */
export async function rejectUnreadableSnapshot(
  { configBase, members }: { configBase: S3Folder; members: string[] },
  source: S3Folder,
  snapshot: string,
): Promise<void> {
  const needed = await readSnapshotKeys(source, snapshot);
  if (listMissingKeys(needed, {}).length === 0) return;
  const published = (await readEncryption(configBase))?.state;
  const missing = listMissingKeys(needed, toKeyTable(published?.config));
  if (!published || missing.length > 0) {
    const isKept = (await source.keys(ETCD_KEYS.keptEncryption)).length > 0;
    throw new KwarmError(
      `The snapshot ${snapshot} needs keys that the cluster lacks: ${missing.join(', ')}. ` +
        `Add them to the encryptionconfig secret, ${published ? '' : 'set encryptionConfig: true, '}and update the cluster.` +
        (isKept ? ` The deleted cluster's keys are in ${source.url}/${ETCD_KEYS.keptEncryption}.` : ''),
    );
  }
  const absent = listAbsentMembers(published, members);
  if (absent.length > 0) {
    throw new KwarmError(
      `The snapshot ${snapshot} is encrypted, and ${absent.join(', ')} must first start with encryptionConfig. Replace each instance that was launched without it.`,
    );
  }
}

/** The snapshots that the stored keys can read and the wanted ones cannot, oldest first. */
export async function listStrandedSnapshots(
  configBase: S3Folder,
  stored: EncryptionConfig,
  wanted?: EncryptionConfig,
): Promise<{ stranded: string[]; isNewestStranded: boolean }> {
  const names = parseSnapshotKeys(await configBase.keys(ETCD_KEYS.snapshots)).map(({ name }) => name);
  const stranded = await readEach(names, async (name) => {
    const needed = await readSnapshotKeys(configBase, name);
    const canRead = (config?: EncryptionConfig): boolean => listMissingKeys(needed, toKeyTable(config)).length === 0;
    return canRead(stored) && !canRead(wanted) ? [name] : [];
  });
  return { stranded, isNewestStranded: stranded.at(-1) === names.at(-1) };
}

/**
 * A deletion removes the keys, and the snapshots that it keeps would be useless without them. The control plane's copy
 * comes first, since the store's may be lost, damaged or replaced.
 */
export async function keepKeysWithSnapshots(state: ClusterState, configBase: S3Folder): Promise<void> {
  const keys = await configBase.keys(ETCD_KEYS.snapshots);
  if (keys.length === 0) return;
  const config = (await readEncryption(configBase))?.state.config;
  // An interrupted deletion may have removed the control plane's copy since it kept it.
  if (!config && keys.includes(ETCD_KEYS.keptEncryption)) return;
  const text = config
    ? ENCRYPTION_SECRET.format(config)
    : (await state.store.read(state.key(SECRET_KEYS.encryptionconfig)))?.text;
  if (text !== undefined) await configBase.write(ETCD_KEYS.keptEncryption, text);
}
