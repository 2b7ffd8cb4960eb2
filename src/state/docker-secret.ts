import { errorMessage } from '../api/errors.js';
import { matchesEcr } from '../clients/aws/ecr-hosts.js';
import { type DockerAuths, parseDockerConfig, parseRegistryKey } from '../clients/registry/docker-config.js';
import type { SecretFormat } from './secrets.js';
import { damagedFileError, formatStored, parseStored } from './stored-json.js';

/** The registry credentials that nodes pull with. It is itself a valid Docker config.json. */
export interface DockerSecret {
  formatVersion: 1;
  auths: DockerAuths;
}

export const DOCKER_SECRET: SecretFormat<DockerSecret> = {
  name: 'dockerconfig',
  /** Without its entries for ECR, which 0.1.0 stored. */
  parse(text, where, advice) {
    parseStored(text, where, advice);
    try {
      return { formatVersion: 1, auths: withoutEcr(parseDockerConfig(text).auths) };
    } catch (error) {
      throw damagedFileError(where, errorMessage(error), advice);
    }
  },
  format: formatStored,
};

/** A token for ECR expires within twelve hours, and then fails every pull. Nodes use their role there. */
export function withoutEcr(auths: DockerAuths): DockerAuths {
  return Object.fromEntries(Object.entries(auths).filter(([key]) => !matchesEcr(parseRegistryKey(key).host)));
}

/** The hosts that it has credentials for. */
export function listSecretRegistries({ auths }: DockerSecret): string[] {
  return [...new Set(Object.keys(auths).map((key) => parseRegistryKey(key).host))].sort();
}
