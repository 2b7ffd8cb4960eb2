import { formatAge } from '../../api/values/units.js';
import { getInstanceLog, type InstanceLog } from '../../operations/logs/read.js';
import { toClusterOptions } from '../options.js';
import { printResult } from '../output/result.js';
import { printStatus } from '../output/terminal.js';
import type { Handler, OutputFlags } from '../program/flags.js';

export const showLogs: Handler<OutputFlags & { console?: boolean }> = async ([name = ''], flags) => {
  const log = await getInstanceLog(name, flags.console ? 'console' : 'upload', toClusterOptions(flags));
  printResult(flags.output, log, () => log.lines.join('\n'));
  printStatus(describeCopy(log));
};

function describeCopy({ instance, source, copiedAt }: InstanceLog): string {
  const when = copiedAt ? ` ${formatAge((Date.now() - Date.parse(copiedAt)) / 1000)} ago, at ${copiedAt}` : '';
  return source === 'upload'
    ? `${instance} uploaded this${when}.`
    : `EC2 copied this from the console of ${instance}${when}.`;
}
