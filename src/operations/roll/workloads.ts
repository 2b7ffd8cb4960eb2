import type { WorkloadContent } from '../../api/formats/warm-content.js';
import type { Cloud } from '../../aws/cloud.js';
import { warmPoolContent, warmPoolWorkloads } from '../../aws/s3/pool-content.js';
import { formatWorkloadContent } from '../../content/published.js';
import { readInventory } from '../../engine/resource.js';
import { type ClusterOptions, notify } from '../options.js';
import { findWorkloadChanges, type WorkloadAccess } from '../pools/workload-documents.js';
import { findPublishedContent } from '../update/published-content.js';

/** By group: the workloads' images that a roll publishes before it refreshes the pools. */
export type PendingWorkloads = Map<string, WorkloadContent>;

/**
 * Goes by the settings that were applied, and not by later edits of the manifests. Where a controller publishes the
 * images, it gives nothing, and does not `connect`.
 */
export async function planWorkloadImages(
  cloud: Cloud,
  connect: () => Promise<Omit<WorkloadAccess, 'cloud'>>,
  options: ClusterOptions & { groups?: string[] },
): Promise<PendingWorkloads> {
  const published = findPublishedContent(await readInventory([warmPoolContent], cloud));
  const chosen = [...published].filter(
    ([group, { daemonSetsFor }]) => daemonSetsFor && options.groups?.includes(group) !== false,
  );
  if (chosen.length === 0) return new Map();
  const [stored, access] = await Promise.all([warmPoolWorkloads.list(cloud), connect()]);
  const { changes, notices } = await findWorkloadChanges(new Map(chosen), stored, { ...access, cloud });
  if (changes.size > 0 && !options.lock)
    notices.push(`The workloads' images of ${[...changes.keys()].join(', ')} have changed, and are not published yet.`);
  notify(options, notices);
  return changes;
}

export async function publishWorkloadImages(
  cloud: Cloud,
  pending: PendingWorkloads,
  reportProgress: (message: string) => void,
): Promise<void> {
  for (const [group, content] of pending) {
    await warmPoolWorkloads.create(group, { Contents: formatWorkloadContent(content) }, cloud);
    reportProgress(`Published the workloads' images of ${group}`);
  }
}
