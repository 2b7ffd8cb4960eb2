import type { Path } from './client.js';

/** The parts of Kubernetes's objects that kwarm uses, and where those objects are. */

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string; name: string; controller?: boolean }[];
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastHeartbeatTime?: string;
  lastTransitionTime?: string;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: string;
}

export interface Node {
  metadata: Metadata;
  spec: {
    providerID?: string;
    podCIDR?: string;
    unschedulable?: boolean;
    taints?: Taint[];
  };
  status?: {
    conditions?: Condition[];
    allocatable?: Record<string, string>;
    volumesAttached?: { name: string }[];
    nodeInfo?: { kubeletVersion: string; bootID: string };
  };
}

export interface Container {
  restartPolicy?: string;
  resources?: { requests?: Record<string, string> };
}

export interface ContainerStatus {
  name: string;
  ready: boolean;
  state?: Partial<Record<'waiting' | 'terminated', { reason?: string; message?: string }>>;
}

export interface NodeRequirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface NodeSelectorTerm {
  matchExpressions?: NodeRequirement[];
  matchFields?: NodeRequirement[];
}

export interface Toleration extends Partial<Taint> {
  operator?: string;
}

/** The fields of a pod that say which nodes it may run on. */
export interface Placement {
  nodeSelector?: Record<string, string>;
  affinity?: {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: NodeSelectorTerm[] } };
  };
  tolerations?: Toleration[];
}

export interface Pod {
  metadata: Metadata;
  spec: Placement & {
    nodeName?: string;
    hostNetwork?: boolean;
    priorityClassName?: string;
    priority?: number;
    containers?: Container[];
    initContainers?: Container[];
    resources?: Container['resources'];
    volumes?: { persistentVolumeClaim?: object }[];
  };
  status: {
    phase: string;
    podIP?: string;
    conditions?: Condition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface Lease {
  metadata: Metadata;
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

export interface ConfigMap {
  metadata: Metadata;
  data?: Record<string, string>;
}

export interface VolumeAttachment {
  metadata: Metadata;
  spec: { nodeName: string };
}

export const NODES: Path<Node[]> = '/api/v1/nodes';
export const PODS: Path<Pod[]> = '/api/v1/pods';
export const VOLUME_ATTACHMENTS: Path<VolumeAttachment[]> = '/apis/storage.k8s.io/v1/volumeattachments';

export function podPath({ metadata: { namespace = '', name } }: Pod): Path<Pod> {
  return objectPath(`/api/v1/namespaces/${namespace}/pods`, name);
}

export function namespacedName({ metadata }: { metadata: Metadata }): string {
  return `${metadata.namespace ?? ''}/${metadata.name}`;
}

export function leasesPath(namespace: string): Path<Lease[]> {
  return `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
}

export function configMapsPath(namespace: string): Path<ConfigMap[]> {
  return `/api/v1/namespaces/${namespace}/configmaps`;
}

export function objectPath<T>(list: Path<T[]>, name: string): Path<T> {
  return `${list}/${encodeURIComponent(name)}`;
}

export function withFieldSelector<T>(list: Path<T[]>, fieldSelector: string): Path<T[]> {
  return `${list}?fieldSelector=${encodeURIComponent(fieldSelector)}`;
}

export function findCondition({ status }: Node | Pod, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

export function findTaint({ spec }: Node, key: string): Taint | undefined {
  return spec.taints?.find((taint) => taint.key === key);
}

/** The Node's kubelet has stopped reporting. The instance may be off, or only unreachable. */
export function isUnreachable(node: Node): boolean {
  return findCondition(node, 'Ready')?.status === 'Unknown';
}

export function isReady(object: Node | Pod): boolean {
  return findCondition(object, 'Ready')?.status === 'True';
}

/** The pod has not finished, and is not being deleted. */
export function isLive({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && !['Succeeded', 'Failed'].includes(status.phase);
}

/** Names the controller that made the pod. Replicas have the same key. */
export function getWorkloadKey({ metadata: { namespace = '', ownerReferences } }: Pod): string | undefined {
  const owner = ownerReferences?.find(({ controller }) => controller);
  return owner && `${namespace}/${owner.kind}/${owner.name}`;
}

export function isCritical({ spec: { priorityClassName = '' } }: Pod): boolean {
  return ['system-cluster-critical', 'system-node-critical'].includes(priorityClassName);
}

export function buildEviction({ metadata: { name, namespace, uid } }: Pod, gracePeriodSeconds?: number): object {
  // A StatefulSet's next pod has the same name, and may be elsewhere already.
  const deleteOptions = { preconditions: { uid }, gracePeriodSeconds };
  return { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace }, deleteOptions };
}
