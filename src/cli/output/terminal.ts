import { inspect } from 'node:util';
import picocolors from 'picocolors';
import { isBug, errorMessage } from '../../api/errors.js';

export type Colours = ReturnType<typeof picocolors.createColors>;

export function createColours(stream: NodeJS.WriteStream): Colours {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const forced = Boolean(FORCE_COLOR) && FORCE_COLOR !== '0' && FORCE_COLOR !== 'false';
  const wanted = !NO_COLOR && (forced || (stream.isTTY && TERM !== 'dumb'));
  // In a pipe isTTY is undefined, and given that, picocolors would choose for itself and colour a CI job's output.
  return picocolors.createColors(wanted || false);
}

// eslint-disable-next-line no-control-regex -- All control characters but the tab and the line feed, and the marks that reorder text.
const CONTROL_CHARACTERS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Each smaller write would wake the reader of a pipe. */
const PIPE_CAPACITY = 65_536;

/** Shows control characters as escapes, so that text from a manifest or from AWS cannot control the terminal. */
export function escapeControlCharacters(text: string): string {
  return text.replaceAll(CONTROL_CHARACTERS, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** Prints a result to stdout. JSON keeps its meaning, since the escapes are valid JSON escapes. */
export function print(text: string): void {
  printColoured(escapeControlCharacters(text));
}

/** For text whose parts were escaped before they were coloured. */
export function printColoured(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

/** Waits for the reader after each write, so that a long result does not pile up in memory. */
export async function printChunks(pieces: Iterable<string>): Promise<void> {
  const write = (text: string) => new Promise((resolve) => process.stdout.write(text, resolve));
  let pending = '';
  for (const piece of pieces) {
    pending += piece;
    if (pending.length < PIPE_CAPACITY) continue;
    await write(pending);
    pending = '';
  }
  await write(pending);
}

/** Prints anything that is not a result to stderr. */
export function printStatus(text: string): void {
  process.stderr.write(`${escapeControlCharacters(text)}\n`);
}

export function printNotice(message: string): void {
  process.stderr.write(`${createColours(process.stderr).yellow('Notice:')} ${escapeControlCharacters(message)}\n`);
}

export function reportError(error: unknown, verbose: boolean): void {
  const name = error instanceof Error ? error.name : '';
  // A manifest's errors start with file:line:column, which editors expect at the start of a line.
  const label = name === 'ManifestError' ? '' : `${createColours(process.stderr).red('Error:')} `;
  process.stderr.write(
    `${label}${escapeControlCharacters(name === 'AbortError' ? 'Interrupted.' : errorMessage(error))}\n`,
  );
  if (verbose) printStatus(inspect(error, { depth: 4 }));
  else if (isBug(error)) printStatus('This is a bug in kwarm. --verbose shows where.');
}
