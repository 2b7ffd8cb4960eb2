import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as addonStatus from '../../../src/api/formats/addon-status.js';
import * as apiAccess from '../../../src/operations/access/api-access.js';
import { kubeadmControlPlane } from '../../../src/operations/access/kubeadm/control-plane.js';
import * as kubernetesApi from '../../../src/operations/access/kubernetes-api.js';
import { validateCluster, waitForSettledNodes } from '../../../src/operations/access/validate-cluster.js';
import { AWS_NODE, NODE } from '../../kube/eks-workloads.js';
import { virtualClock } from '../../virtual-clock.js';
import { holding, mockPools, published } from '../pools/mock-pools.js';

const look = (ready, ...unsettled) => ({ validation: { ready, failures: [] }, unsettled });

test.each([
  ['a node that turns out sound', [look(true, 'a'), look(true, 'a'), look(true)], true, 3],
  ['a node that turns out to be under pressure', [look(true, 'a'), look(false, 'a')], false, 2],
  ['nodes that keep joining', [look(true, 'a'), look(true, 'b')], true, 2],
  ['a kubelet that falls silent', [look(true, 'a')], false, 31],
  ['another fault', [look(false, 'a')], false, 1],
])('with %s, validation ends after the checks that it needs', async (_what, looks, ready, count) => {
  let taken = 0;
  const next = async () => looks[taken++] ?? looks.at(-1);
  const validation = await waitForSettledNodes(next, () => {}, { clock: virtualClock() });
  expect({ ready: validation.ready, taken }).toEqual({ ready, taken: count });
});

/** A cluster in which all but the pool is sound. */
function mockCluster(instance, pool = {}, list = async () => []) {
  onTestFinished(() => vi.restoreAllMocks());
  const mocks = mockPools({ gpu: { size: 1, instances: [instance], ...pool } });
  vi.spyOn(apiAccess, 'findApi').mockResolvedValue({
    name: 'c.io',
    cloud: mocks.cloud,
    controlPlane: kubeadmControlPlane,
    record: { manifests: [] },
  });
  vi.spyOn(kubernetesApi, 'createAdminClient').mockReturnValue({ list, get: async () => undefined });
  vi.spyOn(addonStatus, 'listAddonProblems').mockReturnValue([]);
  const events = [];
  return { ...mocks, events, onEvent: (event) => events.push(event) };
}

test('with pools, a pool that is not ready fails the validation', async () => {
  mockCluster(holding('app:0'));
  expect(await validateCluster({ pools: true })).toMatchObject({
    ready: false,
    pools: [{ group: 'gpu', wanted: 1, ready: 0, outdated: 1 }],
    failures: [{ kind: 'WarmPool', name: 'gpu', message: expect.stringContaining('has 0 of 1 instances ready') }],
  });
});

test('a wait for the pools says what it waits for, and ends when they are ready', async () => {
  const instance = holding('app:0');
  const { events } = mockCluster(instance);
  const onEvent = (event) => {
    events.push(event);
    Object.assign(instance, holding('app:1'));
  };
  expect(await validateCluster({ pools: true, wait: 600_000, interval: 0, onEvent })).toMatchObject({ ready: true });
  expect(events).toEqual([{ type: 'progress', message: expect.stringContaining('Waiting: WarmPool gpu: has 0 of 1') }]);
});

test.for([
  ['is not ready gets a notice', 'app:0', [expect.stringMatching(/--pools.*gpu has 0 of 1/)]],
  ['is ready gets none', 'app:1', []],
])('without pools, the validation passes, and a pool that %s', async ([, held, notices]) => {
  const { events, onEvent } = mockCluster(holding(held));
  const validation = await validateCluster({ onEvent });
  expect(validation).toEqual({ cluster: 'c.io', ready: true, groups: expect.any(Array), failures: [] });
  expect(events).toEqual(notices.map((message) => ({ type: 'notice', message })));
});

test('without pools, a failure to read them is only a notice', async () => {
  const { s3, events, onEvent } = mockCluster(holding('app:1'));
  s3.on(ListObjectsV2Command).rejects(new Error('Access Denied'));
  expect(await validateCluster({ onEvent })).toMatchObject({ ready: true });
  expect(events).toEqual([{ type: 'notice', message: 'The warm pools could not be checked: Access Denied' }]);
});

const FOLLOWING = {
  content: published(['app:1'], { imagesFrom: [{ namespace: 'a', matchLabels: {} }] }),
  workloads: { images: [{ name: 'chat:1', workloads: ['Deployment a/chat'] }] },
};

function deploying(image) {
  const chat = {
    metadata: { namespace: 'a', name: 'chat' },
    spec: { template: { spec: { containers: [{ image }] } } },
  };
  return async (path) => (path === '/apis/apps/v1/namespaces/a/deployments' ? [chat] : []);
}

test.for([
  ['is published', deploying('chat:1'), []],
  [
    'is new',
    deploying('chat:2'),
    ["waits for the controller to publish its workloads' images (Deployment a/chat: chat:2)."],
  ],
  [
    'cannot be read',
    async (path) => (path.includes('/deployments') ? Promise.reject(new Error('timed out')) : []),
    ['has imagesFrom, but its workloads cannot be listed: timed out'],
  ],
])("with pools, a full pool passes only once the workload's image is published: it %s", async ([, list, messages]) => {
  mockCluster(holding('app:1', 'chat:1'), FOLLOWING, list);
  expect(await validateCluster({ pools: true })).toMatchObject({
    ready: messages.length === 0,
    pools: [{ wanted: 1, ready: 1 }],
    failures: messages.map((message) => ({ kind: 'WarmPool', name: 'gpu', message })),
  });
});

test.for([
  ['passes', ['cni-init:1', 'cni:1'], []],
  [
    'names the command that publishes what is missing',
    ['cni-init:1', 'cni:0'],
    [
      "lacks some of its workloads' images (DaemonSet kube-system/aws-node: cni:1); run `kwarm rolling-update warmpool --yes`.",
    ],
  ],
])('with pools and no controller, it %s', async ([, names, messages]) => {
  const workloads = { images: [], daemonSetImages: names.map((name) => ({ name, workloads: [] })) };
  const list = async (path) => (path === '/apis/apps/v1/daemonsets' ? [AWS_NODE] : []);
  mockCluster(holding(...names), { content: published([], { daemonSetsFor: NODE }), workloads }, list);
  expect((await validateCluster({ pools: true })).failures.map(({ message }) => message)).toEqual(messages);
});

test.for([
  ['AWS', 'Repeated failures', false, 'AWS has suspended launches'],
  ['a person', 'User suspended at 2026-10-01T08:00:00Z', true, 'gpu: launches are suspended'],
])('launches that %s has suspended are shown', async ([, SuspensionReason, isReady, text]) => {
  const group = { SuspendedProcesses: [{ ProcessName: 'Launch', SuspensionReason }] };
  const { events, onEvent } = mockCluster(holding('app:1'), { group });
  const { ready, failures } = await validateCluster({ onEvent });
  expect({ ready, shown: isReady ? events : failures }).toMatchObject({
    ready: isReady,
    shown: [{ message: expect.stringContaining(text) }],
  });
});
