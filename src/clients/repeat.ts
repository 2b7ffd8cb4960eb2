import { errorMessage } from '../api/errors.js';
import type { Clock } from './clock.js';
import type { Log } from './journal.js';

interface LogContext {
  log: Pick<Log, 'warn'>;
  signal: AbortSignal;
}

const REMIND_EVERY = 20;

/**
 * Runs `work`, then pauses, until the signal aborts. A failure is logged and changes nothing. `task` completes
 * "Cannot …", and `pause` is given the number of failures in a row.
 */
export async function repeat(
  context: LogContext & { clock: Clock },
  task: string,
  work: () => Promise<void>,
  pause: (failures: number) => number,
): Promise<void> {
  let logFailure = createFailureLogger(context, task);
  let failures = 0;
  try {
    for (;;) {
      try {
        await work();
        [logFailure, failures] = [createFailureLogger(context, task), 0];
      } catch (error) {
        logFailure(error);
        failures += 1;
      }
      await context.clock.sleep(pause(failures), context.signal);
    }
  } catch (error) {
    if (!context.signal.aborted) throw error;
  }
}

/** Logs a failure when its cause is new, and now and then while it lasts. It throws once the signal has aborted. */
export function createFailureLogger({ log, signal }: LogContext, task: string): (error: unknown) => void {
  let last: string | undefined;
  let repeats = 0;
  return (error) => {
    signal.throwIfAborted();
    const message = errorMessage(error);
    repeats = message === last ? repeats + 1 : 0;
    last = message;
    if (repeats % REMIND_EVERY === 0) log.warn(`Cannot ${task} yet: ${message}`);
  };
}
