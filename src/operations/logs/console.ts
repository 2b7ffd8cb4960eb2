import { stripVTControlCharacters } from 'node:util';
import { CONSOLE_PREFIX } from '../../api/formats/instance-log.js';
import { redact } from '../../api/redaction.js';
import type { Cloud } from '../../aws/cloud.js';
import { ignoring } from '../../clients/aws/error.js';

export interface ConsoleOutput {
  lines: string[];
  /** The lines that kwarm wrote, without their prefix. */
  ownLines: string[];
  at?: Date;
}

/** Where only Nitro has the latest output, or EC2 has dropped the instance. */
const UNAVAILABLE = ['UnsupportedOperation', 'IncorrectInstanceState', 'InvalidInstanceID.NotFound'];

/** What EC2 has of an instance's console. It promises to keep that for an hour after the instance. */
export async function readConsole({ ec2 }: Cloud, InstanceId: string): Promise<ConsoleOutput | undefined> {
  for (const Latest of [true, false]) {
    const reply = await ignoring(UNAVAILABLE, ec2.getConsoleOutput({ InstanceId, Latest }));
    const text = stripVTControlCharacters(Buffer.from(reply?.Output ?? '', 'base64').toString()).trim();
    if (text === '') continue;
    const lines = redact(text).split(/\r*\n/);
    // A login prompt may stand before the prefix.
    const own = new RegExp(`(?:^|\\s)${CONSOLE_PREFIX}(.*)`);
    return { lines, ownLines: lines.flatMap((line) => own.exec(line)?.[1] ?? []), at: reply?.Timestamp };
  }
  return undefined;
}
