import { DescribeLifecycleHooksCommand } from '@aws-sdk/client-auto-scaling';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LAUNCH_HOOK, TAGS } from '../../../src/api/names.js';
import { withEmptyCache } from '../../../src/aws/cloud.js';
import { KubeError } from '../../../src/kube/client.js';
import { refreshWarmPools } from '../../../src/library/index.js';
import * as apiAccess from '../../../src/operations/access/api-access.js';
import * as kubernetesApi from '../../../src/operations/access/kubernetes-api.js';
import * as inspect from '../../../src/operations/pools/inspect.js';
import { listInstances } from '../../../src/operations/pools/instances.js';
import { checkPools } from '../../../src/operations/pools/status.js';
import * as pool from '../../../src/operations/roll/pool.js';
import { planPoolRoll } from '../../../src/operations/roll/warm-pools.js';
import { AWS_NODE, NODE, workload } from '../../kube/eks-workloads.js';
import { patientClock, virtualClock } from '../../virtual-clock.js';
import { holding, mockPools, published } from '../pools/mock-pools.js';
import { rolling } from './rolling.js';

const [DAEMON_SETS, DEPLOYMENTS] = ['/apis/apps/v1/daemonsets', '/apis/apps/v1/namespaces/a/deployments'];
const FOLLOWING = published([], {
  daemonSetsFor: NODE,
  imagesFrom: [{ namespace: 'a', matchLabels: {} }],
  keepPrevious: 1,
});
const STORED = {
  daemonSetImages: ['cni-init:1', 'cni:1'].map((name) => ({ name, workloads: ['DaemonSet kube-system/aws-node'] })),
  images: [{ name: 'chat:1', workloads: ['Deployment a/chat'] }],
};
const READY = { ...holding('cni-init:1', 'cni:1', 'chat:1'), ec2: { Tags: [{ Key: TAGS.group, Value: 'gpu' }] } };

const following = (more = {}) => ({ size: 1, content: FOLLOWING, workloads: STORED, instances: [READY], ...more });

/** The cluster runs aws-node, and `chat:1`. What the CLI writes is read back. */
function mockCluster(pools = { gpu: following() }) {
  onTestFinished(() => vi.restoreAllMocks());
  const { cloud, autoScaling, s3 } = mockPools(pools);
  cloud.clock = patientClock(5000);
  const applied = { kind: 'eks', kwarmVersion: '0.1.0' };
  const [written, notices] = [[], []];
  const lists = { [DAEMON_SETS]: [AWS_NODE], [DEPLOYMENTS]: [workload('a', 'chat', 'chat:1')] };
  const list = vi.fn(async (path) => lists[path] ?? []);
  autoScaling.on(DescribeLifecycleHooksCommand).resolves({ LifecycleHooks: [{ LifecycleHookName: LAUNCH_HOOK }] });
  s3.on(PutObjectCommand).callsFake(({ Key, Body }) => {
    const [, group] = /workloads\/(\w+)\.json$/.exec(Key);
    written.push(group);
    pools[group].workloads = JSON.parse(Body);
    return {};
  });
  vi.spyOn(inspect, 'connectToInspect').mockImplementation(async () => ({ cloud: withEmptyCache(cloud), applied }));
  const findApi = vi.spyOn(apiAccess, 'findApi').mockResolvedValue({ hint: 'its endpoint is private' });
  vi.spyOn(kubernetesApi, 'createAdminClient').mockReturnValue({ list });
  const refresh = vi.spyOn(pool, 'refreshPool').mockImplementation(async (_, { name }) => {
    written.push(`refresh ${name}`);
    return [];
  });
  const onEvent = ({ type, message }) => type === 'notice' && notices.push(message);
  const plan = (more = {}) => planPoolRoll({ onEvent, ...more });
  return { cloud, pools, lists, list, findApi, refresh, written, notices, plan };
}

test('a plan shows what a new tag would refresh, and writes nothing', async () => {
  const { lists, plan, written, notices } = mockCluster();
  expect({ instances: (await plan()).instances, notices }).toEqual({ instances: [], notices: [] });
  lists[DEPLOYMENTS] = [workload('a', 'chat', 'chat:2')];
  expect((await plan()).instances).toMatchObject([{ id: 'i-a0', reason: 'outdated: it lacks chat:2' }]);
  expect({ written, notices }).toEqual({ written: [], notices: [expect.stringContaining('not published yet')] });
});

test("the library's dry run goes by the workloads too", async () => {
  const { lists, written } = mockCluster();
  lists[DEPLOYMENTS] = [workload('a', 'chat', 'chat:2')];
  const { instances } = await refreshWarmPools({ dryRun: true });
  expect({ instances, written }).toMatchObject({ instances: [{ reason: 'outdated: it lacks chat:2' }], written: [] });
});

test('a roll publishes before it refreshes, keeps the earlier tag, and then has no more to publish', async () => {
  const { lists, plan, pools, written } = mockCluster();
  lists[DEPLOYMENTS] = [workload('a', 'chat', 'chat:2')];
  await (await plan({ lock: {} })).apply();
  await (await plan({ lock: {} })).apply();
  expect(written).toEqual(['gpu', 'refresh gpu', 'refresh gpu']);
  expect(pools.gpu.workloads).toMatchObject({ images: [{ name: 'chat:2' }], previousImages: ['chat:1'] });
});

test('a tag that no instance ever held displaces no earlier one that is held', async () => {
  const { lists, plan, pools } = mockCluster();
  for (const image of ['chat:typo', 'chat:2']) {
    lists[DEPLOYMENTS] = [workload('a', 'chat', image)];
    await (await plan({ lock: {} })).apply();
  }
  expect(pools.gpu.workloads.previousImages).toEqual(['chat:1']);
});

test('DaemonSets of other nodes, and images of the machine image, add nothing', async () => {
  const { lists, plan, written } = mockCluster();
  lists[DAEMON_SETS].push(
    workload('a', 'windows', 'windows:1', { nodeSelector: { 'kubernetes.io/os': 'windows' } }),
    workload('a', 'idle', 'localhost/kubernetes/pause:latest'),
  );
  lists[DEPLOYMENTS].push(workload('a', 'room', 'localhost/kubernetes/pause'));
  await (await plan({ lock: {} })).apply();
  expect(written).toEqual(['refresh gpu']);
});

test('groups share each list, and only the named ones are published', async () => {
  const unread = () => following({ workloads: undefined, instances: [] });
  const { list, plan, written } = mockCluster({ cpu: unread(), gpu: unread() });
  await plan();
  expect(list).toHaveBeenCalledTimes(5);
  await (await plan({ lock: {}, groups: ['gpu'] })).apply();
  expect(written).toEqual(['gpu', 'refresh gpu']);
});

test('a damaged document is written again', async () => {
  const { plan, pools } = mockCluster({ gpu: following({ workloads: { images: 1 } }) });
  const pending = await plan({ lock: {} });
  await pending.apply();
  expect({ instances: pending.instances, stored: pools.gpu.workloads }).toMatchObject({
    instances: [],
    stored: STORED,
  });
});

test('where any list is refused, there is one notice, and the pools are refreshed to what was published', async () => {
  const { list, plan, written, notices } = mockCluster({ cpu: following(), gpu: following() });
  list.mockImplementation(async (path) =>
    path === DEPLOYMENTS ? Promise.reject(new KubeError(403, 'forbidden')) : [],
  );
  await (await plan({ lock: {} })).apply();
  expect({ written, notices }).toEqual({
    written: ['refresh cpu', 'refresh gpu'],
    notices: [expect.stringMatching(/stay as they are for cpu, gpu, .*: forbidden\. .*rolling-update warmpool --yes/)],
  });
});

test('an API that never answers is given up, with what is known of its endpoint', async () => {
  const { cloud, list, plan, notices } = mockCluster();
  cloud.clock = virtualClock();
  list.mockImplementation(() => new Promise(() => {}));
  expect((await plan()).instances).toEqual([]);
  expect(notices).toEqual([expect.stringContaining('did not answer within 5 s; its endpoint is private')]);
});

test('an interrupt is not taken for a lack of access', async () => {
  const { cloud, list, plan } = mockCluster();
  const interrupt = new AbortController();
  cloud.signal = interrupt.signal;
  list.mockImplementation(() => new Promise(() => interrupt.abort(new Error('interrupted'))));
  await expect(plan()).rejects.toThrow('interrupted');
});

test('where a controller publishes the images, the API is not asked', async () => {
  const content = published([], { imagesFrom: [{ namespace: 'a', matchLabels: {} }] });
  const { plan, findApi, written } = mockCluster({ gpu: following({ content }) });
  await (await plan({ lock: {} })).apply();
  expect({ written, connections: findApi.mock.calls }).toEqual({ written: ['refresh gpu'], connections: [] });
});

test("a DaemonSet's image that cannot be pulled leaves the pool ready, and is its last error", async () => {
  const imageFailures = [{ image: 'cni:1', reason: 'the image was not found', at: 1 }];
  const instance = { report: { ...holding('cni-init:1', 'chat:1').report, imageFailures } };
  const { cloud, plan } = mockCluster({ gpu: following({ instances: [instance] }) });
  expect((await plan()).instances).toEqual([]);
  expect(await checkPools(cloud)).toMatchObject([
    { status: { ready: 1, lastError: 'DaemonSet kube-system/aws-node: cni:1 is left out: the image was not found' } },
  ]);
});

test("an instance that lacks a DaemonSet's image is outdated, and the advice is a command", async () => {
  const { cloud } = mockCluster({ gpu: following({ instances: [holding('cni:1', 'chat:1')] }) });
  expect(await listInstances(cloud)).toMatchObject([{ status: 'Outdated', imagesPulled: 2, imagesWanted: 3 }]);
  expect(await checkPools(cloud)).toMatchObject([
    { problem: 'has 0 of 1 instances ready, 1 outdated; run `kwarm rolling-update warmpool --yes`.' },
  ]);
});

test('a pool whose workloads have never been read says so, and is ready without them', async () => {
  const { cloud } = mockCluster({ gpu: following({ workloads: undefined }) });
  expect(await checkPools(cloud)).toMatchObject([
    { status: { ready: 1, lastError: expect.stringContaining('have never been read') } },
  ]);
});

test.for([
  ['publishes them too', {}, true],
  ['leaves them alone under --cloudonly', { settings: { cloudOnly: true } }, false],
])('a roll of the cluster %s', async ([, flags, isPublished]) => {
  const world = rolling([]);
  world.cloud.clock = patientClock(5000);
  world.objects.set('warmpools/content/gpu.yaml', { text: FOLLOWING });
  const pending = await world.plan(flags);
  expect(world.objects.has('warmpools/workloads/gpu.json')).toBe(false);
  await pending.apply();
  expect(world.objects.has('warmpools/workloads/gpu.json')).toBe(isPublished);
});
