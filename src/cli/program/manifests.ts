import {
  formatExample,
  filesOption,
  GROUP_ALIASES,
  lazyAction,
  outputOption,
  withEditFlags,
  yesOption,
} from './flags.js';
import type { GlobalFlags } from './flags.js';
import { rejectUnknownCommand } from './unknown-command.js';
import type { Verbs } from './verbs.js';

/** The commands that read and change stored manifests. */
export function addManifestCommands({ program, get, remove }: Verbs): void {
  program
    .command('replace')
    .description('replace stored manifests')
    .addOption(filesOption('the manifests').makeOptionMandatory())
    .option('--force', 'create those that do not exist')
    .addHelpText('after', formatExample('kwarm replace -f cluster.yaml'))
    .action(lazyAction(async () => (await import('../commands/store.js')).replaceFromFiles));

  const edit = program.command('edit').description('change a stored manifest');
  withEditFlags(edit.command('cluster [cluster]'))
    .description('edit the Cluster in $EDITOR, or with --set and --unset')
    .addHelpText('after', formatExample('kwarm edit cluster --set spec.kubernetesVersion=1.34.3'))
    .action(lazyAction(async () => (await import('../commands/edit.js')).editCluster));
  withEditFlags(edit.command('instancegroup <group>').aliases(GROUP_ALIASES))
    .description('edit an InstanceGroup in $EDITOR, or with --set and --unset')
    .addHelpText(
      'after',
      formatExample('kwarm edit ig nodes-us-east-1a --set spec.maxSize=3 --set spec.warmPool.minSize=1'),
    )
    .action(lazyAction(async () => (await import('../commands/edit.js')).editGroup));

  get
    .command('clusters [clusters...]')
    .alias('cluster')
    .description('list the stored clusters')
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get clusters'))
    .action(lazyAction(async () => (await import('../commands/get.js')).getClusters));
  get
    .command('instancegroups [groups...]')
    .aliases(['ig', 'instancegroup'])
    .description("list a cluster's instance groups")
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get ig --name prod.example.com'))
    .action(lazyAction(async () => (await import('../commands/get.js')).getGroups));
  get
    .command('all [cluster]', { isDefault: true })
    .description("show all of a cluster's manifests")
    .hook('preAction', async (all) => {
      // As in kOps, `get NAME` is `get all NAME`. A word without a dot is more likely a mistyped noun.
      const [word] = get.args;
      if (word === undefined || word !== all.args[0] || word.includes('.')) return;
      const { listClusters } = await import('../../operations/manifests/stored.js');
      const names = await listClusters({ state: all.optsWithGlobals<GlobalFlags>().state });
      if (!names.includes(word)) rejectUnknownCommand(get, word, 'command or cluster');
    })
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get all --name prod.example.com -o yaml > cluster.yaml'))
    .action(lazyAction(async () => (await import('../commands/get.js')).getAll));
  get
    .command('policy <group>')
    .description("print the IAM policy that a group's own instance profile needs")
    .option('--addon <name>', "print only this add-on's permissions, for a managed policy")
    .addOption(outputOption(['json', 'yaml']))
    .addHelpText('after', formatExample('kwarm get policy nodes-us-east-1a --name prod.example.com > policy.json'))
    .action(lazyAction(async () => (await import('../commands/policy.js')).getPolicy));

  remove
    .command('instancegroup <groups...>')
    .aliases(GROUP_ALIASES)
    .description('remove instance groups from the stored manifests; the next update deletes their resources')
    .addOption(yesOption('remove them'))
    .addHelpText('after', formatExample('kwarm delete ig gpu --name prod.example.com --yes'))
    .action(lazyAction(async () => (await import('../commands/store.js')).deleteGroups));
}
