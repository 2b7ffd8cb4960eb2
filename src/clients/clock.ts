import { raceAbort } from '../api/abort.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

/** Tests pass a clock that does not really wait. */
export interface Clock {
  /** Milliseconds since some moment. Unlike the time of day, it never jumps. */
  now(): number;
  /** The time of day, for what is stored or compared with another machine's. */
  date(): Date;
  /** Rejects with the signal's reason once that is aborted. */
  sleep(milliseconds: number, signal: AbortSignal | undefined): Promise<void>;
}

/** What every wait, retry and poll takes. */
export interface WaitContext {
  clock: Clock;
  /** Ends the wait. */
  signal?: AbortSignal;
  /** Receives a message for the user that says why a call is taking long. */
  onDelay?: (message: string) => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => new Date(),
  async sleep(milliseconds, signal) {
    signal?.throwIfAborted();
    await new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, milliseconds);
      signal?.addEventListener('abort', wake);
    });
    signal?.throwIfAborted();
  },
};

export function sleep({ clock, signal }: WaitContext, milliseconds: number): Promise<void> {
  return clock.sleep(milliseconds, signal);
}

/** Like `AbortSignal.timeout`, on the context's clock. The context's signal cancels the timer. */
export function timeoutSignal(context: WaitContext, milliseconds: number, reason = 'no answer in time'): AbortSignal {
  const timeout = new AbortController();
  sleep(context, milliseconds).then(
    () => timeout.abort(new Error(reason)),
    () => undefined,
  );
  return timeout.signal;
}

/** Rejects with `error` unless `work` ends in time. Its signal aborts then, and no timer outlives it. */
export async function withTimeout<T>(
  { clock, signal }: WaitContext,
  milliseconds: number,
  error: Error,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  const timeout = timeoutSignal({ clock, signal: done.signal }, milliseconds);
  const limited = AbortSignal.any(signal ? [signal, timeout] : [timeout]);
  try {
    return await raceAbort(work(limited), limited);
  } catch (cause) {
    throw timeout.aborted ? error : cause;
  } finally {
    done.abort();
  }
}

/** Whether `work` settles, either way, within so many milliseconds. It does not stop the work. */
export async function settlesWithin(
  { clock, signal }: WaitContext,
  milliseconds: number,
  work: Promise<unknown>,
): Promise<boolean> {
  signal?.throwIfAborted();
  const wait = new AbortController();
  const end = (): void => wait.abort();
  signal?.addEventListener('abort', end);
  void work.then(end, end);
  await clock.sleep(milliseconds, wait.signal).catch(() => undefined);
  signal?.removeEventListener('abort', end);
  signal?.throwIfAborted();
  return wait.signal.aborted;
}
