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
  ...defineDocument('content'),
  delete: ({ name }, { configBase, poolObjects }) =>
    configBase.remove((['workloads', 'refreshes', 'content'] as const).map((folder) => poolObjects.key(folder, name))),
};

/** The images of a group's workloads, where no controller publishes them. */
export const warmPoolWorkloads: AwsResource<{ Contents: string }> = {
  kind: 'WarmPoolWorkloads',
  uses: ['S3Bucket'],
  ...defineDocument('workloads'),
  delete: ({ outputs }, { configBase }) => configBase.remove([outputs.id]),
};

/** The keys in one of the pools' folders. One call serves them all, so a cluster pays for none that it does not use. */
export async function listPoolKeys(cloud: Cloud, folder: string): Promise<string[]> {
  return (await readPoolKeys(cloud)).filter((key) => key.startsWith(`${folder}/`));
}

const readPoolKeys = cachedRead(({ configBase, poolObjects }) => configBase.keys(`${poolObjects.folder}/`));

function defineDocument(
  folder: 'content' | 'workloads',
): Pick<AwsResource<{ Contents: string }>, 'list' | 'create' | 'update'> {
  const write = async (group: string, { Contents }: { Contents: string }, cloud: Cloud): Promise<{ id: string }> => {
    const id = cloud.poolObjects.key(folder, group);
    await cloud.configBase.write(id, Contents);
    return { id };
  };
  return {
    async list(cloud) {
      return readEach(await readPoolKeys(cloud), async (key) => {
        const { name } = posix.parse(key);
        const object = key === cloud.poolObjects.key(folder, name) ? await cloud.configBase.read(key) : undefined;
        return object ? [{ name, fields: { Contents: object.text }, outputs: { id: key } }] : [];
      });
    },
    create: write,
    update: ({ name }, fields, cloud) => write(name, fields, cloud),
  };
}
