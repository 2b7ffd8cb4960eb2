import { Command, Help, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { escapeControlCharacters } from '../output/terminal.js';
import { addAccessCommands } from './access.js';
import { addClusterCommands } from './cluster.js';
import { addCreateCommands } from './create.js';
import { addLogsCommand } from './logs.js';
import { addManifestCommands } from './manifests.js';
import { addPoolCommands } from './pools.js';
import { addRestoreCommands } from './restore.js';
import { addRollCommands } from './roll.js';
import { addSecretCommands } from './secrets.js';
import { addSshCommands } from './ssh.js';
import { addToolCommands } from './tool.js';
import { listCommandsWhenUnknown } from './unknown-command.js';

const STATE = 'the state store: s3://…, file://… or a path; default ~/.kwarm/state';

/** Every command and flag. The code behind each is in commands/, and is loaded when it runs. */
export function buildProgram(): Command {
  const program = new Command('kwarm')
    .description('Kubernetes on AWS from kOps manifests, with warm pools whose instances already hold your images.')
    .version(manifest.version, '-V, --version', "print kwarm's version")
    // Not tied to its variable here, since an argument overrides the variable but must agree with the flag.
    .option('--name <cluster>', 'the cluster; default: the only one in the state store (env: KWARM_CLUSTER_NAME)')
    .addOption(new Option('--state <store>', STATE).env('KWARM_STATE_STORE'))
    .option('--verbose', 'show the stack trace of an error')
    .configureHelp({ showGlobalOptions: true, visibleCommands, visibleGlobalOptions })
    .configureOutput({
      outputError: (text, write) => write(escapeControlCharacters(text.replace(/^error:/, 'Error:'))),
    })
    .exitOverride();
  const verbs = {
    program,
    create: program.command('create').description('add manifests, a secret or an SSH key to the state store'),
    validate: program.command('validate').description('check a cluster or its warm pools'),
    get: program
      .command('get')
      .description('show manifests, instances, costs, assets, revisions, a policy or an SSH key'),
    remove: program
      .command('delete')
      .description('delete a cluster, an instance group, an instance, a secret or an SSH key'),
  };
  addCreateCommands(verbs);
  addManifestCommands(verbs);
  addClusterCommands(verbs);
  addAccessCommands(verbs);
  addPoolCommands(verbs);
  addSecretCommands(verbs);
  addLogsCommand(verbs);
  addRestoreCommands(verbs);
  addRollCommands(verbs);
  addSshCommands(verbs);
  addToolCommands(verbs);
  listCommandsWhenUnknown(program);
  // Its action names a mistyped command. This comes last, or the subcommands would inherit it.
  verbs.create.allowExcessArguments();
  return program;
}

/** Sorted by name. Commander's own sorting loads a collator, which takes a fifth of the time of --help. */
function visibleCommands(command: Command): Command[] {
  return new Help().visibleCommands(command).sort((a, b) => (a.name() < b.name() ? -1 : 1));
}

/** The program's own flags. Commander would add the -f of `create`, which its subcommands refuse. */
function visibleGlobalOptions(command: Command): Option[] {
  let program = command;
  while (program.parent) program = program.parent;
  return program === command ? [] : [...program.options];
}
