import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import { isTrue, toEnvironment, type VpcCni } from '../../api/settings/vpc-cni.js';
import { findEksRegistry } from './registries.js';
import { IMAGE_FIELDS, parseTags } from './settings.js';

const MTU = { min: 576, max: 9001 };
const NO_POD_GROUPS =
  "pods get security groups of their own only from EKS's VPC resource controller, which kwarm does not run";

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
    const all = toEnvironment(spec[list]);
    for (const [index, { name, value = '' }] of (spec[list] ?? []).entries()) {
      const path = ['networking', 'amazonvpc', list, index];
      const error = findError(name, value) ?? findCrash(name, value, all);
      const notice = findNotice(name, value);
      if (error) yield fieldError(manifest, path, error);
      else if (notice) yield fieldNotice(manifest, path, notice);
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

/** Settings with which aws-node exits, so that no new node would become Ready. */
function findCrash(name: string, value: string, all: Record<string, string>): string | undefined {
  switch (name) {
    case 'NETWORK_POLICY_ENFORCING_MODE':
      return /^(none|standard|strict)$/i.test(value) ? undefined : 'must be none, standard or strict';
    case 'AWS_VPC_ENI_MTU':
    case 'POD_MTU': {
      const isValid = /^\d+$/.test(value) && Number(value) >= MTU.min && Number(value) <= MTU.max;
      return isValid ? undefined : `must be ${MTU.min} to ${MTU.max}`;
    }
    case 'WARM_PREFIX_TARGET': {
      const hasTarget = [value, all.WARM_IP_TARGET, all.MINIMUM_IP_TARGET].some((target) => Number(target) > 0);
      if (hasTarget || !isTrue(all.ENABLE_PREFIX_DELEGATION)) return undefined;
      return 'with prefix delegation, aws-node needs one of this, WARM_IP_TARGET and MINIMUM_IP_TARGET above 0';
    }
    case 'ENABLE_POD_ENI':
      if (!isTrue(value) || !isTrue(all.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG)) return undefined;
      return `with custom networking, aws-node would not start; remove this, which loses nothing: ${NO_POD_GROUPS}`;
    default:
      return undefined;
  }
}

function findNotice(name: string, value: string): string | undefined {
  if (name === 'ENABLE_POD_ENI' && isTrue(value)) return `only costs each node an interface: ${NO_POD_GROUPS}`;
  if (name === 'AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG' && isTrue(value))
    return "no Node, not even the control plane's, becomes Ready until you create its ENIConfig";
  // aws-node reads no variable of the first kind, but people set one after the name of EKS's option.
  const asksForPolicies =
    (/^ENABLE_NETWORK_?POLIC/i.test(name) && isTrue(value)) ||
    (name === 'NETWORK_POLICY_ENFORCING_MODE' && value.toLowerCase() !== 'none');
  if (asksForPolicies)
    return "as in kOps, no NetworkPolicy is enforced: that takes a controller of EKS's. Calico and Cilium enforce them";
  return undefined;
}
