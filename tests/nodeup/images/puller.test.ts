import { expect, test, vi } from 'vitest';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { manifests } from '../../manifests.js';
import { planManifests } from '../../model/plans.js';
import { fakeInstance, PAUSE } from '../content/fake-instance.js';

test('images are pinned by id and full name, and flushed after that', async () => {
  const { start, runtime, commands, pass } = await node(['nginx:1', PAUSE]);
  const outcome = start();
  await pass(21);
  expect(outcome()).toBe('done');
  expect(runtime.pinnedNames()).toEqual(['docker.io/library/nginx:1', PAUSE]);
  expect(commands.join('\n')).toMatch(/label sha256:docker.io\/library\/nginx:1 io.cri-containerd.pinned=pinned/);
  expect(commands.join('\n')).toMatch(/--namespace k8s.io images label docker.io\/library\/nginx:1 /);
  expect(commands.at(-1)).toBe('sync --file-system /var/lib/containerd');
});

test.each([
  ['pool', true],
  ['service', false],
])('whether the disk is flushed in the middle of a pull, in the %s, is %s', async (placement, expected) => {
  const { follow, commands, pass } = await node(['nginx:1', PAUSE]);
  follow(placement);
  await pass(5);
  expect(commands.includes('sync --file-system /var/lib/containerd')).toBe(expected);
});

test('the disk is not flushed while a layer is still downloading', async () => {
  const { follow, files, commands, pass } = await node(['nginx:1', PAUSE]);
  const ingest = '/var/lib/containerd/io.containerd.content.v1.content/ingest/layer';
  const isFlushed = () => commands.includes('sync --file-system /var/lib/containerd');
  files.set(ingest, '');
  follow('pool');
  await pass(5);
  const whileDownloading = isFlushed();
  files.delete(ingest);
  await pass(1);
  expect({ whileDownloading, whileUnpacking: isFlushed() }).toEqual({ whileDownloading: false, whileUnpacking: true });
});

test.each([[undefined], [[]]])('pause is pulled and pinned where the list is %j', async (images) => {
  const { start, runtime, pass } = await node(images);
  start();
  await pass(11);
  expect(runtime.find(PAUSE)?.pinned).toBe(true);
});

test('a later boot asks no registry, and pins what an interrupted one had only pulled', async () => {
  const { start, runtime, pull, pass } = await node([]);
  runtime.add(PAUSE);
  const outcome = start();
  await pass(1);
  expect({ outcome: outcome(), pinned: runtime.find(PAUSE)?.pinned }).toEqual({ outcome: 'done', pinned: true });
  expect(pull).not.toHaveBeenCalled();
});

test('a second caller joins the pulls that are under way', async () => {
  const { start, pull, pass } = await node([]);
  start();
  await pass(5);
  const outcome = start();
  await pass(6);
  expect(outcome()).toBe('done');
  expect(pull).toHaveBeenCalledOnce();
});

test.each([
  [`blob sha256:0a1b expected at /var/lib/containerd/blobs/sha256/0a1b: blob not found: not found`, ['sha256:0a1b']],
  ['failed commit on ref "layer-sha256:0a1b": unexpected commit size', []],
])('after a pull that fails with %j, containerd forgets the blobs %j', async (details, forgotten) => {
  const { start, pull, commands, pass } = await node([]);
  pull.mockRejectedValueOnce({ code: 5, details });
  const outcome = start();
  await pass(30);
  expect({
    outcome: outcome(),
    forgotten: commands.flatMap((command) => / content delete (.+)/.exec(command)?.[1] ?? []),
  }).toEqual({ outcome: 'done', forgotten });
});

test('a missing image fails at once, and the others carry on', async () => {
  const { start, runtime, pull, pass } = await node(['nginx:1']);
  pull.mockRejectedValueOnce({ code: 5, details: 'failed to resolve reference "x": x: not found' });
  const outcome = start();
  await pass(0);
  expect(outcome()).toMatch(`PermanentError: Cannot pull ${PAUSE}: the image was not found`);
  await pass(11);
  expect(runtime.find('nginx:1')?.pinned).toBe(true);
});

test('each failure reaches the journal', async () => {
  const { start, pull, log, pass } = await node(['nginx:1']);
  pull.mockRejectedValue({ code: 2, details: 'pull access denied' });
  const outcome = start();
  await pass(0);
  expect(outcome()).toMatch(`Cannot pull ${PAUSE}`);
  expect(log.lines.filter((line) => line.startsWith('warn'))).toEqual([
    expect.stringMatching(`Cannot pull ${PAUSE}`),
    expect.stringMatching('Cannot pull nginx:1'),
  ]);
});

test('an image of another architecture fails although containerd pulled it', async () => {
  const { start, pass } = await node(['arm:1']);
  const outcome = start();
  await pass(21);
  expect(outcome()).toMatch(/^PermanentError: Cannot pull arm:1: .*linux\/arm64, not amd64/);
});

test.each([
  [3, 'done'],
  [100, `Error: Cannot pull ${PAUSE}: connection refused (gave up after 9 attempts)`],
])('a registry that refuses %i connections ends in: %s', async (refusals, expected) => {
  const { start, pull, pass } = await node([]);
  for (let i = 0; i < refusals; i++) pull.mockRejectedValueOnce({ code: 2, details: 'connection refused' });
  const outcome = start();
  await pass(200);
  expect(outcome()).toBe(expected);
});

test('a pull that never ends meets the overall deadline', async () => {
  const { start, pull, pass } = await node([]);
  pull.mockImplementation((_, signal) => clock.sleep(1e9, signal));
  const outcome = start();
  await pass(7199);
  expect(outcome()).toBeUndefined();
  await pass(2);
  expect(outcome()).toMatch('took more than 120 minutes');
});

test('a pin that CRI does not confirm is a failure', async () => {
  const { start, run, pass } = await node([]);
  run.mockResolvedValue();
  const outcome = start();
  await pass(300);
  expect(outcome()).toMatch('does not report the image as pinned');
});

test('a mirrored image gets its canonical name, but does not take one that a newer image has', async () => {
  const imageAliases = { 'm.io/nginx:1': ['nginx:1', 'quay.io/nginx:1'] };
  const { start, runtime, pass } = await node(['m.io/nginx:1'], { imageAliases });
  runtime.add('quay.io/nginx:1', 'sha256:newer');
  start();
  await pass(21);
  expect(runtime.find('nginx:1')).toMatchObject({ id: 'sha256:m.io/nginx:1', pinned: true });
  expect(runtime.find('quay.io/nginx:1').id).toBe('sha256:newer');
});

test('each attempt logs in afresh, for that registry alone, and progress is counted', async () => {
  let tokens = 0;
  const login = async (image) => (image === PAUSE ? { password: `token ${++tokens}` } : undefined);
  const { start, pull, report, pass } = await node(['nginx:1'], { login });
  pull.mockRejectedValueOnce({ code: 2, details: 'connection refused' });
  start();
  await pass(30);
  expect(pull.mock.calls.map(([, , auth]) => auth)).toEqual([
    { password: 'token 1', serverAddress: 'https://registry.k8s.io' },
    undefined,
    { password: 'token 2', serverAddress: 'https://registry.k8s.io' },
  ]);
  expect(report()).toMatchObject({ imagesPulled: 2, imagesWanted: 2 });
});

test.each([{}, { containerRegistry: 'm.io/all' }, { containerProxy: 'p.io' }])(
  "with the mirrors %j, pause and the DaemonSets' images are on disk before the others start",
  async (assets) => {
    const containerd = { nvidiaGPU: { enabled: true } };
    const warmPool = { additionalImages: ['a.io/model:1', 'a.io/model:2'] };
    const plan = planManifests(manifests({ assets, containerd }, { machineType: 'g5.xlarge', warmPool }));
    const images = plan.nodeConfig('nodes').warmPoolImages.filter((image) => !/pause|coredns/.test(image));
    const { start, pull, pass } = await node(images);
    const started = () => pull.mock.calls.map(([image]) => image);
    start();
    await pass(19);
    expect(started().sort()).toEqual([PAUSE, ...images.filter((image) => !image.includes('model'))].sort());
    await pass(2);
    expect(started().slice(-2)).toEqual([expect.stringMatching(/model:1$/), expect.stringMatching(/model:2$/)]);
  },
);

test("without its mirror's login a pull goes ahead, and a denial is not final", async () => {
  const mirrorLogin = vi.fn().mockRejectedValue(new Error('ECR is down'));
  const { start, pull, log, pass } = await node([], { mirrorLogin });
  pull.mockRejectedValueOnce({ code: 2, details: 'pull access denied' });
  const outcome = start();
  await pass(20);
  expect(outcome()).toBe('done');
  expect(log.lines.join()).toMatch(/denied.*Cannot log in to the mirror of .*: ECR is down \(attempt 1/);
});

async function node(warmPoolImages, { imageAliases = {}, ...clients } = {}) {
  const instance = fakeInstance({ warmPoolImages, imageAliases }, clients);
  const agent = await instance.boot();
  return { ...instance, ...agent, start: agent.warm };
}
