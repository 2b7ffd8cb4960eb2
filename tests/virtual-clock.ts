import { raceAbort } from '../src/api/abort.js';

/** A Clock whose time passes only in its sleeps, which end at once. `onSleep` is awaited after each. */
export function virtualClock(onSleep: (now: number) => unknown = () => undefined) {
  let now = 0;
  return {
    now: () => now,
    date: () => new Date(now),
    async sleep(milliseconds: number, signal?: AbortSignal) {
      signal?.throwIfAborted();
      await onSleep((now += milliseconds));
    },
  };
}

/** The same for code with time limits, which must not strike: a sleep of one of these lengths never ends. */
export function patientClock(...limits: number[]) {
  const clock = virtualClock();
  return {
    ...clock,
    sleep: (milliseconds: number, signal?: AbortSignal) =>
      signal && limits.includes(milliseconds)
        ? raceAbort(new Promise<void>(() => undefined), signal)
        : clock.sleep(milliseconds, signal),
  };
}
