import { expect, test as base } from 'vitest';
import { Cluster } from '../../cluster.js';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';

const AGENT = 'kwarm-agent.service';
const MODEL = 'nvcr.io/nvidia/tritonserver:25.12-py3-min';
const THROUGH_HOOK = ['Warmed:Pending', 'Warmed:Pending:Wait', 'Warmed:Pending:Proceed', 'Warmed:Stopped'];

// No control plane boots, so an instance that leaves the pool has nothing to join.
const lab = await labForSuite({ boots: (group) => group.startsWith('nodes.') });
const MIRRORED = {
  model: `${lab.registry.host}/mirror/nvcr.io-nvidia-tritonserver:25.12-py3-min`,
  system: ['coredns-coredns:v1.12.1', 'kube-proxy:v1.34.3', 'pause:3.10.1'].map(
    (name) => `${lab.registry.host}/mirror/${name}`,
  ),
};

let clusters = 0;
const test = base.extend({
  async cluster({ task }, use) {
    const cluster = new Cluster(lab, `warm${(clusters += 1)}.lab.test`);
    await use(cluster);
    if (task.result.state !== 'fail') await cluster.delete();
  },
});

test('an instance in a new pool pulls its images, completes the hook, stops, and wakes with them', async ({
  cluster,
}) => {
  await cluster.apply();
  expect(lab.instances(cluster.groupName())).toEqual([]);

  cluster.content.images[MODEL] = await workloadImage({ seed: 'model', megabytes: 16, layers: 3 });
  const instance = await addPool(cluster, { lifecycleHookTimeout: 1200, additionalImages: [MODEL] });
  await instance.reaches('Warmed:Stopped');
  expect(instance.lifecycleStates).toEqual(THROUGH_HOOK);
  expect(instance.state).toBe('stopped');
  expect(answers(instance)).toEqual(['CONTINUE']);
  expect(sum(listRequests(instance, lab.registry, 'tritonserver/blobs/'))).toBeGreaterThan(48 * 2 ** 20);
  expect(await instance.journal('kubelet.service')).toBe('');

  const downloads = () => [...listRequests(instance, lab.registry), ...listRequests(instance, lab.mirror)];
  const whileWarming = downloads();
  await wake(cluster, instance);
  expect(await pinnedImages(instance)).toEqual([MIRRORED.model, ...MIRRORED.system].sort());
  expect(await instance.run(`ctr -n k8s.io run --rm ${MIRRORED.model} check stat -c %s /data/2`)).toBe(
    String(16 * 2 ** 20),
  );
  expect(downloads()).toEqual(whileWarming);
  expect(lab.calls.filter(({ caller, error }) => caller === instance.id && /Denied|Unauthorized/.test(error))).toEqual(
    [],
  );
});

test('heartbeats carry a pull that outlasts the timeout of the hook', async ({ cluster, onTestFinished }) => {
  cluster.content.images[MODEL] = await workloadImage({ seed: 'slow', megabytes: 4 });
  const isSlow = ({ path }) => path.endsWith(cluster.content.images[MODEL].layers.at(-1).sha256);
  const endThrottle = lab.registry.throttle(10_000, isSlow);
  onTestFinished(endThrottle);
  const instance = await addPool(cluster, { lifecycleHookTimeout: 30, additionalImages: [MODEL] });
  await instance.reaches('Warmed:Pending:Wait');
  const opened = instance.lifecycle.at(-1).time;

  await until(
    'the pull to outlast the timeout',
    () => Date.now() > opened + 35_000 && lab.registry.requests.some(isSlow),
  );
  expect(instance.lifecycleStates.at(-1)).toBe('Warmed:Pending:Wait');
  endThrottle();
  await instance.reaches('Warmed:Stopped');
  expect(answers(instance)).toEqual(['CONTINUE']);
  expect(listCalls(instance, 'RecordLifecycleActionHeartbeat')).not.toEqual([]);
});

test.for([
  ['is missing', 'example.com/missing:1', () => null, /not found|does not exist/i],
  [
    'is for another architecture',
    'example.com/arm:1',
    () => workloadImage({ seed: 'arm', architecture: 'arm64' }),
    /arm64|platform|architecture/,
  ],
])('an image that %s abandons the launch, and the journal says why', async ([, name, build, reason], { cluster }) => {
  cluster.content.images[name] = await build();
  const instance = await addPool(cluster, { lifecycleHookTimeout: 1200, additionalImages: [name] }, '--skip-checks');
  await instance.reaches('Warmed:Terminated');
  expect(answers(instance)).toEqual(['ABANDON']);
  const lines = (await instance.journal(AGENT)).split('\n').filter((line) => line.includes(name.replace('/', '-')));
  expect(lines).toContainEqual(expect.stringMatching(reason));
});

test('under containerProxy the images come from the proxy', async ({ cluster }) => {
  const proxy = await lab.registryAt('proxy.lab.test');
  cluster.spec.assets = { containerProxy: proxy.host, fileRepository: lab.mirror.url };
  const instance = await addPool(cluster, { additionalImages: [MODEL, 'nginx:1.27'] });
  await instance.reaches('Warmed:Stopped');
  expect(answers(instance)).toEqual(['CONTINUE']);
  await wake(cluster, instance);
  expect(await pinnedImages(instance)).toEqual([
    'proxy.lab.test/coredns/coredns:v1.12.1',
    'proxy.lab.test/kube-proxy:v1.34.3',
    'proxy.lab.test/library/nginx:1.27',
    'proxy.lab.test/nvidia/tritonserver:25.12-py3-min',
    'proxy.lab.test/pause:3.10.1',
  ]);
  expect(listRequests(instance, lab.registry)).toEqual([]);
});

test('on containerd 2, a Running pool warms, and its instance meets the second hook without a boot', async ({
  cluster,
}) => {
  cluster.spec.containerd.version = '2.1.4';
  const instance = await addPool(cluster, { poolState: 'Running', additionalImages: [MODEL] });
  await instance.reaches('Warmed:Running');
  expect(await instance.run('containerd --version')).toMatch(/ v?2\.\d+\./);
  await wake(cluster, instance);
  expect(await pinnedImages(instance)).toEqual([MIRRORED.model, ...MIRRORED.system].sort());
  expect(await instance.run('journalctl --list-boots --quiet | wc -l')).toBe('1');
});

test('with no additional images an instance still warms, with those of the system', async ({ cluster }) => {
  const instance = await addPool(cluster, {});
  await instance.reaches('Warmed:Stopped');
  expect(instance.lifecycleStates).toEqual(THROUGH_HOOK);
  expect(await instance.journal('kubelet.service')).toBe('');
  await wake(cluster, instance);
  expect(await pinnedImages(instance)).toEqual(MIRRORED.system);
});

test('without a hook, an instance stopped in its first download finishes on its next start', async ({
  cluster,
  onTestFinished,
}) => {
  await cluster.apply();
  const letStop = lab.hold(cluster.groupName(), 'Warmed:Pending');
  const endStall = lab.mirror.stall(2 ** 20);
  onTestFinished(endStall);
  const instance = await addPool(cluster, { enableLifecycleHook: false, additionalImages: [MODEL] });
  await until('the first download to stall', () => sum(listRequests(instance, lab.mirror)) >= 2 ** 20);
  letStop();
  await instance.reaches('Warmed:Stopped');
  expect(instance.lifecycleStates).not.toContain('Warmed:Pending:Wait');
  expect(listRequests(instance, lab.registry)).toEqual([]);

  endStall();
  await cluster.scale(1);
  await instance.reaches('InService');
  await expect
    .poll(() => pinnedImages(instance), { timeout: 120_000, interval: 500 })
    .toEqual([MIRRORED.model, ...MIRRORED.system].sort());
});

/** Applies a pool with room for one instance, and gives that instance. */
async function addPool(cluster, settings, ...flags) {
  cluster.groups.nodes.warmPool = { enableLifecycleHook: true, ...settings };
  await cluster.apply(...flags);
  return lab.launched(cluster.groupName());
}

/** Scales out, and waits until the instance is up again, with containerd running. */
async function wake(cluster, instance) {
  await cluster.scale(1);
  await until('the second hook', () => instance.lifecycleStates.includes('Pending:Wait'));
  const agentSinceBoot = () => instance.run(`journalctl --boot --unit ${AGENT} --output cat`);
  await expect.poll(agentSinceBoot).toContain('The instance is prepared');
}

/** The tagged images that are pinned, with all their layers present and unpacked, by their download names. */
async function pinnedImages(instance) {
  const whole = await instance.run('ctr -n k8s.io images check --quiet');
  const pinned = await instance.run(`ctr -n k8s.io images list --quiet 'labels."io.cri-containerd.pinned"==pinned'`);
  return pinned
    .split('\n')
    .filter((name) => name.includes('.lab.test/') && !name.includes('sha256:') && whole.split('\n').includes(name))
    .sort();
}

function listCalls(instance, name) {
  return lab.calls.filter(({ caller, action, error }) => caller === instance.id && action === name && !error);
}

function answers(instance) {
  return listCalls(instance, 'CompleteLifecycleAction').map(({ params }) => params.LifecycleActionResult);
}

function listRequests(instance, server, part = '') {
  return server.requests.filter(({ client, path }) => client === instance.address && path.includes(part));
}

function sum(requests) {
  return requests.reduce((total, { sent }) => total + sent, 0);
}
