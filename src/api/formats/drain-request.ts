import { type Static, Type } from '@sinclair/typebox';

/** How a CLI that cannot reach the API has the controller drain for it. Both objects lie under `configBase`. */

const InstanceIds = Type.Array(Type.String({ minLength: 1 }));

/** Whether the pods of one batch of a roll have somewhere to go. */
const RoomQuestion = Type.Object({
  batch: InstanceIds,
  /** Those of the batch that the group has surged for. Only their pods are promised room. */
  replaced: InstanceIds,
  /** The group's other instances, the new ones first. */
  staying: InstanceIds,
  /** By how many instances the group was grown. */
  addedCount: Type.Integer(),
  /** The group cannot grow any further. */
  isFull: Type.Boolean(),
});

const DrainSpec = Type.Object({
  /** The Nodes to drain, all at once. */
  nodes: InstanceIds,
  /** Every Node that will be removed. They are cordoned first, so that no pod has to move twice. */
  leaving: InstanceIds,
  /** The remaining Nodes that will take the pods. No pod is evicted while one of them is unschedulable. */
  cover: InstanceIds,
  /** Those that were launched to take the pods. The drain fails once one is gone, cordoned or being removed. */
  required: Type.Optional(InstanceIds),
  /** Asked before each eviction. The drain fails once a pod has no room. */
  room: Type.Optional(RoomQuestion),
  /** In milliseconds. Absent for no limit. */
  timeout: Type.Optional(Type.Number()),
  deleteUnmanaged: Type.Boolean(),
});

const NodeState = Type.Object({
  /** The instance id. */
  id: Type.String(),
  /** Why it cannot take pods. */
  fault: Type.Optional(Type.String()),
  /** It is cordoned, or being removed. */
  isClosed: Type.Boolean(),
});

/** Without `drain`, `uncordon`, `release` and `room`, it asks for the state of every Node. */
export const DrainRequest = Type.Object({
  formatVersion: Type.Literal(1),
  id: Type.String(),
  /** Incremented while the CLI waits, so that the controller can tell that the request is still active. */
  heartbeat: Type.Integer(),
  drain: Type.Optional(DrainSpec),
  uncordon: Type.Optional(InstanceIds),
  /** The Nodes to keep the autoscaler from. */
  hold: Type.Optional(InstanceIds),
  /** Ends every hold. */
  release: Type.Optional(Type.Literal(true)),
  room: Type.Optional(RoomQuestion),
});

export const DrainAnswer = Type.Object({
  formatVersion: Type.Literal(1),
  /** `id` and `heartbeat` repeat the request's. */
  id: Type.String(),
  heartbeat: Type.Integer(),
  status: Type.Union([Type.Literal('working'), Type.Literal('done'), Type.Literal('failed')]),
  /** What the controller is waiting for, or why the request failed. */
  message: Type.Optional(Type.String()),
  nodes: Type.Optional(Type.Array(NodeState)),
  /** The answer to `room`. Absent where every pod has room. */
  lack: Type.Optional(Type.String()),
});

export type RoomQuestion = Static<typeof RoomQuestion>;
export type DrainSpec = Static<typeof DrainSpec>;
export type NodeState = Static<typeof NodeState>;
export type DrainRequest = Static<typeof DrainRequest>;
export type DrainAnswer = Static<typeof DrainAnswer>;
