import { readdir } from 'node:fs/promises';
import type { PrepareContext } from '../../context.js';
import { listActiveUnits, systemctl } from '../../prepare/services.js';

const NETWORKD = 'systemd-networkd.service';
const RUNTIME_NETWORKS = '/run/systemd/network';

/** They keep the distribution away from the network plugin's routes and rules. */
export const HOST_NETWORK_FILES = {
  // networkd would delete them whenever it restarts, as an upgrade makes it, or configures a link again.
  '/etc/systemd/networkd.conf.d/zz-kwarm.conf':
    '[Network]\nManageForeignRoutes=no\nManageForeignRoutingPolicyRules=no\n',
  // On EC2, cloud-init answers a new interface with `netplan apply`. It reads this at each such event.
  '/etc/cloud/cloud.cfg.d/99-zz-kwarm.cfg': 'updates:\n  network:\n    when: [boot-new-instance]\n',
};

/** networkd reads its own settings only when it starts. The instance keeps its address and routes meanwhile. */
export async function restartNetworkd(context: PrepareContext): Promise<void> {
  const { host, log, signal } = context;
  if ((await listActiveUnits(context, [NETWORKD])).length === 0) return;
  // A networkd that starts may drop the lease that it finds, and one that stops in good order drops its own.
  for (const name of await networkFiles(context)) {
    await host.write(`${RUNTIME_NETWORKS}/${name}.d/zz-kwarm.conf`, '[Network]\nKeepConfiguration=dhcp\n');
  }
  await systemctl(context, 'kill', '--signal=KILL', NETWORKD);
  await systemctl(context, 'restart', NETWORKD);
  // The name servers come back only with the next lease.
  const isOnline = await host.succeeds('/lib/systemd/systemd-networkd-wait-online', ['--any', '--timeout=20'], signal);
  if (!isOnline) log.warn('systemd-networkd has configured no link since its restart; going on with the old address');
}

/** netplan and Amazon Linux write theirs under /run. */
async function networkFiles({ host }: PrepareContext): Promise<string[]> {
  const folders = [RUNTIME_NETWORKS, '/etc/systemd/network'];
  const names = await Promise.all(folders.map((folder) => readdir(host.path(folder)).catch(() => [])));
  return names.flat().filter((name) => name.endsWith('.network'));
}
