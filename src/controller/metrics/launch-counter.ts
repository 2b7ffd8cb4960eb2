import type { ScaleOutRecord } from '../../api/formats/scale-out-record.js';
import { MINUTE } from '../../clients/clock.js';
import type { StoredReport } from '../../content/reports.js';
import { type Launch, measureWarming } from '../../pool/history/launch.js';
import { describeLaunch, findSettlingTime, isIntoService } from '../../pool/history/scale-out.js';
import { matchEntries, PENDING_LIMIT_MS } from '../../pool/history/scale-out.js';
import { classifyLaunchFailure } from './causes.js';
import type { Metrics } from './metrics.js';

/** Auto Scaling may list an activity some time after its start. */
const LAG_MS = 5 * MINUTE;

/**
 * Counts each of one group's launches once. What ended before `countFrom` was an earlier leader's to count, so that
 * nothing has to be handed over.
 */
export class LaunchCounter {
  private readonly launches = new Map<string, Launch>();
  /** The launches whose end, and those whose scale-out, is yet to be counted. */
  private readonly open = { ends: new Set<string>(), scaleOuts: new Set<string>() };
  /** A launch that started before this is known, or has been counted and forgotten. */
  private knownUntil: number;

  constructor(
    private readonly metrics: Metrics,
    private readonly group: string,
    private readonly countFrom: number,
  ) {
    this.knownUntil = countFrom - PENDING_LIMIT_MS;
  }

  get isUnderWay(): boolean {
    return this.listUnderWay().length > 0;
  }

  /** How far back the next read of the launches must go. */
  get readFrom(): number {
    return Math.min(this.knownUntil, ...this.listUnderWay().map(({ startedAt }) => startedAt));
  }

  /** The instances whose records `countScaleOuts` needs. */
  get pendingInstances(): string[] {
    return [...this.open.scaleOuts].flatMap((id) => this.launches.get(id)?.instanceId ?? []);
  }

  /** Whether `countEnds` needs the agents' reports. */
  get hasAbandoned(): boolean {
    return this.listEnded().some(({ failure, instanceId }) => failure !== undefined && instanceId !== undefined);
  }

  accept(launches: Launch[], readAt: number): void {
    for (const launch of launches) {
      const known = this.launches.get(launch.id);
      const wasForgotten = !known && launch.endedAt !== undefined && launch.startedAt < this.knownUntil;
      if (wasForgotten || known?.endedAt !== undefined) continue;
      this.launches.set(launch.id, launch);
      this.open.ends.add(launch.id);
      // An activity may name its instance only later, and EC2 may yet refuse a wake that is under way.
      if (!isIntoService(launch)) this.open.scaleOuts.delete(launch.id);
      else if (known?.instanceId === undefined) this.open.scaleOuts.add(launch.id);
    }
    this.knownUntil = Math.max(this.knownUntil, readAt - LAG_MS);
    for (const { id, endedAt = Infinity } of this.launches.values()) {
      if (endedAt < this.knownUntil && !this.open.ends.has(id) && !this.open.scaleOuts.has(id))
        this.launches.delete(id);
    }
  }

  countEnds(reports: ReadonlyMap<string, StoredReport>): void {
    const { metrics, group } = this;
    for (const launch of this.listEnded()) {
      this.open.ends.delete(launch.id);
      if (Number(launch.endedAt) < this.countFrom) continue;
      const seconds = measureWarming(launch);
      if (seconds !== undefined) metrics.warmingSeconds.observe({ group }, seconds);
      if (launch.failure === undefined) continue;
      const cause = classifyLaunchFailure(launch, reports.get(launch.instanceId ?? ''));
      metrics.abandonedLaunches.inc({ group, into: launch.route === 'into-pool' ? 'pool' : 'service', cause });
    }
  }

  countScaleOuts(records: ReadonlyMap<string, ScaleOutRecord>, now: number): void {
    const { metrics, group } = this;
    for (const { launch, entry } of matchEntries([...this.launches.values()], records)) {
      const { start, outcome, secondsToReady } = describeLaunch(launch, entry, now);
      if (outcome === 'pending' || !this.open.scaleOuts.delete(launch.id)) continue;
      if (findSettlingTime(launch, entry) < this.countFrom) continue;
      metrics.scaleOuts.inc({ group, start, outcome });
      if (secondsToReady !== undefined) metrics.scaleOutSeconds.observe({ group, start }, secondsToReady);
    }
  }

  private listUnderWay(): Launch[] {
    return [...this.launches.values()].filter(({ endedAt }) => endedAt === undefined);
  }

  private listEnded(): Launch[] {
    return [...this.launches.values()].filter(({ id, endedAt }) => endedAt !== undefined && this.open.ends.has(id));
  }
}
