import { type Static, Type } from '@sinclair/typebox';

const SurgeRecord = Type.Object({
  /** The instances for which the group has surged. */
  ids: Type.Array(Type.String()),
  /** The group's sizes before the surge. */
  desired: Type.Integer(),
  max: Type.Integer(),
  /** What the surge has raised the maximum to. Release 0.1.0 raised it to `desired` plus one for each id. */
  raisedMax: Type.Optional(Type.Integer()),
});

/** What a roll has begun in one group. It is written before each step, so that the next run can carry on. */
const GroupRoll = Type.Object({
  /** The instances to replace. */
  leaving: Type.Array(Type.String()),
  /**
   * Replace them even if they are up to date. Without this, an interrupted `--force` would start again from the first.
   */
  forced: Type.Optional(Type.Boolean()),
  /**
   * Remaining instances that were already cordoned before the roll. The roll does not wait for them to become
   * schedulable.
   */
  cordoned: Type.Optional(Type.Array(Type.String())),
  surge: Type.Optional(SurgeRecord),
  /** The instances to which the roll has given scale-in protection. */
  protected: Type.Optional(Type.Array(Type.String())),
  /** By instance: the target groups and classic load balancers that it was deregistered from. */
  withdrawn: Type.Optional(Type.Record(Type.String(), Type.Array(Type.String()))),
});

/** By Auto Scaling group. */
export const Rolls = Type.Record(Type.String(), GroupRoll);

export type SurgeRecord = Static<typeof SurgeRecord>;
export type GroupRoll = Static<typeof GroupRoll>;
