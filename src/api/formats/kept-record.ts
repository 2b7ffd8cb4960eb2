import { type Static, Type } from '@sinclair/typebox';

/** Locates the data that was kept when a cluster was deleted. */
export const KeptRecord = Type.Object({
  formatVersion: Type.Literal(1),
  /** The id that the cluster had. */
  id: Type.String({ pattern: '^[0-9a-f-]{36}$' }),
  account: Type.String(),
  region: Type.String(),
  configBase: Type.String(),
  /** The cluster's name. */
  cluster: Type.Optional(Type.String()),
  /** The settings that another cluster must match to restore these etcd snapshots. */
  settings: Type.Optional(
    Type.Object({
      kubernetesVersion: Type.String(),
      podCIDR: Type.String(),
      serviceCIDR: Type.String(),
      dnsDomain: Type.String(),
      dnsAddress: Type.Optional(Type.String()),
    }),
  ),
});

export type KeptRecord = Static<typeof KeptRecord>;
