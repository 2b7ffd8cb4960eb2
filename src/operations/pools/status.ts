import { isBeingDeleted, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach, withEmptyCache } from '../../aws/cloud.js';
import type { GroupContent } from '../../content/published.js';
import type { StoredReport } from '../../content/reports.js';
import { statedPoolSize } from '../../pool/size.js';
import { findLaunchSuspension } from '../../pool/suspension.js';
import { readRefreshRecord } from '../../refresh/record.js';
import type { ClusterOptions } from '../options.js';
import { connectToInspect, type Freshness, type InspectedGroup, inspectGroups } from './inspect.js';
import { describeFailedWakes, describePoolErrors } from './last-error.js';
import { checkSpareNodes, type SpareNodeCheck } from './spare-nodes.js';

export interface WarmPoolStatus {
  group: string;
  /** The pool's stated size, without the surge of a refresh. */
  wanted: number;
  ready: number;
  outdated: number;
  stale: number;
  warming: number;
  spareNodes?: SpareNodeCheck['counts'];
  lastError: string | null;
  /** Present for a day after a shortage has cost the pool an instance. */
  failedWakes?: string;
}

export interface PoolCheck {
  status: WarmPoolStatus;
  /** Present while the pool has fewer ready instances than it should: the counts, the cause and the cure. */
  problem?: string;
  /** What the instances were judged by. */
  content?: GroupContent;
}

/** Gives a function that lists the cluster's pools afresh at each call. */
export async function createPoolLister(options: ClusterOptions): Promise<() => Promise<WarmPoolStatus[]>> {
  const { cloud } = await connectToInspect(options);
  return async () => (await checkPools(cloud)).map(({ status }) => status);
}

/** Sorted by group. A pool that is being deleted is left out. */
export async function checkPools(connected: Cloud): Promise<PoolCheck[]> {
  const cloud = withEmptyCache(connected);
  const withPool = (await readOwnedGroups(cloud)).filter(
    (group) => group.WarmPoolConfiguration && !group.WarmPoolConfiguration.Status && !isBeingDeleted(group),
  );
  if (withPool.length === 0) return [];
  const { groups, reports } = await inspectGroups(cloud, withPool);
  groups.sort((a, b) => a.name.localeCompare(b.name));
  return readEach(groups, async (pool) => [await checkPool(cloud, pool, reports)]);
}

async function checkPool(cloud: Cloud, pool: InspectedGroup, reports: Map<string, StoredReport>): Promise<PoolCheck> {
  const [wanted, spare] = await Promise.all([readStatedSize(cloud, pool), checkSpareNodes(cloud, pool)]);
  const parked = pool.instances.filter(({ state, ec2 }) => state.phase === 'parked' && ec2);
  const count = (freshness: Freshness): number => parked.filter((each) => each.freshness === freshness).length;
  const failedWakes = describeFailedWakes(pool, cloud.clock.date());
  const status: WarmPoolStatus = {
    group: pool.name,
    wanted,
    ready: count('UpToDate'),
    outdated: count('Outdated'),
    stale: count('Stale'),
    warming: pool.instances.filter(({ state }) => state.phase === 'warming').length,
    ...(spare && { spareNodes: spare.counts }),
    lastError: describePoolErrors(pool, parked, reports, cloud.clock.date(), spare?.error),
    ...(failedWakes && { failedWakes }),
  };
  const problem = status.ready < wanted ? describeUnreadyPool(status, pool) : undefined;
  return { status, problem, content: pool.survey?.content };
}

/** Damaged content spoils the survey, but the record may still tell of a surge. */
async function readStatedSize({ configBase }: Cloud, { name, group, survey }: InspectedGroup): Promise<number> {
  const stored = survey ?? (await readRefreshRecord(configBase, name).catch(() => undefined));
  return statedPoolSize(group, stored?.record);
}

function describeUnreadyPool(status: WarmPoolStatus, pool: InspectedGroup): string {
  const others = (['outdated', 'stale', 'warming'] as const)
    .filter((key) => status[key] > 0)
    .map((key) => `, ${status[key]} ${key}`);
  const error = status.lastError ? ` Last error: ${status.lastError}` : '';
  return `has ${status.ready} of ${status.wanted} instances ready${others.join('')}; ${advise(status, pool)}.${error}`;
}

function advise({ outdated, stale }: WarmPoolStatus, { group, instances, survey }: InspectedGroup): string {
  const refresh = '`kwarm rolling-update warmpool --yes`';
  if (!survey) return 'its state cannot be read';
  if (findLaunchSuspension(group)) return 'it cannot launch any';
  if (outdated + stale === 0) return 'follow its launches with `kwarm get instances --watch`';
  if (!survey.content) return `run \`kwarm update cluster --yes\`, then ${refresh}`;
  if (survey.record?.refresh) return `a refresh has begun; if it was interrupted, run ${refresh}`;
  if (stale > 0) return `run ${refresh}`;
  if (group.WarmPoolConfiguration?.PoolState === 'Running') return 'its running instances pull what they lack';
  const isStoppedEarly = instances.some(
    ({ state, report }) => state.phase === 'parked' && (!report || report.phase === 'preparing'),
  );
  if (isStoppedEarly)
    return `AWS stopped an instance before it was warm; enable the lifecycle hook, and run ${refresh}`;
  return survey.content.published.refresh === 'Automatic'
    ? `wait for the controller to refresh it, or run ${refresh}`
    : `run ${refresh}`;
}
