import * as scaling from '@aws-sdk/client-auto-scaling';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withEmptyCache } from '../../../src/aws/cloud.js';
import { KubeError } from '../../../src/kube/client.js';
import * as connection from '../../../src/operations/connect.js';
import { planDeletion } from '../../../src/operations/delete/delete.js';
import { planRestore } from '../../../src/operations/etcd/restore.js';
import { openCluster } from '../../../src/operations/options.js';
import { fakeS3 } from '../../aws/fake-s3.js';
import { listCalls, listInputs } from '../../aws/mock-cloud.js';
import { APPLIED, guest, nodeName } from '../access/guest.js';

/** Its name is the EKS cluster's too, and its manifests are not valid. Its Cloud has no client for load balancers. */
async function applied(groups = { nodes: { live: ['1a', '2a'], warm: ['3a'] } }) {
  const world = guest(groups);
  for (const id of world.live('nodes')) world.addPod(`app-${id}`, id);
  world.groups.nodes.max = 8;
  fakeS3();
  const options = { name: 'prod', state: 's3://state', readLag: 0 };
  const state = await openCluster(options);
  await state.create([{ kind: 'Cluster' }]);
  await state.update((record) => ({ ...record, applied: APPLIED }));
  const spy = vi.spyOn(connection, 'connect').mockImplementation(async () => ({ cloud: withEmptyCache(world.cloud) }));
  onTestFinished(() => spy.mockRestore());
  world.cloud.configBase.read = async () => undefined;
  world.autoScaling.on(scaling.DeleteWarmPoolCommand).callsFake(({ AutoScalingGroupName: name }) => {
    world.groups[name].pool = 0;
    world.note('delete pool');
  });
  world.autoScaling.on(scaling.DeleteAutoScalingGroupCommand).callsFake(({ AutoScalingGroupName: name }) => {
    world.note(`delete group with ${world.live(name).length} nodes`);
    delete world.groups[name];
    world.autoScaling.on(scaling.DescribeAutoScalingGroupsCommand).resolves({});
  });
  const plan = (more = {}) => planDeletion({ ...options, ...more });
  const remove = async (drain = {}) => (await plan({ drain })).apply({ mirror: { removeCopy: async () => {} } });
  const describeGroup = () => {
    const { max, pool, fields } = world.groups.nodes;
    return { max, pool, suspended: (fields.SuspendedProcesses ?? []).map(({ ProcessName }) => ProcessName) };
  };
  return Object.assign(world, { options, state, plan, deleteCluster: remove, describeGroup });
}

const UNTOUCHED = { max: 8, pool: 1, suspended: [] };
const UNDRAINED = ['delete pool', 'delete group with 2 nodes'];

test('every node is drained before the first is terminated, and only their Nodes are deleted', async () => {
  const world = await applied();
  await world.deleteCluster();
  expect(world.log).toEqual(['evict app-1a', 'evict app-2a', '1a', '2a', 'delete pool', 'delete group with 0 nodes']);
  expect([...world.nodes.keys()]).toEqual([nodeName('foreign')]);
  expect(world.written.filter((path) => path.includes('foreign'))).toEqual([]);
  expect(await world.state.find()).toBeUndefined();
});

test('no network, load balancer, volume or snapshot is even looked for, also with --delete-data', async () => {
  const world = await applied();
  const plan = await world.plan({ deleteData: true });
  expect(plan.notices).toContainEqual(expect.stringContaining('--delete-data has no effect'));
  expect(plan.changes.map(({ kind }) => kind).sort()).toEqual(['AutoscalingGroup', 'Instance', 'Instance', 'WarmPool']);
  await plan.apply({ mirror: { removeCopy: async () => {} } });
  expect(listCalls(world.ec2).filter((call) => !/Instances$|LaunchTemplate|KeyPairs/.test(call))).toEqual([]);
});

test('during the drain neither the autoscaler nor the pool can launch', async () => {
  const world = await applied();
  let during;
  world.after = () => (during ??= world.describeGroup());
  await world.deleteCluster();
  expect(during).toEqual({ max: 2, pool: 1, suspended: ['Launch'] });
});

test('a budget that cannot be met leaves the nodes, the sizes and the pool as they were, and a rerun finishes', async () => {
  const world = await applied();
  world.blocked = ['app-2a'];
  await expect(world.deleteCluster({ drainTimeout: 9000 })).rejects.toThrow(
    /budget.*\nThe deletion has stopped.*--cloudonly/s,
  );
  expect({ log: world.log, group: world.describeGroup() }).toEqual({ log: ['evict app-1a'], group: UNTOUCHED });
  for (const { spec, metadata } of world.nodes.values())
    expect([spec.unschedulable, metadata.annotations ?? {}]).toEqual([undefined, {}]);
  world.blocked = [];
  await world.deleteCluster();
  expect(world.log.at(-1)).toBe('delete group with 0 nodes');
});

test('a failure does not resume launches that the user had suspended', async () => {
  const world = await applied({ nodes: { live: ['1a'], SuspendedProcesses: [{ ProcessName: 'Launch' }] } });
  world.blocked = ['app-1a'];
  await expect(world.deleteCluster({ drainTimeout: 9000 })).rejects.toThrow('budget');
  expect(listInputs(world.autoScaling, scaling.ResumeProcessesCommand)).toEqual([]);
});

test.each([
  ['an API that is out of reach', { failure: new Error('cannot reach the API') }, 'cannot reach the API'],
  ['a caller without an access entry', { failure: new KubeError(401, 'Unauthorized') }, 'Unauthorized'],
  ['a caller who may not evict', { denied: ['eviction'] }, 'create pods/eviction'],
])('%s changes nothing, until --cloudonly is passed', async (_what, fault, cause) => {
  const world = Object.assign(await applied(), fault);
  await expect(world.deleteCluster()).rejects.toThrow(new RegExp(`${cause}.*--cloudonly`, 's'));
  expect(listCalls(world.autoScaling).filter((call) => !call.startsWith('Describe'))).toEqual([]);
  await world.deleteCluster({ cloudOnly: true });
  expect({ log: world.log, written: world.written }).toEqual({ log: UNDRAINED, written: [] });
});

test('groups without nodes are deleted without any access to the API', async () => {
  const world = Object.assign(await applied({ nodes: { warm: ['3a'] } }), { failure: new Error('unreachable') });
  await world.deleteCluster();
  expect(world.log).toEqual(['delete pool', 'delete group with 0 nodes']);
});

test.each([
  ['is gone', () => undefined],
  ['is being deleted', (eks) => ({ ...eks, status: 'DELETING' })],
])('the groups are deleted when the EKS cluster %s', async (_what, change) => {
  const world = await applied();
  world.eks = change(world.eks);
  expect((await world.plan()).notices).toContain('2 nodes are terminated without a drain.');
  await world.deleteCluster();
  expect({ log: world.log, record: await world.state.find() }).toEqual({ log: UNDRAINED, record: undefined });
});

test('a node that is draining itself after a scale-in is waited for', async () => {
  const world = await applied({ nodes: { live: ['1a'] } });
  Object.assign(world.member('1a'), { state: 'Terminating:Wait' });
  world.groups.nodes.desired = 0;
  const { clock } = world.cloud;
  const sleep = (...call) => (world.member('1a') && world.remove('1a', false), clock.sleep(...call));
  world.cloud.clock = { ...clock, sleep };
  await world.deleteCluster();
  expect(world.log).toEqual(['1a', 'delete group with 0 nodes']);
  expect([...world.nodes.keys()]).toEqual([nodeName('foreign')]);
});

test("restore etcd says that the control plane is not kwarm's", async () => {
  await expect(planRestore((await applied()).options)).rejects.toThrow('kwarm does not run the control plane of prod');
});
