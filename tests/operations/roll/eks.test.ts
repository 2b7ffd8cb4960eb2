import * as scaling from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/client.js';
import { listInputs } from '../../aws/mock-cloud.js';
import { CALLER, guest, nodeName } from '../access/guest.js';

const CRITICAL = { priorityClassName: 'system-node-critical' };
const HOLD = {
  'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true',
  'kwarm/owns-scale-down-disabled': '2000-01-01T00:00:00.000Z',
};

function serving() {
  const world = guest({ nodes: { live: ['1a'] } });
  world.addPod('app', '1a');
  return world;
}

test('a node is found by its provider id, drained, terminated, and its Node deleted', async () => {
  const world = serving();
  await world.roll();
  expect(world.log).toEqual(['grow to 2', 'evict app', '1a']);
  expect([...world.nodes.keys()]).toEqual(['foreign', 'new1a'].map(nodeName));
});

test("nothing is written on another's Node, not even to end another kwarm cluster's hold, and CoreDNS gets no budget", async () => {
  const world = serving();
  world.foreign.metadata.annotations = { ...HOLD };
  world.addPod('coredns', '1a', { labels: { 'k8s-app': 'kube-dns' } });
  await world.roll();
  expect(world.log).toContain('evict coredns');
  expect(world.written.filter((path) => /foreign|budgets/.test(path))).toEqual([]);
  expect(world.nodes.get(nodeName('new1a')).metadata.annotations).toEqual({});
});

test('a roll with nothing to replace ends the holds that a killed command has left', async () => {
  const world = guest({ nodes: { live: ['1a'], launches: 1 } });
  const { metadata } = world.nodes.get(nodeName('1a'));
  metadata.annotations = { ...HOLD };
  await world.roll();
  expect({ log: world.log, annotations: metadata.annotations }).toEqual({ log: [], annotations: {} });
});

test('a foreign node that is down, and pods that are broken anyway, hold up no roll', async () => {
  const world = serving();
  world.foreign.status.conditions = [];
  const addBroken = (id) => {
    world.addPod(`logs-${id}`, id, { ...CRITICAL, kind: 'DaemonSet', owner: 'logs', isReady: false });
    world.addPod(`metrics-${id}`, id, { ...CRITICAL, isReady: false });
  };
  addBroken('foreign');
  world.onJoin = addBroken;
  await world.roll();
  expect(world.live('nodes')).toEqual(['new1a']);
});

test('a critical DaemonSet that fails only on the new node stops the roll before any drain', async () => {
  const world = serving();
  const add = (id, isReady) => world.addPod(`cni-${id}`, id, { ...CRITICAL, kind: 'DaemonSet', owner: 'cni', isReady });
  add('foreign', true);
  world.onJoin = (id) => add(id, false);
  await expect(world.roll()).rejects.toThrow('Pod kube-system/cni-new1a');
  expect(world.log).toEqual(['grow to 2']);
});

test.each([
  ['may run there', {}, ['grow to 2', 'evict big', '1a']],
  ['must stay in its group', { nodeSelector: { pool: 'warm' } }, ['grow to 2', 'grow to 3', 'evict big', '1a']],
])('once the new node is full, a foreign one is room for a pod or not: it %s', async (_what, placement, log) => {
  const world = guest({ nodes: { live: ['1a'] } });
  world.groups.nodes.max = 5;
  const containers = [{ resources: { requests: { cpu: '1' } } }];
  world.addPod('big', '1a', { containers, ...placement });
  world.onJoin = (id) => id === 'new1a' && world.addPod('other', id, { containers });
  await world.roll();
  expect(world.log).toEqual(log);
});

test('a caller who may not evict is told so before anything changes', async () => {
  const world = serving();
  world.denied = ['eviction'];
  await expect(world.roll()).rejects.toThrow(new RegExp(`needs create pods/eviction.*${CALLER}.*--cloudonly`));
  expect({ log: world.log, written: world.written }).toEqual({ log: [], written: [] });
});

test('a caller who may only read is told so at once, also where only a parked instance is stale', async () => {
  const world = guest({ nodes: { warm: ['1a'] } });
  world.denied = ['nodes'];
  await expect(world.roll()).rejects.toThrow(/needs .*patch nodes/);
  expect(world.log).toEqual([]);
});

test('access that is lost in the middle of a drain costs no node', async () => {
  const world = serving();
  world.blocked = ['app'];
  world.onProgress = (message) => message.includes('budget') && (world.failure = new KubeError(401, 'Unauthorized'));
  await expect(world.roll()).rejects.toThrow('Unauthorized');
  expect(world.live('nodes')).toEqual(['1a', 'new1a']);
});

test('a refresh ends the drain hook of stopped instances that leave the pool, but not that of a node', async () => {
  const world = guest({ nodes: { warm: ['1a'] } });
  const leaving = { 'i-parked': 'Warmed:Terminating:Wait', 'i-node': 'Terminating:Wait' };
  // Only for the listings, since the fleet knows no hooks.
  world.autoScaling.on(scaling.DescribeWarmPoolCommand).callsFake(() => ({
    Instances: [
      ...world.groups.nodes.members.map(({ id, state, version }) => [id, state, version]),
      ...Object.entries(leaving),
    ].map(([InstanceId, LifecycleState, version = 2]) => ({
      InstanceId,
      LifecycleState,
      LaunchTemplate: { LaunchTemplateId: 'lt-1', Version: String(version) },
    })),
  }));
  world.autoScaling.on(scaling.DescribeAutoScalingInstancesCommand).callsFake(({ InstanceIds: [id] }) => ({
    AutoScalingInstances: leaving[id] ? [{ AutoScalingGroupName: 'nodes', LifecycleState: leaving[id] }] : [],
  }));
  world.autoScaling
    .on(scaling.CompleteLifecycleActionCommand)
    .callsFake(({ InstanceId }) => delete leaving[InstanceId]);
  await world.roll();
  expect(listInputs(world.autoScaling, scaling.CompleteLifecycleActionCommand)).toEqual([
    {
      AutoScalingGroupName: 'nodes',
      LifecycleHookName: 'kwarm-drain',
      InstanceId: 'i-parked',
      LifecycleActionResult: 'CONTINUE',
    },
  ]);
});
