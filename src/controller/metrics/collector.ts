import { type AutoScalingGroup, paginateDescribeAutoScalingGroups } from '@aws-sdk/client-auto-scaling';
import pLimit from 'p-limit';
import { TAGS } from '../../api/names.js';
import { collect } from '../../clients/aws/paging.js';
import { toTagMap } from '../../clients/aws/tag-map.js';
import { MINUTE, SECOND } from '../../clients/clock.js';
import { forEachSettled } from '../../clients/concurrency.js';
import type { Log } from '../../clients/journal.js';
import { repeat } from '../../clients/repeat.js';
import { readReports } from '../../content/reports.js';
import { readScaleOutRecords } from '../../content/scale-outs.js';
import { hasPool } from '../../pool/snapshot.js';
import { readLaunches } from '../../refresh/launches.js';
import type { PoolClients } from '../../refresh/observe.js';
import { countClaimed, type PoolCount, type PoolCounts } from '../pool-counts.js';
import { LaunchCounter } from './launch-counter.js';
import type { Metrics } from './metrics.js';

export interface CollectorContext extends Omit<PoolClients, 'ec2'> {
  clusterId: string;
  counts: Pick<PoolCounts, 'readCount'>;
  metrics: Metrics;
  log: Pick<Log, 'warn'>;
}

interface FollowedGroup {
  counter: LaunchCounter;
  /** When its launches were last read, and what it looked like then. */
  lastRead?: { at: number; basis: string };
}

const ROUND_MS = 30 * SECOND;
/** For a launch that begins and ends between two rounds, and leaves the group as it was. */
const REREAD_MS = 5 * MINUTE;
/** Auto Scaling's rate limit is the whole account's. */
const GROUPS_AT_ONCE = 2;

/** Keeps the groups' metrics up to date for one term as leader, and withdraws them when the signal aborts. */
export async function collectMetrics(context: CollectorContext, signal: AbortSignal): Promise<void> {
  const { metrics } = context;
  const collector = new Collector(context, signal);
  metrics.leader.set(1);
  await repeat(
    { ...context, signal },
    'collect metrics',
    () => collector.collect(),
    () => ROUND_MS,
  );
  collector.keepOnly(new Set());
  for (const gauge of [metrics.leader, metrics.drainsInProgress, metrics.longestDrain]) gauge.set(0);
}

class Collector {
  private readonly followed = new Map<string, FollowedGroup>();
  /** When the groups were last listed, or else when the term began. */
  private listedAt: number;

  constructor(
    private readonly context: CollectorContext,
    private readonly signal: AbortSignal,
  ) {
    this.listedAt = this.now();
  }

  /** One group's failure holds up no other. */
  async collect(): Promise<void> {
    const groups = await this.listWorkerGroups();
    this.keepOnly(new Set(groups.keys()));
    const limit = pLimit(GROUPS_AT_ONCE);
    const reading = forEachSettled([...groups], ([name, group]) => limit(() => this.readGroup(name, group)));
    await reading.finally(() => {
      this.listedAt = this.now();
      return this.countLaunches();
    });
    this.context.metrics.collectedAt.set(this.now() / SECOND);
  }

  keepOnly(names: ReadonlySet<string>): void {
    for (const name of this.followed.keys()) {
      if (!names.has(name) && this.followed.delete(name)) this.context.metrics.removeGroup(name);
    }
  }

  private async listWorkerGroups(): Promise<Map<string, AutoScalingGroup>> {
    const { autoScaling: client, clusterId } = this.context;
    const Filters = [
      { Name: `tag:${TAGS.clusterId}`, Values: [clusterId] },
      { Name: `tag:${TAGS.role}`, Values: ['node'] },
    ];
    const options = { abortSignal: this.signal };
    const pages = paginateDescribeAutoScalingGroups({ client, pageSize: 100 }, { Filters }, options);
    const groups = (await collect(pages, (page) => page.AutoScalingGroups)).filter(({ Status }) => !Status);
    return new Map(
      groups.map((group) => [toTagMap(group.Tags)[TAGS.group] ?? group.AutoScalingGroupName ?? '', group]),
    );
  }

  private async readGroup(name: string, group: AutoScalingGroup): Promise<void> {
    const { counts, metrics } = this.context;
    const followed = this.followed.get(name);
    if (!followed) {
      this.followed.set(name, { counter: new LaunchCounter(metrics, name, this.listedAt) });
      metrics.addGroup(name);
    }
    const count = hasPool(group) ? await counts.readCount(name, group, this.signal) : undefined;
    metrics.setPool(name, count);
    // A new group waits for a round, so that Prometheus sees its counters at 0.
    if (followed) await this.readLaunchesIfDue(followed, group, count);
    if (hasPool(group) && !count) throw new Error(`the pool of ${name} cannot be read`);
  }

  private async readLaunchesIfDue(followed: FollowedGroup, group: AutoScalingGroup, count?: PoolCount): Promise<void> {
    const { counter, lastRead } = followed;
    const { AutoScalingGroupName = '', Instances = [] } = group;
    const at = this.now();
    const basis = JSON.stringify([Instances.map(({ InstanceId }) => InstanceId).sort(), count]);
    // A launch that EC2 refuses changes nothing that can be seen.
    const isShort = countClaimed(group) > 0 || (count && count.ready + count.outdated + count.stale < count.wanted);
    if (!isShort && !counter.isUnderWay && basis === lastRead?.basis && at - lastRead.at < REREAD_MS) return;
    const launches = await readLaunches(this.context.autoScaling, AutoScalingGroupName, counter.readFrom, this.signal);
    counter.accept(launches, at);
    followed.lastRead = { at, basis };
  }

  /** S3 is asked only while there is something to count, and once for all groups. */
  private async countLaunches(): Promise<void> {
    const { configBase } = this.context;
    const counters = [...this.followed.values()].map(({ counter }) => counter);
    const hasAbandoned = counters.some((counter) => counter.hasAbandoned);
    const reports = hasAbandoned ? await readReports({ configBase }, new Set()) : new Map<string, never>();
    for (const counter of counters) counter.countEnds(reports);

    const pending = new Set(counters.flatMap(({ pendingInstances }) => pendingInstances));
    if (pending.size === 0) return;
    const { records } = await readScaleOutRecords(configBase, 0, pending);
    for (const counter of counters) counter.countScaleOuts(records, this.now());
  }

  private now(): number {
    return this.context.clock.date().getTime();
  }
}
