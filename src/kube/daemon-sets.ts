import type { NodeTemplate } from '../api/formats/warm-content.js';
import { START_LABEL } from '../api/names.js';
import type { Path } from './client.js';
import type { Metadata, Placement } from './objects.js';
import { mayRunOn } from './placement.js';
import type { PodSpec } from './workloads.js';

/** Which DaemonSets would run on a node that does not exist yet. No I/O. */

export interface DaemonSet {
  metadata: Metadata;
  spec?: { template?: { spec?: PodSpec & Placement & { nodeName?: string } } };
}

export const DAEMON_SETS: Path<DaemonSet[]> = '/apis/apps/v1/daemonsets';

/** No selector can hold this, as none can hold the name of a node that is yet to come. */
const NEW_NAME = '(new node)';

/** Whether it would run on the group's nodes of at least one instance type in one zone. */
export function wouldRunOn({ spec }: DaemonSet, node: NodeTemplate): boolean {
  const pod = spec?.template?.spec ?? {};
  const nodes = listLabelSets(node).map((labels) => ({
    metadata: { name: NEW_NAME, labels },
    spec: { taints: node.taints },
  }));
  return !pod.nodeName && nodes.some((each) => mayRunOn(pod, each));
}

/** The group's labels, over those that kubelet and the cloud provider add under their present and their old names. */
function listLabelSets({ labels, architecture, machineTypes, region, zones }: NodeTemplate): Record<string, string>[] {
  const addWellKnown = (machineType: string, zone: string): Record<string, string> => ({
    'kubernetes.io/hostname': NEW_NAME,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': architecture,
    'node.kubernetes.io/instance-type': machineType,
    'topology.kubernetes.io/region': region,
    'topology.kubernetes.io/zone': zone,
    'beta.kubernetes.io/os': 'linux',
    'beta.kubernetes.io/arch': architecture,
    'beta.kubernetes.io/instance-type': machineType,
    'failure-domain.beta.kubernetes.io/region': region,
    'failure-domain.beta.kubernetes.io/zone': zone,
    // Images are held for the nodes that come from the pool.
    [START_LABEL]: 'warm',
    ...labels,
  });
  return machineTypes.flatMap((type) => zones.map((zone) => addWellKnown(type, zone)));
}
