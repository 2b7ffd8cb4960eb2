/** Names that the CLI, the agent and the controller must agree on. */

export const LAUNCH_HOOK = 'kops-warmpool';
export const DRAIN_HOOK = 'kwarm-drain';

export const ARCHITECTURES = ['amd64', 'arm64'] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

/** The tags by which kwarm knows its AWS resources. */
export const TAGS = {
  /** The unique id made with the cluster. kwarm changes nothing that lacks it. */
  clusterId: 'kwarm/cluster-id',
  role: 'kwarm/role',
  group: 'kops.k8s.io/instancegroup',
  /** On an etcd volume: the name of the control-plane group whose instance mounts it. */
  etcdMember: 'kwarm/etcd-member',
  /** On an instance: the key under `configBase` of the node config that it was launched with. */
  nodeConfig: 'kwarm/node-config',
  /** In a group with a pool: the hash of that config without its content. */
  nodeIdentity: 'kwarm/node-identity',
  /**
   * On a worker with a profile of the user's own: that profile's role. The controller reads it at a join, so a new
   * profile needs no change to the control plane.
   */
  iamRole: 'kwarm/iam-role',
  /** On a group, and so on its instances: the capacity reservation or resource group that they were launched for. */
  reservation: 'kwarm/capacity-reservation',
  /** The cluster's id, on what Kubernetes made for its workloads. No plan manages what has only this tag. */
  workloadOf: 'kwarm/workload-of',
  /** The load balancer controller's own tag, on all that it makes. It knows the cluster by its id. */
  balancerOf: 'elbv2.k8s.aws/cluster',
} as const;

/** On each group that an autoscaler may resize. */
export const AUTOSCALED = { 'k8s.io/cluster-autoscaler/enabled': 'true' };

/** Names a Node's group where kubelet sets the labels, since it refuses kOps's. */
export const GROUP_LABEL = 'kwarm/instance-group';

/** `warm` or `cold`: how a worker's instance entered service. A node may set it, so it proves nothing. */
export const START_LABEL = 'kwarm/start';

export const NODE_LOCAL_DNS = 'node-local-dns';

/** On a Node whose pods ask the node-local cache: the cache's address. */
export const NODE_LOCAL_DNS_LABEL = 'kwarm/node-local-dns';

/** Both a label and a taint of the control plane's Nodes. */
export const CONTROL_PLANE_LABEL = 'node-role.kubernetes.io/control-plane';

/** The label that keeps a Node out of Services' load balancers. */
export const EXCLUDE_FROM_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** The cloud controller knows the cluster by its id. What it makes has this key, with the value `owned`. */
export function cloudControllerTag(clusterId: string): string {
  return `kubernetes.io/cluster/${clusterId}`;
}

/** kubelet runs a pod for each manifest in this folder. */
export const STATIC_PODS_FOLDER = '/etc/kubernetes/manifests';

/**
 * Where the load balancers listen, and where a control-plane instance does. The DNS cache's port is kOps's, so that a
 * Corefile that was written for kOps passes the liveness probe.
 */
export const PORTS = { apiFront: 443, apiServer: 6443, metrics: 3985, join: 3988, dnsCacheHealth: 3989 } as const;

/** Folders under `configBase` that only the control plane's role may read. */
export const CONTROL_PLANE_FOLDERS = {
  /** Written by the CLI: what the controller should keep installed. */
  published: 'published',
  /** Written by the control plane: snapshots, and proof that the cluster has existed. */
  etcd: 'etcd',
  pki: 'pki',
  /** The CLI's drain requests, and the controller's answers. */
  drain: 'drain',
} as const;

export const DRAIN_KEYS = {
  request: `${CONTROL_PLANE_FOLDERS.drain}/request.json`,
  answer: `${CONTROL_PLANE_FOLDERS.drain}/answer.json`,
};

/** The key of the certificate authorities, in the state store and under `configBase`. */
export const AUTHORITIES_KEY = `${CONTROL_PLANE_FOLDERS.pki}/authorities.json`;

export const SECRETS_FOLDER = 'secrets';

/** The key of the registry credentials, in the state store and under `configBase`. */
export const DOCKER_SECRET_KEY = `${SECRETS_FOLDER}/dockerconfig.json`;

/** The key of the Hugging Face Hub's token, in the state store and under `configBase`. It holds the bare token. */
export const HUB_TOKEN_KEY = `${SECRETS_FOLDER}/huggingface-token`;

/** By the names that commands and plans give the secrets. */
export const SECRET_KEYS = {
  dockerconfig: DOCKER_SECRET_KEY,
  huggingface: HUB_TOKEN_KEY,
  // Only in the state store, under a name that workers are denied even where that is `configBase`.
  encryptionconfig: 'kwarm-encryption.json',
};
export type SecretName = keyof typeof SECRET_KEYS;

/** Only a worker group can have a pool. */
export function toWorkerAutoScalingGroup(group: string, cluster: string): string {
  return `${group}.${cluster}`;
}

export const POOLS_FOLDER = 'warmpools';

/** Folders under `configBase`, each with one object for each group that has a pool. */
export const POOL_FOLDERS = {
  content: `${POOLS_FOLDER}/content`,
  workloads: `${POOLS_FOLDER}/workloads`,
  refreshes: `${POOLS_FOLDER}/refreshes`,
} as const;

export function poolKey(folder: keyof typeof POOL_FOLDERS, group: string): string {
  return `${POOL_FOLDERS[folder]}/${group}.${folder === 'content' ? 'yaml' : 'json'}`;
}

/** The group whose object this is, if it is one. */
export function parsePoolKey(folder: keyof typeof POOL_FOLDERS, key: string): string | undefined {
  const group = /([^/]+)\.\w+$/.exec(key)?.[1];
  return group && poolKey(folder, group) === key ? group : undefined;
}

/** Where the controller reports on all groups' spare nodes under `configBase`. */
export const SPARE_REPORT_KEY = `${POOLS_FOLDER}/spare-nodes.json`;

/** The priority of the pods that hold spare nodes: the lowest for which the autoscaler, by default, adds a node. */
export const PLACEHOLDER_PRIORITY = -10;

export const LISTINGS_FOLDER = `${POOLS_FOLDER}/artifacts`;

/** Where the listing of one version of an artifact lies under `configBase`. */
export function listingKey(version: string): string {
  return `${LISTINGS_FOLDER}/${version}.json`;
}

export const REPORTS_FOLDER = 'reports';

/** Each has one object for an instance. Abandoned launches lie apart, to be found without reading every report. */
export const REPORT_FOLDERS = ['latest', 'abandoned', 'logs', 'scaleouts'] as const;
export type ReportFolder = (typeof REPORT_FOLDERS)[number];

export function reportPrefix(folder: ReportFolder): string {
  return `${REPORTS_FOLDER}/${folder}/`;
}

/**
 * Where an instance reports under `configBase`. IAM knows an instance as `ROLE_ID:INSTANCE_ID`, and lets it write
 * only under that name. The control plane may read what ends in `.json`, and so no log.
 */
export function reportKey(folder: ReportFolder, userId: string): string {
  return `${reportPrefix(folder)}${userId}.${folder === 'logs' ? 'log' : 'json'}`;
}

/** A larger record of an instance's entries into service is not read, so its agent drops the oldest. */
export const MAX_SCALE_OUT_RECORD_BYTES = 262_144;

/** How long an agent goes on pulling before it gives up. */
export const PULL_DEADLINE_MINUTES = 120;
