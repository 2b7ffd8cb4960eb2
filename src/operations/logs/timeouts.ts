import { rethrowIfFatal } from '../../api/errors.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { readReports, type StoredReport } from '../../content/reports.js';
import type { FailedLaunch } from '../../pool/launches.js';
import { getTaggedGroupName } from '../group-tags.js';
import { readConsole } from './console.js';

/**
 * AWS says of an instance that never answered its hook only that it timed out. For each group's latest such launch, this
 * adds to `reports` the failure that the instance last reported or, if it could not, wrote to its console.
 */
export async function explainTimeouts(
  cloud: Cloud,
  groups: { group: Group; failures: FailedLaunch[] }[],
  reports: Map<string, StoredReport>,
): Promise<void> {
  const timedOut = groups.flatMap(({ group, failures }) => {
    const id = failures.find(
      ({ isSuperseded, reason }) => !isSuperseded && /timeout|timed out/i.test(reason),
    )?.instanceId;
    return id === undefined || reports.has(id) ? [] : { id, group: getTaggedGroupName(group) };
  });
  if (timedOut.length === 0) return;
  const last = await readReports(cloud, new Set(timedOut.map(({ id }) => id)));
  await readEach(timedOut, async ({ id, group }) => {
    const reason = last.get(id)?.reason ?? (await readLastConsoleLine(cloud, id));
    if (reason) reports.set(id, { group, phase: 'abandoned', reason });
    return [];
  });
}

/** A status goes on without the permission for this. `logs` names it. */
async function readLastConsoleLine(cloud: Cloud, id: string): Promise<string | undefined> {
  try {
    return (await readConsole(cloud, id))?.ownLines.at(-1);
  } catch (error) {
    rethrowIfFatal(cloud, error);
    return undefined;
  }
}
