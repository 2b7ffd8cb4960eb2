import { S3Client } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withEmptyCache } from '../../../../src/aws/cloud.js';
import { listResources } from '../../../../src/aws/resources.js';
import { warmPoolWorkloads } from '../../../../src/aws/s3/pool-content.js';
import { S3Folder } from '../../../../src/clients/aws/s3-folder.js';
import { applyPlan } from '../../../../src/engine/apply.js';
import { planOffline } from '../../../../src/engine/offline-plan.js';
import { listChanges, makePlan } from '../../../../src/engine/plan.js';
import { readInventory } from '../../../../src/engine/resource.js';
import { UNKNOWN } from '../../../../src/engine/values.js';
import { KubeError } from '../../../../src/kube/client.js';
import * as kubernetesApi from '../../../../src/operations/access/kubernetes-api.js';
import { eksPlanner } from '../../../../src/operations/update/eks/planner.js';
import { observeWorkloads } from '../../../../src/operations/update/eks/workloads.js';
import { listImpactEntries } from '../../../../src/operations/update/impact/entries.js';
import { computeImpact } from '../../../../src/operations/update/impact/impact.js';
import { fakeS3 } from '../../../aws/fake-s3.js';
import { mockCloud } from '../../../aws/mock-cloud.js';
import { AWS_NODE, workload } from '../../../kube/eks-workloads.js';
import { buildEksContext, eksManifests } from '../../../model/eks/plans.js';
import { patientClock } from '../../../virtual-clock.js';

const [DAEMON_SETS, DEPLOYMENTS] = ['/apis/apps/v1/daemonsets', '/apis/apps/v1/namespaces/a/deployments'];
const KEY = 'bucket/c.io/warmpools/workloads/nodes.json';
const FOLLOWING = { warmPool: { imagesFrom: [{ namespace: 'a' }], keepPrevious: 1 } };

function buildContext(spec, described = {}) {
  return buildEksContext(eksManifests({}, { machineType: 'g5.xlarge', warmPool: {}, ...spec }), described);
}

/** The cluster runs aws-node and `chat:1`. `update` carries out only the part of its plan that concerns the documents. */
function mockCluster() {
  onTestFinished(() => vi.restoreAllMocks());
  const { cloud: mocked } = mockCloud();
  const { objects } = fakeS3();
  const configBase = new S3Folder(new S3Client({ region: 'us-east-1' }), 's3://bucket/c.io');
  const connected = { ...mocked, configBase, clock: patientClock(5000) };
  const lists = { [DAEMON_SETS]: [AWS_NODE], [DEPLOYMENTS]: [workload('a', 'chat', 'chat:1')] };
  const list = vi.fn(async (path) => lists[path] ?? []);
  vi.spyOn(kubernetesApi, 'createAdminClient').mockReturnValue({ list });
  let applied = [];

  async function update(spec = {}, described = {}) {
    const cloud = withEmptyCache(connected);
    const modelContext = buildContext(spec, described);
    const inventory = await readInventory([warmPoolWorkloads], cloud);
    const { workloads, notices } = await observeWorkloads({ modelContext, inventory }, cloud);
    const tasks = eksPlanner.model({ ...modelContext, facts: { ...modelContext.facts, workloads } });
    const whole = planOffline(tasks, applied);
    const documents = whole.tasks.flatMap(({ task }) =>
      task.resource === warmPoolWorkloads ? { ...task, after: [] } : [],
    );
    const plan = makePlan(documents, listResources('eks'), inventory);
    await applyPlan(plan, cloud);
    applied = tasks;
    const actions = listChanges(plan).map(({ action }) => action);
    return { whole, actions, notices, impact: listImpactEntries(computeImpact(whole)) };
  }
  const listImages = () => JSON.parse(objects.get(KEY)).daemonSetImages.map(({ name }) => name);
  return { objects, lists, list, update, listImages };
}

test("a first update publishes the DaemonSets' images before the group is made, and the next changes nothing", async () => {
  const { update, listImages } = mockCluster();
  const { whole, actions, notices } = await update();
  expect({ actions, notices, images: listImages() }).toEqual({
    actions: ['create'],
    notices: [],
    images: ['cni-init:1', 'cni:1'],
  });
  const listAncestors = ({ needs }) =>
    needs.flatMap((need) => [need.resource.kind, ...listAncestors(whole.tasks.find(({ task }) => task === need))]);
  const group = whole.tasks.find(({ task }) => task.resource.kind === 'AutoscalingGroup');
  expect(listAncestors(group)).toContain('WarmPoolWorkloads');
  expect(await update()).toMatchObject({ actions: [], impact: [] });
});

test("DaemonSets are matched against the group's labels, lasting taints, type and zone", async () => {
  const { update, lists, listImages } = mockCluster();
  const tolerations = [{ key: 'dedicated', operator: 'Exists' }];
  const selecting = (name, nodeSelector) => workload('a', name, `${name}:1`, { nodeSelector, tolerations });
  lists[DAEMON_SETS] = [
    selecting('labels', { team: 'ml', 'kwarm/instance-group': 'nodes' }),
    selecting('place', {
      'node.kubernetes.io/instance-type': 'g5g.xlarge',
      'topology.kubernetes.io/zone': 'us-east-1a',
    }),
    selecting('arm', { 'kubernetes.io/arch': 'arm64' }),
    selecting('amd', { 'kubernetes.io/arch': 'amd64' }),
    workload('a', 'intolerant', 'intolerant:1'),
  ];
  const taints = ['dedicated=ml:NoSchedule', 'ebs.csi.aws.com/agent-not-ready:NoExecute'];
  await update({ machineType: 'g5g.xlarge', nodeLabels: { team: 'ml' }, taints });
  expect(listImages()).toEqual(['arm:1', 'labels:1', 'place:1']);
});

test.for([
  ['1.34', 'g5.xlarge', []],
  ['1.35', 'g5.xlarge', ['plugin:1']],
  ['1.35', 'm5.large', []],
])("on %s, nodeadm's GPU label gives a %s the images %j", async ([version, machineType, expected]) => {
  const { update, lists, listImages } = mockCluster();
  lists[DAEMON_SETS] = [workload('a', 'plugin', 'plugin:1', { nodeSelector: { 'nvidia.com/gpu.present': 'true' } })];
  await update({ machineType }, { version });
  expect(listImages()).toEqual(expected);
});

test('new tags refresh the pool and replace no serving node, and a return to a kept tag needs no refresh', async () => {
  const { update, lists } = mockCluster();
  await update(FOLLOWING);
  lists[DAEMON_SETS] = [workload('kube-system', 'aws-node', 'cni:2')];
  lists[DEPLOYMENTS] = [workload('a', 'chat', 'chat:2')];
  const reasons = ['image cni-init: 1 removed', 'image cni: 1 -> 2', 'image chat: 1 -> 2'];
  expect(await update(FOLLOWING)).toMatchObject({
    actions: ['update'],
    impact: [{ group: 'nodes', serving: 'none', parked: 'refresh', reasons }],
  });
  expect(await update(FOLLOWING)).toMatchObject({ actions: [], impact: [] });
  lists[DEPLOYMENTS] = [workload('a', 'chat', 'chat:1')];
  expect((await update(FOLLOWING)).impact).toEqual([
    { group: 'nodes', serving: 'none', parked: 'none', reasons: ['image chat: 2 -> 1'] },
  ]);
});

test('a new selector that finds only what the pool holds needs no refresh', async () => {
  const { update } = mockCluster();
  const additionalImages = ['chat:1'];
  await update({ warmPool: { additionalImages } });
  const { impact } = await update({ warmPool: { ...FOLLOWING.warmPool, additionalImages } });
  expect(impact).toMatchObject([{ serving: 'none', parked: 'none' }]);
});

test('without access there is one notice, and what was published stays, as does its absence', async () => {
  const { update, list, objects } = mockCluster();
  const unchanged = { actions: [], impact: [], notices: [expect.stringContaining('has no access entry')] };
  const refuse = () => list.mockRejectedValueOnce(new KubeError(401, 'it has no access entry'));
  refuse();
  expect(await update(FOLLOWING)).toMatchObject(unchanged);
  expect((await update(FOLLOWING)).impact).toMatchObject([{ serving: 'none', parked: 'refresh' }]);
  const text = objects.get(KEY);
  refuse();
  expect(await update(FOLLOWING)).toMatchObject(unchanged);
  expect(objects.get(KEY)).toBe(text);
});

test('the document goes with its pool, and a cluster without pools is not asked', async () => {
  const { update, list, objects } = mockCluster();
  await update();
  list.mockClear();
  const { actions } = await update({ warmPool: undefined });
  expect({ actions, left: [...objects.keys()], asked: list.mock.calls }).toEqual({
    actions: ['delete'],
    left: [],
    asked: [],
  });
});

test('offline the document is unknown, and does not change', () => {
  const listDocuments = (plan) => listChanges(plan).filter(({ kind }) => kind === warmPoolWorkloads.kind);
  const [before, after] = [{}, FOLLOWING].map((spec) => eksPlanner.model(buildContext(spec)));
  expect(listDocuments(planOffline(before, []))).toMatchObject([{ name: 'nodes', fields: { Contents: UNKNOWN } }]);
  const plan = planOffline(after, before);
  expect(listDocuments(plan)).toEqual([]);
  expect(listImpactEntries(computeImpact(plan))).toMatchObject([{ serving: 'none', parked: 'refresh' }]);
});
