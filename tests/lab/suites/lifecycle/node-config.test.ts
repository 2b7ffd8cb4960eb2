import { release } from 'node:os';
import { beforeAll, expect, test } from 'vitest';
import { archive } from '../../content/archive.js';
import { debianPackage, repositoryAssets } from '../../content/packages.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';

const AGENT = 'kwarm-agent.service';
const AWKWARD = `a "b" 'c' \\n $HOME \${HOME} %h ;,\n\t$(id) é`;
const RESTORED = 'the earlier files and settings are back';
const TOOLKIT =
  'https://github.com/NVIDIA/nvidia-container-toolkit/releases/download/v1.19.1/nvidia-container-toolkit_1.19.1_deb_amd64.tar.gz';

const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'config.lab.test');
const oneshot = (name, script, more) => ({ name, manifest: `Type=oneshot\nExecStart=/bin/sh -c '${script}'`, ...more });
const program = (path, script) => ({ path, content: `#!/bin/sh\n${script}\n`, mode: '0755' });
const launched = (group) => lab.launched(cluster.groupName(group));
const count = (text, part) => text.split(part).length - 1;

// An instance has no kernel or boot loader of its own. This pair stands in, within its own files and mounts.
const GRUB = program(
  '/usr/local/sbin/update-grub',
  'for file in /etc/default/grub.d/*.cfg; do [ ! -f "$file" ] || . "$file"; done\n' +
    'echo "ro $GRUB_CMDLINE_LINUX_DEFAULT" >/boot/cmdline',
);
const BOOT = oneshot('boot', '[ ! -f /boot/cmdline ] || mount --bind /boot/cmdline /proc/cmdline');

beforeAll(async () => {
  Object.assign(cluster.spec, {
    sysctlParameters: ['net.core.somaxconn=9000'],
    fileAssets: [{ name: 'audit.yaml', content: AWKWARD, roles: ['ControlPlane'] }],
    masterKubelet: { maxPods: 33 },
  });
  const base = cluster.groups.nodes;
  const cold = { ...base, minSize: 1 };
  Object.assign(cluster.groups, {
    nodes: { ...base, ...(await everything()), warmPool: { enableLifecycleHook: true } },
    // These three have no hook, so they stay to be looked at.
    deaf: { ...cold, kernelParameters: ['lab.answer=42'], fileAssets: [GRUB] },
    runtime: {
      ...cold,
      fileAssets: [{ path: '/etc/os-release', content: 'changed' }],
      containerd: {
        configAdditions: { 'plugins."io.containerd.grpc.v1.cri".containerd.default_runtime_name': 'none' },
      },
    },
    hook: {
      ...cold,
      containerd: { configOverride: 'version = 2\n[grpc]\naddress = "/run/own.sock"\n' },
      hooks: [oneshot('fine', 'true'), oneshot('broken', 'echo no such disk; exit 3')],
    },
    gpu: { ...base, ...(await gpuWithoutDevice()), warmPool: { enableLifecycleHook: true } },
  });
  await cluster.apply();
  lab.hold(cluster.groupName('gpu'), 'Warmed:Terminating');
  await cluster.exportKubeconfig();
});

test('a containerd setting that breaks CRI is undone with all else', async () => {
  const instance = await launched('runtime');
  expect(await readFailure(instance)).toMatch(new RegExp(`containerd .*default_runtime_name.*${RESTORED}`));
  const state =
    'readlink /etc/os-release; sysctl -n net.core.somaxconn; ls -A /etc/systemd/system | grep -c containerd || true';
  await expect.poll(() => instance.run(state)).toBe('../usr/lib/os-release\n4096\n0');
});

test('a hook that fails, after a containerd with its own file and socket has passed, is reported in its own words', async () => {
  expect(await readFailure(await launched('hook'))).toMatch(/The hook broken.service failed: .*no such disk/);
  expect((await cluster.kwarm(['get', 'instances', '-o', 'json'])).stdout).toContain('no such disk');
});

test('a boot loader that ignores kernelParameters costs one reboot, and is put back', async () => {
  const instance = await launched('deaf');
  expect(await readFailure(instance)).toContain('The kernel still lacks lab.answer=42 after a reboot');
  expect(count(await instance.journal(AGENT), 'Rebooting once')).toBe(1);
  expect(await instance.run('cat /boot/cmdline')).toBe('ro ');
});

test('a GPU instance installs the driver and toolkit, and abandons its launch when they do not work', async () => {
  const instance = await launched('gpu');
  expect(await readFailure(instance)).toContain('Cannot use the NVIDIA driver: nvml error: driver not loaded');
  expect(await instance.journal(AGENT)).toMatch(/Installed linux-headers-\S+, nvidia-driver-580-server-open/);
  await expect.poll(() => instance.journal(AGENT)).toContain('with ABANDON');
});

test('a warm instance wakes with all of its configuration, and joins without a reboot', async () => {
  const instance = await launched('nodes');
  await instance.reaches('Warmed:Stopped');
  await cluster.scale(1);
  await instance.reaches('InService', { seconds: 240 });
  const run = (script) => instance.run(script);
  expect(await instance.journal(AGENT)).not.toContain('Rebooting');
  expect(await run('cat /proc/cmdline')).toBe('ro  lab.answer=42');
  expect(await run('sysctl -n net.core.somaxconn net.ipv4.ip_local_port_range')).toBe('9000\n20000\t60000');
  expect(await run('greet; findmnt -no FSTYPE /data; ls -d /data/images/*content*')).toMatch(/^hello\next4\n\/data/);
  expect(await run('cat /var/tmp/argument /var/tmp/variable')).toBe(AWKWARD + AWKWARD);
  expect(await run('systemctl is-enabled apt-daily.service || true')).toBe('masked');
  const boot = 'early first second';
  await expect.poll(() => run('xargs </var/tmp/order')).toBe(`${boot} ${boot} late`);

  const { kubeletconfig } = JSON.parse(
    await cluster.kubectl('get', '--raw', `/api/v1/nodes/${instance.id}/proxy/configz`),
  );
  expect(kubeletconfig).toMatchObject({
    shutdownGracePeriod: '45s',
    shutdownGracePeriodCriticalPods: '15s',
    eventRecordQPS: 7,
    clusterDNS: ['169.254.20.10'],
    evictionMinimumReclaim: { 'nodefs.available': '1Mi' },
    authentication: { webhook: { cacheTTL: '1m0s' } },
    logging: { format: 'json' },
  });
  // kubelet takes this lock only once logind has agreed to wait for the whole period.
  await expect.poll(() => run('systemd-inhibit --list --no-pager')).toMatch(/kubelet.*delay/);
});

test('the control plane has its own files and settings, and no failed instance has joined', async () => {
  const [member, worker] = [cluster.controlPlane(), await launched('nodes')];
  expect(await member.run('cat /srv/kubernetes/assets/audit.yaml')).toBe(AWKWARD);
  expect(await worker.run('ls /srv')).toBe('packages');
  const { items } = await cluster.get('nodes');
  const pods = Object.fromEntries(items.map(({ metadata, status }) => [metadata.name, status.capacity.pods]));
  expect(pods).toEqual({ [member.id]: '33', [worker.id]: '110' });
});

async function everything() {
  const note = (name, more) => oneshot(name, `echo ${name} >>/var/tmp/order`, more);
  const save = 'printf %s "$1" >/rootfs/var/tmp/argument; printf %s "$TEXT" >/rootfs/var/tmp/variable';
  const command = ['sh', '-c', save, '-', AWKWARD];
  const ubuntusDelay = '/usr/lib/systemd/logind.conf.d/unattended-upgrades-logind-maxdelay.conf';
  return {
    sysctlParameters: ['net.ipv4.ip_local_port_range = 20000 60000', '-net.no.such=1'],
    kernelParameters: ['lab.answer=42'],
    packages: ['greet'],
    updatePolicy: 'external',
    volumes: [{ device: '/dev/xvdd', size: 4 }],
    volumeMounts: [{ device: '/dev/nvme1n1', path: '/data', filesystem: 'ext4', mountOptions: ['noatime'] }],
    containerd: { version: '2.1.4', root: '/data/images', logLevel: 'warn' },
    fileAssets: [
      GRUB,
      { path: ubuntusDelay, content: '[Login]\nInhibitDelayMaxSec=30\n', mode: '0644' },
      ...(await repositoryAssets([await debianPackage('greet', { 'usr/bin/greet': '#!/bin/sh\necho hello\n' })])),
    ],
    hooks: [
      BOOT,
      note('late', { requires: ['kubelet.service'] }),
      note('second'),
      oneshot('first', 'sleep 0.3; echo first >>/var/tmp/order', { before: ['second.service'] }),
      note('early', { before: ['containerd.service'] }),
      { execContainer: { image: 'example.com/hook:1', command, environment: { TEXT: AWKWARD } } },
      { name: 'apt-daily.service', disabled: true },
    ],
    kubelet: {
      shutdownGracePeriod: '45s',
      eventQPS: 7,
      clusterDNS: '169.254.20.10',
      evictionMinimumReclaim: 'nodefs.available=1Mi',
      authenticationTokenWebhookCacheTtl: '1m',
      logFormat: 'json',
    },
  };
}

/** Stand-ins for Ubuntu's packages and NVIDIA's archive, in which the driver never loads. */
async function gpuWithoutDevice() {
  const cli = { 'usr/bin/nvidia-container-cli': '#!/bin/sh\necho nvml error: driver not loaded >&2; exit 1\n' };
  const { file } = await debianPackage('libnvidia-container-tools', cli);
  const member = 'release-v1.19.1-stable/packages/ubuntu18.04/amd64/libnvidia-container-tools_1.19.1-1_amd64.deb';
  cluster.content.files[TOOLKIT] = await archive({ [member]: { copy: file } });
  const names = [`linux-headers-${release()}`, 'nvidia-driver-580-server-open'];
  const repository = await repositoryAssets(await Promise.all(names.map((name) => debianPackage(name))));
  return {
    machineType: 'g4dn.xlarge',
    containerd: { nvidiaGPU: { enabled: true } },
    fileAssets: [{ path: '/etc/os-release', content: 'ID=ubuntu\n', mode: '0644' }, ...repository],
  };
}

/** The agent's first report of a configuration that it has taken back. */
async function readFailure(instance) {
  const find = async () => /.*\(the earlier .* are back\).*/.exec(await instance.journal(AGENT))?.[0];
  return until(`${instance.id} to fail`, find, { seconds: 90, every: 500 }).catch(async (error) => {
    throw new Error(`${error.message}\n${await instance.journal(AGENT)}`);
  });
}
