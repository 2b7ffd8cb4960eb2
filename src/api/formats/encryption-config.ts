import { hash } from 'node:crypto';

/** Kubernetes's EncryptionConfiguration, and which keys it gives each resource. */

export const CIPHERS = ['aescbc', 'aesgcm', 'secretbox'] as const;

/** The provider that does not encrypt. It is also its own key id. */
export const IDENTITY = 'identity';

export type Cipher = (typeof CIPHERS)[number];

/** Has one of its fields. */
export type Provider = Partial<Record<Cipher, { keys: { name: string; secret: string }[] }>> & { identity?: object };

export interface EncryptionConfig {
  apiVersion: 'apiserver.config.k8s.io/v1';
  kind: 'EncryptionConfiguration';
  resources: { resources: string[]; providers: Provider[] }[];
}

/**
 * Key ids by resource, as `secrets`, `widgets.example.com`, `*.apps`, `*.` or `*.*`. The first is the one that writes.
 * An id is `CIPHER/NAME:HASH`, so that another key of the same name is not taken for it.
 */
export type KeyTable = Record<string, string[]>;

export function buildEncryptionConfig(resources: EncryptionConfig['resources']): EncryptionConfig {
  return { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources };
}

export function toKeyTable(config?: EncryptionConfig): KeyTable {
  const table = new Map<string, string[]>();
  for (const { resources, providers } of config?.resources ?? []) {
    const ids = providers.flatMap(splitProvider).map(([id]) => id);
    for (const resource of resources) table.set(resource, [...(table.get(resource) ?? []), ...ids]);
  }
  return Object.fromEntries(table);
}

/** A provider for each of its keys, with that key's id. */
export function splitProvider(provider: Provider): [string, Provider][] {
  if (provider.identity) return [[IDENTITY, provider]];
  return CIPHERS.flatMap((cipher) =>
    (provider[cipher]?.keys ?? []).map((key): [string, Provider] => {
      const digest = hash('sha256', Buffer.from(key.secret, 'base64')).slice(0, 16);
      return [`${cipher}/${key.name}:${digest}`, { [cipher]: { keys: [key] } }];
    }),
  );
}

/** For output, which shows no hash of a key. */
export function formatKeyName(id: string): string {
  return id.replace(/:\w+$/, '');
}

/** As in the API server, a resource's own entry wins over its group's, and that over `*.*`. */
export function findKeys(table: KeyTable, resource: string): string[] {
  const entry = listCoveringEntries(resource).find((each) => Object.hasOwn(table, each));
  return (entry === undefined ? undefined : table[entry]) ?? [IDENTITY];
}

export function listCoveringEntries(resource: string): string[] {
  return [...new Set([resource, `*.${resource.split('.').slice(1).join('.')}`, '*.*'])];
}

/** Each resource gets the keys of all the tables, in their order. Wildcards come last, as the API server demands. */
export function mergeKeyTables(...tables: KeyTable[]): KeyTable {
  const resources = [...new Set(tables.flatMap((table) => Object.keys(table)))].sort();
  return Object.fromEntries(
    resources
      .sort((a, b) => listCoveringEntries(b).length - listCoveringEntries(a).length)
      .map((resource) => [resource, [...new Set(tables.flatMap((table) => findKeys(table, resource)))]]),
  );
}

export function keepWriters(table: KeyTable): KeyTable {
  return Object.fromEntries(Object.entries(table).map(([resource, ids]) => [resource, ids.slice(0, 1)]));
}

/** The keys in `needed` that `offered` lacks, each as `CIPHER/NAME for RESOURCE`. Unencrypted data needs none. */
export function listMissingKeys(needed: KeyTable, offered: KeyTable): string[] {
  return Object.keys(mergeKeyTables(needed, offered)).flatMap((resource) => {
    const ids = findKeys(offered, resource);
    return findKeys(needed, resource)
      .filter((id) => id !== IDENTITY && !ids.includes(id))
      .map((id) => {
        const hasNamesake = ids.map(formatKeyName).includes(formatKeyName(id));
        return `${hasNamesake ? 'another key named ' : ''}${formatKeyName(id)} for ${resource}`;
      });
  });
}
