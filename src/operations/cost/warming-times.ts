import { ownedGroups, readLiveAndWarmInstances } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { readReports } from '../../content/reports.js';
import { getTaggedGroupName } from '../group-tags.js';

/** Enough for a median. Each costs a request. */
const MAX_REPORTS_PER_POOL = 20;
/** AWS ends a launch hook after two days, so a longer time is no measurement. */
const MAX_SECONDS = 48 * 3600;

/** By the name of each group that has a pool: how many seconds its present instances took to warm. */
export async function readWarmingTimes(cloud: Cloud): Promise<Map<string, number[]>> {
  const withPool = (await ownedGroups(cloud)).filter(({ WarmPoolConfiguration }) => WarmPoolConfiguration);
  if (withPool.length === 0) return new Map();
  const pools = await readEach(withPool, async (group) => {
    // The pool's come last. Those in service may have been launched cold.
    const instances = (await readLiveAndWarmInstances(cloud, group)).slice(-MAX_REPORTS_PER_POOL);
    return [{ name: getTaggedGroupName(group), ids: instances.flatMap(({ InstanceId }) => InstanceId ?? []) }];
  });
  const reports = await readReports(cloud, new Set(pools.flatMap(({ ids }) => ids)));
  const listTimes = (ids: string[]): number[] =>
    ids.flatMap((id) => reports.get(id)?.secondsToWarm ?? []).filter((time) => time >= 0 && time <= MAX_SECONDS);
  return new Map(pools.map(({ name, ids }) => [name, listTimes(ids)]));
}
