import type { EncryptionConfig } from '../api/formats/encryption-config.js';
import { readEncryptionConfig } from '../api/reading/encryption-config.js';
import type { SecretFormat } from './secrets.js';
import { damagedFileError, formatStored } from './stored-json.js';

/** It is itself a valid EncryptionConfiguration. */
export const ENCRYPTION_SECRET: SecretFormat<EncryptionConfig> = {
  name: 'encryptionconfig',
  parse(text, where, advice) {
    try {
      return readEncryptionConfig({ name: where, text });
    } catch {
      throw damagedFileError(where, 'it is not an EncryptionConfiguration that this kwarm can read', advice);
    }
  },
  format: formatStored,
};
