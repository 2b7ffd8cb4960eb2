/** Where an artifact comes from. An S3 `key` that is empty or ends in a slash is a prefix. */
export type ArtifactSource =
  | { kind: 's3'; bucket: string; key: string }
  | { kind: 'hub'; repository: string; revision: string }
  | { kind: 'https'; url: string };

const S3 = /^s3:\/\/([a-z\d][a-z\d.-]{1,61}[a-z\d])\/(.*)$/;
const HUB = /^hf:\/\/(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.+-]*(?:\/\w[\w.+-]*)*))?$/;
const SECRET_PARAMETER = /auth|credential|key|password|secret|sig|token/i;
const CONTROL_CHARACTER = /\p{Cc}/u;

/** Linux's limit on one part of a path. */
const MAX_NAME_BYTES = 255;
/** Of Linux's 4096, the rest is left for the folders above. */
const MAX_PATH_BYTES = 2048;

/** For a source that has passed `sourceError`. */
export function parseSource(source: string): ArtifactSource {
  const [, bucket, key = ''] = S3.exec(source) ?? [];
  if (bucket) return { kind: 's3', bucket, key };
  const [, repository, revision = 'main'] = HUB.exec(source) ?? [];
  return repository ? { kind: 'hub', repository, revision } : { kind: 'https', url: source };
}

/** Whether the source names one file, and not a set to choose from. */
export function isSingleFile(source: ArtifactSource): boolean {
  return source.kind === 'https' || (source.kind === 's3' && /[^/]$/.test(source.key));
}

/** Why this cannot be a source, if it cannot. It quotes nothing, since an address may hold a secret. */
export function sourceError(source: string): string | undefined {
  if (CONTROL_CHARACTER.test(source)) return 'holds a control character; remove it';
  if (source.startsWith('https://')) return addressError(source);
  if (source.startsWith('s3://')) return objectError(source);
  if (!source.startsWith('hf://')) return 'must start with s3://, hf:// or https://';
  if (/^hf:\/\/(datasets|spaces)\//.test(source)) return 'must be a model; copy a data set or a space to S3';
  // The Hub allows neither in a name, and its cache's folders are unambiguous only without them.
  if (HUB.test(source) && !/^[^@]*(--|\.\.)/.test(source)) return undefined;
  return 'must be hf://ORG/REPO or hf://ORG/REPO@REVISION; choose files with include';
}

/** The name that the file at an address gets. */
export function toFileName(url: string): string {
  const name = new URL(url).pathname.replace(/.*\//, '');
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

/** A version or a commit, as messages give it. */
export function shortenHash(hash: string): string {
  return hash.slice(0, 12);
}

/** Why a name that a source gives cannot be a path inside the artifact's folder, if it cannot. */
export function fileNameError(name: string): string | undefined {
  const parts = name.split('/');
  if (name.startsWith('/') || parts.includes('..')) return 'would lie outside its folder';
  if (parts.includes('') || parts.includes('.')) return 'has a part that is empty or a dot';
  if (CONTROL_CHARACTER.test(name)) return 'holds a control character';
  const isTooLong =
    Buffer.byteLength(name) > MAX_PATH_BYTES || parts.some((part) => Buffer.byteLength(part) > MAX_NAME_BYTES);
  return isTooLong ? 'is too long for a filesystem' : undefined;
}

function objectError(source: string): string | undefined {
  if (!S3.test(source)) return 'must be s3://BUCKET/KEY for one object, or s3://BUCKET/PREFIX/ for a folder';
  // S3 takes them literally, but a node's request would resolve them.
  return /\/\.\.?(\/|$)/.test(source) ? 'must have no part that is . or ..' : undefined;
}

function addressError(address: string): string | undefined {
  if (!URL.canParse(address) || /\s/.test(address)) return 'is not a valid address';
  const { username, password, host, pathname, searchParams, hash } = new URL(address);
  if (username || password || [...searchParams.keys()].some((name) => SECRET_PARAMETER.test(name)))
    return 'must hold no credentials or signature, as plans show it and nodes keep it; use s3:// for a private file';
  if (host === 'huggingface.co' && !/\/(resolve|raw)\//.test(pathname))
    return "is a page of the Hub's, not a file; write hf://ORG/REPO, and choose files with include";
  if (hash) return 'must have no fragment';
  const name = toFileName(address);
  return fileNameError(name) || name.includes('/') ? "must end in a file's name" : undefined;
}
