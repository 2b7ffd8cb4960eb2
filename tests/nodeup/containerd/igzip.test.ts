import { mkdir, readdir, stat } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { IGZIP_SCRIPT, IGZIP_WRAPPER, installIgzip } from '../../../src/nodeup/containerd/igzip.js';
import { CONFIG } from '../fakes.js';
import { failure, fakeMachine } from '../prepare/fake-machine.js';

const FOREVER = () => new Promise(() => undefined);

async function machineWith(programs, version = '2.1.9', containerd = {}) {
  const fake = await fakeMachine({ containerd: { ...CONFIG.containerd, ...containerd } }, programs);
  await mkdir(fake.host.path('/opt/kwarm'), { recursive: true });
  fake.on(/containerd --version$/, `containerd github.com/containerd/containerd v${version} 0123abc`);
  fake.on(/ download /, (command) => fake.host.write(`${/--chdir=(\S+)/.exec(command)[1]}/isal.deb`, ''));
  fake.on(/^dpkg-deb/, (command) => fake.host.write(`${command.split(' ').at(-1)}/usr/bin/igzip`, ''));
  return { ...fake, left: () => readdir(fake.host.path('/opt/kwarm')) };
}

test('apt unpacks igzip once, without installing or updating anything', async () => {
  const { machine, ran, left } = await machineWith(['apt-get']);
  await installIgzip(machine);
  await installIgzip(machine);
  expect(ran(/apt-get/)).toEqual([expect.stringMatching(/ download isal libisal2$/)]);
  expect(await left()).toEqual(['isal']);
});

test("where the image's package lists fail, apt fetches lists of its own", async () => {
  const { machine, on, ran, left } = await machineWith(['apt-get']);
  on(/^(?!.*State::Lists).* download /, failure('E: Unable to locate package isal'));
  await installIgzip(machine);
  expect(ran(/ update$/)).toEqual([expect.stringContaining('Dir::State::Lists=/opt/kwarm/isal.')]);
  expect(await left()).toEqual(['isal']);
});

test.each([
  ['an unreachable repository', /apt-get/],
  ['an igzip that does not run', /igzip --version/],
])('%s leaves only a line in the log', async (_, pattern) => {
  const { machine, on, left } = await machineWith(['apt-get']);
  on(pattern, failure('the cause'));
  await installIgzip(machine);
  expect(machine.log.lines).toEqual(['info: Layers will unpack without igzip: the cause']);
  expect(await left()).toEqual([]);
});

test('dnf installs whichever of igzip and pigz it finds', async () => {
  const { machine, ran } = await machineWith(['dnf']);
  await installIgzip(machine);
  expect(ran(/dnf install .*strict=0 .* isa-l-tools pigz$/)).toHaveLength(1);
});

test.each([
  ['InService', 0],
  ['Warmed:Stopped', 1],
])('an instance bound for %s is prepared although the repository hangs, after %i waits', async (target, waits) => {
  const { machine, host, on, prepare } = await machineWith(['apt-get']);
  machine.metadata.read.mockResolvedValue(target);
  machine.clock = { sleep: vi.fn(async () => undefined) };
  on(/ download /, FOREVER);
  await prepare();
  expect(machine.clock.sleep).toHaveBeenCalledTimes(waits);
  expect((await stat(host.path(IGZIP_WRAPPER))).mode & 0o777).toBe(0o755);
});

test.each([
  ['containerd 1.7', ['apt-get'], '1.7.24', {}],
  ["the machine image's containerd", ['apt-get', 'containerd'], '2.1.9', { skipInstall: true }],
  ['an image with igzip', ['apt-get', 'igzip'], '2.1.9', {}],
])('no repository is asked for %s', async (_, ...setup) => {
  const { prepare, ran } = await machineWith(...setup);
  await prepare();
  expect(ran(/ download /)).toEqual([]);
});

test('the wrapper inflates a layer with whatever the machine has', async () => {
  const args = ['-c', IGZIP_SCRIPT, 'igzip', '-d', '-c'];
  expect((await execa('sh', args, { input: gzipSync('a layer') })).stdout).toBe('a layer');
});
