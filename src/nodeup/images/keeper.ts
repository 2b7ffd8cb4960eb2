import { raceAbort } from '../../api/abort.js';
import type { InstanceReport } from '../../api/formats/instance-report.js';
import { PULL_DEADLINE_MINUTES } from '../../api/names.js';
import { type Clock, MINUTE, settlesWithin } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import type { ImageStatus } from '../containerd/cri-images.js';
import { DiskFullError } from '../content/disk-guard.js';
import type { Placement } from '../content/follower.js';
import { findLatestError, Job, settleJobs } from '../content/job.js';
import type { Content } from '../content/source.js';
import type { ContentStatus } from '../lifecycle/reporter.js';
import type { ImageLedger } from './ledger.js';
import type { ImagePinner } from './pinner.js';
import type { ImagePuller } from './puller.js';
import { ImageRemover } from './remover.js';
import type { ImageStore } from './store.js';
import { listSystemImages, listWantedImages, type NodeImageConfig, type WantedImage } from './wanted.js';

export interface ImageKeeperOptions {
  config: NodeImageConfig;
  store: ImageStore;
  ledger: ImageLedger;
  pinner: ImagePinner;
  puller: ImagePuller;
  onChange: () => void;
  clock: Clock;
  log: Log;
}

type ImageJob = Job<WantedImage>;

const RECHECK_INTERVAL = 10 * MINUTE;
/** For a DaemonSet's image, whose registry may stall. */
const OPTIONAL_HEAD_START = MINUTE;
const MAX_FAILURE_LENGTH = 1000;

/** Keeps the wanted images on the disk, each by a job of its own, and lets go of those that have left. */
export class ImageKeeper {
  readonly remover: ImageRemover;
  /** By published name, the most needed first. */
  private jobs = new Map<string, ImageJob>();
  /** The names that this boot has found in place. */
  private readonly verified = new Set<string>();
  private placement: Placement = 'service';
  private hasUnflushed = false;

  constructor(
    private readonly options: ImageKeeperOptions,
    private content: Content,
  ) {
    this.remover = new ImageRemover({ ...options, listJobs: () => [...this.jobs.values()] });
    this.setContent(content);
  }

  get isDone(): boolean {
    return [...this.jobs.values()].every(({ isDone }) => isDone);
  }

  want(content: Content, placement: Placement): void {
    this.placement = placement;
    if (content !== this.content) this.setContent(content);
    for (const job of this.jobs.values()) job.startIfDue();
    this.options.onChange();
  }

  settle(): Promise<void> {
    return this.settleJobs(() => true);
  }

  /** For what a step of the boot needs before it can go on. It rejects at the first failure. */
  pullNodeImages(names = listSystemImages(this.options.config)): Promise<void> {
    return this.settleJobs(({ name }) => names.includes(name));
  }

  /** Waits for the work under way on the images that own their tags, and says if all of it succeeded. */
  async arePinsApplied(): Promise<boolean> {
    const jobs = this.listJobs(({ ownsTag }) => ownsTag);
    for (const { round } of jobs) await round;
    return jobs.every(({ item, failure }) => !failure && this.options.ledger.held.get(item.name)?.ownsTag);
  }

  /** Settles once the images that are more urgent than this have each had an attempt. */
  waitForTurn(own: WantedImage['priority']): Promise<unknown> {
    const attempts = this.listJobs(({ priority }) => priority < own).map(async ({ item, firstAttempt }) =>
      item.isOptional && firstAttempt ? settlesWithin(this.options, OPTIONAL_HEAD_START, firstAttempt) : firstAttempt,
    );
    return Promise.all(attempts);
  }

  async tidy(): Promise<void> {
    const { ledger } = this.options;
    await this.remover.unpinDeparted();
    const missing = this.listJobs(({ name }) => !ledger.held.has(name));
    // What has left may have layers that a pull under way can use.
    if (missing.every(({ failure }) => failure)) {
      await this.remover.removeIdle(
        this.placement,
        missing.map(({ item }) => item),
      );
      if (this.hasUnflushed) await this.flush();
    }
    await ledger.save();
  }

  async shed(): Promise<boolean> {
    return (await this.remover.removeDeparted()) || this.remover.removeOptional(1);
  }

  describe(phase: InstanceReport['phase']): ContentStatus {
    const { config, ledger } = this.options;
    const published = this.content.images.map(({ name }) => name);
    const counted = [...new Set([...listSystemImages(config), ...published])];
    const imageFailures = [...ledger.failures.values()].flatMap(({ whileServing, ...failure }) =>
      // Readers discount what did not fit beside pods' data only by this phase.
      failure.doesNotFit && whileServing && phase !== 'in-service' ? [] : failure,
    );
    return {
      imagesPulled: counted.filter((name) => ledger.held.has(name)).length,
      imagesWanted: counted.length,
      images: published.flatMap((name) =>
        ledger.held.has(name) ? { name, pulledAt: ledger.held.get(name)?.pulledAt } : [],
      ),
      imageFailures: imageFailures.length > 0 ? imageFailures : undefined,
      reason: findLatestError(this.jobs.values()),
    };
  }

  private setContent(content: Content): void {
    const { config, ledger } = this.options;
    const earlier = this.jobs;
    this.content = content;
    this.jobs = new Map();
    for (const image of listWantedImages(config, content.images)) {
      const job = earlier.get(image.name) ?? this.createJob(image);
      job.update(image);
      this.jobs.set(image.name, job);
    }
    for (const [name, job] of earlier) if (!this.jobs.has(name)) job.cancel();
    for (const entries of [ledger.held, ledger.failures, this.verified]) {
      for (const name of entries.keys()) if (!this.jobs.has(name)) entries.delete(name);
    }
  }

  private createJob(image: WantedImage): ImageJob {
    return new Job(image, {
      ...this.options,
      task: `pull ${image.name}`,
      deadlineMinutes: PULL_DEADLINE_MINUTES,
      // kubelet moves a tag whenever it pulls it.
      getRecheckInterval: ({ ownsTag }) => (ownsTag ? 0 : RECHECK_INTERVAL),
      attempt: (job, signal) => this.ensure(job, signal),
      onFailure: (job, error) => this.recordFailure(job.item, error),
    });
  }

  private async settleJobs(isIncluded: (image: WantedImage) => boolean): Promise<void> {
    await settleJobs(() => this.listJobs(isIncluded));
    await this.options.ledger.save();
    await this.flush();
  }

  private async ensure(job: ImageJob, signal: AbortSignal): Promise<void> {
    const { ledger, pinner, puller, clock, log } = this.options;
    const { name } = job.item;
    let status = await puller.find(name);
    if (!status) {
      if (ledger.held.delete(name)) this.options.onChange();
      await raceAbort(this.waitForTurn(job.item.priority), signal);
      // kubelet may have pulled it meanwhile, or a pinned image have taken its tag.
      status = await puller.find(name);
    }
    let pulledAt = ledger.held.get(name)?.pulledAt;
    if (!status) {
      status = await this.pull(job, signal);
      pulledAt = clock.date().getTime();
      this.hasUnflushed = true;
      this.verified.delete(name);
    }
    const { item: image } = job;
    await pinner.pin(image, status.id);
    signal.throwIfAborted();
    ledger.held.set(name, { id: status.id, pulledAt, ownsTag: image.ownsTag });
    ledger.failures.delete(name);
    if (!this.verified.has(name)) log.info(`Image ${name} is present and pinned`);
    this.verified.add(name);
    void ledger.save();
  }

  private pull({ item: image, failure }: ImageJob, signal: AbortSignal): Promise<ImageStatus> {
    const room = {
      lastError: failure?.cause instanceof DiskFullError ? failure.cause : undefined,
      removeUnwanted: () => this.remover.removeDeparted(),
      // All at once, since each try costs a download. Those that still fit come back.
      removeLessWanted: () => this.remover.removeOptional(image.isOptional ? 0 : Infinity),
    };
    const pull = this.options.puller.pull(image, room, signal);
    // In service that would flush the pods' files too.
    if (this.placement === 'pool') void this.options.store.flushDuring(pull);
    return pull;
  }

  private recordFailure({ name }: WantedImage, error: Error): void {
    const { ledger, clock } = this.options;
    // A check of a held image fails when containerd is down, which says nothing of the image.
    if (ledger.held.has(name)) return;
    ledger.failures.set(name, {
      image: name,
      reason: error.message.replace(`Cannot pull ${name}: `, '').slice(0, MAX_FAILURE_LENGTH),
      at: ledger.failures.get(name)?.at ?? clock.date().getTime(),
      doesNotFit: error.cause instanceof DiskFullError || undefined,
      whileServing: this.placement === 'service',
    });
    void ledger.save();
  }

  private async flush(): Promise<void> {
    this.hasUnflushed = false;
    await this.options.store.flush();
  }

  private listJobs(isIncluded: (image: WantedImage) => boolean): ImageJob[] {
    return [...this.jobs.values()].filter(({ item }) => isIncluded(item));
  }
}
