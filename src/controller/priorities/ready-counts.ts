import { isDeepStrictEqual } from 'node:util';
import { type AutoScalingGroup, paginateDescribeAutoScalingGroups } from '@aws-sdk/client-auto-scaling';
import type { Instance } from '@aws-sdk/client-auto-scaling';
import { errorMessage } from '../../api/errors.js';
import { readInstanceStates } from '../../clients/aws/instance-states.js';
import { batches, collect } from '../../clients/aws/paging.js';
import { MINUTE, SECOND } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { backoff } from '../../clients/retry.js';
import { isPendingOrInService, parseInstance } from '../../pool/instance.js';
import { findLaunchTemplate, withoutContent } from '../../pool/launch-template.js';
import { classifyWarmInstance } from '../../pool/readiness.js';
import { hasPool } from '../../pool/snapshot.js';
import { listWarmInstances, type PoolClients, type PoolNames } from '../../refresh/observe.js';
import { surveyPool } from '../../refresh/survey.js';
import type { PublishedPools } from '../published-pools.js';
import type { ReadTemplateVersion } from '../template-versions.js';

export interface ReadyCountContext extends PoolClients {
  pools: Pick<PublishedPools, 'current'>;
  readTemplateVersion: ReadTemplateVersion;
  log: Pick<Log, 'warn'>;
}

interface Count {
  ready: number;
  /** What the count was made from. */
  basis: unknown;
  checkAt: number;
  failures: number;
}

/** A group's description does not show that an instance has parked, or that EC2 has terminated a parked one. */
const RECHECK_MS = { changing: 5 * SECOND, idle: MINUTE };
/** Auto Scaling's default limit on the names in one call. */
const NAMES_PER_CALL = 50;

/** Counts ready parked instances. One call describes all groups, and only a pool that may have changed costs more. */
export class ReadyCounts {
  private readonly counts = new Map<string, Count>();

  constructor(private readonly context: ReadyCountContext) {}

  /** By Auto Scaling group. A pool that cannot be read keeps its last count. */
  async read(pools: PoolNames[], signal: AbortSignal): Promise<Map<string, number>> {
    const groups = await this.describeGroups(pools, signal);
    const entries = pools.map(async ({ name, autoScalingGroup }) => {
      const group = groups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === autoScalingGroup);
      const ready = group && !group.Status && hasPool(group) ? await this.follow(name, group, signal) : 0;
      return [autoScalingGroup, ready] as const;
    });
    return new Map(await Promise.all(entries));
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

  private async follow(name: string, group: AutoScalingGroup, signal: AbortSignal): Promise<number> {
    const { pools, clock, log } = this.context;
    const claimed = countClaimed(group);
    const basis = [
      group.DesiredCapacity,
      claimed,
      group.WarmPoolSize,
      findLaunchTemplate(group),
      pools.current?.get(name),
    ];
    let count = this.counts.get(name) ?? { ready: 0, basis, checkAt: 0, failures: 0 };
    if (clock.now() >= count.checkAt || (count.failures === 0 && !isDeepStrictEqual(basis, count.basis))) {
      try {
        const { ready, isChanging } = await this.inspect(name, group, signal);
        const pause = isChanging || claimed > 0 ? RECHECK_MS.changing : RECHECK_MS.idle;
        count = { ready, basis, checkAt: clock.now() + pause, failures: 0 };
      } catch (error) {
        signal.throwIfAborted();
        log.warn(`Cannot count the ready instances of ${name}: ${errorMessage(error)}`);
        const failures = count.failures + 1;
        count = { ...count, checkAt: clock.now() + backoff(failures, RECHECK_MS.idle), failures };
      }
      this.counts.set(name, count);
    }
    return Math.max(count.ready - claimed, 0);
  }

  private async inspect(
    name: string,
    group: AutoScalingGroup,
    signal: AbortSignal,
  ): Promise<{ ready: number; isChanging: boolean }> {
    const { autoScaling, ec2, configBase } = this.context;
    const warm = await listWarmInstances(autoScaling, group.AutoScalingGroupName ?? '', signal);
    const isChanging = warm.some((each) => parseInstance(each).state.phase === 'warming');
    const parked = [];
    for (const described of warm) {
      const instance = parseInstance(described);
      // One that a scale-out is taking may be in both lists.
      const isTaken = group.Instances?.some(({ InstanceId }) => InstanceId === instance.id);
      if (instance.state.phase === 'parked' && !isTaken && !(await this.isStale(described, group)))
        parked.push(instance);
    }
    if (parked.length === 0) return { ready: 0, isChanging };

    const ids = parked.map(({ id }) => id);
    const [states, survey] = await Promise.all([
      readInstanceStates(ec2, ids, signal),
      surveyPool(configBase, name, ids),
    ]);
    const ready = parked.filter(
      ({ id, state }) =>
        !['shutting-down', 'terminated'].includes(states.get(id)?.state ?? '') &&
        classifyWarmInstance({ state, isStale: false }, survey.reports.get(id), survey) === 'ready',
    );
    return { ready: ready.length, isChanging };
  }

  private async isStale(instance: Instance, group: AutoScalingGroup): Promise<boolean> {
    const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
    const types = overrides.flatMap(({ InstanceType }) => InstanceType ?? []);
    if (types.length > 0 && !types.includes(instance.InstanceType ?? '')) return true;
    const [launched, current] = [findLaunchTemplate(instance), findLaunchTemplate(group)];
    if (!launched || launched.id !== current?.id) return true;
    if (launched.version === current.version) return false;
    const [old, wanted] = await Promise.all([launched, current].map(this.context.readTemplateVersion));
    return !old || !wanted || !isDeepStrictEqual(withoutContent(old), withoutContent(wanted));
  }
}

/** The instances that a scale-out has asked for, and that Auto Scaling has yet to take from the pool. */
function countClaimed({ DesiredCapacity = 0, Instances = [] }: AutoScalingGroup): number {
  return Math.max(DesiredCapacity - Instances.map(parseInstance).filter(isPendingOrInService).length, 0);
}
