import type { GroupRole } from '../api/settings/group.js';
import { contains, parseRange } from '../api/values/cidr.js';
import { type GroupInstance, isPendingOrInService } from '../pool/instance.js';
import type { LaunchSuspension } from '../pool/suspension.js';
import { findCondition, isCritical, isLive, isReady, type Node, type Pod, namespacedName } from './objects.js';
import { indexByInstance } from './provider-id.js';
import { whyUnschedulable } from './schedulable.js';

/** An instance group, as Auto Scaling has it. */
export interface GroupState {
  name: string;
  role: GroupRole;
  /** Undefined where the group is in the manifests but not on AWS. */
  desired?: number;
  instances: GroupInstance[];
  suspension?: LaunchSuspension;
}

export interface ValidationFailure {
  kind: 'API' | 'InstanceGroup' | 'Instance' | 'Node' | 'Pod' | 'Addon' | 'WarmPool';
  name: string;
  message: string;
}

const CONTROL_PLANE_PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

/** The instances that should be Nodes. Those that are warm, leaving or on standby need not be. */
export function listServingInstances({ instances }: GroupState): GroupState['instances'] {
  return instances.filter(isPendingOrInService);
}

export function* checkGroupSizes(groups: GroupState[]): Generator<ValidationFailure> {
  for (const group of groups) {
    const { name, desired, suspension } = group;
    const { length } = listServingInstances(group);
    if (desired === undefined) {
      yield { kind: 'InstanceGroup', name, message: 'is not on AWS; run `kwarm update cluster --yes`' };
    } else if (length < desired) {
      const cause = suspension ? `; ${suspension.message}` : '';
      yield { kind: 'InstanceGroup', name, message: `has ${length} of ${desired} instances${cause}` };
    } else if (suspension?.by === 'aws') yield { kind: 'InstanceGroup', name, message: suspension.message };
  }
}

export function* checkNodesAndPods(
  groups: GroupState[],
  nodes: Node[],
  pods: Pod[],
  whyUnhealthy: (node: Node, instanceId: string) => string | undefined = whyUnschedulable,
): Generator<ValidationFailure> {
  const byInstance = indexByInstance(nodes);
  const podNames = new Set(pods.map(namespacedName));
  const serving = new Set<string>();
  for (const group of groups.filter(({ role }) => role !== 'Bastion')) {
    for (const { id, state } of listServingInstances(group)) {
      const node = byInstance.get(id);
      if (!node) {
        yield { kind: 'Instance', name: id, message: `of ${group.name} is ${state.name}, and has not joined` };
        continue;
      }
      const { name } = node.metadata;
      serving.add(name);
      const reason = whyUnhealthy(node, id);
      if (reason) yield { kind: 'Node', name, message: reason };
      for (const component of group.role === 'ControlPlane' ? CONTROL_PLANE_PODS : []) {
        if (!podNames.has(`kube-system/${component}-${name}`))
          yield { kind: 'Node', name, message: `has no ${component} pod` };
      }
    }
  }
  for (const pod of pods) {
    const { nodeName } = pod.spec;
    if (!isCritical(pod) || !isLive(pod) || isReady(pod)) continue;
    if (!nodeName || serving.has(nodeName))
      yield { kind: 'Pod', name: namespacedName(pod), message: whyPodNotReady(pod) };
  }
}

/** Where the VPC routes a range to each Node, as under kubenet, no other node can reach a pod outside it. */
export function* checkPodAddresses(nodes: Node[], pods: Pod[]): Generator<ValidationFailure> {
  const routed = nodes.filter((node) => findCondition(node, 'NetworkUnavailable')?.reason === 'RouteCreated');
  const ranges = new Map(routed.map(({ metadata, spec }) => [metadata.name, spec.podCIDR]));
  for (const pod of pods.filter((each) => isLive(each) && !each.spec.hostNetwork)) {
    const [podIP = '', podCIDR = ''] = [pod.status.podIP, ranges.get(pod.spec.nodeName ?? '')];
    const [address, range] = [parseRange(`${podIP}/32`), parseRange(podCIDR)];
    if (!address || !range || contains(range, address)) continue;
    const message = `has the address ${podIP}, outside its Node's range ${podCIDR}; if that lasts, delete the pod`;
    yield { kind: 'Pod', name: namespacedName(pod), message };
  }
}

export function whyPodNotReady(pod: Pod): string {
  const scheduled = findCondition(pod, 'PodScheduled');
  if (scheduled?.status === 'False') return `is not scheduled: ${scheduled.message ?? scheduled.reason ?? ''}`;
  const { phase, initContainerStatuses = [], containerStatuses = [] } = pod.status;
  const container = [...initContainerStatuses, ...containerStatuses].find(({ ready }) => !ready);
  if (!container) return `is ${phase}, and not ready`;
  const { reason, message } = container.state?.waiting ?? container.state?.terminated ?? {};
  return [`container ${container.name} is not ready`, reason, message].filter(Boolean).join(': ');
}
