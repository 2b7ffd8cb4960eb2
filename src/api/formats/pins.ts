import { type Static, Type } from '@sinclair/typebox';

/** AMI ids, by the `image` that was resolved. Only those that the manifests do not fix. */
export const MachineImages = Type.Record(Type.String(), Type.String({ pattern: '^ami-' }));

/** What an apply resolved, and so what it takes besides the manifests to repeat it. An empty part is left out. */
export const Pins = Type.Object({
  machineImages: Type.Optional(MachineImages),
  /** For `pinDigests`, by the name that containerd would record. */
  digests: Type.Optional(Type.Record(Type.String(), Type.String())),
  /** By source and globs: the commit on the Hub, and elsewhere the listing's hash. */
  artifacts: Type.Optional(Type.Record(Type.String(), Type.String())),
});

/** For each pin that a rollback took back, the digests or commits that it left. An update does not return to those. */
export const RolledBackPins = Type.Record(Type.String(), Type.Array(Type.String()));

export type Pins = Static<typeof Pins>;
export type MachineImages = Static<typeof MachineImages>;
export type RolledBackPins = Static<typeof RolledBackPins>;
