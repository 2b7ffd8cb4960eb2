import { errorMessage } from '../../../api/errors.js';
import type { Manifests } from '../../../api/manifest.js';
import { inspectInstances, resize } from '../../../aws/autoscaling/instances.js';
import { setProcessesAndMetrics } from '../../../aws/autoscaling/processes-and-metrics.js';
import { describeGroups, type Group, isBeingDeleted, readOwnedGroups } from '../../../aws/autoscaling/reads.js';
import { type Cloud, readEach, withEmptyCache } from '../../../aws/cloud.js';
import { MINUTE } from '../../../clients/clock.js';
import { forEachSettled } from '../../../clients/concurrency.js';
import { listSuspended } from '../../../pool/snapshot.js';
import { getControlPlane } from '../../access/api-access.js';
import { findNodeAccess } from '../../drain/access.js';
import { removeInstances } from '../../drain/apply.js';
import { removeNodesOnceTerminated } from '../../drain/terminating.js';
import type { GroupDrain } from '../../drain/plan.js';
import { findSurplus } from '../../drain/surplus.js';
import { getTaggedGroupName } from '../../group-tags.js';
import { parseStoredManifests } from '../../manifests/load.js';
import { notify } from '../../options.js';
import { createRollContext, type NodeAccess, type RollContext, startSession } from '../../roll/context.js';
import { isTerminatingOnEc2 } from '../../roll/instance.js';
import type { DeletedCluster, DeletionOptions } from '../remover.js';

const LAUNCH = { SuspendProcesses: ['Launch'] };

/** For each group, the instances that may be Nodes. */
export async function planGroupDrains(cloud: Cloud): Promise<GroupDrain[]> {
  const groups = (await readOwnedGroups(cloud)).filter((group) => !isBeingDeleted(group));
  return readEach(groups, async (group): Promise<GroupDrain[]> => {
    const removed = await findSurplus(cloud, { group, instances: await inspectInstances(cloud, group) }, 'deleted', []);
    const names = { name: getTaggedGroupName(group), autoScalingGroup: group.AutoScalingGroupName };
    return [
      { ...names, role: 'Node', limit: 'deleted', removed, replaced: [], isMoving: false, mustMove: () => false },
    ];
  });
}

/**
 * Drains and terminates every node, and deletes its Node, as an update to no groups would. After a failure the groups
 * have their sizes and their pools as before.
 */
export async function emptyGroups(
  { state, applied, cloud: planned }: DeletedCluster,
  eksName: string,
  drains: GroupDrain[],
  options: DeletionOptions,
): Promise<void> {
  const cloud = withEmptyCache(planned);
  const { manifests: stored, rolls = {} } = await state.read();
  const manifests = buildEmptyManifests(cloud, eksName, parseStoredManifests(stored));
  const controlPlane = getControlPlane(applied);
  const roll = createRollContext({ cloud, controlPlane, state, manifests }, options.drain, options);
  let access: Promise<NodeAccess> | undefined;
  const findAccess = (): Promise<NodeAccess> => (access ??= findNodeAccess(roll, options));
  // Before any change. Groups without nodes need no access at all.
  if (drains.some(({ removed }) => removed.length > 0)) await findAccess();

  const groups = await describeGroups(
    cloud,
    drains.map(({ autoScalingGroup }) => autoScalingGroup),
  );
  try {
    await forEachSettled(groups, (group) => freeze(cloud, group));
    await removeInstances(roll, drains, findAccess, options, 'deletion');
    await removeEarlierNodes(
      roll,
      Object.values(rolls).flatMap(({ leaving }) => leaving),
      findAccess,
    );
  } catch (error) {
    // The signal may be what ended the work.
    const cleanUp = { ...cloud, signal: AbortSignal.timeout(MINUTE) };
    await forEachSettled(groups, (group) => thaw(cleanUp, group)).catch((cause: unknown) => {
      notify(options, [`Some groups cannot grow until \`kwarm update cluster --yes\`: ${errorMessage(cause)}`]);
    });
    throw error;
  }
}

/** The maximum sends the autoscaler to other groups. Without launches, the pool does not grow as the group shrinks. */
async function freeze(cloud: Cloud, group: Group): Promise<void> {
  const { AutoScalingGroupName: name } = group;
  await setProcessesAndMetrics(cloud, name, {}, LAUNCH);
  // Read anew, since a maximum below the desired capacity would terminate a node.
  const [{ DesiredCapacity = 0 } = {}] = await describeGroups(cloud, [name]);
  await resize(cloud, name, { MinSize: 0, MaxSize: DesiredCapacity });
}

async function thaw(cloud: Cloud, group: Group): Promise<void> {
  const { AutoScalingGroupName: name, MinSize, MaxSize = 0 } = group;
  await resize(cloud, name, { MinSize, MaxSize });
  if (listSuspended(group, LAUNCH.SuspendProcesses).length === 0) await setProcessesAndMetrics(cloud, name, LAUNCH, {});
}

/** An earlier run may have been killed before it deleted the Nodes of the instances that it had terminated. */
async function removeEarlierNodes(
  roll: RollContext,
  earlier: string[],
  findAccess: () => Promise<NodeAccess>,
): Promise<void> {
  const gone = await readEach(earlier, async (id) => ((await isTerminatingOnEc2(roll, id)) ? [id] : []));
  if (gone.length > 0) await removeNodesOnceTerminated(startSession(roll, await findAccess()), gone);
}

/** A deletion needs no valid manifest. Of a valid one it takes how many nodes may be drained at once. */
function buildEmptyManifests({ clusterName, region }: Cloud, eksName: string, stored?: Manifests): Manifests {
  const spec = { eks: { name: eksName, region }, rollingUpdate: stored?.cluster.spec.rollingUpdate };
  return {
    cluster: { apiVersion: 'kops.k8s.io/v1alpha2', kind: 'Cluster', metadata: { name: clusterName }, spec },
    groups: [],
  };
}
