import { type AutoScalingInstance, waitUntilTerminated } from '../../aws/autoscaling/instances.js';
import { readEach } from '../../aws/cloud.js';
import { sleep } from '../../clients/clock.js';
import { getInstanceIds, readGroup, type RollSession, type GroupRollPlan } from './context.js';
import { type CriticalWorkloads, waitForCriticalPods } from './critical-pods.js';
import { whyNotReady, watchLaunches } from './health.js';
import { confirmEach, drainInstance, terminateInstance } from './instance.js';
import { recordDone, recordLeaving } from './progress.js';
import { type WaitReason, waitUntilReady } from './waiting.js';

/**
 * Replaces members one at a time, and only while all the others are healthy, whatever the flags say. That keeps etcd's
 * quorum. An unhealthy member goes first, since the others would wait for it forever.
 */
export async function rollControlPlane(roll: RollSession, members: GroupRollPlan[]): Promise<void> {
  const { cloud, settings, reportProgress } = roll;
  /**
   * Only a member that this roll has launched must be schedulable. For the quorum, the others only need to be running.
   */
  const replaced = new Set<GroupRollPlan>();
  const whyUnhealthy = async (targets: GroupRollPlan[]): Promise<string | undefined> => {
    const reasons = await readEach(targets, async (target) => {
      const { live } = await readGroup(roll, target);
      const exempt = replaced.has(target) ? [] : live.map(({ id }) => id);
      return [live.length === 0 ? `${target.name} has no instance` : await whyNotReady(roll, target, live, exempt)];
    });
    return reasons.find(Boolean);
  };

  // One that an earlier run terminated has nothing to replace, but its successor is still to be waited for.
  const due = members.filter(({ instances, begun }) => instances.length > 0 || begun);
  const unhealthy = await readEach(due, async (target) => ((await whyUnhealthy([target])) ? [target] : []));
  const awaited = due.filter(({ instances }) => instances.length === 0);
  for (const target of due) await recordLeaving(roll, target);
  for (const target of new Set([...unhealthy, ...awaited, ...due])) {
    const others = members.filter((other) => other !== target);
    const checkLaunches = await watchLaunches(roll, target);
    const waitForOthers = (): Promise<void> => waitUntilReady(roll, 'the other members', () => whyUnhealthy(others));
    const disturbed: CriticalWorkloads[] = [];
    for (const member of await readLeavingInstances(roll, target)) {
      await waitForOthers();
      await confirmEach(roll, [member]);
      disturbed.push(await drainInstance(roll, member, { check: waitForOthers }));
      // A drain may take long.
      await waitForOthers();
      if (others.length === 0)
        reportProgress('The cluster has one member, so its API is unavailable until the next has started');
      await terminateInstance(roll, member, false);
      await waitUntilTerminated(cloud, member.id);
    }
    replaced.add(target);
    const whySuccessorNotReady = async (): Promise<WaitReason | undefined> => {
      const [old] = await readLeavingInstances(roll, target);
      const reason = old ? `AWS still lists ${old.id}` : await whyUnhealthy([target]);
      return reason && checkLaunches((await readGroup(roll, target)).live, reason);
    };
    await waitUntilReady(roll, `the new instance of ${target.name}`, whySuccessorNotReady, {
      times: settings.validateCount,
    });
    for (const workloads of disturbed) await waitForCriticalPods(roll, workloads, 'all');
    await recordDone(roll, target);
    await sleep(cloud, settings.controlPlaneInterval);
  }
}

async function readLeavingInstances(roll: RollSession, target: GroupRollPlan): Promise<AutoScalingInstance[]> {
  const { live } = await readGroup(roll, target);
  return live.filter(({ id }) => getInstanceIds(target).includes(id));
}
