import { readFailedLaunches } from '../../aws/autoscaling/failed-launches.js';
import { resize } from '../../aws/autoscaling/instances.js';
import { MINUTE, SECOND } from '../../clients/clock.js';
import { pollUntil } from '../../clients/poll.js';
import { describeShortage, findOngoingShortage, isShortLaunch } from '../../pool/shortage.js';
import { desiredPoolSize } from '../../pool/size.js';
import { hasPool } from '../../pool/snapshot.js';
import { type GroupRollPlan, readGroup, type RollContext } from './context.js';
import { waitUntilReady } from './waiting.js';

/** How long EC2 may take to say whether an instance starts. */
const START_SECONDS = 60;
/** For so long, a later launch that is still under way does not show that a shortage is over. */
const RECENT_MS = 15 * MINUTE;

/**
 * Every new node comes from the pool, and AWS terminates each parked instance that it has no room to start. A group
 * that has the `wanted` instances need not wait: its pool may lack just the room that the old nodes are to free.
 */
export function waitOutShortage(roll: RollContext, target: GroupRollPlan, wanted = Infinity): Promise<void> {
  return waitUntilReady(roll, `room for the launches of ${target.name}`, async () => {
    const { group, live, warm } = await readGroup(roll, target);
    if (!hasPool(group) || live.length >= wanted) return undefined;
    const failedLaunches = await readFailedLaunches(roll.cloud, target.autoScalingGroup);
    const launch = findOngoingShortage(
      { group, instances: [...live, ...warm], failedLaunches },
      desiredPoolSize(group),
    );
    return launch && describeShortage(launch);
  });
}

/**
 * Takes back up to `surge` of the desired capacity, where a shortage has left it unfilled. Auto Scaling would go on to
 * try one parked instance after another. It never goes below the instances that are there, so it costs no node.
 */
export async function withdrawUnfilledSurge(roll: RollContext, target: GroupRollPlan, surge: number): Promise<void> {
  const { cloud } = roll;
  const failures = await readFailedLaunches(cloud, target.autoScalingGroup);
  const since = cloud.clock.date().getTime() - RECENT_MS;
  if (!failures.filter(isShortLaunch).some(({ at, isSuperseded }) => !isSuperseded || at.getTime() > since)) return;
  let left = surge;
  const withdraw = async (): Promise<boolean> => {
    const { group, live } = await readGroup(roll, target);
    const { DesiredCapacity: desired = 0, MinSize = 0, MaxSize = 0 } = group;
    const unfilled = Math.min(left, desired - Math.max(live.length, MinSize));
    if (unfilled > 0) {
      roll.reportProgress(`Shrinking ${target.name} to ${desired - unfilled} instances, as its surge cannot launch`);
      await resize(cloud, target.autoScalingGroup, { DesiredCapacity: desired - unfilled, MaxSize });
      left -= unfilled;
    }
    return left <= 0 || !live.some(({ state }) => state.phase === 'pending' && !state.hook);
  };
  await pollUntil(cloud, START_SECONDS, withdraw, SECOND);
}
