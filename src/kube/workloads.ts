import type { WorkloadSelector } from '../api/settings/warm-pool.js';
import type { Workload } from '../pool/workload-content.js';
import type { Path } from './client.js';
import type { Metadata } from './objects.js';
import { isPlaceholder } from './spare-nodes.js';

/** Where the workloads of `imagesFrom` are, and which images they name. No I/O. */

interface Container {
  image?: string;
  imagePullPolicy?: string;
}

export interface PodSpec {
  containers?: Container[];
  initContainers?: Container[];
  volumes?: { image?: { reference?: string; pullPolicy?: string } }[];
}

interface PodTemplate {
  spec?: PodSpec;
}

export interface WorkloadObject {
  metadata: Metadata;
  spec?: { template?: PodTemplate; jobTemplate?: { spec?: { template?: PodTemplate } } };
}

export interface WorkloadList {
  /** The items of a list do not name their kind. */
  kind: string;
  path: Path<WorkloadObject[]>;
}

const KINDS = [
  { kind: 'Deployment', api: 'apps/v1', resource: 'deployments' },
  { kind: 'StatefulSet', api: 'apps/v1', resource: 'statefulsets' },
  { kind: 'DaemonSet', api: 'apps/v1', resource: 'daemonsets' },
  { kind: 'CronJob', api: 'batch/v1', resource: 'cronjobs' },
];

/** One list for each kind. Selectors that mean the same give the same paths. */
export function resolveWorkloadLists({ namespace, matchLabels }: WorkloadSelector): WorkloadList[] {
  const labels = Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`);
  const query = labels.length > 0 ? `?labelSelector=${encodeURIComponent(labels.sort().join())}` : '';
  return KINDS.map(({ kind, api, resource }) => ({
    kind,
    path: `/apis/${api}/namespaces/${encodeURIComponent(namespace)}/${resource}${query}`,
  }));
}

/** Undefined for a workload that is being deleted, and for the placeholders of spare nodes. */
export function summarizeWorkload(kind: string, { metadata, spec }: WorkloadObject): Workload | undefined {
  if (metadata.deletionTimestamp || isPlaceholder({ metadata })) return undefined;
  const template = spec?.template ?? spec?.jobTemplate?.spec?.template;
  const { initContainers = [], containers = [], volumes = [] } = template?.spec ?? {};
  const mounts = volumes.map(({ image }) => ({ image: image?.reference, imagePullPolicy: image?.pullPolicy }));
  // `Never` means an image that is put on the node some other way. A registry's image of that name may be a stranger's.
  const images = [...initContainers, ...containers, ...mounts].flatMap(({ image, imagePullPolicy }) =>
    image && imagePullPolicy !== 'Never' ? image : [],
  );
  return { name: `${kind} ${metadata.namespace ?? ''}/${metadata.name}`, images };
}
