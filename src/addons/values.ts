import { CONTROL_PLANE_LABEL } from '../api/names.js';
import { proxyEnvironment } from '../api/settings/egress-proxy.js';
import { parseTaint } from '../api/settings/group.js';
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
