import type { SurgeRecord } from '../../api/formats/roll-record.js';
import { type AutoScalingInstance, resize } from '../../aws/autoscaling/instances.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import { SECOND } from '../../clients/clock.js';
import { type GroupRollPlan, readGroup, type RollContext } from './context.js';
import { terminateInstance } from './instance.js';
import { recordProgress } from './progress.js';
import { protectInstances, releaseProtection, whyScalingIn } from './protection.js';
import { withdrawUnfilledSurge } from './shortage.js';
import { waitUntilReady } from './waiting.js';

/** The autoscaler reads a group's size once a minute, at the start of a loop, which may itself take a while. */
const AUTOSCALER_CACHE_MS = 90 * SECOND;

/** The group as a surge finds it. */
export interface SurgeStart {
  record: SurgeRecord;
  /** The desired capacity without the surge. */
  size: number;
  /** The instances that are no part of the surge. */
  members: string[];
  /** An earlier run has protected the instances. */
  isProtected?: boolean;
}

export interface SurgedGroup {
  group: Group;
  live: AutoScalingInstance[];
  /** Why the group does not have all its instances. */
  shortage?: string;
}

/** Records a surge for these instances, from the sizes that the group has now. */
export async function planSurge(roll: RollContext, target: GroupRollPlan, ids: string[]): Promise<SurgeStart> {
  const { group, live } = await readGroup(roll, target);
  const { DesiredCapacity: desired = 0, MaxSize: max = 0 } = group;
  const members = live.map(({ id }) => id);
  const record = { ids: ids.filter((id) => members.includes(id)), desired, max };
  await recordProgress(roll, target, () => ({ surge: record }));
  return { record, size: desired, members };
}

/**
 * Keeps a group one instance larger for each instance that is about to go, whatever others do to it meanwhile. Every
 * decision follows a new read.
 */
export class Surge {
  private readonly record: SurgeRecord;
  /** The instances that the group has surged for, and that are still there. */
  private readonly replaced: Set<string>;
  private readonly members: Set<string>;
  /** The desired capacity before the surge, less what others have removed since. */
  private size: number;
  /** By how many instances the group is to end larger, since other pods have taken new nodes. */
  private extra: number;
  private isProtected: boolean;
  /** False once protection has been denied. */
  private mayProtect = true;
  /** Until then, the autoscaler may not know of the last growth. */
  private staleUntil: number;
  /** The desired capacity, as it was last read or set. */
  private desired = 0;
  private announced?: number;

  constructor(
    private readonly roll: RollContext,
    private readonly target: GroupRollPlan,
    { record, size, members, isProtected = false }: SurgeStart,
  ) {
    this.record = record;
    this.replaced = new Set(record.ids);
    this.members = new Set(members);
    this.size = record.desired;
    this.extra = size - record.desired;
    this.isProtected = isProtected;
    this.staleUntil = roll.cloud.clock.now() + (isProtected ? AUTOSCALER_CACHE_MS : 0);
  }

  private get wanted(): number {
    return this.size + this.extra + this.replaced.size;
  }

  private get mayBeStale(): boolean {
    return this.roll.cloud.clock.now() < this.staleUntil;
  }

  /** Whether the instance was there before the surge, and still was at the last read. */
  isMember(id: string): boolean {
    return this.members.has(id);
  }

  isReplaced(id: string): boolean {
    return this.replaced.has(id);
  }

  /** Reads the group, and grows it if it is too small. Call it often. */
  async maintain(): Promise<SurgedGroup> {
    const { roll, target } = this;
    const now = await this.read();
    const { group, live } = now;
    const { desired } = this;
    if (desired < this.wanted) {
      const scaleIn = this.isProtected ? undefined : whyScalingIn(now);
      if (scaleIn) return { group, live, shortage: scaleIn };
      await this.grow(group);
    } else if (this.isProtected) {
      this.isProtected = this.mayBeStale;
      await (this.isProtected ? this.protect(group) : releaseProtection(roll, target));
    }
    if (live.length >= this.wanted) return { group, live };
    // A stale read shows a full group from before the growth.
    const shortage =
      desired < this.wanted
        ? `its desired capacity is still ${desired}`
        : `it has ${live.length} of ${this.wanted} instances`;
    return { group, live, shortage };
  }

  /** Whether the group would still end within its own maximum. */
  canAddInstance(): boolean {
    return this.desired - this.replaced.size < this.record.max;
  }

  /** Has `maintain` add an instance that stays after the surge. */
  addInstance(): void {
    this.extra += this.desired + 1 - this.wanted;
  }

  /** Takes the instance's share of the surge back, if that is still there. False if the instance is gone already. */
  async terminate(instance: AutoScalingInstance): Promise<boolean> {
    const { id } = instance;
    const { MinSize = 0 } = (await this.maintain()).group;
    if (!this.members.has(id)) return false;
    const shrinks = this.replaced.has(id) && this.desired >= this.wanted && this.desired > MinSize;
    await terminateInstance(this.roll, instance, shrinks);
    this.members.delete(id);
    this.replaced.delete(id);
    return true;
  }

  /** After a failure. The record stays, and the next run grows the group again. */
  async withdrawUnfilled(): Promise<void> {
    const surge = Math.min(this.extra + this.replaced.size, this.desired - this.size);
    if (surge > 0) await withdrawUnfilledSurge(this.roll, this.target, surge);
  }

  /** A maximum that someone else has raised meanwhile stays. */
  async restoreMaxSize(): Promise<void> {
    const { roll, target } = this;
    const { max, raisedMax = max } = this.record;
    const { MaxSize = 0 } = (await this.maintain()).group;
    if (MaxSize > raisedMax) return;
    // Lowering the maximum below the desired capacity would terminate a node that nobody has drained.
    const lowest = Math.max(max, this.desired);
    if (lowest < MaxSize) await resize(roll.cloud, target.autoScalingGroup, { MaxSize: lowest });
  }

  /** A group that ends larger than it began stays protected until the autoscaler knows its size. */
  async end(): Promise<void> {
    const { roll, target } = this;
    const whyWaiting = async (): Promise<string | undefined> => {
      await this.maintain();
      return this.desired > this.size && this.mayBeStale ? 'it reads the size of a group once a minute' : undefined;
    };
    await waitUntilReady(roll, 'the autoscaler', whyWaiting, { timeout: 10 * AUTOSCALER_CACHE_MS });
    // Again, since the first read may have predated the terminations.
    await this.restoreMaxSize();
    if (this.isProtected) await releaseProtection(roll, target);
    await recordProgress(roll, target, () => ({ surge: undefined }));
  }

  /** Others may have removed instances. The new one takes the place of one that was to go. */
  private async read(): ReturnType<typeof readGroup> {
    const now = await readGroup(this.roll, this.target);
    this.desired = now.group.DesiredCapacity ?? 0;
    const live = new Set(now.live.map(({ id }) => id));
    const gone = [...this.members].filter((id) => !live.has(id));
    const others = gone.filter((id) => !this.replaced.has(id));
    for (const id of gone) {
      this.members.delete(id);
      this.replaced.delete(id);
    }
    // Where the desired capacity has not fallen, AWS replaces them.
    this.size -= Math.min(others.length, Math.max(0, this.wanted - this.desired));
    return now;
  }

  private async protect(group: Group): Promise<void> {
    this.mayProtect &&= await protectInstances(this.roll, this.target, group);
    this.isProtected ||= this.mayProtect;
  }

  private async grow(group: Group): Promise<void> {
    const { roll, target, record, wanted } = this;
    const { MaxSize = 0 } = group;
    // The autoscaler adds at least one to the size that it knows, so it cannot undo a surge of one.
    if (this.isProtected || this.extra + this.replaced.size > 1) await this.protect(group);
    if (wanted > MaxSize) {
      record.raisedMax = wanted;
      await recordProgress(roll, target, () => ({ surge: { ...record } }));
    }
    if (this.announced !== wanted) roll.reportProgress(`Growing ${target.name} to ${wanted} instances`);
    this.announced = wanted;
    await resize(roll.cloud, target.autoScalingGroup, { DesiredCapacity: wanted, MaxSize: Math.max(MaxSize, wanted) });
    this.desired = wanted;
    this.staleUntil = roll.cloud.clock.now() + AUTOSCALER_CACHE_MS;
  }
}
