import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';

const [APP, MODEL] = ['example.com/app:1', 'example.com/model:1'];
const QUICK = ['--node-interval=0', '--control-plane-interval=0', '--post-drain-delay=0', '--validate-count=1'];
const COST = 'controller.kubernetes.io/pod-deletion-cost';

// The cases follow one cluster through its life, in order.
const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'roll.lab.test');
const mirrored = (name) => `${lab.registry.host}/mirror/${name.replace('/', '-')}`;
const inState = (state, group = 'nodes') =>
  lab.instances(cluster.groupName(group)).filter(({ lifecycleStates }) => lifecycleStates.at(-1) === state);
const roll = (...flags) => cluster.kwarm(['rolling-update', 'cluster', '--yes', ...QUICK, ...flags], { reject: false });
const stale = async () =>
  JSON.parse((await cluster.kwarm(['rolling-update', 'cluster', '-o', 'json'])).stdout).instances;
const appPods = async () => (await cluster.get('pods', '--selector=app=app')).items;

async function expectSuccess(run) {
  const { exitCode, stderr } = await run;
  expect(exitCode, stderr).toBe(0);
}

async function expectSettled(ids = undefined) {
  expect(await stale()).toEqual([]);
  expect(await cluster.plan()).toEqual([]);
  const serving = inState('InService').map(({ id }) => id);
  expect(serving).toEqual(ids ?? [expect.any(String)]);
  const { items } = await cluster.get('nodes');
  expect(items.map(({ metadata }) => metadata.name).sort()).toEqual([cluster.controlPlane().id, ...serving].sort());
}

/** Gives the lines that a kubectl command prints, as they come, until the test ends. */
function follow(...args) {
  const running = execa('kubectl', ['--kubeconfig', cluster.kubeconfig, ...args], { reject: false });
  onTestFinished(() => void running.kill());
  const lines = [];
  createInterface({ input: running.stdout }).on('line', (line) => lines.push(line));
  return lines;
}

async function deploy() {
  const container = {
    name: 'app',
    image: mirrored(APP),
    readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1 },
    lifecycle: { preStop: { sleep: { seconds: 3 } } },
  };
  const [metadata, labels] = [{ name: 'app' }, { app: 'app' }];
  const items = [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } },
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: { minAvailable: 2, selector: { matchLabels: labels } },
    },
  ];
  await execa('kubectl', ['--kubeconfig', cluster.kubeconfig, 'apply', '-f', '-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
  await cluster.kubectl('rollout', 'status', 'deployment/app', '--timeout=120s');
}

test('a change of additionalImages makes no worker stale, a new label makes all, and the preview says why', async () => {
  for (const name of [APP, MODEL]) cluster.content.images[name] = await workloadImage({ seed: name });
  const warmPool = { minSize: 1, maxSize: 1, enableLifecycleHook: true, additionalImages: [APP] };
  Object.assign(cluster.groups.nodes, { minSize: 1, maxSize: 1, warmPool });
  await cluster.up();
  await deploy();
  await until('the pool', () => inState('Warmed:Stopped').length === 1);
  expect(await stale()).toEqual([]);

  warmPool.additionalImages.push(MODEL);
  await cluster.apply();
  expect(await stale()).toMatchObject([{ state: 'Warmed:Stopped', reason: expect.stringMatching(/^outdated: /) }]);

  cluster.groups.nodes.nodeLabels = { ...cluster.groups.nodes.nodeLabels, generation: 'second' };
  await cluster.apply();
  const reason = 'launched from template version 1, not 3 (node config)';
  expect((await stale()).map(({ state, reason }) => [state, reason]).sort()).toEqual([
    ['InService', reason],
    ['Warmed:Stopped', reason],
  ]);
}, 400_000);

test("a budget that cannot be met stops the roll, and all but the user's own marks are cleared", async () => {
  const [old] = inState('InService');
  const [own] = await appPods();
  await cluster.kubectl('annotate', 'pod', own.metadata.name, `${COST}=7`);
  const { exitCode, stderr } = await roll('--drain-timeout=3s');
  expect(stderr).toMatch(
    /not drained in time: pod default\/app-\S+ cannot be evicted: .*budget app needs 2 healthy pods/,
  );
  expect(exitCode).toBe(1);
  expect(await cluster.plan()).toEqual([]);

  const { metadata, spec, status } = await cluster.get('node', old.id);
  expect({ unschedulable: spec.unschedulable, taints: spec.taints }).toEqual({
    unschedulable: undefined,
    taints: undefined,
  });
  expect(JSON.stringify([metadata.labels, metadata.annotations])).not.toMatch(
    /exclude-from|kwarm\/owns-|scale-down-disabled/,
  );
  expect(status.conditions.filter(({ type, status }) => /Maintenance|Drain/.test(type) && status === 'True')).toEqual(
    [],
  );
  const pods = await appPods();
  expect(pods.map(({ spec }) => spec.nodeName)).toEqual([old.id, old.id]);
  expect(pods.map(({ metadata }) => metadata.annotations?.[COST]).sort()).toEqual(['7', undefined]);
});

test('a roll that is killed finishes on the next run, from the pool, in order, and with no failed request', async () => {
  const [old] = await appPods().then(([{ spec }]) => inState('InService').filter(({ id }) => id === spec.nodeName));
  await cluster.kubectl('patch', 'pdb', 'app', '--type=merge', '-p', '{"spec":{"minAvailable":1}}');
  await cluster.runPod('client', mirrored(APP), cluster.controlPlane());
  const url = `http://${(await cluster.get('service', 'app')).spec.clusterIP}:8080`;
  const requests = follow(
    'exec',
    'client',
    '--',
    'sh',
    '-c',
    `until [ -f /tmp/stop ]; do timeout 5 wget -qO- ${url} || echo failed; sleep 0.2; done`,
  );
  const healthy = follow('get', 'pdb', 'app', '--watch', '-o', 'jsonpath={.status.currentHealthy}{"\\n"}');
  const signs = follow(
    'get',
    'node',
    old.id,
    '--watch',
    '-o',
    'jsonpath={.status.conditions[?(@.status=="True")].type} cordon={.spec.unschedulable}{"\\n"}',
  );
  await until('the watchers', () => requests.length > 0 && healthy.length > 0 && signs.length > 0);

  const killed = roll();
  // Not during an eviction: one that is cut short uses up the budget for two minutes.
  await until('the cordon', () => signs.some((line) => line.includes('MaintenanceInProgress')));
  killed.kill('SIGKILL');
  await killed;
  await expectSuccess(roll());

  await expectSettled();
  await cluster.kubectl('exec', 'client', '--', 'touch', '/tmp/stop');
  const [fresh] = inState('InService');
  expect(fresh.lifecycleStates).toContain('Warmed:Stopped');
  expect(await fresh.run('ctr -n k8s.io images list --quiet')).toContain(mirrored(MODEL));
  expect(requests.filter((line) => !line.startsWith('app-'))).toEqual([]);
  expect(new Set(requests).size).toBe(4);
  expect(Math.min(...healthy.map(Number))).toBe(1);
  const order = ['MaintenancePlanned', 'cordon=true', 'MaintenanceInProgress', 'DrainInProgress', 'Drained'];
  const firstSeen = order.map((sign) => signs.findIndex((line) => line.includes(sign)));
  expect(firstSeen).toEqual([...new Set(firstSeen)].filter((index) => index > 0).sort((a, b) => a - b));
  const { items: events } = await cluster.get('events', `--field-selector=involvedObject.name=${old.id},source=kwarm`);
  // An empty node shuts down so fast that the controller may not see it happen.
  const others = ['GracefulNodeShutdownInProgress', 'WarmStart', 'ColdStart'];
  const reasons = events.map(({ reason }) => reason).filter((reason) => !others.includes(reason));
  expect(new Set(reasons)).toEqual(new Set(order.filter((sign) => !sign.includes('='))));
});

test('a broken containerd setting stops at the canary, and a rollback and a roll give a healthy cluster', async () => {
  const [old] = inState('InService');
  await until('the pool', () => inState('Warmed:Stopped').length === 1);
  cluster.groups.nodes.containerd = { configAdditions: { oom_score: 'not a number' } };
  await cluster.apply();
  const { exitCode, stderr } = await roll();
  expect(stderr).toMatch(/The pool of nodes was not refreshed. The new instance i-\w+ failed: .*containerd/);
  expect(inState('Warmed:Stopped')).toHaveLength(1);
  expect({ exitCode, inService: inState('InService').map(({ id }) => id) }).toEqual({
    exitCode: 1,
    inService: [old.id],
  });

  const revisions = async () => JSON.parse((await cluster.kwarm(['get', 'revisions', '-o', 'json'])).stdout);
  expect((await cluster.kwarm(['rollback', 'cluster'])).stdout).toContain('oom_score');
  expect(await revisions()).toHaveLength(4);
  await cluster.kwarm(['rollback', 'cluster', '--yes']);
  delete cluster.groups.nodes.containerd;
  expect((await revisions()).at(-1)).toMatchObject({ revision: 5, changed: ['InstanceGroup/nodes'] });
  await expectSuccess(roll());
  await expectSettled();
  await cluster.validate();
  await cluster.kubectl('rollout', 'status', 'deployment/app', '--timeout=60s');
});

test('a group at size zero with a stale pool rolls', async () => {
  cluster.groups.idle = { ...cluster.groups.nodes, minSize: 0, warmPool: { enableLifecycleHook: true } };
  await cluster.apply();
  const first = await lab.launched(cluster.groupName('idle'));
  await first.reaches('Warmed:Stopped');
  cluster.groups.idle.nodeLabels = { changed: 'yes' };
  await cluster.apply();
  await expectSuccess(roll('--instance-group=idle'));
  await first.reaches('Warmed:Terminated');
  expect(lab.instances(cluster.groupName('idle')).map(({ state }) => state)).toEqual(['terminated', 'stopped']);
});

test('delete instance refuses to lose a pod that has no controller, and then replaces the control plane', async () => {
  const [old, workers] = [cluster.controlPlane(), inState('InService').map(({ id }) => id)];
  const replace = (...flags) =>
    cluster.kwarm(['delete', 'instance', old.id, '--yes', '--post-drain-delay=0', ...flags], { reject: false });
  expect((await replace()).stderr).toContain('no controller would make again: default/client');
  expect(old.state).toBe('running');
  await expectSuccess(replace('--delete-unmanaged-pods'));
  expect(old.state).toBe('terminated');
  await expectSettled(workers);
  expect(await appPods()).toHaveLength(2);
});
