import type { PublishedContent, WorkloadContent } from '../api/formats/warm-content.js';
import { formatImage, imageNameError, parseImage, qualify, runtimeName } from '../api/values/image-reference.js';

/** One image of a group's current content. */
export interface ContentImage {
  /** What to pull. Reports use the same name. */
  name: string;
  /** Other names that pods may know it by. */
  aliases: string[];
  /** It is an earlier tag, or a workload's. An instance that cannot get it parks without it. */
  isOptional: boolean;
  /** Under `pinDigests`: its tag must mean its digest. */
  ownsTag: boolean;
  /** The workloads that it was taken from. */
  workloads: string[];
  /** One of them is a DaemonSet that runs on the group's nodes. */
  isDaemon?: boolean;
}

type ManifestContent = Pick<PublishedContent, 'images' | 'previousImages' | 'imageAliases' | 'pinDigests'>;

/** Joins both parts of the content, the most needed first: the manifests' images, the workloads', and earlier tags. */
export function listContentImages(published: ManifestContent, fromWorkloads?: WorkloadContent): ContentImage[] {
  const aliasesByImage = new Map(Object.entries(published.imageAliases ?? {}));
  const images: ContentImage[] = [];
  const isTagTaken = (name: string): boolean => images.some((image) => haveSameTag(image.name, name));

  for (const name of published.images) {
    const { tag, digest } = parseImage(name);
    // A tag can mean only one digest, and an agent that tried for two would never finish.
    const isContested = images.some((image) => image.ownsTag && haveSameTag(image.name, name));
    const ownsTag = Boolean(published.pinDigests && tag && digest) && !isContested;
    images.push({ name, aliases: aliasesByImage.get(name) ?? [], isOptional: false, ownsTag, workloads: [] });
  }

  const previous = [...(published.previousImages ?? []), ...(fromWorkloads?.previousImages ?? [])];
  const optional: Pick<ContentImage, 'name' | 'workloads' | 'isDaemon'>[] = [
    ...(fromWorkloads?.daemonSetImages ?? []).map((image) => ({ ...image, isDaemon: true })),
    ...(fromWorkloads?.images ?? []),
    ...previous.map((name) => ({ name, workloads: [] })),
  ];
  for (const { name, workloads, isDaemon } of optional) {
    const provider = images.find((image) => provides(image, name));
    if (provider) {
      provider.workloads = [...new Set([...provider.workloads, ...workloads])];
      provider.isDaemon ??= isDaemon;
      continue;
    }
    const { digest } = parseImage(name);
    // Another digest of a tag that is taken, as after the tag has moved, is held by its digest alone.
    const rename = (each: string): string => (digest && isTagTaken(name) ? `${repositoryName(each)}@${digest}` : each);
    const aliases = (aliasesByImage.get(name) ?? []).map(rename);
    images.push({ name: rename(name), aliases, isOptional: true, ownsTag: false, workloads, isDaemon });
  }
  return images;
}

/** Whether a name in a report means this image, however it is spelled. A pin also takes the same tag. */
export function matchesImage(image: ContentImage, name: string): boolean {
  if (name === image.name) return true;
  // A report may hold anything.
  if (imageNameError(name) || runtimeName(name) !== runtimeName(image.name)) return false;
  return !image.ownsTag || haveSameTag(name, image.name);
}

/**
 * For `keepPrevious`. `earlier` is what was published so far, current images first. A repository that has left
 * `current` keeps no tag.
 */
export function selectPreviousImages(current: string[], earlier: string[], keepPrevious: number): string[] {
  // A tag that has since been pinned to a digest is still current.
  const seen = new Set(current.flatMap((name) => [runtimeName(name), tagName(name)]));
  const room = new Map(current.map((name) => [repositoryName(name), keepPrevious]));
  const previous: string[] = [];
  for (const name of earlier) {
    const left = room.get(repositoryName(name)) ?? 0;
    if (left <= 0 || seen.has(runtimeName(name))) continue;
    room.set(repositoryName(name), left - 1);
    seen.add(runtimeName(name));
    previous.push(name);
  }
  return previous;
}

export function repositoryName(name: string): string {
  const { host, path } = qualify(parseImage(name));
  return formatImage({ host, path });
}

/** Whether a pod that asks for `name` finds this image. */
function provides(image: ContentImage, name: string): boolean {
  const { digest } = parseImage(image.name);
  return [image.name, ...image.aliases]
    .flatMap((known) => [
      runtimeName(known),
      digest && `${repositoryName(known)}@${digest}`,
      image.ownsTag && tagName(known),
    ])
    .includes(runtimeName(name));
}

function haveSameTag(one: string, other: string): boolean {
  return tagName(one) !== undefined && tagName(one) === tagName(other);
}

/** The name in full, without its digest. Beside a digest, a missing tag does not mean `latest`. */
function tagName(name: string): string | undefined {
  const { digest, tag = digest ? undefined : 'latest' } = parseImage(name);
  return tag && `${repositoryName(name)}:${tag}`;
}
