import { findKeys, keepWriters, type KeyTable, listCoveringEntries } from '../../../api/formats/encryption-config.js';
import { listMissingKeys, mergeKeyTables, toKeyTable } from '../../../api/formats/encryption-config.js';
import { changeState, getNextStep, renderServerConfig } from '../../../api/formats/encryption-state.js';
import { ETCD_KEYS } from '../../../api/formats/etcd-store.js';
import { readSnapshotKeys, type StoredEncryption } from '../../../content/encryption.js';
import { updateEncryption, writeEncryption } from '../../../content/encryption.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { ENCRYPTION } from './paths.js';
import { rewriteObjects } from './rewrite.js';
import { stopApiServer } from './static-pods.js';

/** Takes one member through the steps of an `EncryptionState`. */
export class EncryptionFollower {
  private latest?: StoredEncryption;

  constructor(private readonly node: ControlPlaneNode) {}

  /** Where the API server's file has to change, it calls `onStop` and stops the server. The caller starts it again. */
  async sync(isServing: boolean, onStop: () => void): Promise<void> {
    const { name, settings, configBase, host, log } = this.node;
    this.latest = await updateEncryption(configBase, (state) =>
      state && !Object.hasOwn(state.members, name)
        ? { ...state, members: { ...state.members, [name]: false } }
        : undefined,
    );
    // `encryptionConfig` has been turned off, and the file on the disk serves until this instance is replaced.
    if (!this.latest && host.exists(ENCRYPTION)) return;
    if (!this.latest) throw new Error(`${ETCD_KEYS.encryption} is missing; \`kwarm update cluster\` writes it again`);

    const { state, etag } = this.latest;
    const step = getNextStep(state, settings.members);
    const text = renderServerConfig(state);
    if (text !== (await host.read(ENCRYPTION))) {
      // One member at a time, so that the others keep the API up.
      if (isServing && step.kind === 'load' && step.members.includes(name) && step.members[0] !== name) return;
      onStop();
      await stopApiServer(this.node, () => host.persist(ENCRYPTION, text, 0o600));
      log.info('Gave the API server its encryption keys');
    } else if (isServing && !state.members[name]) {
      await writeEncryption(configBase, { ...state, members: { ...state.members, [name]: true } }, etag);
    } else if (step.kind === 'promote') {
      const inUse = mergeKeyTables(keepWriters(toKeyTable(state.config)), state.inUse);
      await writeEncryption(configBase, changeState(state, { inUse }), etag);
    }
  }

  /** The first member's task. It may take long, and counts only if the state has not changed meanwhile. */
  async rewriteIfDue(): Promise<void> {
    const { name, settings, configBase, log } = this.node;
    if (!this.latest || name !== settings.members[0]) return;
    const { state, etag } = this.latest;
    if (getNextStep(state, settings.members).kind !== 'rewrite') return;
    const { inUse } = state;
    const due = Object.keys(inUse).filter((entry) => findKeys(inUse, entry).length > 1);
    const count = await rewriteObjects(this.node, {
      group: (group) => due.some((entry) => entry === '*.*' || listCoveringEntries(entry).includes(`*.${group}`)),
      resource: (resource) => findKeys(inUse, resource).length > 1,
    });
    this.latest = await writeEncryption(configBase, { ...state, inUse: keepWriters(inUse) }, etag);
    if (this.latest) log.info(`Rewrote ${count} objects, so that etcd's data needs no earlier key`);
  }
}

/** Before a restore: notes that the data will need the snapshot's keys, so that none is removed until it is rewritten. */
export async function requireSnapshotKeys({ settings, configBase }: ControlPlaneNode, snapshot: string): Promise<void> {
  const needed = await readSnapshotKeys(configBase, snapshot);
  const validateKeys = (offered: KeyTable): void => {
    const missing = listMissingKeys(needed, offered);
    if (missing.length > 0) throw new Error(`it needs keys that this member lacks: ${missing.join(', ')}`);
  };
  if (!settings.encryptsData) {
    validateKeys({});
    return;
  }
  await updateEncryption(configBase, (state) => {
    validateKeys(toKeyTable(state?.config));
    return state && changeState(state, { inUse: mergeKeyTables(state.inUse, needed) });
  });
}
