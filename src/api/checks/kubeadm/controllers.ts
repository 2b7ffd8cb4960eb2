import { fieldError, type Finding } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { usesCloudController, usesNodeRanges } from '../../settings/cluster.js';

/**
 * Rejects a `controllers` list that disables a controller which nodes need to become ready. Each controller has two
 * names.
 */
export function* checkControllers(cluster: Cluster): Generator<Finding> {
  const { kubeControllerManager, cloudControllerManager } = cluster.spec;
  const ipam = ['nodeipam', 'node-ipam-controller'];
  // A list without `*` has an error of its own.
  if (usesNodeRanges(cluster) && !isControllerEnabled(ipam, [...(kubeControllerManager?.controllers ?? []), '*'])) {
    const message = 'turns off node-ipam-controller, so no Node would get a range for its pods; leave that on';
    yield fieldError(cluster, 'kubeControllerManager.controllers', message);
  }
  if (
    usesCloudController(cluster) &&
    !isControllerEnabled(['cloud-node', 'cloud-node-controller'], cloudControllerManager?.controllers)
  ) {
    const message =
      'turns off cloud-node, so every new Node would stay tainted as uninitialized; add "*", and turn off only others';
    yield fieldError(cluster, 'cloudControllerManager.controllers', message);
  }
}

/** The first entry that names a controller decides, and failing that, `*`. */
function isControllerEnabled(names: string[], list = ['*']): boolean {
  const entry = list.find((each) => names.includes(each.replace(/^-/, '')));
  return entry ? !entry.startsWith('-') : list.includes('*');
}
