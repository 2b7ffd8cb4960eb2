import { copyFile, mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import type { NodeFile } from '../../../src/api/formats/node-config.js';
import { programRunner } from '../../../src/clients/program.js';
import type { Download } from '../../../src/clients/transfer/download.js';
import { Host } from '../../../src/nodeup/host.js';
import { createPreparer } from '../../../src/nodeup/prepare/prepare.js';
import { upstreamPrograms } from '../../../src/nodeup/kubeadm/programs/upstream.js';
import { PermanentError } from '../../../src/nodeup/retry.js';
import { CONFIG, impatientClock as clock, recordingLog, temporaryFolder, untilTestEnds } from '../fakes.js';
import { PLUGINS } from './fake-machine.js';

test("the architecture's programs are installed, and containerd is started", async () => {
  const { boot, host, commands } = await machine();
  await boot()();
  expect(await readdir(host.path('/usr/local/bin'))).toEqual(['containerd', 'kubelet']);
  expect(await readdir(host.path('/opt/cni/bin'))).toEqual(['bridge']);
  expect(await host.read('/usr/local/bin/kubelet')).toBe('https://files/arm64/kubelet');
  expect((await stat(host.path('/usr/local/bin/kubelet'))).mode & 0o777).toBe(0o755);
  expect(await host.read('/proc/sys/net/ipv4/ip_forward')).toBe('1');
  expect(commands).toContain('systemctl restart containerd.service');
});

test('kubelet is not started, and no boot can start it', async () => {
  const { boot, host, commands } = await machine();
  await boot()();
  expect(commands.filter((command) => /^systemctl.*kubelet/.test(command))).toEqual([]);
  expect(await host.read('/etc/systemd/system/kubelet.service')).not.toContain('[Install]');
});

test('a later boot downloads, flushes and restarts nothing', async () => {
  const { boot, download, commands } = await machine();
  await boot()();
  download.mockClear();
  commands.length = 0;
  await boot()();
  expect(download).not.toHaveBeenCalled();
  expect(commands).toEqual(['modprobe br_netfilter', 'systemctl start containerd.service']);
});

test.each([
  ['/opt/cni/bin', 'tar -xzf'],
  ['/etc', 'systemctl restart'],
])('a step whose flush of %s did not finish is done again', async (folder, command) => {
  const { boot, host, commands, failing } = await machine();
  failing.add(`sync --file-system ${host.path(folder)}`);
  await expect(boot()()).rejects.toThrow('failed');
  failing.clear();
  commands.length = 0;
  await boot()();
  expect(commands.join('\n')).toContain(command);
  expect(commands).toContain(`sync --file-system ${host.path(folder)}`);
});

test('callers share one run, and a download that fails once is retried', async () => {
  const { boot, download } = await machine();
  download.mockRejectedValueOnce(new Error('connection reset'));
  const prepare = boot();
  await Promise.all([prepare(), prepare()]);
  expect(download).toHaveBeenCalledTimes(4);
});

test('a wrong checksum names the file and stops before anything starts', async () => {
  const { boot, download, commands } = await machine();
  download.mockImplementation(async ({ url }, _, signal) => {
    if (url.endsWith('kubelet')) throw new PermanentError('wrong checksum');
    await new Promise((_, reject) => signal.addEventListener('abort', reject));
  });
  await expect(boot()()).rejects.toStrictEqual(
    expect.objectContaining({
      name: 'PermanentError',
      message: 'Cannot download https://files/arm64/kubelet: wrong checksum',
    }),
  );
  expect(commands).toEqual([]);
});

test('a module that modprobe does not know is only a warning', async () => {
  const { boot, failing, log } = await machine();
  failing.add('modprobe br_netfilter');
  await boot()();
  expect(log.lines).toContainEqual(expect.stringMatching(/^warn: .*br_netfilter/));
});

/** A root folder in which only tar really runs. */
async function machine() {
  const root = await temporaryFolder();
  const commands: string[] = [];
  const failing = new Set<string>();
  const host = new Host(async (program, args, signal) => {
    const command = [program, ...args].join(' ');
    commands.push(command);
    if (failing.has(command)) throw new Error(`${command} failed`);
    if (program === 'tar') await programRunner()(program, args, signal);
    if (args.includes('--version')) return 'containerd containerd.io 1.7.24';
    return args.includes('plugins') ? PLUGINS : '';
  }, root);
  await mkdir(host.path('/sys/module/overlay'), { recursive: true });
  await host.write('/proc/sys/net/ipv4/ip_forward', '0\n');
  for (const [name, member] of Object.entries({ containerd: 'bin/containerd', 'cni-plugins': './bridge' })) {
    await host.write(`/source/${member}`, name);
    await execa('tar', ['-czf', `${name}.tgz`, member], { cwd: host.path('/source') });
  }
  const download = vi.fn<Download>(({ url }, path) =>
    url.endsWith('kubelet') ? writeFile(path, url) : copyFile(host.path(`/source/${url.split('/').at(-1)}.tgz`), path),
  );
  const files = (architecture: string): NodeFile[] =>
    (['cni-plugins', 'containerd', 'kubelet'] as const).map((name) => ({
      name,
      url: `https://files/${architecture}/${name}`,
      sha256: name,
    }));
  const config = { ...CONFIG, files: { amd64: files('amd64'), arm64: files('arm64') } };
  const log = recordingLog();
  const loadedRuntimes = async () => ({ runc: { options: { SystemdCgroup: true } } });
  const boot = () =>
    createPreparer(
      {
        config,
        architecture: 'arm64',
        command: ['node', 'agent.mjs', 'config.yaml'],
        host,
        download,
        loadedRuntimes,
        clock,
        log,
      },
      upstreamPrograms,
      untilTestEnds(),
    );
  return { boot, host, download, commands, failing, log };
}
