import { formatExample, lazyAction, outputOption } from './flags.js';
import type { Verbs } from './verbs.js';

export function addLogsCommand({ program }: Verbs): void {
  program
    .command('logs <instance>')
    .description("show the agent's recent journal, by an instance's id or its Node's name, even once it is gone")
    .option('--console', "show EC2's copy of the instance's console instead")
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm logs i-0123456789abcdef0 --name prod.example.com'))
    .action(lazyAction(async () => (await import('../commands/logs.js')).showLogs));
}
