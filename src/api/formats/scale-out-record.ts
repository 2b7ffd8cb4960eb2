import { type Static, Type } from '@sinclair/typebox';

/** In milliseconds since 1970, by the instance's clock. */
const time = Type.Integer({ minimum: 0 });

/** One entry into service, as the agent saw it. A time is absent until its step has ended. */
const ServiceEntry = Type.Object({
  /** `warm` if the instance had finished warming. */
  start: Type.Union([Type.Literal('warm'), Type.Literal('cold')]),
  /** For an instance that ran or hibernated in the pool, this is before the scale-out. */
  bootedAt: time,
  /** When the agent learnt that the instance was bound for service. */
  calledAt: time,
  preparedAt: Type.Optional(time),
  joinedAt: Type.Optional(time),
  readyAt: Type.Optional(time),
  /** The images and the artifacts' sources, of the group's content, that it did not hold when it was called. */
  missing: Type.Array(Type.String()),
  /** When the last of those arrived. */
  fetchedAt: Type.Optional(time),
});

/** An agent's record of its own instance, the oldest entry first. It is untrusted input, and decides nothing. */
export const ScaleOutRecord = Type.Object({
  formatVersion: Type.Literal(1),
  group: Type.String({ pattern: '^[a-z0-9.-]{1,63}$' }),
  entries: Type.Array(ServiceEntry),
});

export type ServiceEntry = Static<typeof ServiceEntry>;
export type ScaleOutRecord = Static<typeof ScaleOutRecord>;
