import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { parseSeconds } from '../../../api/values/duration.js';
import type { AgentContext } from '../../context.js';
import type { KernelSettings } from '../../prepare/kernel.js';
import { HOST_NETWORK_FILES } from './host-network.js';

/** What a distribution's stock image needs to run Kubernetes. */

export const KERNEL_DEFAULTS: KernelSettings = {
  modules: ['overlay', 'br_netfilter'],
  sysctls: [
    { name: 'net.ipv4.ip_forward', value: '1' },
    // Not every network plugin needs the bridge.
    { name: 'net.bridge.bridge-nf-call-iptables', value: '1', optional: true },
    { name: 'net.bridge.bridge-nf-call-ip6tables', value: '1', optional: true },
    // Every container takes some of these, and the kernel's defaults run out at a few dozen pods.
    { name: 'fs.inotify.max_user_instances', value: '8192', optional: true },
    { name: 'fs.inotify.max_user_watches', value: '524288', optional: true },
  ],
};

/** By path. */
export function systemFiles({ config, host }: AgentContext<KubeadmNodeConfig>): Record<string, string> {
  return { ...HOST_NETWORK_FILES, ...logindFiles(config), ...(host.has('apt-get') && upgradeFiles(config)) };
}

/** The packages that the manifests list, and those that other settings need. */
export function listRequiredPackages({ config, host }: AgentContext<KubeadmNodeConfig>): string[] {
  const hasApt = host.has('apt-get');
  const packages = [...(config.packages ?? [])];
  // For the portmap plugin and masquerading.
  const needsIptables = ['kubenet', 'calico', 'amazonvpc'].includes(config.network.plugin);
  if (needsIptables && !host.has('iptables')) packages.push(hasApt ? 'iptables' : 'iptables-nft');
  if (config.updatePolicy === 'automatic' && hasApt) packages.push('unattended-upgrades');
  return packages;
}

/**
 * kubelet turns graceful shutdown off unless logind will wait long enough. Its own 99-kubelet.conf loses to Ubuntu's
 * unattended-upgrades-logind-maxdelay.conf, since the last name wins; this name comes after both, and keeps the 30 s
 * that the upgrades want. kubelet makes logind read it.
 */
function logindFiles({ kubelet }: KubeadmNodeConfig): Record<string, string> {
  const seconds = Math.ceil(parseSeconds(kubelet.settings.shutdownGracePeriod ?? ''));
  if (seconds === 0) return {};
  return { '/etc/systemd/logind.conf.d/zz-kwarm.conf': `[Login]\nInhibitDelayMaxSec=${Math.max(seconds, 30)}\n` };
}

function upgradeFiles({ updatePolicy, nvidiaGPU }: KubeadmNodeConfig): Record<string, string> {
  const on = updatePolicy === 'automatic' ? 1 : 0;
  const switches = updatePolicy ? ['Enable', 'Update-Package-Lists', 'Unattended-Upgrade'] : [];
  const lines = switches.map((name) => `APT::Periodic::${name} "${on}";\n`);
  // Newer libraries refuse the module that is loaded, so an upgrade would stop new GPU pods until a reboot.
  if (nvidiaGPU) lines.push('Unattended-Upgrade::Package-Blacklist { ".*nvidia"; };\n');
  return lines.length > 0 ? { '/etc/apt/apt.conf.d/99-zz-kwarm': lines.join('') } : {};
}
