import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { ScaleOut } from '../../pool/history/scale-out.js';
import type { PoolCount } from '../pool-counts.js';
import { DRAIN_CAUSES, LAUNCH_CAUSES } from './causes.js';

const POOL_STATES = ['ready', 'outdated', 'stale', 'warming'] as const;
const STARTS = ['warm', 'cold'] satisfies ScaleOut['start'][];
const OUTCOMES = ['ready', 'never-ready', 'unrecorded'] satisfies ScaleOut['outcome'][];
const DESTINATIONS = ['pool', 'service'];
const DRAIN_OUTCOMES = ['completed', 'cancelled', 'interrupted'] as const;

export type DrainOutcome = (typeof DRAIN_OUTCOMES)[number];

/**
 * Every metric of the controller. A label's values are the names of groups, or come from a fixed list. Each series
 * starts at 0, since Prometheus would not see a first value of 1 as an increase.
 */
export class Metrics {
  readonly registry = new Registry();

  readonly leader = this.gauge('kwarm_controller_leader', 'Whether this controller leads. Only the leader counts.');
  readonly collectedAt = this.gauge(
    'kwarm_last_collection_timestamp_seconds',
    'When this controller, as leader, last read all groups without an error.',
  );
  readonly scaleOuts = this.counter('kwarm_scaleouts_total', 'Launches into service.', ['group', 'start', 'outcome']);
  readonly scaleOutSeconds = this.histogram(
    'kwarm_scaleout_duration_seconds',
    'The time from the request to Auto Scaling until the Node was Ready.',
    ['group', 'start'],
    [5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1200],
  );
  readonly warmingSeconds = this.histogram(
    'kwarm_warming_duration_seconds',
    'The time from a launch into the pool until the instance was parked.',
    ['group'],
    [30, 60, 120, 180, 300, 450, 600, 900, 1200, 1800, 3600, 7200],
  );
  readonly abandonedLaunches = this.counter(
    'kwarm_abandoned_launches_total',
    'Launches that were abandoned, or that EC2 refused.',
    ['group', 'into', 'cause'],
  );
  readonly drains = this.counter('kwarm_drains_total', 'Drains that have ended.', ['cause', 'outcome']);
  readonly drainSeconds = this.histogram(
    'kwarm_drain_duration_seconds',
    'The time that a completed drain took, from its first eviction.',
    [],
    [5, 15, 30, 60, 120, 300, 600, 900],
  );
  readonly drainsInProgress = this.gauge('kwarm_drains_in_progress', 'Nodes that are being drained.');
  readonly longestDrain = this.gauge('kwarm_longest_drain_seconds', 'The age of the oldest drain in progress.');

  private readonly wanted = this.gauge('kwarm_pool_wanted_instances', "The pool's stated size.", ['group']);
  private readonly instances = this.gauge('kwarm_pool_instances', "The pool's instances.", ['group', 'state']);
  private readonly failed = this.gauge(
    'kwarm_pool_failed_instances',
    "The pool's outdated instances that were parked although they failed to warm.",
    ['group'],
  );

  constructor() {
    for (const cause of DRAIN_CAUSES) for (const outcome of DRAIN_OUTCOMES) this.drains.inc({ cause, outcome }, 0);
  }

  addGroup(group: string): void {
    for (const { metric, labels } of this.listSeries(group)) {
      if (metric instanceof Histogram) metric.zero(labels);
      else metric.inc(labels, 0);
    }
  }

  removeGroup(group: string): void {
    for (const { metric, labels } of this.listSeries(group)) metric.remove(labels);
    this.setPool(group, undefined);
  }

  /** Without a count, the pool's gauges go. */
  setPool(group: string, count: PoolCount | undefined): void {
    for (const name of ['wanted', 'failed'] as const) {
      if (count) this[name].set({ group }, count[name]);
      else this[name].remove({ group });
    }
    for (const state of POOL_STATES) {
      if (count) this.instances.set({ group, state }, count[state]);
      else this.instances.remove({ group, state });
    }
  }

  private listSeries(group: string): { metric: Counter | Histogram; labels: Record<string, string> }[] {
    return [
      { metric: this.warmingSeconds, labels: { group } },
      ...STARTS.map((start) => ({ metric: this.scaleOutSeconds, labels: { group, start } })),
      ...STARTS.flatMap((start) =>
        OUTCOMES.map((outcome) => ({ metric: this.scaleOuts, labels: { group, start, outcome } })),
      ),
      ...DESTINATIONS.flatMap((into) =>
        LAUNCH_CAUSES.map((cause) => ({ metric: this.abandonedLaunches, labels: { group, into, cause } })),
      ),
    ];
  }

  private gauge<L extends string>(name: string, help: string, labelNames: L[] = []): Gauge<L> {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  private counter<L extends string>(name: string, help: string, labelNames: L[]): Counter<L> {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  private histogram<L extends string>(name: string, help: string, labelNames: L[], buckets: number[]): Histogram<L> {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] });
  }
}
