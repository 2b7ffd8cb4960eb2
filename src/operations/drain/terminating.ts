import { waitUntilTerminated } from '../../aws/autoscaling/instances.js';
import { describeGroups } from '../../aws/autoscaling/reads.js';
import { isTerminating, parseInstance } from '../../pool/instance.js';
import type { RollContext, RollSession } from '../roll/context.js';
import { removeNode } from '../roll/instance.js';
import { filterJoined } from './access.js';

/** A node that a scale-in has taken is being drained in the hook, and deleting its group would cut that short. */
export async function waitForTerminatingNodes(
  { cloud }: RollContext,
  autoScalingGroups: string[],
  getSession: () => Promise<RollSession>,
): Promise<void> {
  const groups = await describeGroups(cloud, autoScalingGroups);
  const instances = groups.flatMap(({ Instances = [] }) => Instances).map(parseInstance);
  const ids = instances.filter(isTerminating).map(({ id }) => id);
  if (ids.length > 0) await removeNodesOnceTerminated(await getSession(), ids);
}

/** An instance that has no Node is not waited for. */
export async function removeNodesOnceTerminated(session: RollSession, ids: string[]): Promise<void> {
  for (const id of await filterJoined(session, ids)) {
    session.reportProgress(`Waiting for ${id}, which is terminating`);
    // The controller deletes the Node itself.
    await (session.access.via === 'controller' ? waitUntilTerminated(session.cloud, id) : removeNode(session, id));
  }
}
