import { rm } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { waitForContainerd } from '../../../src/nodeup/eks/nodeadm.js';
import { failure, readTree } from '../prepare/fake-machine.js';
import { eksMachine } from './fake-eks-machine.js';

const EARLY = { name: 'early.service', before: ['containerd.service'], manifest: 'ExecStart=/bin/true' };
const ORDINARY = { name: 'ordinary.service', manifest: 'ExecStart=/bin/true' };
const LATE = { name: 'late.service', requires: ['kubelet.service'], manifest: 'ExecStart=/bin/true' };

async function coldMachine(config = {}) {
  const fake = await eksMachine(config);
  fake.machine.metadata.read.mockResolvedValue('InService');
  return fake;
}

test("preparing leaves the machine image's settings and daemons alone, and opens no gate", async () => {
  const { host, prepare, commands } = await coldMachine();
  const before = await readTree(host);
  await prepare();
  const written = Object.entries(await readTree(host)).filter(([name, [, text]]) => text !== false && !before[name]);
  expect(written.map(([name]) => name).sort()).toEqual(['usr/local/bin/igzip', 'var/lib/kwarm/done/settings']);
  expect(await host.read('/proc/sys/net/ipv4/ip_forward')).toBe('0');
  expect(commands).toEqual(['systemctl daemon-reload', 'sync --file-system /etc']);
});

test('on a wake, preparing runs no program and does not wait for nodeadm', async () => {
  const { machine, prepare, commands } = await coldMachine();
  await prepare();
  commands.length = 0;
  await prepare();
  expect({ commands, waited: machine.clock.now() }).toEqual({ commands: [], waited: 0 });
});

test("the manifest's sysctls, packages and mirrors are applied", async () => {
  const { host, prepare, ran } = await coldMachine({
    sysctls: [{ name: 'net.ipv4.ip_forward', value: '1' }],
    packages: ['htop'],
    registryMirrors: { 'docker.io': ['https://mirror.example.com'] },
  });
  await prepare();
  expect(await host.read('/etc/sysctl.d/99-zz-kwarm.conf')).toBe('net.ipv4.ip_forward = 1\n');
  expect(await host.read('/etc/containerd/certs.d/docker.io/hosts.toml')).toContain('mirror.example.com');
  expect(ran(/^dnf install .* htop$/)).toHaveLength(1);
});

test('an instance that warms looks for igzip, and does not wait for it', async () => {
  const { prepare, on, ran } = await eksMachine();
  on(/isa-l-tools/, () => new Promise(() => undefined));
  await prepare();
  expect(ran(/isa-l-tools/)).toHaveLength(1);
});

test('on every boot, containerd is let go after the early hooks, and the ordinary ones wait for it', async () => {
  const { host, machine, prepare, on, ran, at, isOpen, runNodeadmAndContainerd } = await coldMachine({
    hooks: [EARLY, ORDINARY],
  });
  for (const boot of [1, 2]) {
    const seen = [];
    on(/start kwarm-early-hooks/, () => void seen.push({ isOpen: isOpen('containerd') }));
    on(/start kwarm-hooks/, () => void seen.push({ isUp: host.exists('/run/containerd/containerd.sock') }));
    at(machine.clock.now() / 1000 + 3, runNodeadmAndContainerd);
    await prepare();
    expect({ boot, seen }).toEqual({ boot, seen: [{ isOpen: false }, { isUp: true }] });
    expect({ containerd: isOpen('containerd'), kubelet: isOpen('kubelet') }).toEqual({
      containerd: true,
      kubelet: false,
    });
    await rm(host.path('/run'), { recursive: true });
  }
  expect(ran(/restart|--no-block/)).toEqual([]);
});

test("the agent starts containerd itself where nodeadm's start has been skipped", async () => {
  const { prepare, ran, runNodeadm } = await coldMachine({ hooks: [EARLY] });
  await runNodeadm();
  await prepare();
  expect(ran(/start.*containerd/)).toEqual(['systemctl start --no-block containerd.service']);
});

test('a hook that needs kubelet has the same gate', async () => {
  const { host, prepare } = await coldMachine({ hooks: [LATE] });
  await prepare();
  const dropIn = await host.read('/etc/systemd/system/late.service.d/kwarm-gate.conf');
  expect(dropIn).toContain('ConditionPathExists=/run/kwarm/kubelet-gate');
});

test("a hook that fails does not stop nodeadm's containerd", async () => {
  const { prepare, on, ran, runNodeadmAndContainerd } = await coldMachine({ hooks: [ORDINARY] });
  await runNodeadmAndContainerd();
  on(/start kwarm-hooks/, failure('failed'));
  await expect(prepare()).rejects.toThrow('Cannot start the hooks ordinary.service');
  expect(ran(/stop containerd/)).toEqual([]);
});

test("a volume over the machine image's folders gets the kubeconfig, and a pinned pause image once", async () => {
  const volumeMounts = ['kubelet', 'containerd'].map((name) => ({
    device: `/dev/${name}`,
    path: `/var/lib/${name}`,
    filesystem: 'xfs',
  }));
  const { host, prepare, on, ran, at, runNodeadmAndContainerd } = await coldMachine({ volumeMounts });
  for (const { device } of volumeMounts) await host.write(device, '');
  on(/^blkid/, 'TYPE=xfs');
  on(/^mount .*kubelet$/, () => rm(host.path('/var/lib/kubelet/kubeconfig')));
  at(2, () => host.write('/var/lib/kubelet/kubeconfig', "nodeadm's").then(runNodeadmAndContainerd));
  await prepare();
  await prepare();
  expect(await host.read('/var/lib/kubelet/kubeconfig')).toBe("nodeadm's");
  expect(ran(/^ctr/).map((command) => command.replace(/.* images /, ''))).toEqual([
    'import /etc/eks/pause.tar',
    'label localhost/kubernetes/pause:latest io.cri-containerd.pinned=pinned',
  ]);
});

test('containerd is not started before nodeadm has', async () => {
  const { machine, on, at, runNodeadmAndContainerd } = await eksMachine();
  const start = vi.fn(() => String(machine.clock.now()));
  on(/start containerd/, start);
  at(20, runNodeadmAndContainerd);
  await waitForContainerd(machine);
  expect(start.mock.results.map(({ value }) => value)).toEqual(['20000']);
});

test('a nodeadm that fails, never runs or is missing is named as the cause', async () => {
  const { machine, host, on } = await eksMachine();
  await expect(waitForContainerd(machine)).rejects.toThrow('nodeadm has not run in 15 minutes');
  on(/is-failed nodeadm-config/, 'failed');
  on(/^journalctl --boot/, 'info Loading configuration\nfatal Command failed: not authorized');
  await expect(waitForContainerd(machine)).rejects.toThrow('nodeadm-config.service failed: fatal Command failed: not');
  await rm(host.path('/usr/bin/nodeadm'));
  await expect(waitForContainerd(machine)).rejects.toThrow('The machine image has no nodeadm');
});
