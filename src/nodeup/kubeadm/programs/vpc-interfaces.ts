import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import type { PrepareContext } from '../../context.js';
import { readRequired } from '../../metadata.js';
import { systemctl } from '../../prepare/services.js';
import { retryTask } from '../../retry.js';

/** Keeps the distribution away from the VPC CNI's interfaces. Under any other network plugin these do nothing. */

type Context = PrepareContext<KubeadmNodeConfig>;

const INTERFACES = '/sys/class/net';

/** With this rule, amazon-ec2-net-utils gives the host every address of an interface, and so takes them from the pods. */
const POLICY_ROUTES_RULE = 'udev/rules.d/99-vpc-policy-routes.rules';

/** By path. */
export async function vpcInterfaceFiles(context: Context): Promise<Record<string, string>> {
  if (context.config.network.plugin !== 'amazonvpc') return {};
  const first = await findFirstInterface(context);
  return {
    // udev would change a veth's address after the plugin has told the pod of it.
    '/etc/systemd/network/10-kwarm-veth.link': '[Match]\nDriver=veth\n\n[Link]\nMACAddressPolicy=none\n',
    // The first file that matches wins. This sorts after an interface's own, and before Amazon Linux's for all others.
    '/etc/systemd/network/75-kwarm-pod-interfaces.network': `[Match]\nDriver=ena ixgbevf vif\nProperty=!INTERFACE=${first}\n\n[Link]\nUnmanaged=yes\n`,
    ...(hasPolicyRoutes(context) && { [`/etc/${POLICY_ROUTES_RULE}`]: '# Turned off by kwarm, for the VPC CNI.\n' }),
  };
}

/** Only the rule starts these units, so they stay off on later boots. */
export async function stopPolicyRoutes(context: Context): Promise<void> {
  if (context.config.network.plugin !== 'amazonvpc' || !hasPolicyRoutes(context)) return;
  await context.host.run('udevadm', ['control', '--reload'], context.signal);
  await systemctl(context, 'stop', 'refresh-policy-routes@*.timer', 'policy-routes@*.service');
}

function hasPolicyRoutes({ host }: Context): boolean {
  return host.exists(`/usr/lib/${POLICY_ROUTES_RULE}`);
}

/** Its name depends on the instance type. */
async function findFirstInterface({ host, metadata, clock, log, signal }: Context): Promise<string> {
  const mac = await retryTask(() => readRequired(metadata, 'mac', signal), { task: 'read mac', clock, log, signal });
  // A bridge or a VLAN may share the address, but has no device.
  const devices = (await host.list(INTERFACES)).filter((name) => host.exists(`${INTERFACES}/${name}/device`));
  for (const name of devices) {
    if ((await host.read(`${INTERFACES}/${name}/address`))?.trim() === mac) return name;
  }
  throw new Error(`No network interface has the instance's address ${mac}`);
}
