import type { RoomQuestion } from '../api/formats/drain-request.js';
import type { NodePodsReader } from './nodes.js';
import { getWorkloadKey, isLive, isReady, namespacedName, type Node, type Pod } from './objects.js';
import { indexByInstance } from './provider-id.js';
import { listPodsWithoutRoom } from './room.js';
import { whyUnschedulable } from './schedulable.js';
import type { Tenancy } from './tenancy.js';

/** Why a roll may not evict the pods of a batch yet, if a pod would have nowhere to go. */
export async function whyBatchLacksRoom(
  { nodes, readPods, tenancy }: { nodes: Node[]; readPods: NodePodsReader; tenancy: Tenancy },
  { replaced, batch, staying, addedCount, isFull }: RoomQuestion,
): Promise<string | undefined> {
  const byInstance = indexByInstance(nodes);
  const findNodes = (ids: string[]) => ids.flatMap((id) => byInstance.get(id) ?? []);
  const others = findNodes(staying).filter(isOpen);
  const [model] = others;
  if (!model) return undefined;
  const members = new Set(findNodes([...staying, ...batch]));
  // A group that can grow keeps its pods. One that cannot may count on kwarm's other groups too.
  const outside = isFull ? nodes.filter((node) => !members.has(node)) : await tenancy.selectForeignNodes(nodes);
  const foreign = outside.filter(isOpen);
  const unplaced = await listPodsWithoutRoom(readPods, { leaving: findNodes(replaced), others, foreign, model });
  const pod =
    isFull && unplaced.length > 0
      ? findUnreplacedPod(unplaced, await listArrivals(readPods, others, addedCount))
      : unplaced[0];
  return pod && `no node has room for pod ${namespacedName(pod)}`;
}

/**
 * The pods that were already pending when the newest Nodes joined, and took them. A later one may be the successor of a
 * pod that this run or an earlier one has evicted.
 */
async function listArrivals(readPods: NodePodsReader, nodes: Node[], count: number): Promise<Pod[]> {
  const newest = nodes.toSorted((a, b) => parseCreation(b) - parseCreation(a)).slice(0, count);
  const listOlderPods = async (node: Node): Promise<Pod[]> =>
    (await readPods(node.metadata.name)).filter((pod) => isLive(pod) && parseCreation(pod) <= parseCreation(node));
  return (await Promise.all(newest.map(listOlderPods))).flat();
}

/** A workload loses nothing with a pod that does not serve, nor with one whose place another of its replicas has taken. */
function findUnreplacedPod(unplaced: Pod[], arrivals: Pod[]): Pod | undefined {
  const replicas = arrivals.flatMap((pod) => getWorkloadKey(pod) ?? []);
  return unplaced.filter(isReady).find((pod) => {
    const index = replicas.indexOf(getWorkloadKey(pod) ?? '');
    if (index >= 0) replicas.splice(index, 1);
    return index < 0;
  });
}

function parseCreation({ metadata }: Node | Pod): number {
  return Date.parse(metadata.creationTimestamp ?? '');
}

function isOpen(node: Node): boolean {
  return !whyUnschedulable(node);
}
