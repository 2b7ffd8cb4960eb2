import { type Static, Type } from '@sinclair/typebox';
import { MachineImages, RolledBackPins } from './pins.js';
import { Rolls } from './roll-record.js';

const Document = Type.Record(Type.String(), Type.Unknown());

const KubeadmFields = Type.Object({
  /** Never written, so that 0.1.0 and its successors write the same. */
  kind: Type.Optional(Type.Literal('kubeadm')),
  region: Type.String(),
  configBase: Type.String(),
  /** The control-plane groups, each of which is an etcd member. */
  members: Type.Array(Type.String()),
  podCIDR: Type.String(),
  /** Absent from what 0.1.0 wrote. */
  nodeCIDRMaskSize: Type.Optional(Type.Integer()),
  serviceCIDR: Type.String(),
  dnsDomain: Type.String(),
  /** Only where `kubeDNS.serverIP` states it. */
  dnsAddress: Type.Optional(Type.String()),
  kubernetesVersion: Type.String(),
});

const EksFields = Type.Object({
  kind: Type.Literal('eks'),
  region: Type.String(),
  configBase: Type.String(),
  eksName: Type.String(),
});

const APPLIED_BY = { kwarmVersion: Type.String({ pattern: '^\\d+\\.\\d+\\.\\d+' }), account: Type.String() };

/** All that the state store holds of one cluster, in one object, so that every change to it is atomic. */
export const ClusterRecord = Type.Object({
  formatVersion: Type.Literal(1),
  /** Made with the cluster, and tagged on all that it owns. */
  id: Type.String({ pattern: '^[0-9a-f-]{36}$' }),
  /** The Cluster and its InstanceGroups. They are validated when used, so that an invalid one can still be replaced. */
  manifests: Type.Array(Document),
  /** Hashes that were looked up, by canonical URL. */
  checksums: Type.Record(Type.String(), Type.String()),
  /** The pins that the next update applies. */
  machineImages: Type.Optional(MachineImages),
  /** The images that 0.1.0 last applied, for a rollback to one of its revisions. */
  adoptedImages: Type.Optional(MachineImages),
  rolledBackDigests: Type.Optional(RolledBackPins),
  rolledBackCommits: Type.Optional(RolledBackPins),
  /** Rolling updates that have not finished. */
  rolls: Type.Optional(Rolls),
  /** Set from before a roll starts on a minor upgrade until the workers' templates and the add-ons have it. */
  upgrading: Type.Optional(Type.Literal(true)),
  /** Set from before an update or a deletion changes AWS until AWS lists all that it did. */
  unsettled: Type.Optional(Type.Literal(true)),
  /** The versions of the copy under `configBase` that this store builds on, or has set out to write. */
  copyVersions: Type.Optional(Type.Array(Type.String())),
  /** Written before an apply's first change, so that a deletion finds all that the apply made. */
  applied: Type.Optional(
    Type.Union([
      Type.Object({ ...APPLIED_BY, ...KubeadmFields.properties }),
      Type.Object({ ...APPLIED_BY, ...EksFields.properties }),
    ]),
  ),
});

export type ClusterRecord = Static<typeof ClusterRecord>;
export type Applied = NonNullable<ClusterRecord['applied']>;

/** The settings recorded at an apply, which later changes are validated against. */
export type ImmutableFields = KubeadmFields | EksFields;
export type KubeadmFields = Static<typeof KubeadmFields>;
export type EksFields = Static<typeof EksFields>;
