const MAX_LINES = 50;
const MAX_LINE_LENGTH = 1000;

/** An error that the user can fix. Its message says how, so it is shown without a stack trace. */
export class KwarmError extends Error {
  override name = 'KwarmError';
  /** `locked`: another writer holds the cluster's lock. Most errors have no code, and later releases may add codes. */
  declare readonly code?: 'locked';

  constructor(message: string, options?: { cause?: unknown; code?: 'locked' }) {
    super(truncateMessage(message), options);
    if (options?.code) this.code = options.code;
  }
}

/** Cuts from the middle, since a message starts with the cause and ends with the remedy. */
function truncateMessage(message: string): string {
  const lines = message.split('\n');
  const extra = lines.length - MAX_LINES;
  if (extra > 1) lines.splice(MAX_LINES - 5, extra, `... and ${extra} more lines ...`);
  const half = MAX_LINE_LENGTH / 2;
  const shorten = (line: string): string => `${line.slice(0, half)} ... ${line.slice(-half)}`;
  return lines.map((line) => (line.length > MAX_LINE_LENGTH ? shorten(line) : line)).join('\n');
}

/** Whether an error points to a mistake in the code, rather than in the input or the world. */
export function isBug(error: unknown): boolean {
  return error instanceof Error && ['TypeError', 'RangeError', 'ReferenceError'].includes(error.name);
}

/** For code that goes on after a failure. It must not go on after an interrupt, or hide a bug. */
export function rethrowIfFatal({ signal }: { signal?: AbortSignal }, error: unknown): void {
  signal?.throwIfAborted();
  if (isBug(error)) throw error;
}

export function errorMessage(error: unknown): string {
  // A host with several addresses fails with an error for each, and no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(errorMessage).join(', ');
  return error instanceof Error ? error.message : String(error);
}
