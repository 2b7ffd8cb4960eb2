import { hasStatus, type Kube, type Patch, type Path } from './client.js';
import {
  type Metadata,
  objectPath,
  type Node,
  NODES,
  podPath,
  type Pod,
  PODS,
  type Taint,
  findTaint,
  withFieldSelector,
} from './objects.js';

export interface NodeHandle {
  kube: Kube;
  name: string;
  signal: AbortSignal;
  /** Why kwarm acts on the Node, in CamelCase, where that is not a roll. It goes into its conditions' reason. */
  cause?: string;
  /** Default: an administrator. */
  actor?: NodeActor;
}

/** The steps of a node's maintenance that depend on the rights of whoever does it. */
export interface NodeActor {
  /** Has the scheduler prefer other nodes, and a scale-in take this node's pods first. */
  discouragePods(node: NodeHandle): Promise<void>;
  /** Undoes that. */
  welcomePods(node: NodeHandle): Promise<void>;
  listAttachedVolumes(node: NodeHandle): Promise<object[]>;
}

export type NodePodsReader = (name: string) => Promise<Pod[]>;

type Annotations = Record<string, string | null>;

/** Beyond so many Nodes, one read of all pods costs less than one for each. */
const FEW_NODES = 10;

export function listNodePods({ kube, name, signal }: NodeHandle): Promise<Pod[]> {
  return kube.list(withFieldSelector(PODS, `spec.nodeName=${name}`), signal);
}

/** Gives a function for one decision. It asks once each for the pods of its first few Nodes, and then once for all pods. */
export function createNodePodsReader(kube: Kube, signal: AbortSignal): NodePodsReader {
  const asked = new Map<string, Promise<Pod[]>>();
  let byNode: Promise<Map<string | undefined, Pod[]>> | undefined;
  return async (name) => {
    if (!asked.has(name) && asked.size < FEW_NODES) asked.set(name, listNodePods({ kube, name, signal }));
    const pods = asked.get(name);
    if (pods) return pods;
    byNode ??= kube.list(PODS, signal).then(groupByNode);
    return (await byNode).get(name) ?? [];
  };
}

function groupByNode(pods: Pod[]): Map<string | undefined, Pod[]> {
  const groups = new Map<string | undefined, Pod[]>();
  for (const pod of pods) {
    const group = groups.get(pod.spec.nodeName);
    if (group) group.push(pod);
    else groups.set(pod.spec.nodeName, [pod]);
  }
  return groups;
}

/** A taint that has this key already stays as it is, and then the annotations are not written. */
export function addTaint(node: NodeHandle, taint: Taint, annotations: Annotations = {}): Promise<void> {
  return patchLatest(node, objectPath(NODES, node.name), (current) =>
    findTaint(current, taint.key)
      ? undefined
      : { metadata: { annotations }, spec: { taints: [...(current.spec.taints ?? []), taint] } },
  );
}

export function removeTaint(node: NodeHandle, key: string, annotations: Annotations = {}): Promise<void> {
  return patchLatest(node, objectPath(NODES, node.name), ({ spec }) => ({
    metadata: { annotations },
    spec: { taints: spec.taints?.filter((taint) => taint.key !== key) },
  }));
}

/**
 * For a Node on which nothing runs. It fails with status 409 if the Node has changed since it was read.
 * Kubernetes would collect the pods only a minute later, and never if the instance has joined again by then.
 */
export async function removeNodeAndPods(kube: Kube, node: Node, signal: AbortSignal): Promise<void> {
  const { name, uid, resourceVersion } = node.metadata;
  const pods = await listNodePods({ kube, name, signal });
  await kube.delete(objectPath(NODES, name), signal, { preconditions: { uid, resourceVersion } });
  for (const pod of pods) {
    try {
      await kube.delete(podPath(pod), signal, { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } });
    } catch (error) {
      // A StatefulSet's next pod has the same name.
      if (!hasStatus(error, 409)) throw error;
    }
  }
}

/** As everywhere in Kubernetes, an Event that cannot be written stops nothing. */
export async function recordEvent(
  { kube, name, signal }: NodeHandle,
  type: 'Normal' | 'Warning',
  reason: string,
  message: string,
): Promise<void> {
  const event = {
    metadata: { generateName: `${name}.` },
    // kubectl describe looks for a Node's events under its name as well as its uid.
    involvedObject: { kind: 'Node', name, uid: name },
    source: { component: 'kwarm' },
    type,
    reason,
    message,
    lastTimestamp: new Date(),
  };
  await kube.create('/api/v1/namespaces/default/events', event, signal).catch(() => signal.throwIfAborted());
}

/**
 * Patches an object as it is now, and retries on a conflict. An object that is gone needs nothing. `listed` spares the
 * first read.
 */
export async function patchLatest<T extends Node | Pod>(
  { kube, signal }: NodeHandle,
  path: Path<T>,
  buildPatch: (current: T) => Patch<Node> | undefined,
  listed?: T,
): Promise<void> {
  for (let known = listed; ; known = undefined) {
    const current = known ?? (await kube.get(path, signal));
    const patch = current && buildPatch(current);
    if (!patch) return;
    const metadata: Patch<Metadata> = { ...patch.metadata, resourceVersion: current.metadata.resourceVersion };
    try {
      await kube.patch<Node>(path as string, { ...patch, metadata }, signal);
      return;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
    }
  }
}
