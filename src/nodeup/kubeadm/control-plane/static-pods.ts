import { rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { stringify } from 'yaml';
import { errorMessage } from '../../../api/errors.js';
import { PORTS } from '../../../api/names.js';
import { resolveContainerdPaths } from '../../containerd/config.js';
import { stopContainers } from '../../containerd/cri-pods.js';
import { retryForever } from '../../retry.js';
import { writeAuthentication } from './authentication.js';
import type { EtcdDataOrigin } from './etcd-data.js';
import { buildPodPatches } from './kubeadm-config.js';
import { kubeadm, kubectl } from './kubeadm.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { MANIFESTS, PATCHES } from './paths.js';

const STOP_GRACE_SECONDS = 5;

const POD_PORTS = {
  etcd: 2379,
  'kube-apiserver': PORTS.apiServer,
  'kube-controller-manager': 10_257,
  'kube-scheduler': 10_259,
};

/** kubelet restarts a pod only if its manifest comes out different. */
export async function writeStaticPods(
  node: ControlPlaneNode,
  certificates: string,
  etcdStart: EtcdDataOrigin['start'],
): Promise<void> {
  await writeAuthentication(node);
  for (const [name, patch] of Object.entries(buildPodPatches(node, certificates))) {
    await node.host.write(`${PATCHES}/${name}+strategic.yaml`, stringify(patch, { version: '1.1' }));
  }
  await kubeadm(node, ['etcd', 'local'], { etcdStart, patched: true });
  await kubeadm(node, ['control-plane', 'all'], { etcdStart, patched: true });
}

/** etcd goes last, since an API server that has lost it takes long to stop. */
export async function stopStaticPods(node: ControlPlaneNode): Promise<void> {
  await stopPods(node, ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler']);
  await stopPods(node, ['etcd']);
}

/** Afterwards no server is left that started before `changeFiles`, even if the agent ends midway. */
export function stopApiServer(node: ControlPlaneNode, changeFiles: () => Promise<void>): Promise<void> {
  return stopPods(node, ['kube-apiserver'], changeFiles);
}

export async function validateServing(node: ControlPlaneNode): Promise<void> {
  for (const name of ['etcd', 'kube-apiserver'] as const) {
    if (!(await isListening(POD_PORTS[name]))) throw new Error(`${name} is not listening; its log is in /var/log/pods`);
  }
  await node
    .connectEtcd('127.0.0.1')
    .members()
    .catch((cause: unknown) => {
      throw new Error(`etcd has no quorum (${errorMessage(cause)})`, { cause });
    });
  await kubectl(node, ['get', '--raw', '/readyz']).catch((cause: unknown) => {
    const failing = [...errorMessage(cause).matchAll(/\[-\](\S+)/g)].map(([, check]) => check);
    throw new Error(`kube-apiserver is not ready (${failing.join(', ') || errorMessage(cause)})`, { cause });
  });
}

/**
 * The agent stops the containers itself. A kubelet that has not reached the API since it started leaves them running,
 * and otherwise the API server waits up to a minute for its watches.
 */
async function stopPods(
  node: ControlPlaneNode,
  names: (keyof typeof POD_PORTS)[],
  meanwhile?: () => Promise<void>,
): Promise<void> {
  for (const name of names) await rm(node.host.path(`${MANIFESTS}/${name}.yaml`), { force: true });
  await meanwhile?.();
  await retryForever(node, `stop ${names.join(', ')}`, async () => {
    const stop = async (name: keyof typeof POD_PORTS): Promise<void> => {
      const pod = { namespace: 'kube-system', name: `${name}-${node.instance.id}`, graceSeconds: STOP_GRACE_SECONDS };
      await stopContainers(resolveContainerdPaths(node.config.containerd).socket, pod, node.signal);
      if (await isListening(POD_PORTS[name])) throw new Error(`${name} is still running`);
    };
    await Promise.all(names.map(stop));
  });
}

function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => {
      socket.destroy();
      resolve(true);
    }).on('error', () => resolve(false));
  });
}
