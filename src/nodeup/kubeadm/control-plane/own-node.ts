import { PORTS, TAGS, CONTROL_PLANE_LABEL, EXCLUDE_FROM_BALANCERS } from '../../../api/names.js';
import { objectPath, type Node, NODES } from '../../../kube/objects.js';
import { buildNode } from '../../../kube/registration.js';
import { configureKubelet } from '../kubelet/kubelet.js';
import { configureBridge, masquerade } from '../kubelet/kubenet.js';
import { readdressPods } from '../kubelet/pod-addresses.js';
import type { ControlPlaneNode } from './control-plane-node.js';

/** A restart, so that after a restore or a renewal it holds on to nothing from before. */
export async function restartKubelet({ config, instance, host, signal }: ControlPlaneNode): Promise<void> {
  const { id: name, address, type } = instance;
  await configureKubelet(config, { name, address, type, server: `https://127.0.0.1:${PORTS.apiServer}` }, host);
  await host.run('systemctl', ['restart', 'kubelet.service'], signal);
}

export function listControlPlaneNodes({ kube, signal }: ControlPlaneNode): Promise<Node[]> {
  return kube.list<Node>(`${NODES}?labelSelector=${encodeURIComponent(CONTROL_PLANE_LABEL)}`, signal);
}

/**
 * Makes this instance's Node if there is none. The instance holds the etcd volume, so its group's other Nodes are stale
 * and are deleted.
 */
export async function ensureOwnNode(node: ControlPlaneNode, annotations: Record<string, string>): Promise<void> {
  const { config, name, instance, kube, log, signal } = node;
  if (!(await kube.get(objectPath(NODES, instance.id), signal))) {
    const labels = {
      ...config.kubelet.labels,
      [CONTROL_PLANE_LABEL]: '',
      [TAGS.group]: name,
      [EXCLUDE_FROM_BALANCERS]: '',
    };
    const taints = [
      ...config.kubelet.taints.filter(({ key }) => key !== CONTROL_PLANE_LABEL),
      { key: CONTROL_PLANE_LABEL, effect: 'NoSchedule' },
    ];
    const nodeObject = buildNode({ ...config, kubelet: { labels, taints } }, instance);
    nodeObject.metadata.annotations = { ...nodeObject.metadata.annotations, ...annotations };
    await kube.create(NODES, nodeObject, signal);
    log.info(`Registered the Node ${instance.id}`);
  }
  for (const { metadata } of await listControlPlaneNodes(node)) {
    if (metadata.name === instance.id || metadata.labels?.[TAGS.group] !== name) continue;
    await kube.delete(objectPath(NODES, metadata.name), signal);
    log.info(`Removed the Node ${metadata.name}, which this instance replaces`);
  }
}

export async function configurePodNetwork(node: ControlPlaneNode): Promise<void> {
  const { instance, kube, signal } = node;
  await masquerade(node, signal);
  const nodeObject = await kube.get(objectPath(NODES, instance.id), signal);
  if (!(await configureBridge(node, nodeObject, instance.address))) throw new Error('the Node has no pod range yet');
  if (nodeObject) await readdressPods(node, nodeObject, signal);
}
