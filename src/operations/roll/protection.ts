import { resize } from '../../aws/autoscaling/instances.js';
import { setProtection } from '../../aws/autoscaling/protection.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import { hasCode } from '../../clients/aws/error.js';
import { isInService, parseInstance } from '../../pool/instance.js';
import { type GroupRollPlan, readGroup, type RollContext } from './context.js';
import { readProgress, recordProgress } from './progress.js';

/**
 * The autoscaler adds to a size that it has cached, so its scale-up can lower the desired capacity of a group that has
 * just surged. Scale-in protection keeps AWS from acting on that. It hinders no termination by id.
 */

/**
 * Protects the instances in service. One that is protected already is not recorded, so it stays protected. False if
 * that is denied, as it is under the policy that 0.1.0 documented.
 */
export async function protectInstances(roll: RollContext, target: GroupRollPlan, group: Group): Promise<boolean> {
  const ids = listUnprotected(group);
  if (ids.length === 0) return true;
  const earlier = (await readProgress(roll, target))?.protected;
  await recordProgress(roll, target, () => ({ protected: [...new Set([...(earlier ?? []), ...ids])] }));
  try {
    await setProtection(roll.cloud, target.autoScalingGroup, ids, true);
    return true;
  } catch (error) {
    if (!hasCode(error, 'AccessDenied')) throw error;
    await recordProgress(roll, target, () => ({ protected: earlier }));
    roll.reportProgress(
      `Permission for autoscaling:SetInstanceProtection is missing, so a scale-up by the autoscaler may now cost ${target.name} a node. Continuing.`,
    );
    return false;
  }
}

/** Removes the protection that this run or an earlier one has set. */
export async function releaseProtection(roll: RollContext, target: GroupRollPlan): Promise<void> {
  const ids = (await readProgress(roll, target))?.protected;
  if (!ids) return;
  const { Instances = [] } = (await readGroup(roll, target)).group;
  const ours = new Set(ids);
  const present = Instances.map(parseInstance)
    .filter(({ id, state }) => ours.has(id) && ['in-service', 'standby'].includes(state.phase))
    .map(({ id }) => id);
  await setProtection(roll.cloud, target.autoScalingGroup, present, false);
  await recordProgress(roll, target, () => ({ protected: undefined }));
}

/**
 * Undoes a scale-in that the protection is holding off, if it can be the autoscaler's. That leaves the group larger than
 * before the surge. Any lower size is someone's wish. Gives whether the group is still surged and protected.
 */
export async function undoStaleScaleIn(roll: RollContext, target: GroupRollPlan): Promise<boolean> {
  const { surge, protected: ids } = (await readProgress(roll, target)) ?? {};
  if (!surge || !ids) return false;
  const { group, live } = await readGroup(roll, target);
  const { DesiredCapacity = 0, MaxSize = 0 } = group;
  if (DesiredCapacity <= surge.desired) return false;
  const size = Math.min(live.length, MaxSize);
  if (DesiredCapacity < size) await resize(roll.cloud, target.autoScalingGroup, { DesiredCapacity: size, MaxSize });
  return true;
}

/** Says so while AWS is about to terminate instances to reach the desired capacity. */
export function whyScalingIn({ group, live }: Awaited<ReturnType<typeof readGroup>>): string | undefined {
  const { DesiredCapacity = 0 } = group;
  if (live.length <= DesiredCapacity || listUnprotected(group).length === 0) return undefined;
  return `it is shrinking from ${live.length} to ${DesiredCapacity} instances`;
}

function listUnprotected({ Instances = [] }: Group): string[] {
  return Instances.filter(({ ProtectedFromScaleIn }) => !ProtectedFromScaleIn)
    .map(parseInstance)
    .filter(isInService)
    .map(({ id }) => id);
}
