import { raceAbort } from '../../api/abort.js';
import { errorMessage } from '../../api/errors.js';
import type { InstanceReport } from '../../api/formats/instance-report.js';
import { type Clock, SECOND, settlesWithin } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { pollUntil } from '../../clients/poll.js';
import { repeat } from '../../clients/repeat.js';
import { withJitter } from '../../clients/retry.js';
import { listMissingArtifacts } from '../../pool/readiness.js';
import type { ContentStatus } from '../lifecycle/reporter.js';
import { PermanentError } from '../retry.js';
import type { Disk } from './disk.js';
import type { Content, ContentSource } from './source.js';

/** In the pool no pod runs, and the disk must stay fit for a wake. */
export type Placement = 'pool' | 'service';

/** Keeps the content on the disk. */
export interface ContentKeeper {
  /** Starts, in the background, what is new or due again, and cancels what has left. `stage` ends with the placement. */
  want(content: Content, placement: Placement, stage: AbortSignal): void;
  /** Resolves once all is on disk or, if optional, given up. It rejects at the first required item that fails. */
  settle(): Promise<void>;
  /** Releases what has left. */
  tidy(): Promise<void>;
  /** Removes the least needed of what the node can do without, and says if there was any. */
  shed(): Promise<boolean>;
  describe(phase: InstanceReport['phase']): ContentStatus;
}

export interface ContentFollowerOptions {
  /** False for a group without a pool, whose disk is kubelet's alone to watch. */
  hasPool: boolean;
  source: Pick<ContentSource, 'content' | 'isFresh' | 'prefetch' | 'refresh'>;
  keeper: ContentKeeper;
  disk: Pick<Disk, 'findPressure'>;
  /** What `describe` gives may have changed. */
  onChange(): void;
  clock: Clock;
  log: Log;
}

const POLL_INTERVAL = 15 * SECOND;
const READ_TIMEOUT = 5 * SECOND;
/** So that an instance parks even if its content never rests. */
const MAX_CHANGES_WHILE_WARMING = 5;

/** Makes the instance hold its group's current content. */
export class ContentFollower {
  private pressure: string | undefined;

  constructor(private readonly options: ContentFollowerOptions) {}

  /** Starts to read the content, so that a join need not wait for it. */
  prefetch(): void {
    this.options.source.prefetch();
  }

  /** Resolves once the instance is fit to park. Content that is published meanwhile costs no second launch. */
  async warm(signal: AbortSignal): Promise<void> {
    const { source, keeper, log } = this.options;
    await source.refresh(READ_TIMEOUT, signal);
    for (let changes = 0; ; changes++) {
      const { content } = source;
      keeper.want(content, 'pool', signal);
      const settled = keeper.settle();
      if (changes < MAX_CHANGES_WHILE_WARMING && (await this.changesDuring(settled, content, signal))) continue;
      await raceAbort(settled, signal);
      break;
    }
    await keeper.tidy().catch((error: unknown) => log.warn(`Cannot release old content: ${errorMessage(error)}`));
    // What was shed is attempted again, and so comes to be reported as not fitting.
    if (await this.relievePressure('pool')) await raceAbort(keeper.settle(), signal);
    if (this.pressure) throw new PermanentError(this.pressure);
  }

  /** Runs until the signal aborts. It begins with the content that it has, so that S3 delays no pull. */
  async follow(placement: Placement, signal: AbortSignal): Promise<void> {
    const { hasPool, source, keeper, clock, log } = this.options;
    if (signal.aborted) return;
    keeper.want(source.content, placement, signal);
    const poll = async (): Promise<void> => {
      await source.refresh(READ_TIMEOUT, signal);
      keeper.want(source.content, placement, signal);
      await keeper.tidy();
      if (hasPool) await this.relievePressure(placement);
    };
    await repeat({ clock, log, signal }, "follow the group's content", poll, () => withJitter(POLL_INTERVAL));
  }

  /** A pause after a failure, which new content may cure. */
  async sleepUnlessChanged(milliseconds: number, signal: AbortSignal): Promise<void> {
    const { source, clock } = this.options;
    const { content } = source;
    await pollUntil(
      { clock, signal },
      milliseconds / SECOND,
      () => Promise.resolve(source.content !== content),
      SECOND,
    );
  }

  describe(phase: InstanceReport['phase']): ContentStatus {
    const status = this.options.keeper.describe(phase);
    return this.pressure ? { ...status, diskPressure: true, reason: this.pressure } : status;
  }

  /** The images and artifacts of the best known content that are not among `held`. */
  listMissing(held = this.describe('in-service')): string[] {
    const { images, artifacts } = this.options.source.content;
    // By exact name, which is how the agent holds them. Parsing each pair would hold up a join.
    const names = new Set(held.images?.map(({ name }) => name));
    return [
      ...images.flatMap(({ name }) => (names.has(name) ? [] : name)),
      ...listMissingArtifacts({ wanted: images, artifacts }, held).map(({ source }) => source),
    ];
  }

  async refreshUnlessFresh(signal: AbortSignal): Promise<void> {
    const { source } = this.options;
    if (!source.isFresh) await source.refresh(READ_TIMEOUT, signal);
  }

  /** Polls until the work ends, and once more. Even a failure is forgiven if its content has been replaced. */
  private async changesDuring(work: Promise<void>, content: Content, signal: AbortSignal): Promise<boolean> {
    const { source, clock } = this.options;
    for (let isDone = false; !isDone && source.content === content;) {
      isDone = await settlesWithin({ clock, signal }, withJitter(POLL_INTERVAL), work);
      await source.refresh(READ_TIMEOUT, signal);
    }
    return source.content !== content;
  }

  /** kubelet cannot collect what is pinned, so the agent gives way itself. It says if it removed anything. */
  private async relievePressure(placement: Placement): Promise<boolean> {
    const { options } = this;
    let hasShed = false;
    let pressure = await options.disk.findPressure();
    while (pressure && (await options.keeper.shed())) {
      hasShed = true;
      pressure = await options.disk.findPressure();
    }
    // A Node reports its own pressure. The first figures stand, or each poll would send a report.
    this.pressure = pressure && placement === 'pool' ? (this.pressure ?? pressure) : undefined;
    options.onChange();
    return hasShed;
  }
}
