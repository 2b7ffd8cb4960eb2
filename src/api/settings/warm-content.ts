import type { Path } from '../finding.js';
import type { Cluster, Manifest } from '../manifest.js';
import { parseSource } from '../values/artifact-source.js';
import { parseSeconds } from '../values/duration.js';

type WrittenPool = NonNullable<Cluster['spec']['warmPool']>;
export type WrittenArtifact = NonNullable<WrittenPool['artifacts']>[number];
type WrittenWarmUp = NonNullable<WrittenPool['warmUp']>[number];

/** What decides an artifact's files. Artifacts with one selection are resolved once, whatever their groups and paths. */
export interface Selection {
  source: string;
  sha256?: string;
  include?: string[];
  exclude?: string[];
}

/** What is empty or false is left out, here and in a warm-up, so that spelling out a default shows in no plan. */
export interface Artifact extends Selection {
  path: string;
  readAhead?: boolean;
}

export interface WarmUp extends Omit<WrittenWarmUp, 'timeout'> {
  timeoutSeconds: number;
}

const DEFAULT_TIMEOUT = '20m';

/** The cluster's and then the group's. An entry that both have counts once. */
export function joinArtifacts(written: WrittenArtifact[]): Artifact[] {
  return [...new Map(written.map(resolveArtifact).map((each) => [JSON.stringify(each), each])).values()];
}

export function resolveArtifact({ source, sha256, path, include, exclude, readAhead }: WrittenArtifact): Artifact {
  return {
    source,
    sha256: sha256?.toLowerCase(),
    path: normalizeFolder(path),
    include: toSortedSet(include),
    exclude: toSortedSet(exclude),
    readAhead: readAhead || undefined,
  };
}

/** In the order in which they run. A group's takes the place of the cluster's of that name. */
export function joinWarmUps(written: WrittenWarmUp[]): WarmUp[] {
  return [...new Map(written.map((each) => [each.name, resolveWarmUp(each)])).values()];
}

/** The images that a pool's own settings name. */
export function listPoolImages(pool?: { additionalImages?: string[]; warmUp?: { image: string }[] }): string[] {
  return [...(pool?.additionalImages ?? []), ...(pool?.warmUp ?? []).map(({ image }) => image)];
}

/** The same for one manifest, each with its field. */
export function locatePoolImages({ spec: { warmPool } }: Manifest): [Path, string][] {
  const { additionalImages = [], warmUp = [] } = warmPool ?? {};
  return [
    ...additionalImages.map((image, index): [Path, string] => [['warmPool', 'additionalImages', index], image]),
    ...warmUp.map(({ image }, index): [Path, string] => [['warmPool', 'warmUp', index, 'image'], image]),
  ];
}

/** Identifies a selection, in facts and in a revision's pins. */
export function formatSelection({ source, sha256, include, exclude }: Selection): string {
  const settings = Object.entries({ sha256, include, exclude }).filter(([, value]) => value !== undefined);
  return [source, ...settings.map(([name, value]) => `${name}=${JSON.stringify(value)}`)].join(' ');
}

/** The folder that an artifact has to itself. In a Hub cache that is its repository's. */
export function getArtifactFolder({ source, path }: Pick<Artifact, 'source' | 'path'>): string {
  const parsed = parseSource(source);
  return parsed.kind === 'hub' ? `${path}/models--${parsed.repository.replace('/', '--')}` : path;
}

export function normalizeFolder(path: string): string {
  return path.replace(/(?<=.)\/$/, '');
}

function resolveWarmUp({ name, image, command, environment = {}, timeout, hostPaths }: WrittenWarmUp): WarmUp {
  const variables = Object.entries(environment).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    name,
    image,
    command: command?.length ? command : undefined,
    environment: variables.length > 0 ? Object.fromEntries(variables) : undefined,
    timeoutSeconds: parseSeconds(timeout ?? DEFAULT_TIMEOUT),
    hostPaths: toSortedSet(hostPaths?.map(normalizeFolder)),
  };
}

function toSortedSet(values: string[] = []): string[] | undefined {
  return values.length > 0 ? [...new Set(values)].sort() : undefined;
}
