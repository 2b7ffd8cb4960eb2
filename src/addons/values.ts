import { CONTROL_PLANE_LABEL } from '../api/names.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../api/settings/addons.js';
import { proxyEnvironment } from '../api/settings/egress-proxy.js';
import { parseTaint } from '../api/settings/group.js';
import { DEFAULT_AUDIENCE } from '../api/settings/issuer.js';
import { formatImage, parseImage } from '../api/values/image-reference.js';
import { isMapping } from '../api/values/mapping.js';
import { isEmpty } from '../engine/values.js';
import type { AddonContext, ReleaseContext } from './addon.js';

/** The values that several add-ons' charts share. */

export const CONTROL_PLANE_SELECTOR = { [CONTROL_PLANE_LABEL]: '' };

/** A node has these until the network plugin, and the cloud controller, are running on it. */
export const EARLY_TAINTS = [
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/network-unavailable',
  'node.cloudprovider.kubernetes.io/uninitialized',
];

/** The autoscaler would not otherwise remove a node that has a pod of `kube-system`. */
export const SAFE_TO_EVICT = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };

// As the pod identity webhook names them, so that it adds no second token.
const TOKEN = { name: 'aws-iam-token', mountPath: '/var/run/secrets/eks.amazonaws.com/serviceaccount' };

/** Lets a Deployment onto the control plane. Tolerating all taints would also put it back on a node being drained. */
export function controlPlaneTolerations({ cluster }: AddonContext, more: string[] = []): object[] {
  const groupTaints = cluster.controlPlaneTaints.map((text) => parseTaint(text).key);
  return [...new Set([CONTROL_PLANE_LABEL, ...more, ...groupTaints])].map((key) => ({ key, operator: 'Exists' }));
}

/** Two replicas if there are enough control-plane nodes: replicas on the host's network cannot share a node. */
export function getReplicaCount({ cluster }: AddonContext): number {
  return Math.min(2, cluster.etcd.members.length);
}

/** The `env` of a container that calls AWS. Undefined without a proxy. */
export function proxyVariables({ proxy }: ReleaseContext): { name: string; value: string }[] | undefined {
  return proxy && Object.entries(proxyEnvironment(proxy)).map(([name, value]) => ({ name, value }));
}

/** Spreads a Deployment's pods where it can, and never leaves one pending for that. */
export function spreadConstraints(matchLabels: Record<string, string>): object[] {
  return ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'].map((topologyKey) => ({
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels },
  }));
}

/** What a pod needs in order to assume the role of a ServiceAccount in `kube-system`, without any webhook. */
export function webIdentity(
  { cluster, getRoleArn }: ReleaseContext,
  name: string,
): { env: Record<string, string>; volumes: object[]; volumeMounts: object[] } {
  const serviceAccountToken = { audience: DEFAULT_AUDIENCE, expirationSeconds: 86_400, path: 'token' };
  return {
    env: {
      AWS_REGION: cluster.region,
      AWS_ROLE_ARN: getRoleArn({ name, namespace: SYSTEM_NAMESPACE }),
      AWS_WEB_IDENTITY_TOKEN_FILE: `${TOKEN.mountPath}/token`,
    },
    volumes: [{ name: TOKEN.name, projected: { sources: [{ serviceAccountToken }] } }],
    volumeMounts: [{ ...TOKEN, readOnly: true }],
  };
}

/** Whether `iam.serviceAccountExternalPermissions` gives a role to this ServiceAccount of `kube-system`. */
export function hasListedRole({ serviceAccounts }: KubeadmCluster, name: string): boolean {
  return serviceAccounts.some((each) => each.name === name && each.namespace === SYSTEM_NAMESPACE);
}

/** An image's download name, for a chart that joins the two parts with a colon. That may be a digest's colon. */
export function imageValues(context: ReleaseContext, canonical: string): { repository: string; tag: string } {
  const image = parseImage(context.image(canonical));
  const name = formatImage(image.digest ? image : { tag: 'latest', ...image });
  const colon = name.lastIndexOf(':');
  return { repository: name.slice(0, colon), tag: name.slice(colon + 1) };
}

/** Drops empty values, so that the plan shows only what was set. */
export function withoutEmpty(values: object): object {
  const entries = Object.entries(values).map(([key, value]: [string, unknown]): [string, unknown] => [
    key,
    isMapping(value) ? withoutEmpty(value) : value,
  ]);
  return Object.fromEntries(entries.filter(([, value]) => !isEmpty(value)));
}
