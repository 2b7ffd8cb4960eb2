import { utimes } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { MAX_LOG_BYTES } from '../../../src/api/formats/instance-log.js';
import { redact } from '../../../src/api/redaction.js';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { programRunner } from '../../../src/clients/program.js';
import { Host } from '../../../src/nodeup/host.js';
import { readControlPlaneLogs } from '../../../src/nodeup/kubeadm/control-plane/logs.js';
import { startLogUploads } from '../../../src/nodeup/logs/assemble.js';
import { formatLog } from '../../../src/nodeup/logs/collect.js';
import { createRedactorLoader, redactReport } from '../../../src/nodeup/logs/secrets.js';
import { CONFIG, recordingLog, temporaryFolder, untilTestEnds } from '../fakes.js';

const NOW = new Date('2026-01-10T00:00:00Z');

test('a huge log keeps the last lines of every section, within the limit', () => {
  const text = Array.from({ length: 600 }, (_, index) => `${index} ${'é '.repeat(2000)}`).join('\n');
  const log = formatLog(
    ['agent', 'kubelet', 'etcd'].map((name) => ({ name, text })),
    redact,
    NOW,
  );
  expect(Buffer.byteLength(log)).toBeLessThanOrEqual(MAX_LOG_BYTES);
  expect(log.match(/^(==> \w+|599)/gm)).toEqual(['==> agent', '599', '==> kubelet', '599', '==> etcd', '599']);
});

test('lines of over a week ago are left out, and so is a section that has no others', () => {
  const sections = [
    { name: 'agent', text: '2026-01-02T23:00:00+0000 old\n2026-01-03T01:00:00+0000 new' },
    { name: 'kubelet', text: '2026-01-01T00:00:00+0000 old' },
  ];
  expect(formatLog(sections, redact, NOW)).toBe('==> agent <==\n2026-01-03T01:00:00+0000 new\n');
});

test('a secret is masked before its line is cut', () => {
  const text = `${'. '.repeat(495)}known-secret-value`;
  expect(formatLog([{ name: 'agent', text }], (each) => redact(each, ['known-secret-value']), NOW)).not.toContain(
    'known',
  );
});

test('every secret that the agent has known is masked, in a log and in a report', async () => {
  const config = {
    ...CONFIG,
    hooks: [
      { name: 'a.service', manifest: 'Environment=A=of-a-unit' },
      { name: 'b.service', execContainer: { image: 'b', environment: { B: 'of-a-container' } } },
    ],
    fileAssets: [{ path: '/a', isBase64: true, content: btoa('one\nof-a-file\n') }],
    containerd: {
      configAdditions: { 'registry.configs."a.io".auth.password': 'of-containerd', snapshotter: 'overlayfs' },
    },
  };
  const auths = {
    'a.io': { auth: btoa('me:of-a-login') },
    'b.io': { username: 'somebody', password: 'of-a-registry' },
  };
  const read = vi.fn().mockResolvedValueOnce(JSON.stringify({ auths }));
  const listWarmUps = vi.fn(() => []).mockReturnValueOnce([{ environment: { C: 'of-a-warm-up' } }]);
  const load = createRedactorLoader({ config, host: { read }, listWarmUps });
  await load();
  const reason = 'of-a-unit of-a-container of-a-file of-containerd of-a-login of-a-registry of-a-warm-up overlayfs';
  const masked = `${'(sensitive) '.repeat(7)}overlayfs`;
  expect(await redactReport({ reason, warmUps: [{ failure: reason }] }, load)).toEqual({
    reason: masked,
    warmUps: [{ failure: masked }],
  });
});

test("an image's failure is reported without the signature of the address that the registry gave", async () => {
  const failure = (query) => ({ image: 'a:1', at: 1, reason: `Get "https://layers.example.com/a?${query}": EOF` });
  expect(await redactReport({ imageFailures: [failure('X-Amz-Security-Token=abc')] }, async () => redact)).toEqual({
    imageFailures: [failure('(sensitive)')],
  });
});

test("kubelet's lines are in the log from the start of a join until one succeeds, and the console gets none", async () => {
  const [host, signal] = [await createHost(), untilTestEnds()];
  await host.write('/dev/console', '');
  const send = vi.fn().mockRejectedValueOnce(new Error('S3 is down'));
  const role = { join: vi.fn().mockRejectedValueOnce(new Error('kubelet has not reported')) };
  const loadRedactor = async () => redact;
  const { join, logUploader } = await startLogUploads({
    role,
    host,
    send,
    loadRedactor,
    clock,
    log: recordingLog(),
    signal,
  });
  await expect(join(signal)).rejects.toThrow('kubelet');
  await logUploader.flush(60_000, signal);
  await join(signal);
  await logUploader.flush(60_000, signal);
  expect(send.mock.calls.slice(0, 2).map(([text]) => text.includes('of kubelet'))).toEqual([true, false]);
  expect(await host.read('/dev/console')).toBe('kwarm: a line of kwarm-agent.service\n');
});

test("a member that is starting shows its static pods' last two runs, without the audit log", async () => {
  const [host, signal] = [await createHost(), untilTestEnds()];
  for (const run of [8, 9, 10]) {
    const path = `/var/log/pods/kube-system_kube-apiserver-i-1_uid/kube-apiserver/${run}.log`;
    await host.write(path, `TIME stdout F {"kind":"Event"}\nTIME stderr F Error: bad flag ${run}\n`);
    await utimes(host.path(path), run, run);
  }
  const controller = { name: 'kwarm-controller.service', text: 'a line of kwarm-controller.service' };
  expect(await readControlPlaneLogs(host, true, signal)).toEqual([
    controller,
    { name: 'kube-apiserver, run 10', text: 'Error: bad flag 9' },
    { name: 'kube-apiserver, run 11', text: 'Error: bad flag 10' },
  ]);
  expect(await readControlPlaneLogs(host, false, signal)).toEqual([controller]);
});

/** Its journal has one line for each unit. */
async function createHost() {
  const run = async (program, args, signal) =>
    program === 'tail'
      ? programRunner()(program, args, signal)
      : `a line of ${/--unit=(\S+)/.exec(args.join(' '))?.[1]}`;
  return new Host(run, await temporaryFolder());
}
