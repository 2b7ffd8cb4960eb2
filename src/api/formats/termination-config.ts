import { type Static, Type } from '@sinclair/typebox';

const Terminations = Type.Object(
  {
    /** What is done at each reason of a Node's notice. One that is absent is not acted on. */
    responses: Type.Record(
      Type.String(),
      Type.Union([Type.Literal('announce'), Type.Literal('cordon'), Type.Literal('drain')]),
    ),
    staysInLoadBalancers: Type.Optional(Type.Boolean()),
    /** Overrides each evicted pod's termination grace period. */
    gracePeriodSeconds: Type.Optional(Type.Integer()),
  },
  { additionalProperties: false },
);

/** Only whoever drains has this: the control plane, or else each node. */
export const TerminationConfig = Type.Object({ terminations: Type.Optional(Terminations) });

export type Terminations = Static<typeof Terminations>;
