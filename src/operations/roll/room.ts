import { createNodePodsReader } from '../../kube/nodes.js';
import { getWorkloadKey, isLive, isReady, namespacedName, type Node, NODES, type Pod } from '../../kube/objects.js';
import { indexByInstance } from '../../kube/provider-id.js';
import { listPodsWithoutRoom } from '../../kube/room.js';
import { whyUnschedulable } from '../../kube/schedulable.js';
import { getTenancy } from './context.js';
import { getRetryingKube } from './retrying-kube.js';
import type { Surge } from './surge.js';
import type { WorkerRoll } from './worker-roll.js';

export interface RoomQuestion {
  /** The instances that the group was grown by. */
  added: string[];
  live: string[];
  /** Nodes that have just been read. */
  known?: Node[];
  /** Pods may have been evicted already. */
  isDraining: boolean;
}

/**
 * Whether the pods of one batch have somewhere to go. A pending pod takes a new node as soon as it joins. The autoscaler
 * counts on that, or has asked for that very node.
 */
export class Room {
  /** The pods that were on the new nodes before the drain. */
  private arrivals: Pod[] = [];
  private hasWarned = false;

  constructor(
    private readonly workers: WorkerRoll,
    private readonly surge: Surge,
    private readonly batch: string[],
  ) {}

  async whyLacking({ added, live, known, isDraining }: RoomQuestion): Promise<string | undefined> {
    const { workers, surge, batch } = this;
    const { roll } = workers;
    const kube = getRetryingKube(roll);
    const replaced = batch.filter((id) => surge.isReplaced(id));
    const isFull = !surge.canAddInstance();
    if (!kube || replaced.length === 0 || (this.hasWarned && isFull)) return undefined;
    const nodes = known ?? (await kube.list(NODES, roll.signal));
    const byInstance = indexByInstance(nodes);
    const findNodes = (ids: string[]) => ids.flatMap((id) => byInstance.get(id) ?? []);
    const members = new Set(findNodes([...added, ...live, ...batch]));
    const others = findNodes([...new Set([...added, ...live])].filter((id) => !batch.includes(id))).filter(isOpen);
    const [model] = others;
    if (!model) return undefined;
    // A group that can grow keeps its pods. One that cannot may count on kwarm's other groups too.
    const outside = isFull
      ? nodes.filter((node) => !members.has(node))
      : await getTenancy(roll).selectForeignNodes(nodes);
    const question = { leaving: findNodes(replaced), others, foreign: outside.filter(isOpen), model };
    const unplaced = await listPodsWithoutRoom(kube, question, roll.signal);
    if (!isFull || unplaced.length === 0) return unplaced[0] && describeLack(unplaced[0]);
    if (!isDraining) {
      const readPods = createNodePodsReader(kube, roll.signal);
      const pods = await Promise.all(findNodes(added).map(({ metadata }) => readPods(metadata.name)));
      this.arrivals = pods.flat().filter(isLive);
    }
    return this.whyFullGroupWaits(unplaced);
  }

  private whyFullGroupWaits(unplaced: Pod[]): string | undefined {
    const { roll, target } = this.workers;
    const pod = findUnreplacedPod(unplaced, this.arrivals);
    if (!pod) return undefined;
    const lack = `${describeLack(pod)}, and ${target.name} is at its maximum size`;
    if (roll.settings.failOnValidateError)
      return `${lack}. Raise maxSize, or pass --fail-on-validate-error=false to evict the pod anyway`;
    roll.reportProgress(`Continuing because of --fail-on-validate-error=false, although ${lack}`);
    this.hasWarned = true;
    return undefined;
  }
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

function describeLack(pod: Pod): string {
  return `no node has room for pod ${namespacedName(pod)}`;
}

function isOpen(node: Node): boolean {
  return !whyUnschedulable(node);
}
