import { hash } from 'node:crypto';

export const secretFor = (seed) => hash('sha256', seed, 'base64');

/** From resources to their keys' names, in order. `NAME=SEED` is another key of that name. */
export function encryptionFile(table) {
  const toProvider = (key) => {
    const [name, seed = name] = key.split('=');
    return name === 'identity' ? { identity: {} } : { aescbc: { keys: [{ name, secret: secretFor(seed) }] } };
  };
  const resources = Object.entries(table).map(([resource, keys]) => ({
    resources: [resource],
    providers: keys.split(' ').map(toProvider),
  }));
  return { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources };
}
