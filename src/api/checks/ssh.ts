import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Manifests } from '../manifest.js';
import { parsePublicKey } from '../values/ssh-key.js';

export function* checkSshCredential({ cluster, sshCredential }: Manifests): Generator<Finding> {
  if (!sshCredential) return;
  const key = parsePublicKey(sshCredential.spec.publicKey);
  const { sshKeyName } = cluster.spec;
  if ('error' in key) yield fieldError(sshCredential, 'publicKey', key.error);
  else if (sshKeyName !== undefined) {
    const reason = sshKeyName ? 'names an existing key pair' : 'is empty, which asks for no key';
    yield fieldNotice(sshCredential, 'publicKey', `is ignored: the Cluster's sshKeyName ${reason}`);
  }
}
