import { afterAll, beforeEach, expect, test } from 'vitest';
import { workloadImage } from '../../content/images.js';
import { EKS_REGISTRY } from '../../eks/add-ons.js';
import { labForSuite } from '../../suite.js';
import { Pods } from '../lifecycle/pods.js';
import { Service } from '../safety/service.js';
import { DISRUPTION, EksCluster, SOON } from './eks-cluster.js';
import { takeSnapshot } from './snapshot.js';

const DAEMONS = 'systemctl show --property=InvocationID containerd.service kubelet.service kwarm-agent.service';
const QUICKLY = ['--post-drain-delay=0s', '--drain-timeout=90s', '--validation-timeout=90s'];

// The cases follow one group through its life, in order. From the third on, a client requests its Service throughout.
const lab = await labForSuite();
const cluster = new EksCluster(lab, await lab.startEks('prod'));
const [APP_1, APP_2] = [1, 2].map((tag) => `${lab.registry.host}/app:${tag}`);
const REGISTRIES = [lab.registry.host, EKS_REGISTRY];
const service = new Service(cluster, APP_1);
const { nodes } = cluster.groups;
const serving = () => cluster.inState('InService');
const servingIds = () => serving().map(({ id }) => id);
let before;

beforeEach(({ onTestFailed }) => onTestFailed(() => cluster.explain()));
afterAll(() => service.stopClient());

/** Runs `act`, and checks that it had each of the Service's pods on the instance evicted, and that no request failed. */
async function expectDrain(instance, act) {
  const pods = (await service.placements())
    .filter((each) => each.startsWith(instance.dnsName))
    .map((each) => each.split(' ')[1]);
  expect(pods).not.toEqual([]);
  const lines = await new Pods(cluster).watch(`{.metadata.name} ${DISRUPTION}`, 'pods', '--selector=app=app');
  await act();
  const findReason = (pod) =>
    lines.map((line) => line.split(' ')).find(([name, reason]) => name === pod && reason)?.[1];
  await service.rolledOut();
  expect({ reasons: pods.map(findReason), failures: await service.failures() }).toEqual({
    reasons: pods.map(() => 'EvictionByEvictionAPI'),
    failures: [],
  });
}

/** Scales out to two, and gives the instance that came from the pool. */
async function scaleOut() {
  const instance = await cluster.parked();
  await cluster.scale(2);
  await cluster.joined(instance);
  await instance.reaches('InService', { seconds: 30 });
  return instance;
}

test('a cold launch joins, with its labels, while the pool warms', async () => {
  await cluster.addOthersResources();
  before = await takeSnapshot(lab, cluster);
  const warmPool = { minSize: 1, maxSize: 1, enableLifecycleHook: true, additionalImages: [APP_1] };
  Object.assign(nodes, { minSize: 1, maxSize: 2, nodeLabels: { 'example.com/team': 'shop' }, warmPool });
  await cluster.apply();
  const instance = await lab.launched(cluster.groupName());
  const { metadata } = await cluster.joined(instance);
  await instance.reaches('InService', { seconds: 30 });
  expect(instance.lifecycleStates[0]).toBe('Pending');
  expect(metadata).toMatchObject({
    name: instance.dnsName,
    labels: { ...nodes.nodeLabels, 'kwarm/instance-group': 'nodes' },
  });
  await cluster.parked();
});

test('a node joins again after a reboot, and runs pods', async () => {
  const [instance] = serving();
  const { bootID } = (await cluster.findNode(instance)).status.nodeInfo;
  await instance.reboot();
  await cluster.joined(instance, ({ status }) => status.nodeInfo.bootID !== bootID);
  await service.deploy();
  expect(await service.nodes()).toEqual([instance.dnsName]);
  await service.startClient(cluster.systemNode);
});

test('a new tag refreshes the pool, replaces no serving node, and runs on the next one with no registry request', async () => {
  const [[instance], outdated] = [serving(), await cluster.parked()];
  const [daemons, placements] = [await instance.run(DAEMONS), await service.placements()];
  await lab.push(APP_2, await workloadImage({ seed: APP_2 }));
  nodes.warmPool.additionalImages = [APP_2];
  const { impact } = await cluster.json('update', 'cluster', '-f', await cluster.write(), '--yes');
  expect(impact).toMatchObject([{ group: 'nodes', serving: 'none', parked: 'refresh' }]);
  await cluster.kwarm(['rolling-update', 'warmpool', '--yes']);

  const fresh = await cluster.parked();
  expect(fresh.id).not.toBe(outdated.id);
  expect({
    pools: await cluster.json('get', 'warmpools'),
    stale: (await cluster.json('rolling-update', 'cluster')).instances,
    plan: await cluster.plan(),
    serving: servingIds(),
    daemons: await instance.run(DAEMONS),
    placements: await service.placements(),
  }).toMatchObject({
    pools: [{ ready: 1, outdated: 0 }],
    stale: [],
    plan: [],
    serving: [instance.id],
    daemons,
    placements,
  });

  const asked = await cluster.registryRequests(fresh, REGISTRIES);
  await scaleOut();
  await cluster.runPod('second', APP_2, fresh);
  await cluster.kubectl('delete', 'pod', 'second', '--wait=false');
  expect(await cluster.registryRequests(fresh, REGISTRIES)).toEqual(asked);
});

test('on a scale-in the node drains itself, and holds the termination for as long as a budget forbids that', async () => {
  const [instance] = serving();
  const hookCalls = () =>
    lab.calls
      .filter(
        ({ caller, params, error }) => caller === instance.id && params.LifecycleHookName === 'kwarm-drain' && !error,
      )
      .map(({ params }) => params.LifecycleActionResult ?? 'heartbeat');
  await service.budget(2);
  await expectDrain(instance, async () => {
    const placements = await service.placements();
    await cluster.scale(1);
    await expect.poll(async () => (await cluster.findNode(instance)).spec.unschedulable, SOON).toBe(true);
    await expect
      .poll(() => cluster.kubectl('get', 'events', '--field-selector=reason=DrainBlocked'), SOON)
      .toContain('budget app');
    expect({ state: instance.lifecycleStates.at(-1), placements: await service.placements() }).toEqual({
      state: 'Terminating:Wait',
      placements,
    });
    await service.budget(1);
    await instance.reaches('Terminated', { seconds: 60 });
  });
  expect(hookCalls().at(-1)).toBe('CONTINUE');
});

test("`validate cluster` finds the group and its pool ready, and leaves the other group's node out", async () => {
  await cluster.parked();
  expect(await cluster.json('validate', 'cluster', '--pools', '--wait=1m')).toMatchObject({
    ready: true,
    groups: [{ name: 'nodes', instances: 1, ready: 1 }],
  });
});

test('a new instance type rolls under the budget with no failed request', async () => {
  const [old] = serving();
  nodes.machineType = 't3.large';
  await cluster.apply();
  await expectDrain(old, () => cluster.kwarm(['rolling-update', 'cluster', '--yes', '--node-interval=0s', ...QUICKLY]));
  await cluster.parked();
  const { members } = lab.cloud.groups.get(cluster.groupName());
  expect(members.filter(({ state }) => !state.includes('Terminat')).map(({ type }) => type)).toEqual([
    't3.large',
    't3.large',
  ]);
  expect({ stale: (await cluster.json('rolling-update', 'cluster')).instances, plan: await cluster.plan() }).toEqual({
    stale: [],
    plan: [],
  });
});

test('`delete instance` drains a node and replaces it', async () => {
  const [old] = serving();
  await expectDrain(old, () => cluster.kwarm(['delete', 'instance', old.id, '--yes', ...QUICKLY]));
  await old.reaches('Terminated', { seconds: 60 });
  expect(serving()).toHaveLength(1);
});

test('a Spot notice makes the node drain itself', async () => {
  const [instance] = serving();
  const other = await scaleOut();
  await expectDrain(instance, async () => {
    const time = new Date(Date.now() + 120_000).toISOString();
    instance.setMetadata('meta-data/spot/instance-action', JSON.stringify({ action: 'terminate', time }));
    await expect.poll(() => service.nodes(), SOON).toEqual([other.dnsName]);
  });
});

test('`delete cluster` drains the nodes with no failed request, and leaves the account and the cluster as they were', async () => {
  const system = cluster.systemNode.dnsName;
  await cluster.kubectl('taint', 'node', system, 'dedicated-');
  await expectDrain(serving().at(-1), () => cluster.delete());
  service.stopClient();
  await cluster.kubectl('delete', 'deployment/app', 'service/app', 'pdb/app', 'pod/client');
  await cluster.kubectl('taint', 'node', system, 'dedicated=system:NoSchedule');
  await expect.poll(() => takeSnapshot(lab, cluster), SOON).toEqual(before);
});

test('no instance was denied a call', () => {
  expect(cluster.deniedCalls()).toEqual([]);
});
