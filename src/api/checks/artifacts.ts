import { isDeepStrictEqual } from 'node:util';
import { fieldError, type Finding, type Path } from '../finding.js';
import type { Cluster, InstanceGroup, Manifest } from '../manifest.js';
import { resolveFileAssets } from '../settings/machine.js';
import { isErasedByStop, isWithin } from '../settings/mounts.js';
import { type Artifact, getArtifactFolder, resolveArtifact, type WrittenArtifact } from '../settings/warm-content.js';
import type { WarmPool } from '../settings/warm-pool.js';
import { isSingleFile, parseSource, sourceError } from '../values/artifact-source.js';
import { folderError, groupFolderError } from './node-folders.js';

export interface LocatedArtifact {
  artifact: Artifact;
  manifest: Manifest;
  /** Of its entry, under `spec`. */
  at: Path;
}

/** They exist on every node, where others use them too. */
const SHARED_FOLDERS = ['/media', '/mnt', '/srv'];

/** What is wrong with an entry by itself. */
export function* checkArtifactList(manifest: Manifest): Generator<Finding> {
  for (const [index, artifact] of (manifest.spec.warmPool?.artifacts ?? []).entries()) {
    for (const [path, message] of artifactErrors(artifact))
      yield fieldError(manifest, ['warmPool', 'artifacts', index, ...path], message);
  }
}

/** What is wrong with a group's artifacts together, or on that group's nodes. */
export function* checkArtifactFolders(cluster: Cluster, group: InstanceGroup, pool: WarmPool): Generator<Finding> {
  const entries = locateArtifacts(cluster, group).filter(({ artifact }) => !folderError(artifact.path));
  for (const [index, { artifact, manifest, at }] of entries.entries()) {
    const message =
      entries.slice(0, index).flatMap((other) => overlapError(artifact, other.artifact) ?? [])[0] ??
      groupFolderError(cluster, group, artifact.path) ??
      placementError(cluster, group, pool, artifact);
    if (message) yield fieldError(manifest, [...at, 'path'], message);
  }
}

/** The artifacts of a group that has a pool, each with the place where it is written. */
export function locateArtifacts(cluster: Cluster, group: InstanceGroup): LocatedArtifact[] {
  return [cluster, group].flatMap((manifest) =>
    (manifest.spec.warmPool?.artifacts ?? []).map((written, index) => ({
      artifact: resolveArtifact(written),
      manifest,
      at: ['warmPool', 'artifacts', index],
    })),
  );
}

function* artifactErrors(written: WrittenArtifact): Generator<[Path, string]> {
  const { source, sha256, path } = resolveArtifact(written);
  const badPath = SHARED_FOLDERS.includes(path)
    ? `is shared with the system; use a folder in it, such as ${path}/models`
    : folderError(path);
  if (badPath) yield [['path'], badPath];
  const badSource = sourceError(source);
  if (badSource) {
    yield [['source'], badSource];
    return;
  }

  const parsed = parseSource(source);
  if (parsed.kind === 'https' && !sha256)
    yield [['source'], "needs sha256 beside it, since nothing else fixes an https:// file's contents"];
  if (parsed.kind !== 'https' && sha256)
    yield [['sha256'], 'is only for an https:// source, as S3 and the Hub publish their own hashes; remove it'];
  for (const field of ['include', 'exclude'] as const) {
    const globs = written[field] ?? [];
    if (globs.length > 0 && isSingleFile(parsed)) {
      const advice = parsed.kind === 's3' ? 'remove it, or end the source in / to name a folder' : 'remove it';
      yield [[field], `chooses among files, and the source is one file; ${advice}`];
    }
    for (const [index, glob] of globs.entries()) {
      const message = globError(glob);
      if (message) yield [[field, index], message];
    }
  }
}

function globError(glob: string): string | undefined {
  if (glob.startsWith('!')) return 'cannot be negated; list what to leave out under exclude';
  if (glob === '' || glob.startsWith('/') || glob.split('/').includes('..'))
    return 'must be a glob of names inside the source, such as *.safetensors or onnx/**';
  const plain = glob.replaceAll(/\\./g, '');
  const unpaired = ['[]', '{}'].find(
    ([open = '', close = '']) => plain.split(open).length !== plain.split(close).length,
  );
  return unpaired && `has an unpaired ${unpaired}; put a backslash before one that is part of a name`;
}

function overlapError(artifact: Artifact, other: Artifact): string | undefined {
  if (isDeepStrictEqual(artifact, other)) return undefined;
  if (artifact.path !== other.path) {
    const isNested = isWithin(artifact.path, other.path) || isWithin(other.path, artifact.path);
    return isNested ? `is nested with ${other.path}, another artifact's path; put them side by side` : undefined;
  }
  if ([artifact, other].some(({ source }) => parseSource(source).kind !== 'hub'))
    return "is another artifact's path too, and only hf:// sources can share one; give each its own";
  return getArtifactFolder(artifact) === getArtifactFolder(other)
    ? 'already holds this repository, and a cache has one revision of each; give this one another path'
    : undefined;
}

/** A new version takes the place of the whole folder, so nothing else can be in it. */
function placementError(
  cluster: Cluster,
  group: InstanceGroup,
  pool: WarmPool,
  artifact: Artifact,
): string | undefined {
  const [folder, name] = [artifact.path, group.metadata.name];
  const mount = group.spec.volumeMounts?.find(({ path }) => isWithin(path, folder));
  if (mount) return `cannot be replaced whole, since ${name} mounts a volume at ${mount.path}; use a folder in that`;
  const file = resolveFileAssets(cluster, group).find(({ path }) => isWithin(path, folder) || isWithin(folder, path));
  if (file) return `cannot be replaced whole, since fileAssets writes ${file.path}; move one of the two`;
  return isErasedByStop(group, folder) && pool.poolState !== 'Running'
    ? `is on an instance store of ${name}, which a stop erases; use a folder on an EBS volume, or set warmPool.poolState: Running`
    : undefined;
}
