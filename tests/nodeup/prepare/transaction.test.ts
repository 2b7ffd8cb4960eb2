import { readFile, rm, stat, symlink } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { CONFIG } from '../fakes.js';
import { failure, fakeMachine, PLUGINS, readTree } from './fake-machine.js';

const SOMAXCONN = '/proc/sys/net/core/somaxconn';
const SETTINGS = {
  sysctls: [{ name: 'net.core.somaxconn', value: '9000' }],
  fileAssets: [
    { path: '/etc/motd', content: 'new' },
    { path: '/etc/link', content: 'no link', mode: '0666' },
    { path: '/srv/a/b/bytes', content: '/wD+', isBase64: true, mode: '4755' },
  ],
  hooks: [{ name: 'tune.service', manifest: 'ExecStart=/bin/true' }],
  packages: ['nfs-common'],
  kernelParameters: ['a=1'],
};

async function used(config = SETTINGS) {
  const fake = await fakeMachine(config, ['apt-get', 'update-grub']);
  await fake.host.write(SOMAXCONN, '4096');
  await fake.host.write('/etc/motd', 'old', 0o600);
  await fake.host.write('/etc/default/grub.d/50-image.cfg', '');
  await symlink('motd', fake.host.path('/etc/link'));
  return { ...fake, before: await readTree(fake.host) };
}

test('files get their bytes and modes, sysctls their values, and nothing staged is left', async () => {
  const { host, prepare } = await used();
  await prepare();
  const tree = await readTree(host);
  expect(tree).toMatchObject({ 'etc/motd': ['100440', 'new'], 'etc/link': ['100666', 'no link'] });
  expect([...(await readFile(host.path('/srv/a/b/bytes')))]).toEqual([255, 0, 254]);
  expect((await stat(host.path('/srv/a/b/bytes'))).mode & 0o7777).toBe(0o4755);
  expect(await host.read(SOMAXCONN)).toBe('9000');
  expect(await host.read('/etc/sysctl.d/99-zz-kwarm.conf')).toMatch(/\nnet.core.somaxconn = 9000\n$/);
  expect(Object.keys(tree).filter((name) => /kwarm-(old|new)|undo/.test(name))).toEqual([]);
});

test.each([
  [/apt-get install/, failure('E: Unable to locate package nfs-common'), /^Cannot install nfs-common: E: Unable/],
  [/restart containerd/, failure('Job failed'), /^containerd does not start: containerd: bad TOML/],
  [/plugins list/, PLUGINS.replace('ok', 'error'), /^containerd runs without its CRI plugin: .*no such snapshotter/],
  [
    /systemctl show/,
    'Result=exit-code\nId=tune.service\nLoadState=loaded',
    /^The hook tune.service failed: .*bad TOML/,
  ],
  [/start kwarm-hooks/, failure('Unit x.service not found.'), /^Cannot start the hooks tune.service: Unit x/],
  [/update-grub/, failure('no space'), /^Cannot add kernelParameters to the boot loader: no space/],
])('after a failure of %s everything is as it was', async (command, answer, reason) => {
  const { host, on, prepare, before } = await used();
  on(command, answer);
  on(
    /^journalctl --boot/,
    'containerd: bad TOML\nfailed to load plugin io.containerd.grpc.v1.cri: no such snapshotter',
  );
  const { message } = await prepare().catch((error) => error);
  expect(message).toMatch(reason);
  expect(message).toContain('(the earlier files and settings are back)');
  expect(await readTree(host)).toEqual(before);
});

test.each([
  [
    { sysctls: [...SETTINGS.sysctls, { name: 'net.no.such', value: '1' }] },
    'net.no.such to 1: this kernel has no such',
  ],
  [{ fileAssets: [...SETTINGS.fileAssets, { path: '/etc/default' }] }, 'Cannot write /etc/default: it is a folder'],
  [{ fileAssets: [{ path: '/etc/motd/inside' }] }, 'Cannot write /etc/motd/inside: ENOTDIR'],
])('%j is refused, and changes nothing', async (config, reason) => {
  const { host, prepare, before } = await used(config);
  await expect(prepare()).rejects.toThrow(reason);
  expect(await readTree(host)).toEqual(before);
});

test("the machine image's containerd is started again on its own files", async () => {
  const { host, on, prepare } = await used();
  await host.write('/etc/containerd/config.toml', 'theirs');
  on(/is-active containerd/, '');
  on(/restart containerd/, failure('Job failed'));
  let seen;
  on(/^systemctl start containerd/, async () => void (seen = await host.read('/etc/containerd/config.toml')));
  await expect(prepare()).rejects.toThrow('containerd does not start');
  expect(seen).toBe('theirs');
});

test('a failure to restore is reported beside the cause', async () => {
  const { on, prepare } = await used();
  on(/is-active containerd/, '');
  on(/start containerd/, failure('Job failed'));
  await expect(prepare()).rejects.toThrow(/^containerd does not start.*restoring failed too: Cannot start containerd/);
});

test('a change that lost power is undone, so a later failure still goes back to the first files', async () => {
  const { host, on, prepare, before } = await used();
  await new Promise((cut) => {
    on(/restart containerd/, () => new Promise(() => cut()));
    void prepare();
  });
  expect(await host.read('/etc/motd')).toBe('new');
  on(/restart containerd/, failure('Job failed'));
  await expect(prepare()).rejects.toThrow('containerd does not start');
  expect(await readTree(host)).toEqual(before);
});

test('a later boot sets the sysctls again, and brings back only the files that have gone', async () => {
  const { host, prepare } = await used();
  await prepare();
  await Promise.all([host.write(SOMAXCONN, '1'), host.write('/etc/motd', 'edited'), rm(host.path('/etc/link'))]);
  await prepare();
  const texts = await Promise.all([SOMAXCONN, '/etc/motd', '/etc/link'].map((path) => host.read(path)));
  expect(texts).toEqual(['9000', 'edited', 'no link']);
});

test.each([
  ['2m', 120],
  ['10s', 30],
  ['0s', undefined],
])("for a grace period of %s, logind's delay is %s, in a file that Ubuntu's cannot beat", async (period, seconds) => {
  const { host, prepare } = await used({ kubelet: { ...CONFIG.kubelet, settings: { shutdownGracePeriod: period } } });
  await prepare();
  const files = Object.entries(await readTree(host)).filter(([name]) => name.includes('logind.conf.d/'));
  const winners = files.filter(([name]) => name.split('/').at(-1) > 'unattended-upgrades-logind-maxdelay.conf');
  expect(winners.map(([, [, text]]) => text)).toEqual(seconds ? [`[Login]\nInhibitDelayMaxSec=${seconds}\n`] : []);
});
