import { posix } from 'node:path';
import { type AwsResource, cachedRead, type Cloud, readEach } from '../cloud.js';

/**
 * What a group's instances should hold now, named by the group. Agents and the controller watch it, so unlike a node
 * config it is overwritten.
 */
export const warmPoolContent: AwsResource<{ Contents: string }> = {
  kind: 'WarmPoolContent',
  // It goes ahead of the pool, so that the controller stops refreshing that.
  uses: ['S3Bucket', 'WarmPool'],
  removal: 'first',

  async list(cloud) {
    const { configBase, poolObjects } = cloud;
    return readEach(await listPoolKeys(cloud, poolObjects.contentFolder), async (key) => {
      const { name } = posix.parse(key);
      const object = key === poolObjects.key('content', name) ? await configBase.read(key) : undefined;
      return object ? [{ name, fields: { Contents: object.text }, outputs: { id: key } }] : [];
    });
  },

  create: write,
  update: ({ name }, fields, cloud) => write(name, fields, cloud),
  delete: ({ name }, { configBase, poolObjects }) =>
    configBase.remove((['workloads', 'refreshes', 'content'] as const).map((folder) => poolObjects.key(folder, name))),
};

/** The keys in one of the pools' folders. One call serves them all, so a cluster pays for none that it does not use. */
export async function listPoolKeys(cloud: Cloud, folder: string): Promise<string[]> {
  return (await readPoolKeys(cloud)).filter((key) => key.startsWith(`${folder}/`));
}

const readPoolKeys = cachedRead(({ configBase, poolObjects }) => configBase.keys(`${poolObjects.folder}/`));

async function write(group: string, { Contents }: { Contents: string }, cloud: Cloud): Promise<{ id: string }> {
  const id = cloud.poolObjects.key('content', group);
  await cloud.configBase.write(id, Contents);
  return { id };
}
