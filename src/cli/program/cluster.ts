import {
  adminOption,
  formatExample,
  filesOption,
  lazyAction,
  lockTimeoutOption,
  nodeIntervalOption,
  outputOption,
  planOutputOption,
  readLagOption,
  unsupportedOption,
  withDrainFlags,
  withEvictionFlags,
  showSensitiveOption,
  skipChecksOption,
  summaryOption,
  watchOption,
  yesOption,
} from './flags.js';
import { collectRepeated } from './values.js';
import type { Verbs } from './verbs.js';

/** The commands that plan, build and remove a cluster. */
export function addClusterCommands({ program, get, remove }: Verbs): void {
  program
    .command('preview')
    .description('show the plan for manifests, with no network, credentials or state')
    .addOption(filesOption('the manifests').makeOptionMandatory())
    .option('--from <path>', 'manifests to take as applied (repeatable); default: an empty account', collectRepeated)
    .option('--detailed-exitcode', 'exit with 2 if there are changes')
    .addOption(planOutputOption())
    .addOption(summaryOption())
    .addOption(showSensitiveOption())
    .addHelpText('after', formatExample('kwarm preview -f after.yaml --from before.yaml'))
    .action(lazyAction(async () => (await import('../commands/preview.js')).previewCommand));

  const update = program.command('update').description('bring AWS in line with the manifests');
  withDrainFlags(update.command('cluster [cluster]'))
    .addOption(nodeIntervalOption())
    .description('show the plan against AWS, and apply it with --yes')
    .addOption(filesOption('manifests to plan over the stored ones, and to store with --yes'))
    .option('--prune', 'with -f, delete the stored instance groups that the files lack')
    .addOption(yesOption('apply the plan'))
    .addOption(adminOption("with --yes, also export an administrator's kubeconfig"))
    .option('--detailed-exitcode', 'exit with 2 if changes are pending')
    .addOption(skipChecksOption())
    .addOption(lockTimeoutOption())
    .addOption(readLagOption())
    .addOption(planOutputOption())
    .addOption(summaryOption())
    .addOption(showSensitiveOption())
    .addOption(unsupportedOption('--target <target>', 'It applies directly, and writes no Terraform.'))
    .addOption(unsupportedOption('--phase <phase>', 'An update is always whole.'))
    .addOption(unsupportedOption('--ssh-public-key <file>', 'Use `kwarm create sshpublickey`.'))
    .addHelpText(
      'after',
      formatExample(
        'kwarm update cluster --name prod.example.com --yes',
        'kwarm update cluster -f cluster/ --prune --yes',
      ),
    )
    .action(lazyAction(async () => (await import('../commands/update.js')).updateCluster));

  program
    .command('upgrade')
    .description('move to newer machine images')
    .command('cluster [cluster]')
    .description('show the newest machine images beside the pinned ones, and pin them with --yes')
    .addOption(yesOption('store the newest as the pins, for the next update to apply'))
    .addOption(lockTimeoutOption())
    .addOption(outputOption())
    .addOption(unsupportedOption('--kubernetes-version <version>', 'Set kubernetesVersion with `kwarm edit cluster`.'))
    .addOption(
      unsupportedOption('--channel <channel>', 'The newest image is what the `image` of each group stands for now.'),
    )
    .addHelpText('after', formatExample('kwarm upgrade cluster --name prod.example.com --yes'))
    .action(lazyAction(async () => (await import('../commands/upgrade.js')).upgradeCluster));

  withEvictionFlags(remove.command('cluster [cluster]'))
    .addOption(nodeIntervalOption())
    .description('list all that a cluster owns, and remove it with --yes; only on EKS are the nodes drained first')
    .addOption(yesOption('delete it'))
    .option('--delete-data', "also delete workloads' volumes and etcd's snapshots, even after the cluster has gone")
    .addOption(lockTimeoutOption())
    .addOption(readLagOption())
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm delete cluster --name prod.example.com --yes'))
    .action(lazyAction(async () => (await import('../commands/update.js')).deleteCluster));

  get
    .command('instances [cluster]')
    .description('list live and warm instances, and launches that were abandoned')
    .addOption(watchOption())
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get instances --name prod.example.com --watch'))
    .action(lazyAction(async () => (await import('../commands/instances.js')).getInstances));
}
