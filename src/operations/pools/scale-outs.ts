import type { ScaleOutRecord } from '../../api/formats/scale-out-record.js';
import { type Group, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { DAY } from '../../clients/clock.js';
import { SCALE_OUT_RETENTION_MS } from '../../content/reports.js';
import { readScaleOutRecords } from '../../content/scale-outs.js';
import type { Launch } from '../../pool/history/launch.js';
import { describeEntry, describeLaunch, matchEntries, type ScaleOut } from '../../pool/history/scale-out.js';
import { type PoolSizing, type ScaleOutSummary, sizePool, summarize } from '../../pool/history/summary.js';
import { hasPool } from '../../pool/snapshot.js';
import { readLaunches } from '../../refresh/launches.js';
import { getTaggedGroupName, getTaggedGroupRole } from '../group-tags.js';
import type { ClusterOptions } from '../options.js';
import { connectToInspect } from './inspect.js';

export { type Step, STEPS } from '../../pool/history/scale-out.js';

export interface ScaleOutHistory {
  /** The start of the period, in ISO 8601. */
  since: string;
  /** The oldest first. */
  scaleOuts: ScaleOutRow[];
  /** For each group that scaled out. */
  groups: GroupSummary[];
  /** For the groups that have a pool, together. No other can start warm. */
  summary: ScaleOutSummary;
  /** What the figures leave out, or take on trust. */
  notices: string[];
}

export type ScaleOutRow = Omit<ScaleOut, 'at'> & { group: string; at: string };
export type GroupSummary = ScaleOutSummary & PoolSizing & { group: string; hasPool: boolean };

interface LaunchedGroup {
  name: string;
  group: Group;
  launches: Launch[];
}

type GroupScaleOut = ScaleOut & { group: string };

const DEFAULT_PERIOD = 7 * DAY;
const MAX_NAMED = 3;

/** `since` is the length of the period, in milliseconds. */
export async function listScaleOuts(options: ClusterOptions & { since?: number }): Promise<ScaleOutHistory> {
  const { cloud } = await connectToInspect(options);
  return readHistory(cloud, options.since ?? DEFAULT_PERIOD);
}

export async function readHistory(cloud: Cloud, period: number): Promise<ScaleOutHistory> {
  const now = cloud.clock.date().getTime();
  const since = now - Math.min(period, SCALE_OUT_RETENTION_MS);
  // A launch from just before the period accounts for an entry just inside it.
  const readFrom = since - DAY / 24;
  // The records first, so that each has its launch.
  const { records, unreadable } = await readScaleOutRecords(cloud.configBase, since);
  const workers = (await readOwnedGroups(cloud)).filter((group) => getTaggedGroupRole(group) === 'Node');
  const groups = await readEach(workers, async (group): Promise<LaunchedGroup[]> => {
    const launches = await readLaunches(cloud.autoScaling, group.AutoScalingGroupName, readFrom, cloud.signal);
    return [{ name: getTaggedGroupName(group), group, launches }];
  });

  const { found, unmatched } = joinRecords(groups, records, { since, now });
  const scaleOuts = found
    .filter(({ at }) => at >= since)
    .sort((a, b) => a.at - b.at || a.instance.localeCompare(b.instance));
  const pools = new Set(groups.flatMap(({ name, group }) => (hasPool(group) ? name : [])));
  const summarizeGroup = (group: string): GroupSummary => {
    const own = scaleOuts.filter((each) => each.group === group);
    const launches = groups.find(({ name }) => name === group)?.launches ?? [];
    return { group, hasPool: pools.has(group), ...summarize(own), ...sizePool(own, launches) };
  };
  return {
    since: new Date(since).toISOString(),
    scaleOuts: scaleOuts.map((each) => ({ ...each, at: new Date(each.at).toISOString() })),
    groups: [...new Set(scaleOuts.map(({ group }) => group))].sort().map(summarizeGroup),
    summary: summarize(scaleOuts.filter(({ group }) => pools.has(group))),
    notices: [
      ...(period > SCALE_OUT_RETENTION_MS ? [`The history goes back ${SCALE_OUT_RETENTION_MS / DAY} days.`] : []),
      ...describeGaps(scaleOuts, unreadable, unmatched),
    ],
  };
}

/** `unmatched` are the instances that recorded an entry for which their group has no launch. */
function joinRecords(
  groups: LaunchedGroup[],
  records: Map<string, ScaleOutRecord>,
  { since, now }: { since: number; now: number },
): { found: GroupScaleOut[]; unmatched: string[] } {
  const pairs = groups.flatMap(({ name, launches }) =>
    matchEntries(launches, records).map((pair) => ({ ...pair, group: name })),
  );
  const found = pairs.map(({ group, launch, entry }) => ({ group, ...describeLaunch(launch, entry, now) }));
  const matched = new Set(pairs.map(({ entry }) => entry));
  const createdAt = new Map(groups.map(({ name, group }) => [name, Number(group.CreatedTime)]));
  const unmatched: string[] = [];
  for (const [id, { group, entries }] of records) {
    for (const entry of entries.filter((each) => each.calledAt >= since && !matched.has(each))) {
      const isOfDeletedGroup = entry.calledAt < (createdAt.get(group) ?? Infinity);
      if (isOfDeletedGroup) found.push({ group, ...describeEntry(id, entry) });
      else unmatched.push(id);
    }
  }
  return { found, unmatched };
}

function describeGaps(scaleOuts: ScaleOut[], unreadable: string[], unmatched: string[]): string[] {
  const select = (test: (each: ScaleOut) => boolean): string[] => scaleOuts.filter(test).map((each) => each.instance);
  const gaps: [string[], string][] = [
    [
      select(({ outcome }) => outcome === 'unrecorded'),
      'No agent recorded these: it did not start, cannot write to S3, or is of 0.1.0. `kwarm logs` tells which. They have no time, and count as warm if they came from the pool',
    ],
    [
      select(({ timedFrom }) => timedFrom === 'agent'),
      "These were of a group that has been deleted. Their times lack AWS's part, and are left out of the percentiles",
    ],
    [unreadable, 'These records are damaged, or of a later kwarm'],
    [unmatched, 'These recorded an entry for which Auto Scaling has no launch, and it is left out'],
  ];
  return gaps.flatMap(([instances, message]) => {
    const ids = [...new Set(instances)].sort();
    const more = ids.length > MAX_NAMED ? ` and ${ids.length - MAX_NAMED} more` : '';
    return ids.length > 0 ? `${message}: ${ids.slice(0, MAX_NAMED).join(', ')}${more}.` : [];
  });
}
