import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Outputs } from '../../engine/resource.js';
import { UNKNOWN } from '../../engine/values.js';
import { type AwsResource, type Cloud, readEach } from '../cloud.js';
import { launchTemplate } from '../compute/launch-template.js';

/** The instance tag that holds the key of the node config that an instance was launched with. */
export const NODE_CONFIG_TAG = 'kwarm/node-config';

/** `Location` is a folder under `configBase`, named after the group. */
type FileFields = { Location: string; Contents: string };

/**
 * A group's node config. Each content has an object of its own, named by its hash, so an update adds an object and
 * overwrites none. The current one is whichever the group's launch template refers to.
 */
export const managedFile: AwsResource<FileFields> = {
  kind: 'ManagedFile',
  uses: ['S3Bucket'],
  renewed: ['id', 'sha256'],

  async list(cloud) {
    const keys = (await launchTemplate.list(cloud)).flatMap(({ fields }) => fields.InstanceTags[NODE_CONFIG_TAG] ?? []);
    return readEach([...new Set(keys)], async (key) => {
      const fields = { Location: posix.dirname(key), Contents: (await cloud.configBase.read(key))?.text ?? '' };
      const outputs = getContentAddress(fields);
      // One that is missing, or was altered, has to be written again.
      return outputs.id === key
        ? [{ name: formatNodeConfigName(posix.basename(fields.Location)), fields, outputs }]
        : [];
    });
  },

  predict: (fields) => (fields.Contents.includes(UNKNOWN) ? {} : getContentAddress(fields)),
  create: (_name, fields, cloud) => write(fields, cloud),
  update: (_old, fields, cloud) => write(fields, cloud),
  delete: ({ outputs }, cloud) => cloud.configBase.remove([outputs.id]),
};

export function formatNodeConfigName(group: string): string {
  return `nodeupconfig-${group}`;
}

async function write(fields: FileFields, cloud: Cloud): Promise<Outputs> {
  const outputs = getContentAddress(fields);
  await cloud.configBase.write(outputs.id, fields.Contents);
  return outputs;
}

function getContentAddress({ Location, Contents }: FileFields): Outputs {
  const sha256 = createHash('sha256').update(Contents).digest('hex');
  return { id: `${Location}/${sha256}.yaml`, sha256 };
}
