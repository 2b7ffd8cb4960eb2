import { type Static, Type } from '@sinclair/typebox';

// Unknown fields are allowed, since a controller outlives its CLI. A field that it must not ignore needs a new
// formatVersion.

const RemoteFile = Type.Object({ url: Type.String(), sha256: Type.String() });
const Mapping = Type.Record(Type.String(), Type.Unknown());
const Label = Type.String({ pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?$' });

const AddonRelease = Type.Object({
  name: Label,
  namespace: Label,
  /** It is one of kwarm's add-ons. The values of any other release may hold secrets. */
  builtIn: Type.Optional(Type.Literal(true)),
  /** Without one, the release is its `objects` alone. */
  chart: Type.Optional(RemoteFile),
  /** The releases that must be serving before this one is installed, as `NAMESPACE.NAME`. */
  needs: Type.Optional(Type.Array(Type.String())),
  /** An object that passes through the release's webhook. A dry run of its creation shows whether that answers. */
  probe: Type.Optional(Type.Object({ path: Type.String(), object: Mapping })),
  values: Mapping,
  /** Applied to the rendered chart, for what its values cannot express. */
  kustomization: Type.Optional(Mapping),
  /** Installed and removed with the release, though its chart lacks them. */
  objects: Type.Optional(Type.Array(Mapping)),
  /** The cluster cannot work without it, so it is never uninstalled. */
  essential: Type.Optional(Type.Boolean()),
});

/** What the controller keeps installed: one YAML object in S3, which each apply overwrites. */
export const AddonDocument = Type.Object({
  /**
   * Only a controller that preserves a release's volume claims, and can do without a chart, accepts version 2.
   */
  formatVersion: Type.Union([Type.Literal(1), Type.Literal(2)]),
  /** Kept so that the next plan can refuse a change that running pods would not survive. */
  network: Type.Object({
    plugin: Type.String(),
    servesServices: Type.Boolean(),
    encapsulation: Type.Optional(Type.String()),
  }),
  helm: Type.Object({ amd64: RemoteFile, arm64: RemoteFile }),
  releases: Type.Array(AddonRelease),
});

export type AddonDocument = Static<typeof AddonDocument>;
export type AddonRelease = Static<typeof AddonRelease>;
export type RemoteFile = Static<typeof RemoteFile>;
