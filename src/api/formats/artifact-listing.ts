import { type Static, Type } from '@sinclair/typebox';

const ArtifactOrigin = Type.Union([
  /** A file's key is `prefix` followed by its name. */
  Type.Object({ kind: Type.Literal('s3'), bucket: Type.String(), region: Type.String(), prefix: Type.String() }),
  Type.Object({
    kind: Type.Literal('hub'),
    /** Without a trailing slash. */
    endpoint: Type.String(),
    /** `ORG/REPO`. */
    repository: Type.String(),
    /** As the manifest names it, or `main`. */
    revision: Type.String(),
    commit: Type.String(),
    /** The Hub is to be asked with the cluster's token. */
    hasToken: Type.Optional(Type.Boolean()),
  }),
  /** It has one file. */
  Type.Object({ kind: Type.Literal('https'), url: Type.String() }),
]);

const ArtifactFile = Type.Object({
  /** A relative path. It comes from the source, so whoever writes a file by it checks it first. */
  name: Type.String(),
  /** Absent only where an HTTPS server states none. */
  size: Type.Optional(Type.Integer()),
  /** In S3, with its quotes. */
  etag: Type.Optional(Type.String()),
  /** Over HTTPS, and for the Hub's large files. */
  sha256: Type.Optional(Type.String()),
  /** On the Hub: Git's SHA-1 of the file, or of a large file's pointer. */
  blobId: Type.Optional(Type.String()),
});

/** The exact files of one version of an artifact. It is an immutable JSON object, named by the SHA-256 of its text. */
export const ArtifactListing = Type.Object({
  formatVersion: Type.Literal(1),
  origin: ArtifactOrigin,
  /** Sorted by name. */
  files: Type.Array(ArtifactFile),
});

export type ArtifactOrigin = Static<typeof ArtifactOrigin>;
export type ArtifactFile = Static<typeof ArtifactFile>;
export type ArtifactListing = Static<typeof ArtifactListing>;
