import { errorMessage } from '../api/errors.js';
import { type Clock, MINUTE, SECOND } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { createFailureLogger } from '../clients/repeat.js';
import { backoff, retry } from '../clients/retry.js';

/** A failure that retrying cannot fix. */
export class PermanentError extends Error {
  override name = 'PermanentError';
}

export interface RetryContext {
  clock: Clock;
  log: Log;
  signal: AbortSignal;
}

export interface RetryOptions extends RetryContext {
  /** Completes "Cannot …". */
  task: string;
  /** The default spreads over about three minutes. */
  attempts?: number;
}

/** Tries until success, a `PermanentError` or the last attempt. Whatever it throws names the task. */
export async function retryTask<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { task, attempts = 9, log, signal } = options;
  let outcome = '';
  try {
    signal.throwIfAborted();
    return await retry(options, attempt, (error, failures) => {
      if (error instanceof PermanentError || signal.aborted) throw error;
      if (failures === attempts) {
        outcome = ` (gave up after ${attempts} attempts)`;
        throw error;
      }
      log.warn(`Cannot ${task}: ${errorMessage(error)} (attempt ${failures} of ${attempts})`);
      return backoff(failures, MINUTE);
    });
  } catch (cause) {
    const message = `Cannot ${task}: ${errorMessage(signal.aborted ? signal.reason : cause)}${outcome}`;
    throw cause instanceof PermanentError ? new PermanentError(message, { cause }) : new Error(message, { cause });
  }
}

/**
 * For a failure that a replacement instance would have too, so that giving up helps nobody.
 * `task` completes "Cannot …".
 */
export function retryForever<T>(context: RetryContext, task: string, attempt: () => Promise<T>): Promise<T> {
  const logFailure = createFailureLogger(context, task);
  return retry(context, attempt, (error, failures) => {
    logFailure(error);
    // Most waits are for something that is a few seconds away.
    return backoff(Math.ceil(failures / 10), 15 * SECOND);
  });
}
