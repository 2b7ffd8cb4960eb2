import type { WorkloadContent } from '../api/formats/warm-content.js';
import { imageNameError, runtimeName } from '../api/values/image-reference.js';
import { repositoryName, selectPreviousImages } from './content.js';
import type { ContentReport } from './readiness.js';

/** All that a pool needs of a workload. */
export interface Workload {
  /** Such as `Deployment serving/chat`. */
  name: string;
  /** As its pod template has them, so not always valid. */
  images: string[];
}

/** How the group's instances have fared with its images so far. */
export interface PullHistory {
  reports: ContentReport[];
  /** The images that have left the content because they could not be pulled, or did not fit. */
  failed: string[];
}

type WorkloadImage = WorkloadContent['images'][number];
type StoredList = Partial<Pick<WorkloadContent, 'images' | 'previousImages'>>;

export const MAX_WORKLOAD_IMAGES = 50;
const MAX_ERRORS = 20;

/** A group's images and errors, given what is stored. The order of the workloads changes nothing. */
export function selectWorkloadImages(
  workloads: Workload[],
  stored?: WorkloadContent,
  daemonSets?: Workload[],
): WorkloadContent {
  const ofDaemonSets = daemonSets && selectImages(daemonSets, { images: stored?.daemonSetImages }, 'DaemonSets add');
  const selected = selectImages(workloads, stored ?? {}, 'imagesFrom adds');
  const errors = [...new Set([...(ofDaemonSets?.errors ?? []), ...selected.errors])];
  return {
    formatVersion: 1,
    ...(ofDaemonSets && { daemonSetImages: ofDaemonSets.images }),
    images: selected.images,
    ...(errors.length > 0 && { errors: truncateErrors(errors) }),
  };
}

/** What has yet to be published, as `WORKLOAD: IMAGE`, or as the error that will be given for the image. */
export function listUnpublishedImages(
  workloads: Workload[],
  stored?: WorkloadContent,
  daemonSets?: Workload[],
): string[] {
  const { daemonSetImages = [], images, errors = [] } = selectWorkloadImages(workloads, stored, daemonSets);
  const except = (wanted: WorkloadImage[], published: string[]): string[] =>
    wanted.flatMap(({ name, workloads }) => (published.includes(name) ? [] : `${workloads.join(', ')}: ${name}`));
  return [
    ...except(daemonSetImages, listStoredImages({ images: stored?.daemonSetImages })),
    ...except(images, listStoredImages(stored)),
    ...errors.filter((error) => !stored?.errors?.includes(error)),
  ];
}

/**
 * Adds the earlier tags of `keepPrevious`. A tag that some instance holds goes before one that none has pulled yet,
 * which may be a typing error, and one that has only ever failed is dropped. `readHistory` is called only if an image
 * has been replaced.
 */
export async function addPreviousImages(
  content: WorkloadContent,
  stored: WorkloadContent | undefined,
  keepPrevious: number,
  readHistory: () => Promise<PullHistory>,
): Promise<WorkloadContent> {
  const current = content.images.map(({ name }) => name);
  const earlier = listStoredImages(stored);
  let kept = selectPreviousImages(current, earlier, keepPrevious);
  if (kept.some((name) => !stored?.previousImages?.includes(name))) {
    const { reports, failed } = await readHistory();
    const held = new Set(reports.flatMap(({ images = [] }) => images.map(({ name }) => name)));
    const untried = earlier.filter((name) => !held.has(name) && !failed.includes(name));
    kept = selectPreviousImages(current, [...earlier.filter((name) => held.has(name)), ...untried], keepPrevious);
  }
  const previousImages = earlier.filter((name) => kept.includes(name));
  return previousImages.length > 0 ? { ...content, previousImages } : content;
}

/** Each list has a bound of its own. `source` begins the words that say so. */
function selectImages(
  workloads: Workload[],
  stored: StoredList,
  source: string,
): { images: WorkloadImage[]; errors: string[] } {
  const errors: string[] = [];
  const users = new Map<string, { name: string; workloads: Set<string> }>();
  // A published image keeps its name, since another spelling would count as a change of content.
  const spellings = new Map(listStoredImages(stored).map((name) => [runtimeName(name), name]));
  for (const workload of workloads.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    for (const image of workload.images) {
      const error = imageNameError(image);
      if (error) {
        errors.push(`${workload.name}: ${error}`);
        continue;
      }
      const key = runtimeName(image);
      const entry = users.get(key) ?? { name: spellings.get(key) ?? image, workloads: new Set() };
      entry.workloads.add(workload.name);
      users.set(key, entry);
    }
  }

  const all = [...users.values()].map(({ name, workloads }) => ({ name, workloads: [...workloads] }));
  const ranked = rankBySeniority(all, stored.images ?? []);
  for (const { name, workloads } of ranked.slice(MAX_WORKLOAD_IMAGES)) {
    for (const workload of workloads)
      errors.push(`${workload}: ${name} is left out, since ${source} at most ${MAX_WORKLOAD_IMAGES} images`);
  }
  return { images: ranked.slice(0, MAX_WORKLOAD_IMAGES), errors };
}

function listStoredImages(stored: StoredList | undefined): string[] {
  return [...(stored?.images ?? []).map(({ name }) => name), ...(stored?.previousImages ?? [])];
}

/** A published image keeps its place, and the new tag of a workload inherits that of its old one. Newcomers go last. */
function rankBySeniority(images: WorkloadImage[], published: WorkloadImage[]): WorkloadImage[] {
  const waiting = new Set(images);
  const take = (matches: (image: WorkloadImage) => boolean): WorkloadImage | undefined => {
    const image = [...waiting].find(matches);
    if (image) waiting.delete(image);
    return image;
  };
  const unchanged = published.map((old) => take(({ name }) => name === old.name));
  const succeeds = (old: WorkloadImage) => (image: WorkloadImage) =>
    repositoryName(image.name) === repositoryName(old.name) &&
    image.workloads.some((name) => old.workloads.includes(name));
  const seniors = published.flatMap((old, index) => unchanged[index] ?? take(succeeds(old)) ?? []);
  return [...seniors, ...waiting];
}

/** Every agent of the group reads the document. */
function truncateErrors(errors: string[]): string[] {
  const more = errors.length - MAX_ERRORS;
  return more > 0 ? [...errors.slice(0, MAX_ERRORS), `${more} more of the workloads' images are left out`] : errors;
}
