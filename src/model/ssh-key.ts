import { sshKey } from '../aws/compute/ssh-key.js';
import { task } from '../engine/task.js';
import type { AwsTask, ModelContext } from './context.js';
import { sshKeyName } from './names.js';
import { buildTags } from './tags.js';

/** The key pair that kwarm imports, if the manifests have a public key. */
export function modelSshKey(context: ModelContext): AwsTask | undefined {
  const key = context.cluster.ssh.importedKey;
  if (!key) return undefined;
  const name = sshKeyName(context.cluster, key.fingerprint);
  return task(sshKey, name, () => ({ PublicKey: key.text, Tags: buildTags(context, name) }));
}
