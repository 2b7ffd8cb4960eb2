import { isDeepStrictEqual } from 'node:util';
import { errorMessage } from '../../api/errors.js';
import { type Clock, MINUTE, timeoutSignal } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { withJitter } from '../../clients/retry.js';
import { PermanentError, retryTask } from '../retry.js';

export interface JobItem {
  /** The instance can do without it. */
  isOptional?: boolean;
}

export interface JobOptions<Item extends JobItem> {
  /** Completes "Cannot …". */
  task: string;
  /** Makes sure, once, that the item is in place. */
  attempt(job: Job<Item>, signal: AbortSignal): Promise<void>;
  /** A round has ended, and this is its error. */
  onFailure?(job: Job<Item>, error: Error): void;
  /** How soon an item that is in place is checked again. */
  getRecheckInterval(item: Item): number;
  /** How long a round may take. Default: no limit. */
  deadlineMinutes?: number;
  /** The pause after a failed round doubles up to this. Default: it stays the same. */
  maxPause?: number;
  onChange(): void;
  clock: Clock;
  log: Log;
}

const OPTIONAL_ATTEMPTS = 3;

/** The work on one wanted item: rounds of attempts until it is held, and a check now and then that it still is. */
export class Job<Item extends JobItem> {
  /** Why the last round failed, until one succeeds. */
  failure: Error | undefined;
  /** The latest error that is worth reporting as the instance's. */
  lastError: { message: string; at: number } | undefined;
  /** The round under way. It never rejects. */
  round: Promise<void> | undefined;
  /** Settles once the round has made one attempt. Less urgent work waits for that, and not for the retries. */
  firstAttempt: Promise<unknown> | undefined;
  isCancelled = false;
  /** Undefined while a round is owed. */
  private dueAt: number | undefined;
  /** In a row. Undefined until a round has ended. */
  private failedRounds: number | undefined;
  private controller: AbortController | undefined;

  constructor(
    public item: Item,
    private readonly options: JobOptions<Item>,
  ) {}

  get isSettled(): boolean {
    return this.dueAt !== undefined && !this.round;
  }

  /** The last round that ended left the item in place, or gave up an optional one. */
  get isDone(): boolean {
    return this.failedRounds !== undefined && (!this.failure || Boolean(this.item.isOptional));
  }

  /** A round under way carries on, and another follows it. */
  update(item: Item): void {
    if (isDeepStrictEqual(item, this.item)) return;
    this.item = item;
    this.makeDue();
  }

  makeDue(): void {
    this.dueAt = undefined;
  }

  startIfDue(): void {
    if (this.round || (this.dueAt ?? -Infinity) > this.options.clock.now()) return;
    this.round = this.runRound().finally(() => (this.round = undefined));
  }

  cancel(): void {
    this.isCancelled = true;
    this.controller?.abort();
  }

  private async runRound(): Promise<void> {
    const { options } = this;
    const { task, deadlineMinutes: minutes, clock, log } = options;
    const controller = (this.controller = new AbortController());
    const { signal } = controller;
    if (minutes !== undefined) {
      const deadline = timeoutSignal({ clock, signal }, minutes * MINUTE, `it took more than ${minutes} minutes`);
      deadline.addEventListener('abort', () => controller.abort(deadline.reason));
    }
    const attempt = (): Promise<void> => {
      const work = options.attempt(this, signal);
      const outcome = work.catch((error: unknown) => {
        if (!(error instanceof PermanentError)) this.setError(`Cannot ${task}: ${errorMessage(error)}`);
      });
      this.firstAttempt ??= outcome;
      return work;
    };

    this.dueAt = Infinity;
    this.firstAttempt = undefined;
    const attempts = this.item.isOptional ? OPTIONAL_ATTEMPTS : undefined;
    const failure = await retryTask(attempt, { task, attempts, clock, log, signal }).then(
      () => undefined,
      (error: unknown) => error as Error,
    );
    controller.abort();
    if (this.isCancelled) return;
    if (failure && failure.message !== this.failure?.message) log.warn(failure.message);
    this.failure = failure;
    this.failedRounds = failure ? (this.failedRounds ?? 0) + 1 : 0;
    if (this.dueAt === Infinity) this.dueAt = clock.now() + this.getPause(this.failedRounds);
    if (failure) options.onFailure?.(this, failure);
    // An optional item that was given up is listed apart.
    this.setError(this.item.isOptional ? undefined : failure?.message);
  }

  private getPause(failedRounds: number): number {
    if (failedRounds === 0) return this.options.getRecheckInterval(this.item);
    // Even what is missing may be there once someone has pushed it.
    const first = this.failure instanceof PermanentError ? 5 * MINUTE : MINUTE;
    return withJitter(Math.min(first * 2 ** (failedRounds - 1), this.options.maxPause ?? first));
  }

  private setError(message: string | undefined): void {
    this.lastError = message === undefined ? undefined : { message, at: this.options.clock.now() };
    this.options.onChange();
  }
}

/**
 * Tries failed jobs again at once, and resolves when all are done. It rejects at the first required one that fails. The
 * others carry on: where no hook abandons the instance, it will still want them.
 */
export async function settleJobs<Item extends JobItem>(listJobs: () => Job<Item>[]): Promise<void> {
  for (const job of listJobs()) if (job.failure && !job.round) job.makeDue();
  const finish = async (job: Job<Item>): Promise<void> => {
    job.startIfDue();
    await job.round;
    if (job.failure && !job.item.isOptional && !job.isCancelled) throw job.failure;
  };
  for (;;) {
    const open = listJobs().filter(({ isSettled }) => !isSettled);
    if (open.length === 0) return;
    await Promise.all(open.map(finish));
  }
}

export function findLatestError(jobs: Iterable<Pick<Job<JobItem>, 'lastError'>>): string | undefined {
  return [...jobs].flatMap(({ lastError }) => lastError ?? []).sort((a, b) => b.at - a.at)[0]?.message;
}
