import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { InstanceGroup } from '../../manifest.js';
import type { ResolvedGroup } from '../../resolved/group.js';
import { hasNvidiaGpu } from '../../settings/gpu.js';

/** kubelet exits on a label of these domains in `--node-labels`, unless it is one of its own. */
const KUBERNETES_LABEL = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const KUBELET_LABELS = [
  /^([^/]*\.)?(kubelet|node)\.kubernetes\.io\//,
  /^kubernetes\.io\/(arch|hostname|os)$/,
  /^beta\.kubernetes\.io\/(arch|instance-type|os)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$/,
];

/** By SSM parameter or by name. */
const WITHOUT_NODEADM = /bottlerocket|windows|\/amazon-linux-2(-\w+)?\/|(^|\/)amazon-eks-((arm64|gpu)-)?node-1\./i;
const STOCK_IMAGE = /ubuntu|debian|flatcar|(^|\/)al2023-ami-/i;

export function* checkEksGroup(group: ResolvedGroup): Generator<Finding> {
  const { manifest, securityGroupOverride: override } = group;
  yield* checkSubnetIds(manifest);
  yield* checkKubeletLabels(manifest);
  yield* checkAccelerators(group);
  if (override) {
    const message = `kwarm does not change ${override}; let it reach the cluster's API and other nodes, and admit them`;
    yield fieldNotice(manifest, 'securityGroupOverride', message);
  }
}

export function* checkImageName({ manifest }: ResolvedGroup, name: string): Generator<Finding> {
  const remedy = "remove this to get EKS's Amazon Linux 2023 image, or use one that is built from it";
  if (WITHOUT_NODEADM.test(name)) yield fieldError(manifest, 'image', `has no nodeadm to join EKS with; ${remedy}`);
  else if (STOCK_IMAGE.test(name))
    yield fieldNotice(manifest, 'image', `probably has no nodeadm to join EKS with; ${remedy}`);
}

function* checkSubnetIds(group: InstanceGroup): Generator<Finding> {
  for (const [index, subnet] of group.spec.subnets.entries()) {
    if (/^subnet-[0-9a-z]+$/.test(subnet)) continue;
    const message = `must be a subnet's id on EKS, such as subnet-0123456789abcdef0, not ${JSON.stringify(subnet)}`;
    yield fieldError(group, ['subnets', index], message);
  }
}

function* checkKubeletLabels(group: InstanceGroup): Generator<Finding> {
  for (const key of Object.keys(group.spec.nodeLabels ?? {})) {
    if (!KUBERNETES_LABEL.test(key) || KUBELET_LABELS.some((pattern) => pattern.test(key))) continue;
    const cause = 'kubelet sets the labels on EKS, and does not start with this one under kubernetes.io or k8s.io';
    yield fieldError(group, ['nodeLabels', key], `${cause}; use a prefix of your own, or node.kubernetes.io/`);
  }
}

/** A group has one image, and one set of labels, by which an autoscaler waits for each node's GPUs. */
function* checkAccelerators({ manifest, machineTypes, offersGpus }: ResolvedGroup): Generator<Finding> {
  const path = 'mixedInstancesPolicy.instances';
  const others = machineTypes.filter((type) => !hasNvidiaGpu(type));
  if (offersGpus && others.length > 0)
    yield fieldError(manifest, path, `mixes types with NVIDIA GPUs and ${others.join(', ')}; use two groups`);
}
