import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Format } from '../output/result.js';
import { parseBooleanFlag, parseDurationFlag, parseLifetime, collectRepeated } from './values.js';

export interface GlobalFlags {
  name?: string;
  state?: string;
}

export interface OutputFlags extends GlobalFlags {
  output: Format;
}

/** A command's arguments, and its flags together with the global ones. */
export type Handler<F> = (args: string[], flags: F) => Promise<void> | void;

/** An action whose code is loaded only when it runs, which keeps `--help` and small commands quick. */
export function lazyAction<F>(load: () => Promise<Handler<F>>): (this: Command) => Promise<void> {
  return async function () {
    const handler = await load();
    // Commander cannot tie the declared options to a type.
    await handler(this.args, this.optsWithGlobals() as F);
  };
}

export const GROUP_ALIASES = ['ig', 'instancegroups'];

/** The first format is the default. */
export function watchOption(): Option {
  return new Option('-w, --watch', 'keep running, and print the list whenever it changes');
}

export function outputOption(formats = ['table', 'yaml', 'json']): Option {
  return new Option('-o, --output <format>', 'how to print the result').choices(formats).default(formats[0]);
}

export function planOutputOption(): Option {
  return outputOption(['table', 'yaml', 'json', 'markdown']);
}

export function summaryOption(): Option {
  return new Option('--summary', 'show only the counts of the changes, their impact on each group, and any cost');
}

export function showSensitiveOption(): Option {
  return new Option('--show-sensitive', "show the contents of files, hooks, user data and charts' values");
}

export function adminOption(description: string): Option {
  return new Option('--admin [lifetime]', description).preset('18h').argParser(parseLifetime);
}

export function internalOption(): Option {
  return new Option('--internal', 'use the internal load balancer, even where there is a public one');
}

export function withEditFlags(command: Command): Command {
  return command
    .option('--set <path=value>', 'set a field to a YAML value (repeatable)', collectRepeated)
    .option('--unset <path>', 'remove a field (repeatable)', collectRepeated);
}

export function filesOption(description: string): Option {
  return new Option('-f, --filename <path>', `${description}: a file, a folder or - (repeatable)`).argParser(
    collectRepeated,
  );
}

export function yesOption(description: string): Option {
  return new Option('-y, --yes', description);
}

export function lockTimeoutOption(): Option {
  const description = 'with --yes, how long to wait while someone else is changing the cluster; default 0';
  return new Option('--lock-timeout <duration>', description).argParser(parseDurationFlag);
}

/** The flags of a command that takes nodes away, and waits for others to take their pods. */
export function withDrainFlags(command: Command): Command {
  return withEvictionFlags(command)
    .addOption(validationTimeoutOption())
    .option(
      '--fail-on-validate-error [true|false]',
      'with false, go on although new workers are not ready',
      parseBooleanFlag,
    )
    .addOption(internalOption());
}

export function withEvictionFlags(command: Command): Command {
  return command
    .option('--cloudonly', 'do not use the Kubernetes API, and so do not drain')
    .option('--delete-unmanaged-pods', 'also evict pods that no controller would make again')
    .option(
      '--drain-timeout <duration>',
      'how long a drain may take; default 15m, and 0 for no limit',
      parseDurationFlag,
    )
    .option(
      '--post-drain-delay <duration>',
      'the pause between a drain and the termination; default 5s',
      parseDurationFlag,
    );
}

export function validationTimeoutOption(): Option {
  const description = 'how long to wait for a new instance that makes no progress; default 15m';
  return new Option('--validation-timeout <duration>', description).argParser(parseDurationFlag);
}

export function nodeIntervalOption(): Option {
  return new Option('--node-interval <duration>', 'the pause between workers; default 15s').argParser(
    parseDurationFlag,
  );
}

export function skipChecksOption(): Option {
  return new Option(
    '--skip-checks',
    'do not check new images and artifacts, or the quotas, zones and reservations of new launches',
  );
}

export function readLagOption(): Option {
  const description = 'the longest to wait for AWS to list what an earlier call may have made; default 15s';
  return new Option('--read-lag <duration>', description).argParser(parseDurationFlag);
}

/** A flag that kOps has and kwarm lacks. It stays out of the help, and says what to do instead. */
export function unsupportedOption(flags: string, advice: string): Option {
  return new Option(flags).hideHelp().argParser(() => {
    throw new InvalidArgumentError(`kwarm does not support it. ${advice}`);
  });
}

export function formatExample(...lines: string[]): string {
  return `\nExample:\n${lines.map((line) => `  ${line}\n`).join('')}`;
}
