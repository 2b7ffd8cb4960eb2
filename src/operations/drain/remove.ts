import pLimit from 'p-limit';
import { DRAIN_HOOK, LAUNCH_HOOK } from '../../api/names.js';
import { resolveRollLimits } from '../../api/settings/rolling-update.js';
import { skipDrainHook } from '../../aws/autoscaling/drain-hook.js';
import {
  abandonLaunch,
  type AutoScalingInstance,
  readGroupWithInstances,
  resize,
} from '../../aws/autoscaling/instances.js';
import { readEach } from '../../aws/cloud.js';
import { batches } from '../../clients/aws/paging.js';
import { sleep } from '../../clients/clock.js';
import type { Drainer } from '../../kube/drainer.js';
import { deregisterFromBalancers } from '../roll/balancers.js';
import { cancelReplacement } from '../roll/cancel.js';
import { readGroup, type RollContext, type RollSession, type GroupRollPlan } from '../roll/context.js';
import { waitForReplacementCapacity } from '../roll/replacement-capacity.js';
import { drainNodes, removeNode, terminateInstance } from '../roll/instance.js';
import { recordDone, recordProgress } from '../roll/progress.js';
import { getDrainer } from '../roll/retrying-kube.js';
import type { SizeLimit } from '../update/impact/impact.js';
import { filterJoined } from './access.js';
import type { GroupDrain } from './plan.js';
import { findSurplus, toMaxSize } from './surplus.js';

export type ShrinkingGroup = GroupDrain & { limit: SizeLimit };

interface Surplus {
  group: ShrinkingGroup;
  instances: AutoScalingInstance[];
}

/**
 * Shrinks groups to their limits. Every Node is drained before the first is terminated, so that no node is lost if a
 * disruption budget blocks the drain. It then checks again, since the plan may be old and AWS may have replaced an
 * instance.
 */
export async function removeSurplus(
  roll: RollContext,
  groups: ShrinkingGroup[],
  getSession: () => Promise<RollSession>,
): Promise<void> {
  const gone: string[] = [];
  for (let all = await listSurplus(roll, groups, gone); all.length > 0; all = await listSurplus(roll, groups, gone)) {
    const session = await getSession();
    const drainer = getDrainer(session);
    const nodes = await filterJoined(session, listSurplusIds(all));
    const others = filterSurplus(all, (id) => !nodes.includes(id));
    const undrained = await terminateAll(roll, others);
    // One that joins at this very moment is left to the hook, where the controller or its own agent drains it.
    if (!drainer) await skipHooks(roll, undrained);
    if (drainer && nodes.length > 0) {
      const serving = filterSurplus(all, (id) => nodes.includes(id));
      await drainAll(roll, drainer, serving);
      const drained = await terminateAll(roll, serving);
      await skipHooks(roll, drained);
      for (const id of drained) await removeNode(session, id);
    }
    gone.push(...listSurplusIds(all));
  }
  for (const group of groups) await finishShrink(roll, group, gone, getSession);
}

export function toRollPlan({ name, autoScalingGroup, role }: GroupDrain): GroupRollPlan {
  return { name, autoScalingGroup, role, instances: [] };
}

/** AWS may go on listing what is `gone` for a while. */
function listSurplus({ cloud }: RollContext, groups: ShrinkingGroup[], gone: string[]): Promise<Surplus[]> {
  return readEach(groups, async (shrinking) => {
    const { autoScalingGroup, limit, removed, replaced } = shrinking;
    const { group, live } = await readGroupWithInstances(cloud, autoScalingGroup);
    const preferred = (removed.length > 0 ? removed : replaced).map(({ id }) => id);
    const present = live.filter(({ id }) => !gone.includes(id));
    const instances = await findSurplus(cloud, { group, instances: present }, limit, preferred);
    return instances.length > 0 ? [{ group: shrinking, instances }] : [];
  });
}

async function drainAll(roll: RollContext, drainer: Drainer, all: Surplus[]): Promise<void> {
  const { cloud, manifests, settings } = roll;
  const leaving = listSurplusIds(all);
  for (const surplus of all) {
    await recordProgress(roll, toRollPlan(surplus.group), (previous) => ({
      leaving: [...new Set([...previous.leaving, ...listSurplusIds([surplus])])],
    }));
  }
  const drainBatches = all.flatMap(({ group, instances }) => {
    const manifest = manifests.groups.find(({ metadata }) => metadata.name === group.name);
    const { surge, unavailable } = resolveRollLimits(manifests.cluster, manifest, instances.length);
    return batches(instances, surge + unavailable).map((batch) => ({ group, batch }));
  });
  for (const [index, { group, batch }] of drainBatches.entries()) {
    if (index > 0) await sleep(cloud, settings.nodeInterval);
    const remainingNodes = await waitForReplacementCapacity(roll, drainer, leaving);
    await deregisterFromBalancers(roll, toRollPlan(group), batch);
    await drainNodes(roll, drainer, { nodes: batch.map(({ id }) => id), leaving, cover: remainingNodes });
  }
  await sleep(cloud, settings.postDrainDelay);
}

/** Returns the ids that it terminated. The autoscaler may have removed some of the empty nodes meanwhile. */
async function terminateAll(roll: RollContext, all: Surplus[]): Promise<string[]> {
  const terminated: string[] = [];
  for (const { group, instances } of all) {
    const { autoScalingGroup, limit } = group;
    // Read once: a later read may lag, and one decrement too many would cost a node that nobody has drained.
    const now = await readGroup(roll, toRollPlan(group));
    let desired = now.group.DesiredCapacity ?? 0;
    for (const instance of now.live.filter(({ id }) => instances.some((each) => each.id === id))) {
      const shrinks = desired > toMaxSize(limit);
      await terminateInstance(roll, instance, shrinks);
      // Lower the maximum at once, or the autoscaler would grow the group again for the evicted pods.
      if (shrinks) await resize(roll.cloud, autoScalingGroup, { MaxSize: --desired });
      await abandonLaunch(roll.cloud, autoScalingGroup, LAUNCH_HOOK, instance);
      terminated.push(instance.id);
    }
  }
  return terminated;
}

async function skipHooks({ cloud }: RollContext, ids: string[]): Promise<void> {
  await pLimit(8).map(ids, (id) => skipDrainHook(cloud, DRAIN_HOOK, id));
}

/** Sets the group's final maximum, and uncordons any node that an earlier run cordoned and this one has kept. */
async function finishShrink(
  roll: RollContext,
  group: ShrinkingGroup,
  gone: string[],
  getSession: () => Promise<RollSession>,
): Promise<void> {
  const { autoScalingGroup, limit } = group;
  await resize(roll.cloud, autoScalingGroup, { MaxSize: toMaxSize(limit) });
  const record = (await roll.state.read()).rolls?.[autoScalingGroup];
  // Progress that only a roll can finish stays in the record.
  if (!record || (limit !== 'deleted' && (record.surge ?? record.forced))) return;
  const kept = limit === 'deleted' ? [] : record.leaving.filter((id) => !gone.includes(id));
  if (kept.length > 0) await cancelReplacement(await getSession(), toRollPlan(group), kept);
  await recordDone(roll, toRollPlan(group));
}

function filterSurplus(all: Surplus[], isWanted: (id: string) => boolean): Surplus[] {
  return all
    .map(({ group, instances }) => ({ group, instances: instances.filter(({ id }) => isWanted(id)) }))
    .filter(({ instances }) => instances.length > 0);
}

function listSurplusIds(all: Surplus[]): string[] {
  return all.flatMap(({ instances }) => instances.map(({ id }) => id));
}
