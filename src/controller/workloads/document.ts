import { isDeepStrictEqual } from 'node:util';
import { parsePoolKey, POOL_FOLDERS, poolKey } from '../../api/names.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import type { Log } from '../../clients/journal.js';
import { readOptionalObject } from '../../content/optional-object.js';
import { formatWorkloadContent, tryParseWorkloadContent } from '../../content/published.js';
import { addPreviousImages, selectWorkloadImages, type Workload } from '../../pool/workload-content.js';
import type { ReadPullHistory } from './pull-history.js';

/** A group's document of workload images. Each write is conditional, since an earlier leader's may still be under way. */

export interface DocumentContext {
  configBase: Pick<S3Folder, 'keys' | 'read' | 'write' | 'removeOne'>;
  readPullHistory: ReadPullHistory;
  log: Log;
}

export async function listDocumentGroups({ configBase }: DocumentContext): Promise<string[]> {
  const keys = await configBase.keys(`${POOL_FOLDERS.workloads}/`);
  return keys.flatMap((key) => parsePoolKey('workloads', key) ?? []);
}

/** Writes only if the result differs from what is stored. */
export async function updateDocument(
  context: DocumentContext,
  { group, workloads, keepPrevious }: { group: string; workloads: Workload[]; keepPrevious: number },
  signal: AbortSignal,
): Promise<void> {
  const { configBase, log } = context;
  const key = poolKey('workloads', group);
  const object = await readOptionalObject(configBase, key);
  const stored = object && tryParseWorkloadContent(object.text, group);
  const readHistory = () => context.readPullHistory(group, signal);
  const content = await addPreviousImages(selectWorkloadImages(workloads, stored), stored, keepPrevious, readHistory);
  if (isDeepStrictEqual(content, stored)) return;

  signal.throwIfAborted();
  await configBase.write(key, formatWorkloadContent(content), object ? { IfMatch: object.etag } : { IfNoneMatch: '*' });
  log.info(
    `Published the workloads' images for ${group}: ${content.images.map(({ name }) => name).join(', ') || 'none'}`,
  );
  for (const error of content.errors ?? []) if (!stored?.errors?.includes(error)) log.warn(error);
}

export async function removeDocument({ configBase, log }: DocumentContext, group: string): Promise<void> {
  const key = poolKey('workloads', group);
  const object = await readOptionalObject(configBase, key);
  if (!object) return;
  // This throws for a later format, which is not this controller's to remove.
  tryParseWorkloadContent(object.text, group);
  await configBase.removeOne(key, object.etag);
  log.info(`Removed the workloads' images of ${group}, which has no imagesFrom any more`);
}
