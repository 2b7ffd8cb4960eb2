import { readOwnedGroups } from '../../../aws/autoscaling/reads.js';
import type { Cloud } from '../../../aws/cloud.js';
import type { Kube } from '../../../kube/client.js';
import { createNodePodsReader } from '../../../kube/nodes.js';
import { isCritical, isLive, isReady, type Node, type Pod, PODS } from '../../../kube/objects.js';
import { getInstanceId, indexByInstance } from '../../../kube/provider-id.js';
import type { Tenancy } from '../../../kube/tenancy.js';

/** For someone else's cluster, in which only the instances of kwarm's groups are kwarm's. It installs nothing there. */
export function createSharedTenancy(cloud: Cloud): Tenancy {
  return {
    async selectForeignNodes(nodes) {
      const instances = (await readOwnedGroups(cloud)).flatMap(({ Instances = [] }) => Instances);
      const own = new Set(instances.map(({ InstanceId }) => InstanceId));
      return nodes.filter((node) => !own.has(getInstanceId(node)));
    },
    listJudgedPods,
    prepareEviction: () => Promise.resolve(undefined),
  };
}

/** The DaemonSets' pods on those instances, but for those of a DaemonSet that fails on every other node too. */
async function listJudgedPods(kube: Kube, nodes: Node[], instanceIds: string[], signal: AbortSignal): Promise<Pod[]> {
  const byInstance = indexByInstance(nodes);
  const names = new Set(instanceIds.flatMap((id) => byInstance.get(id)?.metadata.name ?? []));
  const own = (await Promise.all([...names].map(createNodePodsReader(kube, signal)))).flat().filter(isDaemon);
  // The cluster may be far larger than kwarm's part of it, so the others' pods are read only to excuse a failure.
  if (own.filter(isCritical).every(isReady)) return own;
  const elsewhere = (await kube.list(PODS, signal)).filter(
    (pod) => isDaemon(pod) && !names.has(pod.spec.nodeName ?? ''),
  );
  const broken = new Set(elsewhere.map(findDaemonSet));
  for (const pod of elsewhere.filter(isReady)) broken.delete(findDaemonSet(pod));
  return own.filter((pod) => !broken.has(findDaemonSet(pod)));
}

function isDaemon(pod: Pod): boolean {
  return isLive(pod) && Boolean(pod.spec.nodeName && findDaemonSet(pod));
}

function findDaemonSet({ metadata: { namespace = '', ownerReferences } }: Pod): string | undefined {
  const owner = ownerReferences?.find(({ kind, controller }) => controller && kind === 'DaemonSet');
  return owner && `${namespace}/${owner.name}`;
}
