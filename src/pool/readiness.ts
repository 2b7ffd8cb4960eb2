import type { ImageFailure, InstanceReport } from '../api/formats/instance-report.js';
import type { ContentArtifact, ContentWarmUp } from '../api/formats/warm-content.js';
import { type ContentImage, matchesImage } from './content.js';
import type { GroupInstance } from './instance.js';
import { hashWarmUp } from './warm-up.js';

export type ContentReport = Partial<
  Pick<InstanceReport, 'phase' | 'images' | 'imageFailures' | 'artifacts' | 'warmUps' | 'diskPressure'>
>;

/** What an instance is judged by. */
export interface WantedContent {
  /** The images. */
  wanted: ContentImage[];
  artifacts?: ContentArtifact[];
  warmUp?: ContentWarmUp[];
}

/** A group's content, less the optional images that its instances cannot get. */
export interface EffectiveContent {
  wanted: ContentImage[];
  dropped: { image: ContentImage; failure: ImageFailure }[];
}

/** `ready`, `outdated` and `stale` are for parked instances, and `warming` for one on its way into the pool. */
export type PoolStatus = 'ready' | 'outdated' | 'stale' | 'warming';

/**
 * An optional image leaves the content when an instance fails to get it, and returns when one pulls it after that.
 * So no failure makes a refresh repeat for ever. `remembered` has the failures of instances that are gone.
 */
export function dropFailedImages(
  images: ContentImage[],
  reports: ContentReport[],
  remembered: ImageFailure[] = [],
): EffectiveContent {
  // An instance that failed as a whole says nothing of one image.
  const sound = reports.filter(({ phase }) => phase !== 'abandoned' && phase !== 'failed');
  const reported = sound.flatMap(({ phase, imageFailures = [] }) =>
    // A serving node's disk also holds its pods' data, so it says nothing of what fits on a new one.
    imageFailures.filter(({ doesNotFit }) => !(doesNotFit && phase === 'in-service')),
  );
  const failures = [...reported, ...remembered].sort((a, b) => b.at - a.at);
  const pulls = reports.flatMap((report) => report.images ?? []);
  const dropped = images.flatMap((image) => {
    const failure = image.isOptional ? failures.find((each) => matchesImage(image, each.image)) : undefined;
    if (!failure || pulls.some(({ name, pulledAt = 0 }) => pulledAt > failure.at && matchesImage(image, name)))
      return [];
    return [{ image, failure }];
  });
  return { wanted: images.filter((image) => !dropped.some((each) => each.image === image)), dropped };
}

export function listMissingImages(wanted: ContentImage[], report: ContentReport | undefined): ContentImage[] {
  return wanted.filter((image) => !report?.images?.some(({ name }) => matchesImage(image, name)));
}

export function listMissingArtifacts(
  { artifacts = [] }: WantedContent,
  report: ContentReport | undefined,
): ContentArtifact[] {
  return artifacts.filter(
    ({ source, path, version }) =>
      !report?.artifacts?.some((held) => held.source === source && held.path === path && held.version === version),
  );
}

/** Names all that keeps an instance from being ready. A warm-up that failed counts as done, or no refresh would end. */
export function listMissingContent(content: WantedContent, report: ContentReport | undefined): string[] {
  return [
    ...listMissingImages(content.wanted, report).map(({ name }) => name),
    ...listMissingArtifacts(content, report).map(({ source }) => source),
    ...matchWarmUps(content, report).flatMap(({ name, run }) => (run ? [] : `the warm-up ${name}`)),
  ];
}

/** Only those of the current content. */
export function listWarmUpFailures(content: WantedContent, report: ContentReport | undefined): string[] {
  return matchWarmUps(content, report).flatMap(({ name, run }) =>
    run?.failure === undefined ? [] : `The warm-up ${name} failed: ${run.failure}`,
  );
}

/** 0.1.0 published no content, and its agent reports none. Such a parked instance is stale, whatever its template. */
export function predatesContent({ content }: { content?: object }, report: ContentReport | undefined): boolean {
  return !content || (report?.phase === 'warm' && !report.images);
}

/** Undefined for an instance that is not in the pool, or is leaving it. */
export function classifyWarmInstance(
  { state, isStale }: Pick<GroupInstance, 'state'> & { isStale: boolean },
  report: ContentReport | undefined,
  content: WantedContent,
): PoolStatus | undefined {
  if (state.phase === 'warming') return 'warming';
  if (state.phase !== 'parked') return undefined;
  if (isStale) return 'stale';
  return report?.diskPressure || listMissingContent(content, report).length > 0 ? 'outdated' : 'ready';
}

function matchWarmUps(
  { artifacts = [], warmUp = [] }: WantedContent,
  report: ContentReport | undefined,
): { name: string; run?: { failure?: string } }[] {
  return warmUp.map((each) => {
    const hash = hashWarmUp(each, artifacts);
    return { name: each.name, run: report?.warmUps?.find((run) => run.hash === hash) };
  });
}
