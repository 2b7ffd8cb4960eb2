import type { AwsResource, Cloud } from '../cloud.js';

export const ENCRYPTION_CONFIG_NAME = 'encryptionconfig';

/** The copy of the encryption keys that the control plane follows. A plan shows only their names. */
export const encryptionConfig: AwsResource<{ Keys: string[]; UpToDate: boolean }> = {
  kind: 'EncryptionConfig',
  uses: ['S3Bucket'],

  async list(cloud) {
    const fields = await cloud.encryption.describe(cloud);
    return fields ? [{ name: ENCRYPTION_CONFIG_NAME, fields, outputs: { id: cloud.encryption.key } }] : [];
  },

  create: (_name, _fields, cloud) => publish(cloud),
  update: (_old, _fields, cloud) => publish(cloud),
  delete: ({ outputs }, cloud) => cloud.configBase.remove([outputs.id]),
};

async function publish(cloud: Cloud): Promise<{ id: string }> {
  await cloud.encryption.publish(cloud);
  return { id: cloud.encryption.key };
}
