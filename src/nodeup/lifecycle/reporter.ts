import { uptime } from 'node:os';
import type { InstanceReport } from '../../api/formats/instance-report.js';
import { type Clock, SECOND, settlesWithin } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import type { Host } from '../host.js';
import { retryForever } from '../retry.js';

/** The fields of a report that describe what the instance holds. */
export type ContentStatus = Pick<
  InstanceReport,
  'imagesPulled' | 'imagesWanted' | 'images' | 'imageFailures' | 'artifacts' | 'warmUps' | 'diskPressure' | 'reason'
>;

export interface ReporterOptions {
  group: string;
  describeContent(phase: InstanceReport['phase']): ContentStatus;
  send(report: InstanceReport): Promise<void>;
  host: Pick<Host, 'read' | 'write'>;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
}

type ReportPatch = Partial<Pick<InstanceReport, 'phase' | 'reason'>>;
type History = Pick<InstanceReport, 'bootedAt' | 'secondsToWarm'> & { hasServed?: true };

const HISTORY = '/var/lib/kwarm/history.json';
const FLUSH_TIMEOUT = 30 * SECOND;
const MAX_REASON_LENGTH = 2000;

/** Reports this instance's status. A report that fails is sent again, as it then stands, and holds nothing up. */
export class Reporter {
  private patch: ReportPatch = {};
  private history: History | undefined;
  private lastSent: string | undefined;
  private queue = Promise.resolve();
  private waiting = false;

  constructor(private readonly options: ReporterOptions) {}

  /** Reports if anything has changed. Updates that arrive while a report is being sent are merged into one more. */
  update(patch: ReportPatch = {}): void {
    this.patch = { ...this.patch, ...patch };
    if (this.waiting) return;
    this.waiting = true;
    this.queue = this.queue
      .then(() => {
        this.waiting = false;
        return retryForever(this.options, 'report', () => this.send());
      })
      // Only the end of the agent ends the retries.
      .catch(() => undefined);
  }

  /** For the last report before AWS stops or terminates the instance. Without it, a parked one counts as outdated. */
  async updateAndFlush(patch: ReportPatch, signal: AbortSignal): Promise<void> {
    this.update(patch);
    await settlesWithin({ clock: this.options.clock, signal }, FLUSH_TIMEOUT, this.queue);
  }

  private async send(): Promise<void> {
    const { options } = this;
    const { phase = 'preparing' } = this.patch;
    const content = options.describeContent(phase);
    const reason = (this.patch.reason ?? content.reason)?.slice(0, MAX_REASON_LENGTH);
    const { bootedAt, secondsToWarm } = await this.updateHistory(phase);
    const report = { group: options.group, phase, ...content, reason, bootedAt, secondsToWarm };
    const text = JSON.stringify(report);
    if (text === this.lastSent) return;
    // A write that fails may still have arrived.
    this.lastSent = undefined;
    await options.send({ formatVersion: 1, ...report });
    this.lastSent = text;
  }

  /** Keeps on disk the fields that must survive a stop. */
  private async updateHistory(phase: InstanceReport['phase']): Promise<History> {
    const { host, clock } = this.options;
    const stored = this.history ?? (JSON.parse((await host.read(HISTORY)) ?? 'null') as History | null);
    const history = { bootedAt: Math.round(clock.date().getTime() - uptime() * SECOND), ...stored };
    if (phase === 'in-service') history.hasServed = true;
    // An instance that was launched cold and is reused has not spent its life warming.
    if (phase === 'warm' && !history.hasServed)
      history.secondsToWarm ??= Math.round((clock.date().getTime() - history.bootedAt) / SECOND);
    if (JSON.stringify(history) !== JSON.stringify(stored)) await host.write(HISTORY, JSON.stringify(history));
    return (this.history = history);
  }
}
