import { lstat, mkdir, readdir, readFile, readlink } from 'node:fs/promises';
import { vi } from 'vitest';
import { ProgramError } from '../../../src/clients/program.js';
import { Host } from '../../../src/nodeup/host.js';
import { createPreparer } from '../../../src/nodeup/prepare/prepare.js';
import { upstreamPrograms } from '../../../src/nodeup/kubeadm/programs/upstream.js';
import { CONFIG, impatientClock as clock, recordingLog, temporaryFolder, untilTestEnds } from '../fakes.js';

export const PLUGINS = 'TYPE ID PLATFORMS STATUS\nio.containerd.grpc.v1   cri   linux/amd64   ok   \n';

const RUNTIME = { options: { SystemdCgroup: true } };

export const failure = (stderr, exitCode = 1) => new ProgramError('Command failed', exitCode, stderr);

/** A root folder in which no program runs. `on` gives the commands that match an output, an error or a function. */
export async function fakeMachine(config = {}, programs = []) {
  const commands = [];
  const answers = [];
  const on = (pattern, answer) => void answers.unshift([pattern, answer]);
  const host = new Host(
    async (program, args) => {
      const command = [program, ...args].join(' ').replaceAll(host.path('/').slice(0, -1), '');
      commands.push(command);
      const [, answer = ''] = answers.find(([pattern]) => pattern.test(command)) ?? [];
      if (answer instanceof Error) throw answer;
      return typeof answer === 'function' ? ((await answer(command)) ?? '') : answer;
    },
    await temporaryFolder(),
  );
  on(/^(systemctl is-active|findmnt|dpkg-query|rpm|modinfo)/, failure(''));
  on(/ plugins list$/, PLUGINS);
  on(/containerd --version$/, 'containerd github.com/containerd/containerd v1.7.24 0123abc\n');
  await mkdir(host.path('/var/lib/kwarm'), { recursive: true });
  await host.write('/proc/sys/net/ipv4/ip_forward', '0');
  await host.write('/proc/sys/kernel/random/boot_id', 'first\n');
  await host.write('/proc/cmdline', 'ro quiet\n');
  for (const program of programs) await host.write(`/usr/bin/${program}`, '');
  const machine = {
    config: { ...CONFIG, ...config },
    architecture: 'amd64',
    command: ['node', 'agent.mjs', 'config.yaml'],
    metadata: { read: vi.fn(async () => 'Warmed:Stopped') },
    pullImages: vi.fn(async (images) => void commands.push(`pull ${images}`)),
    loadedRuntimes: vi.fn(async () => ({ runc: RUNTIME, nvidia: RUNTIME })),
    download: vi.fn(),
    log: recordingLog(),
    signal: untilTestEnds(),
    host,
    clock,
  };
  const prepare = () => createPreparer(machine, upstreamPrograms, machine.signal)();
  const ran = (pattern) => commands.filter((command) => pattern.test(command));
  return { machine, host, commands, on, ran, prepare };
}

/** Every file, link and folder, with its mode and what it holds. */
export async function readTree(host) {
  const entries = (await readdir(host.path('/'), { recursive: true })).map(async (name) => {
    const path = host.path(name);
    const status = await lstat(path);
    const content = status.isSymbolicLink() ? await readlink(path) : status.isFile() && (await readFile(path, 'utf8'));
    return [name, [status.mode.toString(8), content]];
  });
  return Object.fromEntries(await Promise.all(entries));
}
