import { type Static, Type } from '@sinclair/typebox';
import { ContentArtifact, ContentWarmUp } from './warm-content.js';

const lists = Type.Record(Type.String(), Type.Array(Type.String()));

/** The part of a node config that says what to pull, and how. */
export const PullConfig = Type.Object({
  /** Mirror URLs by the registry host that they stand in for; `*` stands for every host. */
  registryMirrors: Type.Optional(lists),
  /** PEM certificates to trust, by registry or mirror host. */
  registryCAs: Type.Optional(Type.Record(Type.String(), Type.String())),
  /** The hosts that the dockerconfig secret has credentials for. The secret itself is read at each pull. */
  secretRegistries: Type.Optional(Type.Array(Type.String())),
  /** For an entry of `warmPoolImages`, the canonical names that pods may know it by. */
  imageAliases: Type.Optional(lists),
  /** As in the published content. */
  pinDigests: Type.Optional(Type.Literal(true)),
  warmPoolArtifacts: Type.Optional(Type.Array(ContentArtifact)),
  warmPoolWarmUp: Type.Optional(Type.Array(ContentWarmUp)),
  /** Download names, sorted. Absent where the group has no pool. */
  warmPoolImages: Type.Optional(Type.Array(Type.String())),
});

export type PullConfig = Static<typeof PullConfig>;
