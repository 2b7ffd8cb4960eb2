import { KwarmError } from '../../api/errors.js';
import { type EncryptionConfig, formatKeyName, keepWriters } from '../../api/formats/encryption-config.js';
import { listMissingKeys, toKeyTable } from '../../api/formats/encryption-config.js';
import { changeState, type EncryptionState, getNextStep } from '../../api/formats/encryption-state.js';
import { listNeededKeys } from '../../api/formats/encryption-state.js';
import { ETCD_KEYS } from '../../api/formats/etcd-store.js';
import { SECRET_KEYS } from '../../api/names.js';
import { ownedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, required } from '../../aws/cloud.js';
import { readEncryption, updateEncryption } from '../../content/encryption.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { ENCRYPTION_SECRET } from '../../state/encryption-secret.js';
import { readSecret } from '../../state/secrets.js';

/** How the stored encryptionconfig secret reaches the control plane. */
export function createEncryptionPublisher(state: ClusterState): Cloud['encryption'] {
  return {
    key: ETCD_KEYS.encryption,
    async describe({ configBase }) {
      const config = (await readEncryption(configBase))?.state.config;
      if (!config) return undefined;
      const stored = await state.store.read(state.key(SECRET_KEYS.encryptionconfig));
      return { Keys: listKeyNames(config), UpToDate: stored?.text === ENCRYPTION_SECRET.format(config) };
    },
    async publish(cloud) {
      const config = required(await readSecret(state, ENCRYPTION_SECRET), 'the encryptionconfig secret');
      const members = await cloud.configBase.keys(ETCD_KEYS.members);
      const isNewCluster = members.length === 0 && (await ownedGroups(cloud)).length === 0;
      await updateEncryption(cloud.configBase, (published) => {
        if (published && Object.keys(published.members).length > 0) {
          rejectLostKeys(published, config);
          return changeState(published, { config });
        }
        // Where no member has ever run without the keys, they write from the start.
        const writesAtOnce = published ? Object.keys(published.inUse).length > 0 : isNewCluster;
        return { config, inUse: writesAtOnce ? keepWriters(toKeyTable(config)) : {}, members: {} };
      });
    },
  };
}

/** A line for each resource. */
export function listKeyNames(config: EncryptionConfig): string[] {
  return Object.entries(toKeyTable(config)).map(
    ([resource, ids]) => `${resource}: ${ids.map(formatKeyName).join(', ')}`,
  );
}

/** Without `wanted`, all keys would go. */
export function rejectLostKeys(published: EncryptionState, wanted?: EncryptionConfig): void {
  const reason = whyKeysAreNeeded(published, wanted);
  if (reason) throw new KwarmError(`The encryptionconfig secret must keep its keys: ${reason}.`);
}

export function whyKeysAreNeeded(published: EncryptionState, wanted?: EncryptionConfig): string | undefined {
  const missing = listMissingKeys(listNeededKeys(published), toKeyTable(wanted));
  if (missing.length === 0) return undefined;
  // A member may enrol at any moment. Publishing other keys notices that, by its conditional write. Removing all does not.
  if (Object.keys(published.members).length === 0) {
    if (wanted) return undefined;
    return `a control-plane instance may be starting to write with ${missing.join(', ')}; put identity first in the secret, and apply that with encryptionConfig: true`;
  }
  const first = wanted ? 'a key of a new name, or identity, before it' : 'identity first in the secret';
  return `etcd's data needs ${missing.join(', ')}, and would be unreadable; put ${first}, apply that, and wait until \`kwarm update cluster\` no longer says that encryption is changing`;
}

/** Undefined once the data is as the published keys say. */
export function describeProgress(published: EncryptionState, members: string[]): string | undefined {
  const step = getNextStep(published, members);
  if (step.kind === 'done') return undefined;
  const prefix = 'Encryption is changing:';
  if (step.kind === 'promote') return `${prefix} the members are about to write with the new key.`;
  if (step.kind === 'rewrite')
    return `${prefix} ${members[0] ?? ''} is rewriting ${step.resources.join(', ')}. If that lasts, its agent's log says why.`;
  const absent = listAbsentMembers(published, members);
  return absent.length > 0
    ? `${prefix} ${absent.join(', ')} must start with encryptionConfig. \`kwarm rolling-update cluster --yes\` replaces an instance that was launched without it.`
    : `${prefix} ${step.members.join(', ')} must load the keys, one after another.`;
}

/** Those whose instances have not started since `encryptionConfig` was turned on. */
export function listAbsentMembers(published: EncryptionState, members: string[]): string[] {
  return members.filter((member) => !Object.hasOwn(published.members, member));
}
