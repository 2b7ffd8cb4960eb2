import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { VERSIONS } from '../../content/files.js';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';

const { previousKubernetes: OLD, kubernetes: NEW } = VERSIONS;
const APP = 'example.com/app:1';
const QUICK = ['--node-interval=0', '--control-plane-interval=0', '--post-drain-delay=0', '--validate-count=1'];

// The cases follow one cluster through its upgrade, in order.
const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'upgrade.lab.test');
const inState = (state) =>
  lab.instances(cluster.groupName()).filter(({ lifecycleStates }) => lifecycleStates.at(-1) === state);
const roll = () => cluster.kwarm(['rolling-update', 'cluster', '--yes', ...QUICK], { reject: false });
const stale = async () =>
  JSON.parse((await cluster.kwarm(['rolling-update', 'cluster', '-o', 'json'])).stdout).instances;
const kubelets = async () => (await cluster.get('nodes')).items.map(({ status }) => status.nodeInfo.kubeletVersion);
const parseMinor = (version) => Number(version.split('.')[1]);
const readTags = async (app) => {
  const { items } = await cluster.get('pods', '--namespace=kube-system', `--selector=k8s-app=${app}`);
  return [...new Set(items.map(({ spec }) => spec.containers[0].image.split(':').at(-1)))];
};
const rolledOut = (...what) => cluster.kubectl('rollout', 'status', '--timeout=120s', ...what);
const objects = async () => {
  const text = await cluster.kubectl('get', 'deployment,service,pdb,secret,widgets', '--selector=app=app', '-o=json');
  // 1.33 prints a template's missing creation time as null, and 1.34 leaves it out.
  const { items } = JSON.parse(text, (key, value) => value ?? undefined);
  return items.map(({ kind, metadata: { uid }, spec, data }) => ({ kind, uid, spec, data }));
};
let before;

async function create(...items) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await execa('kubectl', ['--kubeconfig', cluster.kubeconfig, 'create', '-f', '-'], { input });
}

async function deploy() {
  const labels = { app: 'app' };
  const [metadata, selector] = [{ name: 'app', labels }, { matchLabels: labels }];
  const image = `${lab.registry.host}/mirror/${APP.replace('/', '-')}`;
  const containers = [{ name: 'app', image, readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1 } }];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const template = { metadata: { labels }, spec: { containers } };
  await create(
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicas: 2, selector, template } },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } },
    { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { minAvailable: 1, selector } },
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { word: 'kept' } },
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: { group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
    },
  );
  await rolledOut('deployment/app');
  await create({ apiVersion: 'example.com/v1', kind: 'Widget', metadata, spec: { size: 3 } });
}

/** What an update to this version says. It stays stored until the next `store`. */
async function readRefusal(version) {
  cluster.spec.kubernetesVersion = version;
  await cluster.store();
  const { exitCode, stderr } = await cluster.kwarm(['update', 'cluster', '--yes'], { reject: false });
  expect(exitCode, stderr).toBe(1);
  return stderr;
}

test('a cluster on 1.33 runs a workload, and may not skip a minor release', async () => {
  cluster.spec.kubernetesVersion = OLD;
  cluster.content.images[APP] = await workloadImage({ seed: APP });
  const warmPool = { maxSize: 2, enableLifecycleHook: true, additionalImages: [APP] };
  Object.assign(cluster.groups.nodes, { minSize: 1, maxSize: 2, warmPool });
  await cluster.up();
  await deploy();
  before = await objects();
  expect(before).toHaveLength(5);
  expect({ kubelets: await kubelets(), dnsTags: await readTags('kube-dns') }).toEqual({
    kubelets: [`v${OLD}`, `v${OLD}`],
    dnsTags: ['v1.12.0'],
  });
  expect(await readRefusal('1.35.0')).toContain(`one minor release at a time; from ${OLD}, use 1.33 or 1.34`);
}, 400_000);

test('after the update, an instance that is launched still gets 1.33, and the preview lists them all', async () => {
  await until('the pool', () => inState('Warmed:Stopped').length === 1);
  const [first] = inState('Warmed:Stopped');
  cluster.spec.kubernetesVersion = NEW;
  await cluster.apply();
  await lab.aws.ec2.terminateInstances({ InstanceIds: [first.id] });
  const launched = await lab.launched(cluster.groupName(), 2);
  await launched.reaches('Warmed:Stopped');
  await cluster.scale(2);
  await expect.poll(kubelets, { timeout: 120_000, interval: 1000 }).toEqual(Array(3).fill(`v${OLD}`));
  await launched.reaches('InService');

  const follows = ['nodes', `runs Kubernetes ${OLD}, not ${NEW}`];
  expect((await stale()).map(({ group, reason }) => [group, reason])).toEqual([
    ['control-plane', expect.stringContaining('node config')],
    follows,
    follows,
  ]);
  expect(await readRefusal('1.35.0')).toContain(`still runs Kubernetes ${OLD}, so 1.35.0 would skip a minor release`);
  cluster.spec.kubernetesVersion = NEW;
  await cluster.store();
}, 300_000);

test('a roll takes all to 1.34, though killed while the API is away, with nothing ever newer than the API', async () => {
  const seen = new Set();
  const look = async () => {
    // The server comes last, since it only moves forward.
    const newest = Math.max(
      ...[...(await kubelets()), ...(await readTags('kube-proxy'))].filter(Boolean).map(parseMinor),
    );
    const { gitVersion } = JSON.parse(await cluster.kubectl('get', '--raw', '/version'));
    seen.add(`${newest} under ${parseMinor(gitVersion)}`);
  };
  await look();
  const timer = setInterval(() => look().catch(() => undefined), 8000);
  onTestFinished(() => clearInterval(timer));

  const [member, killed] = [cluster.controlPlane(), roll()];
  await Promise.race([
    until('the old member to go', () => member.state !== 'running', { seconds: 180 }),
    killed.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  killed.kill('SIGKILL');
  await killed;
  const { exitCode, stderr } = await roll();
  expect(exitCode, stderr).toBe(0);

  await look();
  expect([...seen].filter((each) => each !== '33 under 34')).toEqual(['33 under 33', '34 under 34']);
  expect(await kubelets()).toEqual(Array(3).fill(`v${NEW}`));
  expect({ stale: await stale(), plan: await cluster.plan() }).toEqual({ stale: [], plan: [] });
}, 500_000);

test('its objects and workload are intact, and CoreDNS, kube-proxy and kubeadm have followed', async () => {
  expect(await objects()).toEqual(before);
  await rolledOut('deployment/app');
  await rolledOut('--namespace=kube-system', 'deployment/coredns');
  await rolledOut('--namespace=kube-system', 'daemonset/kube-proxy');
  await expect.poll(() => readTags('kube-dns')).toEqual(['v1.12.1']);
  expect(await readTags('kube-proxy')).toEqual([`v${NEW}`]);
  const request = [
    'exec',
    'deployment/app',
    '--',
    'timeout',
    '5',
    'wget',
    '-qO-',
    'app.default.svc.cluster.local:8080',
  ];
  await expect.poll(() => cluster.kubectl(...request)).toMatch(/^app-/);
  const stored = await cluster.controlPlane().run('cat /var/lib/kwarm/control-plane/kubeadm-*.yaml');
  expect(new Set(stored.match(/kubernetesVersion: .*/g))).toEqual(new Set([`kubernetesVersion: v${NEW}`]));
  await cluster.validate();
});

test('neither an edit nor a rollback goes back to 1.33', async () => {
  const { exitCode, stderr } = await cluster.kwarm(['rollback', 'cluster', '--yes'], { reject: false });
  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringContaining('Kubernetes moves only forward'),
  });
  expect(await cluster.plan()).toEqual([]);
  expect(await readRefusal(OLD)).toContain('Kubernetes moves only forward');
});
