import { parseQuantity } from '../api/values/quantity.js';
import { mustLeave } from './drain.js';
import type { NodePodsReader } from './nodes.js';
import { type Container, isLive, type Node, type Pod } from './objects.js';
import { mayRunOn } from './placement.js';

/** Whether the pods of some Nodes fit on others, by their resource requests alone. */

type Amounts = Map<string, number>;

/** Allows for the rounding of fractions of a CPU. */
const TOLERANCE = 1e-6;

/**
 * The pods on the `leaving` Nodes for which the `others` have no room, although a new node like `model` would. The others
 * are read in turn, until every pod has a place. `foreign` Nodes come last, and take only the pods that may run there.
 */
export async function listPodsWithoutRoom(
  readPods: NodePodsReader,
  { leaving, others, foreign = [], model }: { leaving: Node[]; others: Node[]; foreign?: Node[]; model: Node },
): Promise<Pod[]> {
  const listPods = async ({ metadata: { name } }: Node): Promise<Pod[]> => (await readPods(name)).filter(needsRoom);
  const builtIn = (await listPods(model)).filter((pod) => !mustLeave(pod));
  let unplaced = (await Promise.all(leaving.map(listPods)))
    .flat()
    .filter((pod) => mustLeave(pod) && reserve(computeRoom(model, builtIn), pod));
  for (const [index, node] of [...others, ...foreign].entries()) {
    const isAdmitted = ({ spec }: Pod): boolean => index < others.length || mayRunOn(spec, node);
    if (!unplaced.some(isAdmitted)) continue;
    const room = computeRoom(node, await listPods(node));
    unplaced = unplaced.filter((pod) => !(isAdmitted(pod) && reserve(room, pod)));
  }
  return unplaced;
}

/** A pod of negative priority, such as a spare node's placeholder, gives way to the others. */
function needsRoom(pod: Pod): boolean {
  return isLive(pod) && (pod.spec.priority ?? 0) >= 0;
}

function computeRoom({ status }: Node, pods: Pod[]): Amounts {
  return pods.map(sumRequests).reduce(subtract, parseAmounts(status?.allocatable));
}

/** Takes the pod's requests out of `room`, if they fit. */
function reserve(room: Amounts, pod: Pod): boolean {
  const requests = sumRequests(pod);
  const fits = [...requests].every(([name, amount]) => amount === 0 || amount <= (room.get(name) ?? 0) + TOLERANCE);
  if (fits) subtract(room, requests);
  return fits;
}

/** Sidecars run beside the containers. Other init containers run before them, one at a time. */
function sumRequests({ spec: { containers = [], initContainers = [], resources } }: Pod): Amounts {
  const isSidecar = ({ restartPolicy }: Container): boolean => restartPolicy === 'Always';
  const listRequests = (list: Container[]) => list.flatMap((each) => [...parseAmounts(each.resources?.requests)]);
  const total: Amounts = new Map([['pods', 1]]);
  for (const [name, amount] of listRequests([...containers, ...initContainers.filter(isSidecar)]))
    total.set(name, (total.get(name) ?? 0) + amount);
  // A request of the whole pod is at least that of its containers.
  for (const [name, amount] of listRequests([...initContainers, { resources }]))
    total.set(name, Math.max(total.get(name) ?? 0, amount));
  return total;
}

function subtract(room: Amounts, requests: Amounts): Amounts {
  for (const [name, amount] of requests) room.set(name, (room.get(name) ?? 0) - amount);
  return room;
}

function parseAmounts(quantities: Record<string, string> = {}): Amounts {
  return new Map(Object.entries(quantities).map(([name, quantity]) => [name, parseQuantity(quantity)]));
}
