/** A group's nodes on EKS, and the workloads of its cluster. */

export const NODE = {
  labels: { 'kwarm/instance-group': 'gpu' },
  taints: [],
  architecture: 'amd64',
  machineTypes: ['g5.xlarge'],
  region: 'us-east-1',
  zones: ['us-east-1a'],
};

export function workload(namespace, name, image, podSpec = {}) {
  return { metadata: { namespace, name }, spec: { template: { spec: { containers: [{ image }], ...podSpec } } } };
}

export function requiring(...nodeSelectorTerms) {
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

/** It is placed as the VPC CNI's own. */
export const AWS_NODE = workload('kube-system', 'aws-node', 'cni:1', {
  initContainers: [{ image: 'cni-init:1' }],
  tolerations: [{ operator: 'Exists' }],
  ...requiring({
    matchExpressions: [
      { key: 'kubernetes.io/os', operator: 'In', values: ['linux'] },
      { key: 'kubernetes.io/arch', operator: 'In', values: ['amd64', 'arm64'] },
      { key: 'eks.amazonaws.com/compute-type', operator: 'NotIn', values: ['fargate', 'hybrid', 'auto'] },
    ],
  }),
});
