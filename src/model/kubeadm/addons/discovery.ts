import { cloudControllerTag } from '../../../api/names.js';
import type { Tags } from '../../../aws/tags.js';
import type { KubeadmModelContext } from '../context.js';

/**
 * How kwarm's cloud controller finds the cluster's instances, their security groups and its subnets. The value is not
 * `owned`, which marks what it made itself. One of the user's own would not start on an instance with a second such tag.
 */
export function discoveryTags({ cluster, facts }: KubeadmModelContext): Tags {
  return cluster.addons.cloudController ? { [cloudControllerTag(facts.clusterId)]: 'shared' } : {};
}

/** The load balancer controller finds the subnets and the nodes' security groups by the same tag, but no instance. */
export function networkDiscoveryTags({ cluster: { addons }, facts }: KubeadmModelContext): Tags {
  const isWanted = addons.cloudController ?? addons.loadBalancerController;
  return isWanted ? { [cloudControllerTag(facts.clusterId)]: 'shared' } : {};
}
