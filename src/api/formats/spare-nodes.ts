import { type Static, Type } from '@sinclair/typebox';

const labels = Type.Record(Type.String(), Type.String());

/** A group's taints, without startup taints. */
export const LastingTaints = Type.Array(
  Type.Object({ key: Type.String(), value: Type.Optional(Type.String()), effect: Type.String() }),
);

/** Pods that come with a node, and do not make it busy. */
const NodePods = Type.Object({ namespace: Type.String(), labels });

/** The part of a group's published content from which the controller makes the placeholders of its spare nodes. */
export const SpareNodes = Type.Object({
  count: Type.Integer(),
  image: Type.String(),
  nodeSelector: labels,
  taints: LastingTaints,
  staticPods: Type.Array(NodePods),
});

/** What the controller last saw of each group that has spare nodes. Only it writes this. */
export const SpareNodeReport = Type.Object({
  formatVersion: Type.Literal(1),
  groups: Type.Record(
    Type.String(),
    Type.Object({
      /** The ids of the instances that are idle and can take a pod now. */
      ready: Type.Array(Type.String()),
      /** Why a placeholder cannot be made or cannot start. Waiting for a node is no error. */
      error: Type.Optional(Type.String()),
    }),
  ),
});

export type NodePods = Static<typeof NodePods>;
export type SpareNodes = Static<typeof SpareNodes>;
export type SpareNodeReport = Static<typeof SpareNodeReport>;
