import { split } from './allowed-fields.js';

/** Why a field does not apply on EKS and what to do, each with its fields. A section stands for all that it holds. */
const REMEDIES: [remedy: string, fields: string][] = [
  [
    'EKS decides the version, and nodes follow it; remove it, and upgrade the cluster in EKS',
    'kubernetesVersion channel',
  ],
  ["the subnets exist already; remove it, and list their ids in each group's subnets", 'subnets'],
  ['the subnets decide the zones; remove it', 'zones'],
  [
    "kwarm uses the EKS cluster's network, and never changes it; remove it",
    `DisableSubnetTags additionalNetworkCIDRs clusterDNSDomain networkCIDR networkID networking nonMasqueradeCIDR podCIDR
     s3Endpoint serviceClusterIPRange topology`,
  ],
  [
    "kwarm makes no security group there; remove it, and name one of yours in a group's additionalSecurityGroups",
    'nodePortAccess sshAccess',
  ],
  ['kwarm cannot put EKS nodes behind a proxy; remove it, and use subnets with NAT or VPC endpoints', 'egressProxy'],
  [
    "EKS runs the API's endpoint; remove it, and set the endpoint's access in EKS",
    'additionalSans api dnsZone kubernetesApiAccess masterInternalName masterPublicName',
  ],
  [
    'EKS runs the control plane; remove it',
    `authorization cloudControllerManager etcdClusters kubeAPIServer kubeControllerManager kubeScheduler masterKubelet`,
  ],
  ["EKS encrypts the cluster's data; remove it, and choose the key in EKS", 'encryptionConfig'],
  [
    'kwarm installs nothing in the cluster; remove it, and use an EKS add-on or Helm',
    `awsLoadBalancerController certManager cloudConfig clusterAutoscaler helmCharts kubeDNS kubeProxy metricsServer
     podIdentityWebhook`,
  ],
  ["the autoscaler is your own; remove it, and rank the groups in its priority expander's list", 'autoscalePriority'],
  [
    "EKS issues the pods' tokens; remove it, and give pods roles with EKS Pod Identity or IRSA",
    'iam.serviceAccountExternalPermissions iam.useServiceAccountExternalPermissions serviceAccountIssuerDiscovery',
  ],
  ["kwarm makes only the nodes' role; remove it, or use the key node", 'additionalPolicies externalPolicies'],
  ['each node drains itself, with no pod, no queue and no taints; remove it', 'nodeTerminationHandler'],
  [
    "a GPU type gets EKS's NVIDIA image, which has the driver; remove it, and install NVIDIA's device plugin in the cluster",
    'containerd.nvidiaGPU',
  ],
  [
    'the machine image brings containerd and the sandbox image; remove it, or choose another image',
    'containerd.packages containerd.runc containerd.sandboxImage containerd.skipInstall containerd.version',
  ],
  ["nodeadm writes containerd's config.toml; remove it, and set keys in containerd.configAdditions", 'containerd'],
  [
    'Amazon Linux has no unattended upgrades; remove it, and get a newer image with `kwarm upgrade cluster`',
    'updatePolicy',
  ],
];

const BY_FIELD = new Map(REMEDIES.flatMap(([remedy, fields]) => split(fields).map((field) => [field, remedy])));

/** `field` is a dotted path under `spec`. */
export function findRemedy(field: string): string | undefined {
  return BY_FIELD.get(field) ?? BY_FIELD.get(field.replace(/\..*/, ''));
}
