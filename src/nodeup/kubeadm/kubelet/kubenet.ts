import { networkInterfaces } from 'node:os';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import type { Node } from '../../../kube/objects.js';
import type { Host } from '../../host.js';

/** kubenet's part on an instance. Under any other network plugin these do nothing. */

interface Instance {
  config: KubeadmNodeConfig;
  host: Host;
}

const CNI_CONFIG = '/etc/cni/net.d/10-kwarm-kubenet.conflist';

/** Under /run, so that a reboot frees every address. */
export const POD_ADDRESSES = '/run/kwarm/pod-addresses';

/** Pods keep their addresses among themselves, and take the node's to reach anything else. It lasts until a reboot. */
export async function masquerade({ config, host }: Instance, signal: AbortSignal): Promise<void> {
  const { plugin, podCIDR } = config.network;
  if (plugin !== 'kubenet') return;
  const rule = ['POSTROUTING', '-s', podCIDR, '!', '-d', podCIDR, '-j', 'MASQUERADE'];
  const iptables = (action: string) => host.run('iptables', ['-w', '-t', 'nat', action, ...rule], signal);
  await iptables('-C').catch(() => iptables('-A'));
}

/** Gives pods a bridge, and addresses from the Node's range. False while the Node has none. */
export async function configureBridge(
  { config, host }: Instance,
  node: Node | undefined,
  address: string,
): Promise<boolean> {
  if (config.network.plugin !== 'kubenet') return true;
  const subnet = node?.spec.podCIDR;
  if (!subnet) return false;
  const bridge = {
    type: 'bridge',
    bridge: 'cbr0',
    mtu: await readMtu(host, address),
    isDefaultGateway: true,
    hairpinMode: true,
    // A node that joins again may get another range.
    forceAddress: true,
    ipam: { type: 'host-local', ranges: [[{ subnet }]], dataDir: POD_ADDRESSES },
  };
  const plugins = [bridge, { type: 'portmap', capabilities: { portMappings: true } }];
  // containerd notices the file by itself.
  await host.update(CNI_CONFIG, JSON.stringify({ cniVersion: '1.0.0', name: 'kubenet', plugins }, null, 2));
  return true;
}

async function readMtu(host: Host, address: string): Promise<number | undefined> {
  const [name] =
    Object.entries(networkInterfaces()).find(([, all]) => all?.some((one) => one.address === address)) ?? [];
  const mtu = name && (await host.read(`/sys/class/net/${name}/mtu`));
  return mtu ? Number(mtu) : undefined;
}
