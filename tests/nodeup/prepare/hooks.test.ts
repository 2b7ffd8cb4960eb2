import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listPhaseHooks } from '../../../src/api/formats/hook-phases.js';
import { hookFiles } from '../../../src/nodeup/prepare/hook-units.js';
import { awkwardText } from '../../fuzz.js';
import { CONFIG } from '../fakes.js';
import { fakeMachine } from './fake-machine.js';

const manifest = 'ExecStart=/bin/true';
const renderUnit = (hook) =>
  hookFiles({ ...CONFIG, hooks: [{ name: 'a.service', ...hook }] })['/etc/systemd/system/a.service'];

test('a manifest is the [Service] section, a raw one is the unit, and a disabled unit is masked', () => {
  expect(renderUnit({ manifest, requires: ['b.service'], before: ['c.service'] })).toBe(
    `[Unit]\nDescription=Hook a.service\nRequires=b.service\nBefore=c.service\n\n[Service]\n${manifest}`,
  );
  expect(renderUnit({ manifest: '[Unit]\n%i $x', useRawManifest: true })).toBe('[Unit]\n%i $x');
  expect(renderUnit({ disabled: true })).toBe('');
});

test("a container's arguments and variables reach ctr as they were written, and its unit holds neither", () => {
  const text = awkwardText.filter((each) => !each.includes('\0') && each.isWellFormed());
  fc.assert(
    fc.property(fc.array(text), text, (command, value) => {
      const execContainer = { image: 'busybox', command, environment: { TEXT: value, TOKEN: 'canary' } };
      const files = hookFiles({ ...CONFIG, hooks: [{ name: 'a.service', execContainer }] });
      const script = files['/etc/kwarm/hooks/a.service.sh'].replace(/^exec/, "printf '%s\\0'");
      const words = execFileSync('sh', ['-c', script], { env: { INVOCATION_ID: '1' }, encoding: 'utf8' }).split('\0');
      const id = words.indexOf('kwarm-hook-1');
      expect(words.slice(id + 1, -1)).toEqual(command);
      const passed = words.slice(0, id).flatMap((word) => /^--env=([^]*)/.exec(word)?.[1] ?? []);
      const filed = files['/etc/kwarm/hooks/a.service.env'].split(/\r?\n/).slice(0, -1);
      expect([...passed, ...filed]).toEqual([`TEXT=${value}`, 'TOKEN=canary']);
      expect(filed).toContain('TOKEN=canary');
      expect(files['/etc/systemd/system/a.service']).toMatch(/\nExecStart=\/bin\/sh \S+\n$/);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test.each([
  ['Environment=A=1 "B=two words" C=\'$x\'\nEnvironment=A=3', 'A="3"\nB="two words"\nC="\\$x"\n', ''],
  ['Environment=A=1 \\\n# note\n  B="a\\n\\"b\\"" C=100%%', 'A="1"\nB="a\n\\"b\\""\nC="100%"\n', ''],
  ['Environment=A=1\r\nEnvironment=\r\nEnvironment=B=2\r\n', 'B="2"\n', 'Environment=\n'],
  ['EnvironmentFile=/own\nEnvironment=H=1 A=1 H=%H', 'A="1"\n', 'EnvironmentFile=/own\nEnvironment=H=%H\n'],
])('the variables of %j go from the unit to a file', (service, variables, rest) => {
  const hook = { name: 'a.service', useRawManifest: true, manifest: `[Service]\n${service}` };
  expect(hookFiles({ ...CONFIG, hooks: [hook] })).toMatchObject({
    '/etc/kwarm/hooks/a.service.env': variables,
    '/etc/systemd/system/a.service': `[Service]\nEnvironmentFile=/etc/kwarm/hooks/a.service.env\n${rest}`,
  });
});

test.each(['[Socket]\nEnvironment=A=1', '[Service]\nEnvironment=A=1 B="open', '[Service]\nEnvironment=A=\\x41'])(
  '%j is left to systemd',
  (text) => expect(renderUnit({ manifest: text, useRawManifest: true })).toBe(text),
);

test("only root can read a hook's files, and containerd's config", async () => {
  const hooks = [{ name: 'a.service', manifest: 'Environment=A=1\nExecStart=/bin/true' }];
  const { prepare, host } = await fakeMachine({ hooks });
  await prepare();
  for (const path of ['/etc/systemd/system/a.service', '/etc/kwarm/hooks/a.service.env', '/etc/containerd/config.toml'])
    expect(statSync(host.path(path)).mode & 0o777, path).toBe(0o600);
});

test('a hook that needs kubelet, even through another, is left for kubelet to start', () => {
  const hooks = [
    { name: 'second.service', manifest, requires: ['first.service'] },
    { name: 'first.service', useRawManifest: true, manifest: '[Unit]\nAfter=network.target \\\n kubelet.service\n' },
    { name: 'plain.service', manifest, before: ['kubelet.service'] },
    { name: 'off.service', disabled: true },
  ];
  expect(listPhaseHooks({ hooks }, 'ordinary')).toEqual([hooks[2]]);
  expect(hookFiles({ ...CONFIG, hooks })['/etc/systemd/system/kubelet.service.d/kwarm-hooks.conf']).toBe(
    '[Unit]\nWants=second.service first.service\n',
  );
});

test('hooks run around containerd, once on each boot', async () => {
  const hooks = [
    { name: 'box.service', execContainer: { image: 'busybox' } },
    { name: 'early.service', manifest, before: ['containerd.service'] },
  ];
  const { prepare, ran, on, commands } = await fakeMachine({ hooks });
  const steps = () =>
    ran(/^(pull|systemctl (start|restart|enable|disable))/).map((step) => step.replace('systemctl ', ''));
  const boot = (verb) => [
    'start kwarm-early-hooks.target',
    `${verb} containerd.service`,
    'pull busybox',
    'start kwarm-hooks.target',
  ];
  await prepare();
  expect(steps()).toEqual([...boot('restart'), 'disable --no-reload containerd.service']);
  commands.length = 0;
  await prepare();
  expect(steps()).toEqual(boot('start'));
  commands.length = 0;
  on(/is-active/, '');
  await prepare();
  expect(steps()).toEqual(['start containerd.service', 'pull busybox']);
});

test("a hook's failure is reported without its variables", async () => {
  const hooks = [{ name: 'a.service', manifest: 'Environment=TOKEN=hunter2-hunter2\nExecStart=/bin/false' }];
  const { prepare, on } = await fakeMachine({ hooks });
  on(/systemctl show/, 'Result=exit-code\nId=a.service\nLoadState=loaded');
  on(/journalctl --boot/, '+ login hunter2-hunter2');
  await expect(prepare()).rejects.toThrow('The hook a.service failed: + login (sensitive)');
});

test("a hook's failure is reported without the start of a file's line that is too long to quote", async () => {
  const content = 'long-secret-'.repeat(40);
  const { prepare, on } = await fakeMachine({
    hooks: [{ name: 'a.service', manifest }],
    fileAssets: [{ path: '/etc/key', content }],
  });
  on(/systemctl show/, 'Result=exit-code\nId=a.service\nLoadState=loaded');
  on(/journalctl --boot/, `+ login ${content}`);
  await expect(prepare()).rejects.toThrow('The hook a.service failed: + login (sensitive)');
});
