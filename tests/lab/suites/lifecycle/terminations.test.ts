import { expect, onTestFinished, test } from 'vitest';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { Pods } from './pods.js';

const APP = 'example.com/app:1';
const TRUE_CONDITIONS = '{.status.conditions[?(@.status=="True")].type}';

// The cases follow one cluster through its life, in order. `nodes` reuses its one instance, and `plain` has no pool.
const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'ends.lab.test');
const pods = new Pods(cluster, `${lab.registry.host}/mirror/example.com-app:1`);
const newest = (group) => lab.instances(cluster.groupName(group)).at(-1);
const soon = (what, probe, seconds = 60) => until(what, probe, { every: 1000, seconds });
const findNode = async ({ id }) => (await cluster.get('nodes')).items.find(({ metadata }) => metadata.name === id);
const findCondition = (node, wanted) => node?.status.conditions?.find(({ type }) => type === wanted) ?? {};
const listTaintKeys = (node) => (node.spec.taints ?? []).map(({ key }) => key);
const listEvents = async (selector) => (await cluster.get('events', `--field-selector=${selector}`)).items;

/** What the controller has got Auto Scaling to accept about an instance's terminating hook. */
function hookCalls({ id }) {
  return lab.calls
    .filter(({ params, error }) => !error && params?.InstanceId === id && params.LifecycleHookName === 'kwarm-drain')
    .map(({ params }) => params.LifecycleActionResult ?? 'heartbeat');
}

function nodeWhen(instance, type, status = 'True', seconds = undefined) {
  const probe = async () => {
    const node = await findNode(instance);
    return findCondition(node, type).status === status && node;
  };
  return soon(`${type} to be ${status} on ${instance.id}`, probe, seconds);
}

function open(instance) {
  const probe = async () => {
    const node = await findNode(instance);
    return findCondition(node, 'Ready').status === 'True' && listTaintKeys(node).length === 0 && node;
  };
  return soon(`${instance.id} to be Ready, with no taint`, probe, 120);
}

test('scheduled maintenance is announced, drains the node when it is near, and is called off afterwards', async () => {
  cluster.content.images[APP] = await workloadImage({ seed: APP });
  cluster.groups.plain = { ...cluster.groups.nodes };
  cluster.groups.nodes.warmPool = { enableLifecycleHook: true, reuseOnScaleIn: true, additionalImages: [APP] };
  await cluster.up();
  await newest('nodes').reaches('Warmed:Stopped');
  await Promise.all([cluster.scale(1), cluster.scale(1, 'plain')]);
  const instance = newest('nodes');
  await open(instance);
  await pods.deployment('patched', instance);
  const schedule = (hours, State) => {
    const NotBefore = new Date(Date.now() + hours * 3_600_000).toUTCString().slice(5);
    instance.setMetadata(
      'meta-data/events/maintenance/scheduled',
      JSON.stringify([{ Code: 'system-reboot', NotBefore, State }]),
    );
  };

  schedule(48, 'active');
  expect((await nodeWhen(instance, 'MaintenancePlanned')).spec.unschedulable).toBeUndefined();
  schedule(0.1, 'active');
  expect(findCondition(await nodeWhen(instance, 'Drained'), 'Drained').reason).toBe('KwarmMaintenanceDue');
  await pods.running('patched', cluster.controlPlane());
  schedule(-1, 'completed');
  await nodeWhen(instance, 'Drained', 'False');
  await open(instance);
}, 400_000);

test('a reused instance drains, gives up its Node and credentials, parks, and joins clean with its images', async () => {
  const instance = newest('nodes');
  await pods.deployment('moved', instance);
  const [daemon, before] = [await pods.daemonSet('daemon', instance), await findNode(instance)];
  const letPark = lab.hold(cluster.groupName(), 'Warmed:Pending:Proceed');
  await cluster.scale(0);
  await instance.reaches('Warmed:Pending:Proceed');
  expect({ lastHookCall: hookCalls(instance).at(-1), node: await findNode(instance) }).toEqual({
    lastHookCall: 'CONTINUE',
    node: undefined,
  });
  await soon('the agent to leave', async () => (await instance.journal('kwarm-agent.service')).includes('Left the'));
  const left =
    'ctr -n k8s.io containers list --quiet; ls -d /var/lib/kubelet/{pki,pods} /etc/cni/net.d/* 2>/dev/null || true';
  expect(await instance.run(left)).toBe('');
  await pods.running('moved', cluster.controlPlane());
  letPark();
  await instance.reaches('Warmed:Stopped');

  const pulled = lab.registry.requests.length;
  await cluster.scale(1);
  await instance.reaches('InService');
  const after = await open(instance);
  expect(lab.instances(cluster.groupName())).toHaveLength(1);
  expect(after.metadata.uid).not.toBe(before.metadata.uid);
  expect(JSON.stringify(after)).not.toMatch(/Maintenance|Drain|Kwarm[A-Z]\w*Notice|exclude-from|shutting-down/);
  expect((await pods.running('daemon', instance)).metadata.uid).not.toBe(daemon.metadata.uid);
  expect(lab.registry.requests.slice(pulled)).toEqual([]);
});

test('a graceful shutdown is published, and a DaemonSet that tolerates everything does not churn', async () => {
  const instance = newest('nodes');
  // It holds the shutdown up, long after the DaemonSet's pod has stopped.
  await pods.deployment('slow', instance, { lifecycle: { preStop: { sleep: { seconds: 12 } } } });
  const seen = await pods.watch('{.metadata.name} {.status.reason}', 'pods', '--selector=name=daemon');
  const signs = await pods.watch(TRUE_CONDITIONS, 'node', instance.id);
  const { bootID } = (await findNode(instance)).status.nodeInfo;
  await instance.run('systemctl reboot');
  await soon('the next boot', async () => (await findNode(instance)).status.nodeInfo.bootID !== bootID, 120);
  expect(signs.join()).toContain('GracefulNodeShutdownInProgress');
  await nodeWhen(instance, 'GracefulNodeShutdownInProgress', 'False');

  const { metadata } = await pods.running('daemon', instance);
  expect(new Set(seen.map((line) => line.split(' ')[0])).size, seen.join('\n')).toBe(2);
  const refusals = await listEvents(`involvedObject.name=${metadata.name},reason=FailedScheduling`);
  expect(refusals.map(({ message }) => message).join()).toContain('node is shutting down');
  await cluster.kubectl('delete', 'deployment', 'slow');
});

test('a Job on a powered-off node completes elsewhere, while a node that is merely cut off is left alone', async () => {
  const [off, cutOff] = [newest('plain'), newest('nodes')];
  await Promise.all([open(off), open(cutOff)]);
  const [, held] = await Promise.all([pods.job('lost', off), pods.job('held', cutOff)]);
  const cutAt = lab.calls.length;
  await cutOff.run('iptables -w -I OUTPUT -o ens5 -j DROP');
  onTestFinished(() => cutOff.run('iptables -w -D OUTPUT -o ens5 -j DROP'));
  await off.cutPower();
  await off.reaches('Terminated');
  expect(hookCalls(off)).toEqual(['CONTINUE']);

  await cluster.kubectl('wait', 'job/lost', '--for=condition=Complete', '--timeout=150s');
  await soon('the Node to go', async () => !(await findNode(off)));
  expect(await listEvents(`involvedObject.name=${off.id},reason=OutOfService`)).toHaveLength(1);

  await soon('the eviction', async () => (await pods.of('held'))[0].metadata.deletionTimestamp);
  const node = await nodeWhen(cutOff, 'Ready', 'Unknown');
  const asked = lab.calls.slice(cutAt).filter(({ action }) => action === 'DescribeInstances');
  expect(JSON.stringify(asked)).toContain(cutOff.id);
  expect(new Set(listTaintKeys(node))).toEqual(new Set(['node.kubernetes.io/unreachable']));
  expect((await pods.of('held')).map(({ metadata, status }) => [metadata.uid, status.phase])).toEqual([
    [held.metadata.uid, 'Running'],
  ]);
}, 300_000);

test('a scale-in drains first, and is held for as long as a budget forbids it', async () => {
  const instance = newest('plain');
  await open(instance);
  const pod = await pods.deployment('guarded', instance);
  await pods.budget('guarded', 1);
  const signs = await pods.watch(TRUE_CONDITIONS, 'node', instance.id);
  await cluster.scale(0, 'plain');
  const blocked = () => listEvents(`involvedObject.name=${instance.id},reason=DrainBlocked`).then(([first]) => first);
  expect((await soon('the budget to be named', blocked)).message).toMatch(/default\/guarded-.*budget guarded/);
  await soon('a heartbeat', () => hookCalls(instance).includes('heartbeat'));
  expect(instance.lifecycleStates.at(-1)).toBe('Terminating:Wait');
  expect((await pods.running('guarded', instance)).metadata.uid).toBe(pod.metadata.uid);

  await pods.budget('guarded', 0);
  await instance.reaches('Terminated');
  expect(hookCalls(instance).at(-1)).toBe('CONTINUE');
  const order = ['MaintenancePlanned', 'MaintenanceInProgress', 'DrainInProgress', 'Drained'];
  expect([...new Set(signs.join(' ').split(' '))].filter((type) => order.includes(type))).toEqual(order);
  await pods.running('guarded', cluster.controlPlane());
  await soon('the Node to go', async () => !(await findNode(instance)), 120);
});

test('a Spot notice drains the node', async () => {
  const instance = newest('nodes');
  await open(instance);
  await pods.deployment('interrupted', instance);
  const time = new Date(Date.now() + 120_000).toISOString();
  instance.setMetadata('meta-data/spot/instance-action', JSON.stringify({ action: 'terminate', time }));
  const node = await nodeWhen(instance, 'Drained');
  expect({ reason: findCondition(node, 'Drained').reason, unschedulable: node.spec.unschedulable }).toEqual({
    reason: 'KwarmSpotInterruption',
    unschedulable: true,
  });
  await pods.running('interrupted', cluster.controlPlane());
});
