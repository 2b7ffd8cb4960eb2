import { addTaint, listNodePods, type NodeActor, type NodeHandle, patchLatest } from './nodes.js';
import { findTaint, NODES, objectPath, podPath, VOLUME_ATTACHMENTS } from './objects.js';

const TAINT = { key: 'kwarm/maintenance-planned', effect: 'PreferNoSchedule' };
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const LOW_COST = '-1000';
/** An annotation that says that kwarm has set the cost. */
const OWNS_COST = 'kwarm/owns-deletion-cost';

/** A node that acts on itself, with kubelet's identity. It may neither write its taints and pods, nor list attachments. */
export const KUBELET: NodeActor = {
  discouragePods: () => Promise.resolve(),
  welcomePods: () => Promise.resolve(),
  listAttachedVolumes: async ({ kube, name, signal }) =>
    (await kube.get(objectPath(NODES, name), signal))?.status?.volumesAttached ?? [],
};

/** The CLI and the controller. */
const ADMINISTRATOR: NodeActor = {
  async discouragePods(node) {
    await addTaint(node, TAINT);
    for (const pod of await listNodePods(node)) {
      if (!pod.metadata.ownerReferences?.some(({ kind }) => kind === 'ReplicaSet')) continue;
      await patchLatest(node, podPath(pod), ({ metadata: { annotations = {} } }) =>
        DELETION_COST in annotations
          ? undefined
          : { metadata: { annotations: { [DELETION_COST]: LOW_COST, [OWNS_COST]: '' } } },
      );
    }
  },

  async welcomePods(node) {
    await patchLatest(
      node,
      objectPath(NODES, node.name),
      (current) =>
        findTaint(current, TAINT.key) && {
          spec: { taints: current.spec.taints?.filter(({ key }) => key !== TAINT.key) },
        },
    );
    for (const pod of await listNodePods(node)) {
      if (pod.metadata.annotations?.[OWNS_COST] === undefined) continue;
      await patchLatest(node, podPath(pod), ({ metadata: { annotations = {} } }) => ({
        metadata: {
          annotations: { [OWNS_COST]: null, ...(annotations[DELETION_COST] === LOW_COST && { [DELETION_COST]: null }) },
        },
      }));
    }
  },

  listAttachedVolumes: async ({ kube, name, signal }) =>
    (await kube.list(VOLUME_ATTACHMENTS, signal)).filter(({ spec }) => spec.nodeName === name),
};

export function getActor({ actor = ADMINISTRATOR }: NodeHandle): NodeActor {
  return actor;
}
