import { KwarmError } from '../api/errors.js';
import { rejectLaterFormat } from '../api/formats/version.js';
import type { PublishedContent, WorkloadContent } from '../api/formats/warm-content.js';
import { poolKey } from '../api/names.js';
import { validatePublishedContent, validateWorkloadContent } from '../api/validators.generated.js';
import { imageNameError } from '../api/values/image-reference.js';
import { tryParseJson } from '../api/values/json.js';
import { tryParseYaml } from '../api/values/yaml-text.js';
import { type ContentImage, listContentImages } from '../pool/content.js';
import { type ListableFolder, readOptionalObject } from './optional-object.js';

export interface GroupContent {
  published: PublishedContent;
  /** Absent where the group follows no workloads, and until their images have been published. */
  fromWorkloads?: WorkloadContent;
  images: ContentImage[];
}

const LATER_FORMAT_ADVICE = 'Upgrade kwarm, and run `kwarm rolling-update cluster` to renew older instances.';

/**
 * Undefined for a group that has no pool, or that no update has published the content of. `pending` is a workloads' part
 * that is about to replace the stored one.
 */
export async function readGroupContent(
  configBase: ListableFolder,
  group: string,
  pending?: WorkloadContent,
): Promise<GroupContent | undefined> {
  const object = await readOptionalObject(configBase, poolKey('content', group));
  if (!object) return undefined;
  const published = parsePublishedContent(object.text, group);
  const fromWorkloads = pending ?? (await readWorkloadContent(configBase, group, published));
  return { published, fromWorkloads, images: listContentImages(published, fromWorkloads) };
}

export function parsePublishedContent(text: string, group: string): PublishedContent {
  const content = tryParsePublishedContent(text, group);
  if (content) return content;
  throw new KwarmError(
    `${poolKey('content', group)} is damaged. Run \`kwarm update cluster --yes\` to write it again.`,
  );
}

/** Undefined for a damaged object. One of a later format is still an error. */
export function tryParsePublishedContent(text: string, group: string): PublishedContent | undefined {
  const value = tryParseYaml(text);
  rejectLaterFormat(value, poolKey('content', group), LATER_FORMAT_ADVICE);
  if (!validatePublishedContent(value)) return undefined;
  const aliases = Object.values(value.imageAliases ?? {}).flat();
  return areImageNames([...value.images, ...aliases], value.previousImages) ? value : undefined;
}

export async function readWorkloadContent(
  configBase: ListableFolder,
  group: string,
  { imagesFrom, daemonSetsFor }: PublishedContent,
): Promise<WorkloadContent | undefined> {
  if (!imagesFrom && !daemonSetsFor) return undefined;
  const key = poolKey('workloads', group);
  const object = await readOptionalObject(configBase, key);
  if (!object) return undefined;
  const content = tryParseWorkloadContent(object.text, group);
  if (content) return content;
  const advice = daemonSetsFor
    ? 'Run `kwarm rolling-update warmpool --yes` to write it again.'
    : 'The controller will write it again.';
  throw new KwarmError(`${key} is damaged. ${advice}`);
}

/** Indented, so that a plan shows a change by its lines. */
export function formatWorkloadContent(content: WorkloadContent): string {
  return `${JSON.stringify(content, undefined, 2)}\n`;
}

/** Undefined for a damaged document. One of a later format throws. */
export function tryParseWorkloadContent(text: string, group: string): WorkloadContent | undefined {
  const value = tryParseJson(text);
  rejectLaterFormat(value, poolKey('workloads', group), LATER_FORMAT_ADVICE);
  if (!validateWorkloadContent(value)) return undefined;
  const names = [...(value.daemonSetImages ?? []), ...value.images].map(({ name }) => name);
  return areImageNames(names, value.previousImages) ? value : undefined;
}

function areImageNames(current: string[], previous: string[] = []): boolean {
  return [...current, ...previous].every((name) => !imageNameError(name));
}
