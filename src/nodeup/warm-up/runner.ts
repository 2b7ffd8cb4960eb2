import { stripVTControlCharacters } from 'node:util';
import { errorMessage } from '../../api/errors.js';
import type { ContentWarmUp } from '../../api/formats/warm-content.js';
import { withoutValues } from '../../api/sensitive.js';
import { type Clock, SECOND, timeoutSignal } from '../../clients/clock.js';
import { hashWarmUp } from '../../pool/warm-up.js';
import type { Placement } from '../content/follower.js';
import type { Content } from '../content/source.js';
import { openStateFile, type StateFile, type StateFileOptions } from '../content/state-file.js';
import type { ContentStatus } from '../lifecycle/reporter.js';
import type { WarmUpContainer } from './container.js';

export interface WarmUpRunnerOptions extends StateFileOptions {
  container: WarmUpContainer;
  /** Whether the images and artifacts are on disk. */
  isRestDone(): boolean;
  onChange(): void;
  clock: Clock;
}

/** The latest run of a warm-up. Without an `outcome` it has been started so many times, and has never ended. */
interface Run {
  name: string;
  hash: string;
  starts: number;
  outcome?: { failure?: string };
}

interface State {
  runs: Run[];
  /** A container may exist. It outlives the agent, and its record a power cut. */
  hasContainer: boolean;
}

type Wanted = ContentWarmUp & { hash: string };

const STATE = '/var/lib/kwarm/warm-ups.json';
/** A warm-up may itself be what takes the instance down. */
const MAX_STARTS = 3;
const REPORTED_OUTPUT = 1000;
/** More than is reported, so that a long value is whole when it is masked. */
const KEPT_OUTPUT = 65_536;

/** Runs each warm-up once, in order, while the instance is in the pool. */
export class WarmUpRunner {
  private wanted: Wanted[] = [];
  /** Undefined in service. */
  private stage: AbortSignal | undefined;
  private current: { hash: string; controller: AbortController } | undefined;
  /** It never rejects. */
  private working: Promise<void> | undefined;

  static async open(options: WarmUpRunnerOptions): Promise<WarmUpRunner> {
    return new WarmUpRunner(options, await openStateFile<State>(options, STATE, { runs: [], hasContainer: false }));
  }

  private constructor(
    private readonly options: WarmUpRunnerOptions,
    private readonly state: StateFile<State>,
  ) {}

  /** The end of `stage` stops a warm-up at once, and so does content that no longer has it. */
  want({ warmUp, artifacts }: Content, placement: Placement, stage: AbortSignal): void {
    const { current } = this;
    this.wanted = warmUp.map((each) => ({ ...each, hash: hashWarmUp(each, artifacts) }));
    this.stage = placement === 'pool' ? stage : undefined;
    if (current && !(this.stage && this.wanted.some(({ hash }) => hash === current.hash))) current.controller.abort();
    void this.work();
  }

  /** Resolves once all have ended, well or not. */
  async settle(): Promise<void> {
    do await this.work();
    while (this.findNext());
  }

  describe(): Pick<ContentStatus, 'warmUps'> {
    const warmUps = this.state.value.runs.flatMap(({ name, hash, outcome }) =>
      outcome ? { name, hash, ...outcome } : [],
    );
    return { warmUps: warmUps.length > 0 ? warmUps : undefined };
  }

  private work(): Promise<void> {
    const runAll = async (): Promise<void> => {
      await this.removeContainer();
      for (let next = this.findNext(); next; next = this.findNext()) await this.run(next.warmUp, next.stage);
    };
    return (this.working ??= runAll().finally(() => (this.working = undefined)));
  }

  private findNext(): { warmUp: Wanted; stage: AbortSignal } | undefined {
    const { stage, state } = this;
    const warmUp = this.wanted.find(({ hash }) => !state.value.runs.some((run) => run.hash === hash && run.outcome));
    return warmUp && stage && !stage.aborted && this.options.isRestDone() ? { warmUp, stage } : undefined;
  }

  private async run(warmUp: Wanted, stage: AbortSignal): Promise<void> {
    const { state, options } = this;
    const { name, hash } = warmUp;
    const controller = new AbortController();
    const run = state.value.runs.find((each) => each.hash === hash) ?? { name, hash, starts: 0 };
    // This run writes over the output of an earlier one of its name.
    const others = state.value.runs.filter(
      (each) => each.name !== name && this.wanted.some((w) => w.name === each.name),
    );
    state.value.runs = [...others, run];
    this.current = { hash, controller };
    run.outcome =
      run.starts < MAX_STARTS
        ? await this.attempt(warmUp, run, AbortSignal.any([stage, controller.signal]))
        : { failure: `the instance or its agent stopped during each of ${MAX_STARTS} runs` };
    this.current = undefined;
    controller.abort();
    await state.save();
    options.onChange();
    if (!run.outcome) options.log.info(`Stopped the warm-up ${name}`);
    else if (run.outcome.failure) options.log.warn(`The warm-up ${name} failed: ${run.outcome.failure}`);
    else options.log.info(`The warm-up ${name} has finished`);
  }

  /** Undefined if the signal stopped it, which does not count against it. */
  private async attempt(warmUp: Wanted, run: Run, signal: AbortSignal): Promise<Run['outcome']> {
    const { container, clock, log } = this.options;
    const { name, timeoutSeconds, environment } = warmUp;
    run.starts++;
    this.state.value.hasContainer = true;
    await this.state.save();
    log.info(`Running the warm-up ${name}`);

    let output = '';
    const keep = (text: string): void => void (output = (output + text).slice(-KEPT_OUTPUT));
    const timeout = timeoutSignal({ clock, signal }, timeoutSeconds * SECOND);
    let cause = await container.run(warmUp, keep, AbortSignal.any([signal, timeout])).then(
      () => undefined,
      (error: unknown) => (timeout.aborted ? `it took more than ${timeoutSeconds} s` : errorMessage(error)),
    );
    await this.removeContainer();
    if (signal.aborted) {
      run.starts--;
      return undefined;
    }
    await container.flush(warmUp).catch((error: unknown) => {
      cause ??= `its output cannot be flushed: ${errorMessage(error)}`;
    });
    if (cause === undefined) return {};
    const [reason, tail] = [cause, output].map((text) => toLine(withoutValues(text, environment)));
    return { failure: [reason, tail].filter(Boolean).join(': ') };
  }

  /** After a failure, the next poll tries again. */
  private async removeContainer(): Promise<void> {
    const { state, options } = this;
    if (!state.value.hasContainer) return;
    try {
      await options.container.remove();
      state.value.hasContainer = false;
      await state.save();
    } catch (error) {
      options.log.warn(`Cannot remove a warm-up's container: ${errorMessage(error)}`);
    }
  }
}

/** The end of the text, without what a terminal would act on. */
function toLine(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll(/[\p{Cc}\s]+/gu, ' ')
    .trim()
    .slice(-REPORTED_OUTPUT);
}
