import { type AwsResource, type Cloud, readEach, required } from '../cloud.js';

/** The copy of a secret that nodes read. A plan shows neither the text nor a hash of it. */
export const secret: AwsResource<{ Registries?: string[]; UpToDate: boolean }> = {
  kind: 'Secret',
  uses: ['S3Bucket'],
  writeOnly: ['Registries'],

  async list({ configBase, secrets }) {
    const present = await configBase.keys(`${secrets.folder}/`);
    return readEach([...secrets.byName], async ([name, stored]) => {
      const copy = present.includes(stored.key) ? await configBase.read(stored.key) : undefined;
      if (!copy) return [];
      return [{ name, fields: { UpToDate: copy.text === (await stored.read()) }, outputs: { id: stored.key } }];
    });
  },

  create: (name, _fields, cloud) => publish(name, cloud),
  update: ({ name }, _fields, cloud) => publish(name, cloud),
  delete: ({ outputs }, cloud) => cloud.configBase.remove([outputs.id]),
};

async function publish(name: string, { configBase, secrets }: Cloud): Promise<{ id: string }> {
  const what = `the ${name} secret`;
  const stored = required(secrets.byName.get(name), what);
  await configBase.write(stored.key, required(await stored.read(), what));
  return { id: stored.key };
}
