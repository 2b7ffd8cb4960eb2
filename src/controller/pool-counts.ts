import { isDeepStrictEqual } from 'node:util';
import { type AutoScalingGroup, paginateDescribeAutoScalingGroups } from '@aws-sdk/client-auto-scaling';
import { errorMessage } from '../api/errors.js';
import { readInstanceStates } from '../clients/aws/instance-states.js';
import { batches, collect } from '../clients/aws/paging.js';
import { MINUTE, SECOND } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { backoff } from '../clients/retry.js';
import { isPendingOrInService, parseInstance } from '../pool/instance.js';
import { findLaunchTemplate, withoutContent } from '../pool/launch-template.js';
import { classifyWarmInstance, type PoolStatus, predatesContent } from '../pool/readiness.js';
import { statedPoolSize } from '../pool/size.js';
import { hasPool } from '../pool/snapshot.js';
import { createStalenessJudge } from '../pool/staleness.js';
import { listWarmInstances, type PoolClients, type PoolNames } from '../refresh/observe.js';
import { surveyPool } from '../refresh/survey.js';
import { hasFailedToWarm } from './metrics/causes.js';
import type { PublishedPools } from './published-pools.js';
import type { ReadTemplateVersion } from './template-versions.js';

export interface PoolCountContext extends PoolClients {
  pools: Pick<PublishedPools, 'current'>;
  readTemplateVersion: ReadTemplateVersion;
  log: Pick<Log, 'warn'>;
}

/** The numbers of `get warmpools`. `failed` are those of the outdated that no hook abandoned when they could not warm. */
export type PoolCount = Record<PoolStatus | 'wanted' | 'failed', number>;

interface Reading {
  /** The last that could be read. */
  count?: PoolCount;
  /** What the count was made from. */
  basis: unknown;
  checkAt: number;
  failures: number;
}

/** A group's description does not show that an instance has parked, or that EC2 has terminated a parked one. */
const RECHECK_MS = { changing: 5 * SECOND, idle: MINUTE };
/** Auto Scaling's default limit on the names in one call. */
const NAMES_PER_CALL = 50;

/**
 * Counts the pools' instances, for the autoscaler's ranks and for the metrics. Beyond the groups' description, only a
 * pool that may have changed costs any call.
 */
export class PoolCounts {
  private readonly readings = new Map<string, Reading>();

  constructor(private readonly context: PoolCountContext) {}

  /** By Auto Scaling group: the ready instances that no scale-out claims. A pool that cannot be read keeps its count. */
  async readAvailable(pools: PoolNames[], signal: AbortSignal): Promise<Map<string, number>> {
    const groups = await this.describeGroups(pools, signal);
    const entries = pools.map(async ({ name, autoScalingGroup }) => {
      const group = groups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === autoScalingGroup);
      if (!group || group.Status || !hasPool(group)) return [autoScalingGroup, 0] as const;
      const { count } = await this.follow(name, group, signal);
      return [autoScalingGroup, Math.max((count?.ready ?? 0) - countClaimed(group), 0)] as const;
    });
    return new Map(await Promise.all(entries));
  }

  /** Undefined while the pool cannot be read. */
  async readCount(name: string, group: AutoScalingGroup, signal: AbortSignal): Promise<PoolCount | undefined> {
    const { count, failures } = await this.follow(name, group, signal);
    return failures === 0 ? count : undefined;
  }

  private async describeGroups(pools: PoolNames[], abortSignal: AbortSignal): Promise<AutoScalingGroup[]> {
    const [client, names] = [this.context.autoScaling, pools.map(({ autoScalingGroup }) => autoScalingGroup)];
    const groups: AutoScalingGroup[] = [];
    for (const AutoScalingGroupNames of batches(names, NAMES_PER_CALL)) {
      const pages = paginateDescribeAutoScalingGroups({ client }, { AutoScalingGroupNames }, { abortSignal });
      groups.push(...(await collect(pages, (page) => page.AutoScalingGroups)));
    }
    return groups;
  }

  private async follow(name: string, group: AutoScalingGroup, signal: AbortSignal): Promise<Reading> {
    const { pools, clock, log } = this.context;
    const claimed = countClaimed(group);
    const basis = [
      group.DesiredCapacity,
      group.MaxSize,
      claimed,
      group.WarmPoolSize,
      group.WarmPoolConfiguration,
      findLaunchTemplate(group),
      pools.current?.get(name),
    ];
    let reading = this.readings.get(name) ?? { basis, checkAt: 0, failures: 0 };
    const hasChanged = reading.failures === 0 && !isDeepStrictEqual(basis, reading.basis);
    if (clock.now() < reading.checkAt && !hasChanged) return reading;
    try {
      const count = await this.inspect(name, group, signal);
      const pause = count.warming > 0 || claimed > 0 ? RECHECK_MS.changing : RECHECK_MS.idle;
      reading = { count, basis, checkAt: clock.now() + pause, failures: 0 };
    } catch (error) {
      signal.throwIfAborted();
      log.warn(`Cannot count the ready instances of ${name}: ${errorMessage(error)}`);
      const failures = reading.failures + 1;
      reading = { ...reading, checkAt: clock.now() + backoff(failures, RECHECK_MS.idle), failures };
    }
    this.readings.set(name, reading);
    return reading;
  }

  private async inspect(name: string, group: AutoScalingGroup, signal: AbortSignal): Promise<PoolCount> {
    const { autoScaling, ec2, configBase } = this.context;
    const liveIds = new Set(group.Instances?.map((each) => parseInstance(each).id));
    const warm = (await listWarmInstances(autoScaling, group.AutoScalingGroupName ?? '', signal))
      .map((described) => ({ ...parseInstance(described), described }))
      // One that a scale-out is taking may be in both lists.
      .filter(({ id }) => !liveIds.has(id));
    const parked = warm.filter(({ state }) => state.phase === 'parked');
    const [states, survey] = await Promise.all([
      readInstanceStates(
        ec2,
        parked.map(({ id }) => id),
        signal,
      ),
      // A serving node's report may show that an optional image has left the content.
      surveyPool(configBase, name, [...liveIds, ...warm.map(({ id }) => id)]),
    ]);

    const warming = warm.filter(({ state }) => state.phase === 'warming').length;
    const count = { wanted: statedPoolSize(group, survey.record), ready: 0, outdated: 0, stale: 0, warming, failed: 0 };
    const judge = createStalenessJudge(group, (id, versions) => this.compareVersions(id, versions));
    for (const { id, state, described } of parked) {
      const facts = states.get(id);
      if (['shutting-down', 'terminated'].includes(facts?.state ?? '')) continue;
      const report = survey.reports.get(id);
      const isStale = predatesContent(survey, report) || (await judge(described, facts)) !== undefined;
      const status = classifyWarmInstance({ state, isStale }, report, survey);
      if (status) count[status] += 1;
      if (status === 'outdated' && hasFailedToWarm(report)) count.failed += 1;
    }
    return count;
  }

  private async compareVersions(id: string, versions: string[]): Promise<string | undefined> {
    const [old, wanted] = await Promise.all(
      versions.map((version) => this.context.readTemplateVersion({ id, version })),
    );
    const isSame = old && wanted && isDeepStrictEqual(withoutContent(old), withoutContent(wanted));
    return isSame ? undefined : 'launched from another version';
  }
}

/** The instances that a scale-out has asked for, and that Auto Scaling has yet to take from the pool. */
export function countClaimed({ DesiredCapacity = 0, Instances = [] }: AutoScalingGroup): number {
  return Math.max(DesiredCapacity - Instances.map(parseInstance).filter(isPendingOrInService).length, 0);
}
