import { isDeepStrictEqual } from 'node:util';
import { errorMessage, rethrowIfFatal } from '../../api/errors.js';
import type { PublishedContent, WorkloadContent } from '../../api/formats/warm-content.js';
import { TAGS } from '../../api/names.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { ownedInstances } from '../../aws/compute/instances.js';
import { SECOND, withTimeout } from '../../clients/clock.js';
import { tryParseWorkloadContent } from '../../content/published.js';
import type { Existing } from '../../engine/resource.js';
import type { Kube, KubeAdvice } from '../../kube/client.js';
import { addPreviousImages, type PullHistory, selectWorkloadImages } from '../../pool/workload-content.js';
import { readPullHistory } from '../../refresh/survey.js';
import { createWorkloadReader, type GroupWorkloads, type WorkloadSources } from './workloads.js';

/** Where no controller runs, the CLI makes the documents of the workloads' images, with the caller's access. */

export type WorkloadSettings = WorkloadSources & Pick<PublishedContent, 'keepPrevious'>;

export interface WorkloadAccess extends Pick<KubeAdvice, 'hint'> {
  cloud: Cloud;
  kube: Pick<Kube, 'list'>;
}

/** A private endpoint may never answer, and the images are only a speed-up. */
const TIMEOUT_SECONDS = 5;

/** The documents that should replace the `stored` ones, by group. One whose workloads cannot all be listed has none. */
export async function findWorkloadChanges(
  settings: Map<string, WorkloadSettings>,
  stored: Existing[],
  access: WorkloadAccess,
): Promise<{ changes: Map<string, WorkloadContent>; notices: string[] }> {
  const listed = await listWorkloads(settings, access);
  const changes = await readEach([...settings], async ([group, { keepPrevious }]) => {
    const found = listed.get(group);
    if (typeof found !== 'object') return [];
    const existing = stored.find(({ name }) => name === group);
    const old = existing && tryParseWorkloadContent(String(existing.fields.Contents), group);
    const selected = selectWorkloadImages(found.workloads, old, found.daemonSets);
    const content = await addPreviousImages(selected, old, keepPrevious, () => readHistory(access.cloud, group));
    return isDeepStrictEqual(content, old) ? [] : [[group, content] as const];
  });
  return { changes: new Map(changes), notices: describeFailures(listed) };
}

/** Each group has its workloads, or the reason why they cannot be listed. */
async function listWorkloads(
  settings: Map<string, WorkloadSources>,
  { cloud, kube, hint }: WorkloadAccess,
): Promise<Map<string, GroupWorkloads | string>> {
  const tooLate = new Error(`the API did not answer within ${TIMEOUT_SECONDS} s${hint ? `; ${hint}` : ''}`);
  const read = createWorkloadReader((path) =>
    withTimeout(cloud, TIMEOUT_SECONDS * SECOND, tooLate, (signal) => kube.list(path, signal)),
  );
  const explain = (error: unknown): string => {
    rethrowIfFatal(cloud, error);
    return errorMessage(error);
  };
  const entries = [...settings].map(async ([group, sources]) => [group, await read(sources).catch(explain)] as const);
  return new Map(await Promise.all(entries));
}

/** Damaged content has no history, and must not stop the update that writes it again. */
async function readHistory(cloud: Cloud, group: string): Promise<PullHistory> {
  const instances = [...(await ownedInstances(cloud)).values()];
  const ids = instances.flatMap(({ id, tags }) => (tags[TAGS.group] === group ? id : []));
  return readPullHistory(cloud.configBase, group, ids).catch((error: unknown) => {
    rethrowIfFatal(cloud, error);
    return { reports: [], failed: [] };
  });
}

/** One notice, since the groups mostly fail alike. */
function describeFailures(listed: Map<string, GroupWorkloads | string>): string[] {
  const failures = [...listed].flatMap(([group, reason]) => (typeof reason === 'string' ? { group, reason } : []));
  const [first] = failures;
  if (!first) return [];
  return [
    `The images of DaemonSets and imagesFrom stay as they are for ${failures.map(({ group }) => group).join(', ')}, ` +
      `since the workloads cannot be listed: ${first.reason.replace(/\.$/, '')}. ` +
      'Once they can, `kwarm rolling-update warmpool --yes` catches up.',
  ];
}
