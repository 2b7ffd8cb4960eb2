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

/** The same for code that talks to a real server: a sleep of whole tens of seconds is a time limit, and never ends. */
export function patientClock() {
  const clock = virtualClock();
  return {
    ...clock,
    sleep: (milliseconds: number, signal?: AbortSignal) =>
      signal && milliseconds > 0 && milliseconds % 10_000 === 0
        ? raceAbort(new Promise<void>(() => undefined), signal)
        : clock.sleep(milliseconds, signal),
  };
}
