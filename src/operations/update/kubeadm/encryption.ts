import { isDeepStrictEqual } from 'node:util';
import { fieldError } from '../../../api/finding.js';
import { ETCD_KEYS } from '../../../api/formats/etcd-store.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { autoscalingGroup } from '../../../aws/autoscaling/group.js';
import { encryptionConfig } from '../../../aws/s3/encryption-config.js';
import { readEncryption } from '../../../content/encryption.js';
import type { Inventory } from '../../../engine/resource.js';
import { UNKNOWN } from '../../../engine/values.js';
import { ENCRYPTION_SECRET } from '../../../state/encryption-secret.js';
import { readSecret } from '../../../state/secrets.js';
import type { Connection } from '../../connect.js';
import { describeProgress, listKeyNames, whyKeysAreNeeded } from '../../encryption/published.js';

interface EncryptionLookup {
  /** Undefined without `encryptionConfig`. */
  keyNames?: string[];
  notices: string[];
}

const CREATE_SECRET = '`kwarm create secret encryptionconfig -f FILE`';

/** Refuses a change that would leave data unreadable, and says what the control plane will do or is doing. */
export async function observeEncryption(
  cluster: KubeadmCluster,
  inventory: Inventory,
  { state, cloud }: Pick<Connection, 'state' | 'cloud'>,
): Promise<EncryptionLookup> {
  const refuse = (message: string) => throwOnErrors([fieldError(cluster.manifest, 'encryptionConfig', message)]);
  const exists = ({ kind }: { kind: string }): boolean => Boolean(inventory.get(kind)?.length);
  const wanted = cluster.encryptsData ? await readSecret(state, ENCRYPTION_SECRET) : undefined;
  const published = exists(encryptionConfig) ? (await readEncryption(cloud.configBase))?.state : undefined;
  if (cluster.encryptsData && !wanted) {
    const remedy = published
      ? `bring them back with \`kwarm restore state\`, or save the field "config" of ${cloud.configBase.url}/${ETCD_KEYS.encryption} as FILE and`
      : 'store the manifests, and then';
    refuse(`has no keys; ${remedy} run ${CREATE_SECRET}`);
  }
  const reason = published && whyKeysAreNeeded(published, wanted);
  if (reason) refuse(`${wanted ? 'its secret lacks a key' : 'must stay true'}: ${reason}`);
  if (!wanted) return { notices: [] };

  const members = cluster.etcd.members.map(({ group }) => group);
  const describe = (): string | undefined => {
    if (published && isDeepStrictEqual(published.config, wanted)) return describeProgress(published, members);
    if (!exists(autoscalingGroup)) return undefined;
    const restarts = `The API servers restart one at a time${members.length > 1 ? '' : ', which interrupts the API'}`;
    return published
      ? `The new encryption keys need no rolling update. ${restarts}, and objects are rewritten where their key has changed.`
      : `Encryption starts once a rolling update has replaced the whole control plane. ${restarts}, and existing objects are rewritten.`;
  };
  return { keyNames: listKeyNames(wanted), notices: [describe() ?? []].flat() };
}

/** The keys are in the state store, which a preview does not open. */
export function previewEncryption(wanted: KubeadmCluster, applied?: KubeadmCluster): EncryptionLookup {
  const notices: string[] = [];
  if (wanted.encryptsData && !applied?.encryptsData)
    notices.push(`encryptionConfig needs keys, from ${CREATE_SECRET}.`);
  if (applied?.encryptsData && !wanted.encryptsData)
    notices.push("An update refuses to turn encryptionConfig off while etcd's data needs a key.");
  return { keyNames: wanted.encryptsData ? [UNKNOWN] : undefined, notices };
}
