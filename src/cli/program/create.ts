import { type Command, Option } from 'commander';
import {
  formatExample,
  filesOption,
  GROUP_ALIASES,
  lazyAction,
  outputOption,
  showSensitiveOption,
  withEditFlags,
  yesOption,
} from './flags.js';
import { rejectUnknownCommand } from './unknown-command.js';
import { parseBooleanFlag, parseCommaList, parseRoleFlag, parseTagList, parseWholeNumber } from './values.js';
import type { Verbs } from './verbs.js';

/** The flags of `create cluster` that go with --eks. */
const EKS_FLAGS = /^--(eks|region|cloud|cloud-labels|ssh-key-name|ssh-public-key|set|unset|dry-run|output)$/;

export function addCreateCommands({ create }: Verbs): void {
  create
    .addOption(filesOption('the manifests'))
    .hook('preSubcommand', rejectStrayFiles)
    .hook('preAction', rejectStrayArgument)
    .addHelpText('after', formatExample('kwarm create -f cluster.yaml'))
    .action(lazyAction(async () => (await import('../commands/store.js')).createFromFiles));

  const cluster = create
    .command('cluster [cluster]')
    .description('write the manifests of a new cluster, or the Cluster for an existing one that EKS runs')
    .hook('preAction', rejectMixedFlags)
    .option('--zones <zones>', 'availability zones, with commas; needed without --eks', parseCommaList)
    .option('--eks <name>', 'the name or ARN of an EKS cluster to add groups to')
    .option('--region <region>', "with --eks, that cluster's region; default: AWS_REGION, or the profile's");
  withEditFlags(withMachineFlags(cluster))
    .option('--kubernetes-version <version>', 'the release to run; `kwarm version` shows the default')
    .option('--networking <plugin>', 'cilium (the default), calico, amazonvpc, kubenet or cni')
    .option('--network-cidr <range>', "the VPC's addresses; default 172.20.0.0/16")
    .option('--network-id <vpc>', 'an existing VPC to make the subnets in')
    .addOption(
      new Option('-t, --topology <topology>', 'whether instances have public addresses; default public').choices([
        'public',
        'private',
      ]),
    )
    .addOption(new Option('--cloud <provider>', 'the cloud provider').choices(['aws']))
    .option('--cloud-labels <tags>', 'tags for all resources, as KEY=VALUE with commas', parseTagList)
    .option('--admin-access <ranges>', 'who may reach the API; default: nobody', parseCommaList)
    .addOption(
      new Option('--api-loadbalancer-type <type>', 'where the API is reached from; default public').choices([
        'public',
        'internal',
      ]),
    )
    .addOption(new Option('--dns <type>', 'kwarm needs no DNS zone').choices(['none']))
    .option('--ssh-access <ranges>', 'who may reach port 22; default: nobody', parseCommaList)
    .option('--ssh-key-name <name>', 'an existing EC2 key pair for all instances')
    .option('--ssh-public-key <file>', 'a .pub file to import as the key pair')
    .option('--bastion', 'add a Bastion group; needs --topology private')
    .option('--dry-run', 'print the manifests, and store nothing')
    .addOption(outputOption())
    .addOption(showSensitiveOption())
    .addOption(yesOption('also create the cluster on AWS'))
    .addHelpText(
      'after',
      formatExample(
        'kwarm create cluster prod.example.com --zones us-east-1a --dry-run -o yaml',
        'kwarm create cluster prod-warm --eks prod --region us-east-1',
      ),
    )
    .action(lazyAction(async () => (await import('../commands/create.js')).createCluster));

  withEditFlags(create.command('instancegroup <group>'))
    .aliases(GROUP_ALIASES)
    .description('write the manifest of a new instance group')
    .option('--role <role>', 'node (the default), control-plane or bastion', parseRoleFlag)
    .option(
      '--subnet <subnets>',
      "subnet names, or on EKS ids, with commas; default: all but the utility subnets, or the EKS cluster's own",
      parseCommaList,
    )
    .option(
      '--edit [true|false]',
      'open it in $EDITOR first; default: on a terminal, without --set or --unset',
      parseBooleanFlag,
    )
    .option('--dry-run', 'print the manifest, and store nothing')
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm create ig gpu --subnet us-east-1a --set spec.machineType=g5.xlarge'))
    .action(lazyAction(async () => (await import('../commands/create.js')).createGroup));
}

function rejectMixedFlags(command: Command): void {
  const given = command.options.flatMap((option) =>
    command.getOptionValueSource(option.attributeName()) === 'cli' ? (option.long ?? []) : [],
  );
  if (given.includes('--eks')) {
    const stray = given.filter((flag) => !EKS_FLAGS.test(flag));
    if (stray.length === 0) return;
    command.error(
      `error: --eks cannot go with ${stray.join(', ')}. It writes only the Cluster, whose network and control plane exist. Add groups with kwarm create ig, and apply them with kwarm update cluster.`,
    );
  }
  if (given.includes('--region'))
    command.error("error: --region goes with --eks. A new cluster's --zones decide its region.");
  if (!given.includes('--zones'))
    command.error('error: give --zones for a new cluster, such as us-east-1a, or --eks for one that EKS runs.');
}

/** `create` accepts -f in any position, so a subcommand that reads no file would silently ignore it. */
function rejectStrayFiles(create: Command, subcommand: Command): void {
  if (create.getOptionValue('filename') === undefined || subcommand.name() === 'secret') return;
  create.error(`error: create ${subcommand.name()} takes no -f. To store manifests, run kwarm create -f FILE.`);
}

function rejectStrayArgument(create: Command, chosen: Command): void {
  const [word] = create.args;
  if (chosen !== create || word === undefined) return;
  if (create.getOptionValue('filename') === undefined) rejectUnknownCommand(create, word);
  create.error(`error: create has no command ${JSON.stringify(word)}. Give each file a -f of its own.`);
}

function withMachineFlags(command: Command): Command {
  const flags: [string, string, ((value: string) => unknown)?][] = [
    ['count <number>', 'how many', parseWholeNumber],
    ['size <type>', 'instance type; default t3.medium'],
    ['image <image>', 'machine image'],
    ['volume-size <GiB>', 'root volume size', parseWholeNumber],
  ];
  for (const [flag, description, parse = String] of flags) {
    command.option(`--node-${flag}`, `workers: ${description}`, parse);
    command.option(`--control-plane-${flag}`, `control plane: ${description}`, parse);
    // kOps's older spelling.
    command.addOption(new Option(`--master-${flag}`).argParser(parse).hideHelp());
  }
  return command
    .option('--image <image>', 'machine image for all groups')
    .option('--control-plane-zones <zones>', 'control plane: one instance in each', parseCommaList)
    .addOption(new Option('--master-zones <zones>').argParser(parseCommaList).hideHelp());
}
