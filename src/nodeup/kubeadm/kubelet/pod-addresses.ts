import { readdir } from 'node:fs/promises';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { contains, parseRange } from '../../../api/values/cidr.js';
import { type Clock, SECOND } from '../../../clients/clock.js';
import type { Log } from '../../../clients/journal.js';
import type { Node } from '../../../kube/objects.js';
import { resolveContainerdPaths } from '../../containerd/config.js';
import type { Host } from '../../host.js';
import { POD_ADDRESSES } from './kubenet.js';

interface Instance {
  config: KubeadmNodeConfig;
  host: Host;
  clock: Clock;
  log: Log;
}

const ROUNDS = 10;

/**
 * Under kubenet, stops each sandbox whose address is outside the Node's range, and kubelet starts the pod again within
 * it. A restore of etcd can give a running node another range, and the VPC routes only that one to it.
 */
export async function readdressPods(instance: Instance, node: Node, signal: AbortSignal): Promise<void> {
  const { config, host, clock, log } = instance;
  for (let round = 0; round < ROUNDS; round++) {
    const strays = await listSandboxesOutsideRange(host, node.spec.podCIDR ?? '');
    if (strays.length === 0) return;
    log.warn(`Restarting the pods whose addresses are outside ${node.spec.podCIDR ?? ''}: ${strays.length}`);
    const { stopSandboxes } = await import('../../containerd/cri-pods.js');
    await stopSandboxes(resolveContainerdPaths(config.containerd).socket, strays, signal);
    // One that is still being made has its address, but cannot be stopped yet.
    await clock.sleep(SECOND, signal);
  }
}

/** The host-local plugin keeps a file for each address in use. Its first line is the sandbox's id. */
async function listSandboxesOutsideRange(host: Host, podCIDR: string): Promise<string[]> {
  const folder = `${POD_ADDRESSES}/kubenet`;
  const range = parseRange(podCIDR);
  const strays = (await readdir(host.path(folder)).catch(() => [])).filter((name) => {
    const address = parseRange(`${name}/32`);
    return range && address && !contains(range, address);
  });
  const texts = await Promise.all(strays.map((name) => host.read(`${folder}/${name}`)));
  return texts.flatMap((text) => /^\S+/.exec(text ?? '')?.[0] ?? []);
}
