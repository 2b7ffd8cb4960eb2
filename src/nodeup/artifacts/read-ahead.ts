import { execa } from 'execa';
import { formatBytes } from '../../api/values/units.js';
import type { Log } from '../../clients/journal.js';
import type { AgentContext } from '../context.js';

/** The folders follow it. */
export const READ_AHEAD_FLAG = '--read-ahead';
/** Enough to keep a fast volume busy, and few enough that a pod's own reads do not queue for long. */
export const READERS = 8;

/** Fills the page cache from a process of its own, whose buffers and threads end with it. A failure is only logged. */
export async function readAhead(
  { command, log }: { command: AgentContext['command']; log: Log },
  folders: string[],
  cancelSignal: AbortSignal,
): Promise<void> {
  if (folders.length === 0) return;
  const env = { UV_THREADPOOL_SIZE: String(READERS) };
  const args = [...command, READ_AHEAD_FLAG, ...folders];
  const result = await execa('nice', args, { env, stdin: 'ignore', cancelSignal, reject: false });
  if (cancelSignal.aborted) return;
  if (result.failed)
    log.warn(`Cannot read ${folders.join(', ')} ahead: ${result.stderr || String(result.shortMessage)}`);
  else log.info(`Read ${formatBytes(Number(result.stdout))} of ${folders.join(', ')} ahead`);
}
