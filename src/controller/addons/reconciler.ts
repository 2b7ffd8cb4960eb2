import pLimit from 'p-limit';
import { errorMessage } from '../../api/errors.js';
import type { AddonDocument, AddonRelease, RemoteFile } from '../../api/formats/addon-document.js';
import { type AddonStatus, releaseTitle } from '../../api/formats/addon-status.js';
import type { Architecture } from '../../api/names.js';
import type { Clock } from '../../clients/clock.js';
import type { Helm } from './helm.js';
import { ReleaseOrder } from './order.js';
import type { PublishedAddons } from './published.js';
import type { ReleaseRecords } from './records.js';
import { type ReleaseStep, planReleaseSteps } from './steps.js';
import type { VolumeRetention } from './volume-retention.js';

export interface AddonReconcilerOptions {
  published: (signal: AbortSignal) => Promise<PublishedAddons>;
  records: Pick<ReleaseRecords, 'releases' | 'markFailed' | 'report'>;
  helm: Pick<Helm, 'install' | 'uninstall'>;
  retention: Pick<VolumeRetention, 'beforeUpgrade' | 'beforeUninstall' | 'adopt'>;
  whyNotServing: (release: AddonRelease, signal: AbortSignal) => Promise<string | undefined>;
  architecture: Architecture;
  log: Record<'info' | 'warn', (message: string) => void>;
  clock: Clock;
}

type Work = Exclude<ReleaseStep, { action: 'leave' }>;

interface ReleaseFailure {
  message: string;
  count: number;
  retryAt: number;
}

const ACTION_LABELS = {
  install: 'installing',
  uninstall: 'uninstalling',
  recover: 'recovering from an interrupted run',
};
const FIRST_RETRY_MS = 10_000;
const LONGEST_RETRY_MS = 300_000;
/** How often Helm's records are read when nothing is known to have changed. */
const RESYNC_MS = 300_000;
/** How often a release that waits looks again at the one that it waits for. */
const WAITING_MS = 10_000;
const MAX_MESSAGE = 1000;

/** Works on each release by itself, so that one that hangs or fails holds up only those that need it. */
export class AddonReconciler {
  private readonly running = new Map<string, { state: string; done: Promise<void> }>();
  private readonly failures = new Map<string, ReleaseFailure>();
  // Each Helm takes about 100 MB from a control-plane instance.
  private readonly limit = pLimit(4);
  private hash?: string;
  private problem?: string;
  private resyncAt = 0;

  constructor(private readonly options: AddonReconcilerOptions) {}

  /** Starts the work that is due, and reports. A document that cannot be read changes no release. It never rejects. */
  async pass(signal: AbortSignal): Promise<void> {
    try {
      const published = await this.options.published(signal);
      if (published.hash !== this.hash) this.failures.clear();
      else if (this.options.clock.now() < this.resyncAt) return;
      this.hash = published.hash;
      await this.reconcile(published, signal);
      this.problem = undefined;
    } catch (error) {
      if (signal.aborted) return;
      this.resyncAt = 0;
      await this.reportProblem(summarize(errorMessage(error)), signal);
    }
  }

  /** Resolves when the work in progress has ended. */
  async idle(): Promise<void> {
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private async reconcile({ document, hash }: PublishedAddons, signal: AbortSignal): Promise<void> {
    const { records, whyNotServing, clock } = this.options;
    this.resyncAt = clock.now() + RESYNC_MS;
    // Taken first: work that ends during the read may be on record as still pending.
    const busy = new Map([...this.running].map(([key, { state }]) => [key, state]));
    const status: AddonStatus = { document: hash, ...Object.fromEntries(busy) };
    const installed = await records.releases(signal);
    const steps = planReleaseSteps(document.releases, installed);
    const order = new ReleaseOrder(
      document.releases,
      installed,
      (release) => whyNotServing(release, signal),
      (key) => busy.has(key) || (steps.get(key)?.action ?? 'leave') !== 'leave',
    );
    for (const [key, step] of steps) {
      if (busy.has(key)) continue;
      const wait = await order.findWait(step);
      if (wait) {
        status[key] = summarize(wait);
        this.resyncAt = Math.min(this.resyncAt, clock.now() + WAITING_MS);
      } else status[key] = step.action === 'leave' ? step.state : this.startIfDue(key, step, document, signal);
    }
    await records.report(status, signal);
  }

  /** Gives the release's state. While it is tried again, that is still its last failure. */
  private startIfDue(key: string, work: Work, document: AddonDocument, signal: AbortSignal): string {
    const failure = this.failures.get(key);
    const state = failure ? `failed: ${failure.message}` : ACTION_LABELS[work.action];
    if (failure && this.options.clock.now() < failure.retryAt) {
      this.resyncAt = Math.min(this.resyncAt, failure.retryAt);
      return state;
    }
    const done = this.limit(() => this.attempt(key, work, document, signal)).then(() => {
      this.running.delete(key);
      this.resyncAt = 0;
    });
    this.running.set(key, { state, done });
    return state;
  }

  private async attempt(key: string, work: Work, document: AddonDocument, signal: AbortSignal): Promise<void> {
    const { helm, retention, records, architecture, log, clock } = this.options;
    const { hash } = this;
    const title = `Helm release ${releaseTitle(key)}`;
    try {
      signal.throwIfAborted();
      log.info(`${title}: ${ACTION_LABELS[work.action]}`);
      if (work.action === 'install') await this.install(document.helm[architecture], work.release, signal);
      else if (work.action === 'uninstall') {
        await retention.beforeUninstall(work.record, signal);
        await helm.uninstall(document.helm[architecture], work.record, signal);
      } else await records.markFailed(work.record, signal);
      this.failures.delete(key);
      log.info(`${title}: finished ${ACTION_LABELS[work.action]}`);
    } catch (error) {
      if (signal.aborted) return;
      log.warn(`${title} failed: ${errorMessage(error)}`);
      // The failure of an earlier document says nothing of this one.
      if (hash !== this.hash) return;
      const count = this.failures.get(key)?.count ?? 0;
      const retryAt = clock.now() + Math.min(FIRST_RETRY_MS * 2 ** count, LONGEST_RETRY_MS);
      this.failures.set(key, { message: summarize(errorMessage(error)), count: count + 1, retryAt });
    }
  }

  private async install(program: RemoteFile, release: AddonRelease, signal: AbortSignal): Promise<void> {
    const { helm, retention } = this.options;
    await retention.beforeUpgrade(release, signal);
    // Helm names one object of another release at a time.
    for (;;) {
      try {
        await helm.install(program, release, signal);
        return;
      } catch (error) {
        if (!(await retention.adopt(release, error, signal))) throw error;
      }
    }
  }

  private async reportProblem(problem: string, signal: AbortSignal): Promise<void> {
    if (problem === this.problem) return;
    this.options.log.warn(`Add-ons are not being applied: ${problem}`);
    try {
      await this.options.records.report({ problem }, signal);
      this.problem = problem;
    } catch {
      // The API server is down too. The log has the cause, and the next pass tries again.
    }
  }
}

function summarize(message: string): string {
  return message.replace(/\s+/g, ' ').slice(0, MAX_MESSAGE);
}
