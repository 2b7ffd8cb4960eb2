import type { NodeState } from '../../api/formats/drain-request.js';
import { resolveManifests } from '../../api/resolved/resolve.js';
import { readOwnedGroups } from '../../aws/autoscaling/reads.js';
import type { Drainer } from '../../kube/drainer.js';
import { isInLaunchHook, isPendingOrInService, parseInstance } from '../../pool/instance.js';
import { readReports } from '../../content/reports.js';
import { getInstanceIds, type RollContext } from './context.js';
import { withLaunchProgress } from './launch-progress.js';
import { type WaitReason, waitForValidation } from './waiting.js';

/**
 * Waits until every worker group of the manifests has its nodes, and gives those that can take pods. Any group may be
 * the one that an earlier run made to take them, so the autoscaler is kept from the nodes of all.
 */
export async function waitForReplacementCapacity(
  roll: RollContext,
  drainer: Drainer,
  leaving: string[],
): Promise<string[]> {
  const { cloud, manifests, settings, signal } = roll;
  const workers = resolveManifests(manifests).groups.filter(({ role }) => role === 'Node');
  // A scale-out that begins meanwhile is not waited for, or a busy cluster would never be ready.
  const firstSeen = new Map<string, number>();
  let remainingNodes: string[] = [];

  const whyWaiting = async (): Promise<WaitReason | undefined> => {
    const groups = await readOwnedGroups(cloud);
    const instances = groups.flatMap(({ Instances = [] }) => Instances).map(parseInstance);
    const listed = await drainer.holdNodes(getInstanceIds({ instances }), signal);
    const nodes = new Map(listed.map((node) => [node.id, node]));
    remainingNodes = [];
    const reasons = workers.map((worker) => {
      const name = worker.autoScalingGroup;
      const group = groups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === name);
      if (!group) return `AWS does not list ${name} yet`;
      const { DesiredCapacity = 0, Instances = [] } = group;
      const desired = Math.min(firstSeen.get(name) ?? Infinity, Math.max(DesiredCapacity, worker.size.min));
      firstSeen.set(name, desired);
      const live = Instances.map(parseInstance)
        .filter(isPendingOrInService)
        .map(({ id }) => id);
      const staying = live.filter((id) => !leaving.includes(id));
      remainingNodes.push(...staying.filter((id) => nodes.has(id) && !nodes.get(id)?.fault));
      const shortage = describeNodeShortage(staying, desired - (live.length - staying.length), nodes);
      return shortage && `${worker.name} ${shortage}`;
    });
    const reason = reasons.find(Boolean);
    if (!reason) return undefined;
    const launching = instances.filter(isInLaunchHook);
    return withLaunchProgress(reason, launching, await readReports(cloud, new Set(launching.map(({ id }) => id))));
  };

  await waitForValidation(roll, 'the nodes that stay', whyWaiting, { times: settings.validateCount });
  return remainingNodes;
}

/** A node that someone has cordoned will not come to take pods, so it is not waited for. */
function describeNodeShortage(ids: string[], needed: number, nodes: Map<string, NodeState>): string | undefined {
  const faults = ids.flatMap((id) => {
    const { fault, isClosed } = nodes.get(id) ?? { fault: 'has not joined' };
    return fault && !isClosed ? `${id} ${fault}` : [];
  });
  const up = ids.length - faults.length;
  return up >= needed ? undefined : [`has ${up} of ${needed} nodes`, ...faults.slice(0, 1)].join('; ');
}
