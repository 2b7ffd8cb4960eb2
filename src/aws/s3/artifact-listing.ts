import { posix } from 'node:path';
import { type AwsResource, type Cloud, readEach } from '../cloud.js';
import { listPoolKeys } from './pool-content.js';

type ListingFields = { Location: string; Source?: string; Contents?: string };

/** The files of one version of an artifact, named by their hash. Old ones are collected outside the plan. */
export const artifactListing: AwsResource<ListingFields> = {
  kind: 'ArtifactListing',
  uses: ['S3Bucket'],
  writeOnly: ['Source', 'Contents'],
  removal: 'never',

  async list(cloud) {
    const keys = await listPoolKeys(cloud, cloud.poolObjects.listingsFolder);
    return keys.map((key) => ({ name: formatListingName(key), fields: { Location: key }, outputs: { id: key } }));
  },

  predict: ({ Location }) => ({ id: Location }),

  async create(_name, { Location, Contents = '' }, cloud) {
    await cloud.configBase.write(Location, Contents);
    return { id: Location };
  },

  delete: ({ outputs }, cloud) => cloud.configBase.remove([outputs.id]),
};

/** The start of its hash. */
export function formatListingName(key: string): string {
  return posix.basename(key).replace(/[0-9a-f]{48}\.json$/, '');
}

/** Deletes the listings that are not `wanted`, and that none of these node configs names. */
export async function collectListings(cloud: Cloud, wanted: string[], nodeConfigs: string[]): Promise<void> {
  const unwanted = (await artifactListing.list(cloud)).filter(({ outputs }) => !wanted.includes(outputs.id));
  if (unwanted.length === 0) return;
  const named = await readEach(nodeConfigs, async (key) => {
    const { text = '' } = (await cloud.configBase.read(key)) ?? {};
    return unwanted.filter(({ outputs }) => text.includes(posix.parse(outputs.id).name));
  });
  await cloud.configBase.remove(unwanted.filter((each) => !named.includes(each)).map(({ outputs }) => outputs.id));
}
