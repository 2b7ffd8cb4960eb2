import { hash } from 'node:crypto';
import { tryParseJson } from '../../api/values/json.js';
import { type Clock, MINUTE, SECOND, settlesWithin } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { createFailureLogger } from '../../clients/repeat.js';
import type { Host } from '../host.js';

export interface LogUploaderOptions {
  /** The log as it stands. `hasNewLines` is false for a mere poll. */
  collect(hasNewLines: boolean): Promise<string>;
  send(text: string): Promise<void>;
  /** The last resort for a log that cannot be sent. */
  onUnsent(text: string): Promise<void>;
  /** Whether the log now has lines of other programs, which change without a call to `notify`. */
  isPolling(): boolean;
  host: Pick<Host, 'read' | 'write'>;
  clock: Clock;
  /** Not one that calls `notify`. */
  log: Log;
  signal: AbortSignal;
}

/** It lasts for one boot, so that an agent that keeps restarting shares one budget. */
interface State {
  /** Each upload moves this time on by `INTERVAL`. The budget is how far it may be ahead of the clock. */
  spentUntil: number;
  sentHash?: string;
}

const STATE = '/run/kwarm/log-uploads.json';

/** Gathers the lines that follow the first, and keeps out of a warm join's way. */
const SETTLE = 5 * SECOND;
const PAUSE = 10 * SECOND;
const POLL = 30 * SECOND;
/** After a burst of uploads, one in each interval. A flush may go beyond the burst. */
const INTERVAL = 5 * MINUTE;
const BURST = 30;
const FLUSH_BURST = BURST + 5;

/** Keeps a copy of the instance's log in S3. It sends only what has changed, and no failure leaves it. */
export class LogUploader {
  private state: State = { spentUntil: 0 };
  private isDirty = true;
  private wake: (() => void) | undefined;
  private queue = Promise.resolve();
  private unsentHash: string | undefined;
  private logFailure: ((error: unknown) => void) | undefined;

  constructor(private readonly options: LogUploaderOptions) {}

  /** Says that the journal has a new line. */
  notify(): void {
    this.isDirty = true;
    this.wake?.();
  }

  /** Uploads now, and waits so many milliseconds at most. For when the instance may be about to go. */
  async flush(timeout: number, signal: AbortSignal): Promise<void> {
    await settlesWithin({ clock: this.options.clock, signal }, timeout, this.enqueue(FLUSH_BURST));
  }

  /** Rejects only when the signal aborts. */
  async run(): Promise<void> {
    const { clock, signal } = this.options;
    // An agent that was killed may be killed again before long.
    let settle = (await this.restore()) ? 0 : SETTLE;
    for (; ; settle = SETTLE) {
      await this.waitForChange();
      await clock.sleep(Math.max(settle, this.timeUntilAllowed(BURST)), signal);
      await this.enqueue(BURST);
      await clock.sleep(PAUSE, signal);
    }
  }

  /** Whether an agent has run before on this boot. */
  private async restore(): Promise<boolean> {
    const text = await this.options.host.read(STATE).catch(() => undefined);
    const stored = tryParseJson(text ?? '') as State | undefined;
    if (stored) this.state = stored;
    else await this.save();
    return stored !== undefined;
  }

  private async waitForChange(): Promise<void> {
    while (!this.isDirty) {
      // A new promise each time, since one that stays pending would keep every listener.
      await settlesWithin(this.options, POLL, new Promise<void>((resolve) => (this.wake = resolve)));
      if (this.options.isPolling()) return;
    }
  }

  private timeUntilAllowed(burst: number): number {
    const now = this.options.clock.date().getTime();
    // The clock may have been set back.
    this.state.spentUntil = Math.min(this.state.spentUntil, now + FLUSH_BURST * INTERVAL);
    return this.state.spentUntil - (burst - 1) * INTERVAL - now;
  }

  /** One at a time, so that an older copy never overtakes a newer one. */
  private enqueue(burst: number): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      try {
        if (this.timeUntilAllowed(burst) <= 0) await this.upload();
      } catch (error) {
        this.notify();
        if (!this.options.signal.aborted)
          (this.logFailure ??= createFailureLogger(this.options, 'upload the log'))(error);
      }
    }));
  }

  private async upload(): Promise<void> {
    const { options, state } = this;
    const hasNewLines = this.isDirty;
    this.isDirty = false;
    const text = await options.collect(hasNewLines);
    const textHash = hash('sha256', text);
    if (text === '' || textHash === state.sentHash) return;
    state.spentUntil = Math.max(state.spentUntil, options.clock.date().getTime()) + INTERVAL;
    // A write that fails may still have arrived.
    state.sentHash = undefined;
    await this.save();
    try {
      await options.send(text);
    } catch (error) {
      if (textHash !== this.unsentHash) await options.onUnsent(text).catch(() => undefined);
      this.unsentHash = textHash;
      throw error;
    }
    [state.sentHash, this.logFailure] = [textHash, undefined];
    await this.save();
  }

  private async save(): Promise<void> {
    await this.options.host.write(STATE, JSON.stringify(this.state)).catch(() => undefined);
  }
}
