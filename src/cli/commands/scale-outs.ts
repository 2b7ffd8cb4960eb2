import { listScaleOuts } from '../../operations/pools/scale-outs.js';
import { toClusterOptions } from '../options.js';
import { printData } from '../output/result.js';
import { formatHistory } from '../output/scale-outs.js';
import { createColours, printColoured, printNotice, printStatus } from '../output/terminal.js';
import type { Handler, OutputFlags } from '../program/flags.js';

export const getScaleOuts: Handler<OutputFlags & { since?: number }> = async ([name], flags) => {
  const history = await listScaleOuts({ ...toClusterOptions(flags, name), since: flags.since });
  for (const notice of history.notices) printNotice(notice);
  const { stdout } = process;
  const terminal = stdout.isTTY ? { columns: stdout.columns, colours: createColours(stdout) } : undefined;
  if (flags.output !== 'table') printData(flags.output, history);
  else if (history.scaleOuts.length > 0) printColoured(formatHistory(history, terminal));
  else printStatus(`No instance has entered service since ${history.since}.`);
};
