import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, InstanceGroup, Manifests } from '../../manifest.js';
import { bastionBalancerSubnets } from '../../settings/bastion.js';
import { isBastion, listGroupSubnets } from '../../settings/group.js';
import { resolveImportedKey } from '../../values/ssh-key.js';

/** Settings of a Node, which a bastion does not have. */
const KUBERNETES_FIELDS = ['autoscale', 'autoscalePriority', 'containerd', 'kubelet', 'nodeLabels', 'taints'];
/** Fields that the agent applies. A bastion runs no agent, so it would not match its manifest. */
const AGENT_FIELDS = [
  'fileAssets',
  'hooks',
  'kernelParameters',
  'packages',
  'sysctlParameters',
  'updatePolicy',
  'volumeMounts',
];

export function* checkBastions(manifests: Manifests): Generator<Finding> {
  const { cluster, groups } = manifests;
  const bastions = groups.filter(isBastion);
  for (const group of bastions) yield* checkBastion(cluster, group);
  const [first] = bastions;
  if (!first) {
    if (cluster.spec.topology?.bastion)
      yield fieldNotice(cluster, 'topology.bastion', 'is ignored: no group has role Bastion');
    return;
  }
  if (
    !cluster.spec.sshAccess?.length &&
    !cluster.spec.topology?.bastion?.loadBalancer?.additionalSecurityGroups?.length
  ) {
    yield fieldNotice(first, 'role', "nobody can reach the bastion; list your addresses in the Cluster's sshAccess");
  }
  if (!cluster.spec.sshKeyName && !resolveImportedKey(manifests)) {
    yield fieldNotice(first, 'role', 'instances get no SSH key; run `kwarm create sshpublickey`, or set sshKeyName');
  }
}

function* checkBastion(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  for (const field of Object.keys(group.spec)) {
    if (KUBERNETES_FIELDS.includes(field)) yield fieldNotice(group, field, 'is ignored: a bastion is not a Node');
    if (AGENT_FIELDS.includes(field)) yield fieldError(group, field, 'a bastion runs no agent; use additionalUserData');
  }
  const served = bastionBalancerSubnets(cluster).map(({ zone }) => zone);
  const unserved = listGroupSubnets(cluster, group).find(({ zone }) => !served.includes(zone));
  if (unserved) {
    const message = `the bastion's load balancer needs a Utility or Public subnet in ${unserved.zone}; add one, or set topology.bastion.loadBalancer.type: Internal`;
    yield fieldError(group, 'subnets', message);
  }
}
