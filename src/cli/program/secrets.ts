import { formatExample, lazyAction } from './flags.js';
import { collectRepeated } from './values.js';
import type { Verbs } from './verbs.js';

const SECRETS = [
  {
    name: 'dockerconfig',
    what: 'the registry credentials that nodes pull with',
    file: 'a Docker config.json',
    example: 'config.json',
    handler: 'createDockerSecret',
  },
  {
    name: 'huggingface',
    what: 'the token for gated and private models on the Hugging Face Hub',
    file: 'a file that holds the token',
    example: 'token.txt',
    handler: 'createHubToken',
  },
  {
    name: 'encryptionconfig',
    what: 'the keys that encrypt Secrets in etcd',
    file: 'an EncryptionConfiguration',
    example: 'encryption.yaml',
    handler: 'createEncryptionConfig',
  },
] as const;

export function addSecretCommands({ create, remove }: Verbs): void {
  const createSecret = create.command('secret').description('store a secret');
  const removeSecret = remove.command('secret').alias('secrets').description('remove a secret');
  for (const { name, what, file, example, handler } of SECRETS) {
    const creating = createSecret
      .command(`${name} [cluster]`)
      .description(`store ${what}`)
      .option('-f, --filename <path>', `${file}, or - for standard input`, collectRepeated)
      .option('--force', 'replace what is stored')
      .addHelpText('after', formatExample(`kwarm create secret ${name} -f ${example} --name prod.example.com`))
      .action(lazyAction(async () => (await import('../commands/secret.js'))[handler]));

    const removing = removeSecret
      .command(`${name} [cluster]`)
      .description(`remove ${what}`)
      .addHelpText('after', formatExample(`kwarm delete secret ${name} --name prod.example.com`))
      .action(lazyAction(async () => (await import('../commands/secret.js')).createDeleteHandler(name)));

    for (const command of name === 'encryptionconfig' ? [creating, removing] : [])
      command.option('--abandon-snapshots', 'remove a key although older etcd snapshots need it');
  }
}
