import { type Static, Type } from '@sinclair/typebox';

const phases = ['preparing', 'warm', 'in-service', 'failed', 'abandoned'] as const;

/** An image that the agent cannot put on the disk. Times here are in milliseconds since 1970. */
export const ImageFailure = Type.Object({
  image: Type.String(),
  reason: Type.String(),
  /** When it first failed. */
  at: Type.Number(),
  /** It was given up for lack of disk space. */
  doesNotFit: Type.Optional(Type.Boolean()),
});

/** An agent's report on its own instance. It is untrusted input: it may decide a refresh, but never what a node runs. */
export const InstanceReport = Type.Object({
  formatVersion: Type.Literal(1),
  group: Type.String(),
  phase: Type.Union(phases.map((phase) => Type.Literal(phase))),
  imagesPulled: Type.Integer(),
  imagesWanted: Type.Integer(),
  /** When the instance first booted, in milliseconds since 1970. */
  bootedAt: Type.Number(),
  /** From then until its images were on disk. */
  secondsToWarm: Type.Optional(Type.Number()),
  /** The latest failure. */
  reason: Type.Optional(Type.String()),
  /**
   * The content that it holds, by the published names. `pulledAt` is absent for an image that kubelet pulled. The agent
   * of 0.1.0 reports no content.
   */
  images: Type.Optional(Type.Array(Type.Object({ name: Type.String(), pulledAt: Type.Optional(Type.Number()) }))),
  imageFailures: Type.Optional(Type.Array(ImageFailure)),
  /** The artifacts that are whole at their paths. */
  artifacts: Type.Optional(
    Type.Array(Type.Object({ source: Type.String(), path: Type.String(), version: Type.String() })),
  ),
  /** The warm-ups that it has attempted, by `hashWarmUp`. A `failure` ends with the last output. */
  warmUps: Type.Optional(
    Type.Array(Type.Object({ name: Type.String(), hash: Type.String(), failure: Type.Optional(Type.String()) })),
  ),
  /** Its disk is so full that kubelet would evict pods. `reason` has the figures. */
  diskPressure: Type.Optional(Type.Boolean()),
});

export type ImageFailure = Static<typeof ImageFailure>;
export type InstanceReport = Static<typeof InstanceReport>;
