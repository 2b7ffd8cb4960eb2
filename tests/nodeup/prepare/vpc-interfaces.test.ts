import { expect, test } from 'vitest';
import { CONFIG } from '../fakes.js';
import { fakeMachine } from './fake-machine.js';

const RULE = 'udev/rules.d/99-vpc-policy-routes.rules';
const OTHERS = '/etc/systemd/network/75-kwarm-pod-interfaces.network';

async function withPlugin(plugin, files = {}) {
  const fake = await fakeMachine({ network: { ...CONFIG.network, plugin } }, ['iptables']);
  fake.machine.metadata.read.mockImplementation(async (path) => (path === 'mac' ? '0a:01' : 'InService'));
  const interfaces = {
    '/sys/class/net/br0/address': '0a:01\n',
    '/sys/class/net/ens34/address': '0a:02\n',
    '/sys/class/net/ens34/device': '',
    '/sys/class/net/ens5/address': '0a:01\n',
    '/sys/class/net/ens5/device': '',
  };
  for (const [path, text] of Object.entries({ ...interfaces, ...files })) await fake.host.write(path, text);
  await fake.prepare();
  return fake;
}

test('under the VPC CNI, networkd keeps the first interface alone, and udev leaves veths their addresses', async () => {
  const { host, ran } = await withPlugin('amazonvpc');
  expect(await host.read(OTHERS)).toContain('Property=!INTERFACE=ens5\n');
  expect(await host.read('/etc/systemd/network/10-kwarm-veth.link')).toContain('MACAddressPolicy=none');
  expect(ran(/policy-routes|udevadm/)).toEqual([]);
});

test("Amazon Linux's policy routes are stopped, and their rule is masked", async () => {
  const { host, ran } = await withPlugin('amazonvpc', { [`/usr/lib/${RULE}`]: 'RUN+="..."' });
  expect(await host.read(`/etc/${RULE}`)).toMatch(/^#.*\n$/);
  expect(ran(/policy-routes/)).toEqual(['systemctl stop refresh-policy-routes@*.timer policy-routes@*.service']);
});

test("another plugin leaves the distribution's handling of interfaces as it is", async () => {
  const { host, ran } = await withPlugin('calico', { [`/usr/lib/${RULE}`]: 'RUN+="..."' });
  expect([host.exists(OTHERS), host.exists(`/etc/${RULE}`), ...ran(/policy-routes/)]).toEqual([false, false]);
});
