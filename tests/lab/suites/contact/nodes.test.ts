import { expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { labForSuite } from '../../suite.js';

const lab = await labForSuite({ boots: (group) => group.startsWith('nodes.') });
const cluster = new Cluster(lab, 'nodes.lab.test');
let instance;

const AWAIT_LEASE = '/lib/systemd/systemd-networkd-wait-online --interface=lease0 --ipv4 --timeout=60';

/** The lab's instances have a fixed address, so this gives one a link whose address networkd leases, as on EC2. */
const LEASE = `
  mkdir -p /run/systemd/network
  ip link add lease0 type veth peer name server0
  printf '[Match]\\nName=server0\\n[Network]\\nAddress=192.0.2.1/24\\nDHCPServer=yes\\n[DHCPServer]\\nEmitRouter=no\\nEmitDNS=no\\n' \\
    >/run/systemd/network/10-server0.network
  printf '[Match]\\nName=lease0\\n[Network]\\nDHCP=ipv4\\n' >/run/systemd/network/10-lease0.network
  systemctl restart systemd-networkd
  ${AWAIT_LEASE}`;

/** A rule such as Cilium's, and then what `netplan apply` asks of networkd. */
const RULE_AFTER_RECONFIGURING = `
  ip rule add priority 9 fwmark 0x200/0xf00 lookup 2004
  networkctl reconfigure lease0
  sleep 3
  ip rule list priority 9`;

test("networkd leaves a network plugin's rules alone from the first boot on, and no address is lost to that", async () => {
  cluster.groups.nodes.warmPool = { poolState: 'Running' };
  await cluster.apply();
  instance = await lab.launched(cluster.groupName());
  await instance.reaches('Warmed:Running');

  // Back to how the agent finds an instance: networkd is up, and has never seen the drop-in.
  await instance.run(`
    systemctl stop kwarm-agent
    rm /etc/systemd/networkd.conf.d/zz-kwarm.conf /var/lib/kwarm/done/settings
    ${LEASE}`);
  expect(await instance.run(RULE_AFTER_RECONFIGURING), 'without the drop-in').toBe('');
  await instance.run(`
    ${AWAIT_LEASE}
    systemd-run --unit=addresses --property=StandardOutput=file:/run/addresses ip -4 -o monitor address dev lease0`);
  const addressNow = () => instance.run("ip -4 -o address show lease0 | awk '{ print $4 }'");
  const address = await addressNow();
  expect(address).toMatch(/^192\.0\.2\./);

  await instance.run('systemctl start --no-block kwarm-agent');
  await expect.poll(() => instance.run('ls /var/lib/kwarm/done'), { timeout: 60_000 }).toContain('settings');
  const readEvents = () => instance.run('cat /run/addresses');
  await expect.poll(readEvents, { message: 'the new lease' }).toContain(address);
  expect(await readEvents()).not.toContain('Deleted');
  expect(await addressNow()).toBe(address);
  expect(await instance.run(RULE_AFTER_RECONFIGURING)).toContain('lookup 2004');
});

test('a roll leaves a group with drainAndTerminate: false alone, and says so', async () => {
  Object.assign(cluster.groups.nodes, { rollingUpdate: { drainAndTerminate: false }, nodeLabels: { tier: 'db' } });
  await cluster.apply();
  const flags = ['--instance-group', 'nodes', '--cloudonly', '--yes'];
  const { stdout, stderr } = await cluster.kwarm(['rolling-update', 'cluster', ...flags]);
  expect(stdout).toContain('No instance will be replaced');
  expect(stderr).toContain('the roll leaves 1 of its instances alone (1 parked)');
  expect(instance.lifecycleStates.at(-1)).toBe('Warmed:Running');
});
