import { posix } from 'node:path';
import type { AwsResource } from '../cloud.js';

export type Program = 'agent' | 'control-plane-agent' | 'eks-agent' | 'controller';

/** The instance tags that hold the keys of the bundles that an instance was launched with. */
export const BUNDLE_TAGS = { agent: 'kwarm/agent', controller: 'kwarm/controller' };

export const BUNDLE_FOLDER = 'nodeup/bundles';

/** One of kwarm's own programs, named by its hash. Old ones stay for as long as an instance may need them. */
export const bundle: AwsResource<{ Version?: string; Location: string }> = {
  kind: 'Bundle',
  writeOnly: ['Version'],
  removal: 'never',

  async list(cloud) {
    const keys = await cloud.configBase.keys(`${BUNDLE_FOLDER}/`);
    return keys.map((key) => ({ name: formatBundleName(key), fields: { Location: key }, outputs: { id: key } }));
  },

  predict: ({ Location }) => ({ id: Location }),

  async create(_name, { Location }, cloud) {
    await cloud.configBase.write(Location, await cloud.readBundle(Location));
    return { id: Location };
  },

  delete: ({ outputs }, cloud) => cloud.configBase.remove([outputs.id]),
};

export function formatBundleKey(program: Program, sha256: string): string {
  return `${BUNDLE_FOLDER}/${program}-${sha256}.mjs`;
}

export function parseBundleKey(key: string): { program: Program; sha256: string } {
  const name = posix.basename(key, '.mjs');
  const dash = name.lastIndexOf('-');
  return { program: name.slice(0, dash) as Program, sha256: name.slice(dash + 1) };
}

/** The program, and the start of its hash. */
export function formatBundleName(key: string): string {
  return `kwarm-${posix.basename(key).replace(/([0-9a-f]{16})[0-9a-f]{48}\.mjs$/, '$1')}`;
}
