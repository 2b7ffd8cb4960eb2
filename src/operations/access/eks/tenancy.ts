import { readOwnedGroups } from '../../../aws/autoscaling/reads.js';
import type { Cloud } from '../../../aws/cloud.js';
import { isLive, isReady, type Node, type Pod } from '../../../kube/objects.js';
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
    selectJudgedPods,
    prepareEviction: () => Promise.resolve(undefined),
  };
}

/** The DaemonSets' pods on those instances, but for those of a DaemonSet that fails on every other node too. */
function selectJudgedPods(pods: Pod[], nodes: Node[], instanceIds: string[]): Pod[] {
  const byInstance = indexByInstance(nodes);
  const names = new Set(instanceIds.flatMap((id) => byInstance.get(id)?.metadata.name ?? []));
  const isOwn = ({ spec }: Pod): boolean => names.has(spec.nodeName ?? '');
  const ofDaemonSets = pods.filter((pod) => isLive(pod) && pod.spec.nodeName && findDaemonSet(pod));
  const elsewhere = ofDaemonSets.filter((pod) => !isOwn(pod));
  const broken = new Set(elsewhere.map(findDaemonSet));
  for (const pod of elsewhere.filter(isReady)) broken.delete(findDaemonSet(pod));
  return ofDaemonSets.filter((pod) => isOwn(pod) && !broken.has(findDaemonSet(pod)));
}

function findDaemonSet({ metadata: { namespace = '', ownerReferences } }: Pod): string | undefined {
  const owner = ownerReferences?.find(({ kind, controller }) => controller && kind === 'DaemonSet');
  return owner && `${namespace}/${owner.name}`;
}
