import { KwarmError } from '../../api/errors.js';
import type { SecretName } from '../../api/names.js';
import {
  deleteSecret,
  storeDockerSecret,
  type StoredSecret,
  storeHubToken,
} from '../../operations/manifests/secrets.js';
import { toClusterOptions } from '../options.js';
import { printNextCommand } from '../output/next-command.js';
import { OUTCOMES } from '../output/saved.js';
import { print } from '../output/terminal.js';
import type { GlobalFlags, Handler } from '../program/flags.js';

type DeleteFlags = GlobalFlags & { abandonSnapshots?: boolean };
type CreateFlags = DeleteFlags & { filename?: string[]; force?: boolean };

export const createDockerSecret: Handler<CreateFlags> = async ([name], flags) => {
  const file = requireOneFile(flags, 'Docker config.json');
  const stored = await storeDockerSecret(file, flags.force ?? false, toClusterOptions(flags, name));
  printStored(stored, `dockerconfig, for ${stored.registries.join(', ') || 'no registry'}`, flags);
};

export const createHubToken: Handler<CreateFlags> = async ([name], flags) => {
  const file = requireOneFile(flags, 'file that holds the token');
  printStored(await storeHubToken(file, flags.force ?? false, toClusterOptions(flags, name)), 'huggingface', flags);
};

export const createEncryptionConfig: Handler<CreateFlags> = async ([name], flags) => {
  const file = requireOneFile(flags, 'EncryptionConfiguration');
  const { storeEncryptionConfig } = await import('../../operations/encryption/secret.js');
  const options = { ...toClusterOptions(flags, name), abandonSnapshots: flags.abandonSnapshots };
  const stored = await storeEncryptionConfig(file, flags.force ?? false, options);
  printStored(stored, 'encryptionconfig', flags, 'control plane');
};

export function createDeleteHandler(secret: SecretName): Handler<DeleteFlags> {
  return async ([name], flags) => {
    const options = { ...toClusterOptions(flags, name), abandonSnapshots: flags.abandonSnapshots };
    if (secret === 'encryptionconfig') {
      await (await import('../../operations/encryption/secret.js')).deleteEncryptionConfig(options);
      print(`Deleted Secret/${secret}`);
      return;
    }
    const cluster = await deleteSecret(secret, options);
    print(`Deleted Secret/${secret}`);
    printNextCommand('To take it from the nodes', 'update cluster --yes', cluster, flags);
  };
}

/** `create` has a -f of its own, which takes the value, so commander cannot require this one. */
function requireOneFile({ filename = [] }: CreateFlags, what: string): string {
  const [file, other] = filename;
  if (file === undefined || other !== undefined) throw new KwarmError(`Give one ${what} with -f.`);
  return file;
}

function printStored({ cluster, outcome }: StoredSecret, title: string, flags: GlobalFlags, reader = 'nodes'): void {
  print(`${OUTCOMES[outcome]} Secret/${title}`);
  if (outcome !== 'unchanged') printNextCommand(`To give it to the ${reader}`, 'update cluster --yes', cluster, flags);
}
