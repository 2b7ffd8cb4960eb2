import type { GroupRoll, SurgeRecord } from '../../api/formats/roll-record.js';
import { getInstanceIds, type RollContext, type GroupRollPlan } from './context.js';

export async function readProgress(
  { state }: RollContext,
  { autoScalingGroup }: GroupRollPlan,
): Promise<GroupRoll | undefined> {
  return (await state.read()).rolls?.[autoScalingGroup];
}

/** Stores how far a group has come. */
export async function recordProgress(
  { state }: RollContext,
  { autoScalingGroup }: GroupRollPlan,
  change: (previous: GroupRoll) => Partial<GroupRoll>,
): Promise<void> {
  await state.update((record) => {
    const previous = record.rolls?.[autoScalingGroup] ?? { leaving: [] };
    return { ...record, rolls: { ...record.rolls, [autoScalingGroup]: { ...previous, ...change(previous) } } };
  });
}

export function recordLeaving(roll: RollContext, target: GroupRollPlan): Promise<void> {
  return recordProgress(roll, target, () => ({ leaving: getInstanceIds(target), forced: target.forced }));
}

export async function recordDone({ state }: RollContext, { autoScalingGroup }: GroupRollPlan): Promise<void> {
  await state.update((record) => {
    const { [autoScalingGroup]: done, ...others } = record.rolls ?? {};
    return { ...record, rolls: Object.keys(others).length > 0 ? others : undefined };
  });
}

/** The most that a surge has made room for. */
export function getSurgedMax({ ids, desired, raisedMax = 0 }: SurgeRecord): number {
  return Math.max(raisedMax, desired + ids.length);
}
