import { KwarmError } from '../../api/errors.js';
import { findOwnControlPlane } from '../../api/formats/applied-kind.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { type EncryptionConfig, findKeys, IDENTITY } from '../../api/formats/encryption-config.js';
import { listMissingKeys, toKeyTable } from '../../api/formats/encryption-config.js';
import { readEncryptionConfig } from '../../api/reading/encryption-config.js';
import { readEncryption } from '../../content/encryption.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { ENCRYPTION_SECRET } from '../../state/encryption-secret.js';
import { readSecret, writeSecret } from '../../state/secrets.js';
import { connect } from '../connect.js';
import { parseStoredManifests } from '../manifests/load.js';
import { deleteSecret, readOneFile, type StoredSecret } from '../manifests/secrets.js';
import { type ClusterOptions, notify, openCluster } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import { rejectLostKeys } from './published.js';
import { listStrandedSnapshots } from './snapshots.js';

export interface KeyRemovalOptions extends ClusterOptions {
  /** Removes a key although snapshots need it. */
  abandonSnapshots?: boolean;
}

export async function storeEncryptionConfig(
  file: string,
  replace: boolean,
  options: KeyRemovalOptions,
): Promise<StoredSecret> {
  const state = await openCluster(options);
  const record = await state.read();
  const spec = parseStoredManifests(record.manifests)?.cluster.spec;
  if (spec?.eks) throw new KwarmError(`EKS runs the control plane of ${state.name}, and encrypts its data itself.`);
  const config = readEncryptionConfig(await readOneFile(file, 'the EncryptionConfiguration'));
  if (replace) await validateKeyRemoval(state, record, config, options);
  const outcome = await writeSecret(state, ENCRYPTION_SECRET, config, replace);
  if (findKeys(toKeyTable(config), 'secrets')[0] === IDENTITY)
    notify(options, ['This leaves Secrets unencrypted: it does not name secrets, or gives them identity first.']);
  if (!spec?.encryptionConfig) notify(options, ['It has no effect until the Cluster has encryptionConfig: true.']);
  return { cluster: state.name, outcome };
}

export async function deleteEncryptionConfig(options: KeyRemovalOptions): Promise<void> {
  const state = await openCluster(options);
  await validateKeyRemoval(state, await state.read(), undefined, options);
  await deleteSecret('encryptionconfig', options);
}

/** The store may have the only copy of a key, so this is checked now, and not only by the next update. */
async function validateKeyRemoval(
  state: ClusterState,
  record: ClusterRecord,
  wanted: EncryptionConfig | undefined,
  options: KeyRemovalOptions,
): Promise<void> {
  const applied = findOwnControlPlane(record.applied);
  const stored = await readSecret(state, ENCRYPTION_SECRET).catch((error: unknown) => {
    // One that is damaged holds no key, and must be removable.
    if (wanted || !(error instanceof KwarmError && error.message.includes(' is damaged: '))) throw error;
  });
  if (!applied || !stored || listMissingKeys(toKeyTable(stored), toKeyTable(wanted)).length === 0) return;
  const { configBase } = (await connect(state, record, applied, createWaitContext(options))).cloud;
  const published = await readEncryption(configBase);
  if (published) rejectLostKeys(published.state, wanted);

  const { stranded, isNewestStranded } = await listStrandedSnapshots(configBase, stored, wanted);
  if (stranded.length === 0) return;
  const which = `${stranded.length} of etcd's snapshots, up to ${stranded.at(-1) ?? ''}`;
  if (isNewestStranded)
    throw new KwarmError(`A key that this removes is needed by ${which}, which is the newest. Wait for the next one.`);
  if (!options.abandonSnapshots) {
    throw new KwarmError(
      `A key that this removes is needed by ${which}. Keep it until they have expired, or add --abandon-snapshots.`,
    );
  }
  notify(options, [`${which}, can be restored only if you put the removed key back.`]);
}
