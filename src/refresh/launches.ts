import { type AutoScalingClient, paginateDescribeScalingActivities } from '@aws-sdk/client-auto-scaling';
import { type Launch, parseLaunches } from '../pool/history/launch.js';

/** A group's launches that are under way, and those that started at or after a time. */
export async function readLaunches(
  client: AutoScalingClient,
  AutoScalingGroupName: string,
  since: number,
  abortSignal?: AbortSignal,
): Promise<Launch[]> {
  const launches = new Map<string, Launch>();
  const pages = paginateDescribeScalingActivities({ client, pageSize: 100 }, { AutoScalingGroupName }, { abortSignal });
  for await (const { Activities = [] } of pages) {
    // An activity that ends between two pages may be on both.
    for (const launch of parseLaunches(Activities)) launches.set(launch.id, launch);
    // Those under way come first, whatever their age, and then the rest from the latest.
    const { StartTime, EndTime } = Activities.at(-1) ?? {};
    if (EndTime && Number(StartTime) < since) break;
  }
  return [...launches.values()].filter(({ startedAt, endedAt }) => startedAt >= since || endedAt === undefined);
}
