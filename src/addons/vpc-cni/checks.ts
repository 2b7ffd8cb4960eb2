import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import { isTrue, type VpcCni } from '../../api/settings/vpc-cni.js';
import { findEksRegistry } from './registries.js';
import { IMAGE_FIELDS, parseTags } from './settings.js';

export function* checkVpcCni(cluster: KubeadmCluster, spec: VpcCni): Generator<Finding> {
  const { manifest, region } = cluster;
  const unnamed = IMAGE_FIELDS.filter((field) => spec[field] === undefined);
  const source = findEksRegistry(region).region;
  if (unnamed.length > 0 && source !== region) {
    const message = `kwarm does not know which account holds AWS's images in ${region}, so they come from ${source}; for nearer ones, set ${unnamed.join(', ')}`;
    yield fieldNotice(manifest, 'networking.amazonvpc', message);
  }
  if (!cluster.usesKubeProxy)
    yield fieldError(manifest, 'kubeProxy.enabled', 'the VPC CNI needs kube-proxy for Services; enable it');
  for (const field of ['nonMasqueradeCIDR', 'podCIDR'] as const) {
    if (manifest.spec[field] !== undefined)
      yield fieldNotice(manifest, field, 'is ignored: under the VPC CNI, pods have addresses of their subnet');
  }
  for (const list of ['env', 'initEnv'] as const) {
    for (const [index, { name, value = '' }] of (spec[list] ?? []).entries()) {
      const path = ['networking', 'amazonvpc', list, index];
      const [error, notice] = [findError(name, value), findNotice(name, value)];
      if (error) yield fieldError(manifest, path, error);
      if (notice) yield fieldNotice(manifest, path, notice);
    }
  }
}

function findError(name: string, value: string): string | undefined {
  if ((name === 'ENABLE_IPv6' && isTrue(value)) || (name === 'ENABLE_IPv4' && !isTrue(value)))
    return 'kwarm does not support IPv6 clusters; without this, pods have IPv4 addresses only';
  if (name === 'ADDITIONAL_ENI_TAGS' && !parseTags(value))
    return 'must be a JSON object of texts, such as {"team": "a"}';
  if (name === 'MY_NODE_NAME' || name === 'MY_POD_NAME') return 'is set for each pod; remove it';
  return undefined;
}

function findNotice(name: string, value: string): string | undefined {
  if (name === 'ENABLE_POD_ENI' && isTrue(value))
    return "pods get security groups of their own only from EKS's VPC resource controller, which kwarm does not run";
  if (name === 'NETWORK_POLICY_ENFORCING_MODE' && value === 'strict')
    return "as in kOps, no NetworkPolicy is enforced: that takes a controller of EKS's. Calico and Cilium enforce them";
  return undefined;
}
