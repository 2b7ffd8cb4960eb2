import { errorMessage } from '../../api/errors.js';
import { LOG_RETENTION_DAYS, MAX_LOG_BYTES } from '../../api/formats/instance-log.js';
import { DAY } from '../../clients/clock.js';
import type { Host } from '../host.js';
import type { Redact } from './secrets.js';

/** The last lines of one program. */
export interface LogSection {
  name: string;
  text: string;
}

const MAX_LINE_LENGTH = 1000;
/** The agent's journal gets what the other sections leave. */
const OTHER_SECTION_BYTES = 8192;

/** A crash can leave lines of megabytes. They are cut far beyond what is kept, so that a secret is whole when masked. */
const READ_JOURNAL = 'set -o pipefail; journalctl "$@" | cut -b -8000';

/** The unit's last lines, of any boot. A failure to read them takes their place. */
export async function readUnitLog(
  host: Pick<Host, 'run'>,
  unit: string,
  lines: number,
  signal: AbortSignal,
): Promise<LogSection> {
  const format = ['--quiet', '--utc', '--no-hostname', '--output=short-iso'];
  const args = ['-c', READ_JOURNAL, 'journalctl', ...format, `--unit=${unit}`, `--lines=${lines}`];
  const text = await host.run('bash', args, signal).catch(errorMessage);
  return { name: unit, text };
}

/** One text within `MAX_LOG_BYTES`, without secrets or old lines. The first section is the agent's. */
export function formatLog(sections: LogSection[], redact: Redact, now: Date): string {
  const oldest = new Date(now.getTime() - LOG_RETENTION_DAYS * DAY).toISOString();
  const isOld = (line: string): boolean => /^\d{4}-\d\d-\d\dT/.test(line) && line < oldest;
  let room = MAX_LOG_BYTES;
  const format = ({ name, text }: LogSection, limit: number): string => {
    const heading = `==> ${name} <==\n`;
    const lines = redact(text)
      .split('\n')
      .filter((line) => line !== '' && !isOld(line));
    const tail = joinLastLines(lines, Math.min(limit, room) - Buffer.byteLength(heading));
    const section = tail && heading + tail;
    room -= Buffer.byteLength(section);
    return section;
  };
  const others = sections.slice(1).map((section) => format(section, OTHER_SECTION_BYTES));
  return [...sections.slice(0, 1).map((section) => format(section, room)), ...others].join('');
}

function joinLastLines(lines: string[], bytes: number): string {
  const kept: string[] = [];
  for (const line of lines.toReversed()) {
    const short = `${line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line}\n`;
    if ((bytes -= Buffer.byteLength(short)) < 0) break;
    kept.push(short);
  }
  return kept.reverse().join('');
}
