import { expect, test } from 'vitest';
import { SPARE_REPORT_KEY } from '../../../src/api/names.js';
import { systemClock } from '../../../src/clients/clock.js';
import { runNodeLoops } from '../../../src/controller/node-loop.js';
import { createSpareNodeLoop } from '../../../src/controller/spare-nodes/loop.js';
import { KubeError } from '../../../src/kube/client.js';
import { fakeTime, recordingLog, untilTestEnds } from '../../nodeup/fakes.js';
import { fakeFolder } from '../fake-folder.js';

const DEPLOYMENTS = '/apis/apps/v1/namespaces/kube-system/deployments';
const PODS = '/api/v1/namespaces/kube-system/pods';
const PRIORITY_CLASS = '/apis/scheduling.k8s.io/v1/priorityclasses/kwarm-spare';
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };

const spare = (count) => ({ spareNodes: { count, image: 'pause', nodeSelector: {}, taints: [], staticPods: [] } });

/** The loop, with an API server whose watches end every second. */
function running(contents) {
  const objects = new Map();
  const list = (path) => [...objects].flatMap(([key, each]) => (key.startsWith(`${path.split('?')[0]}/`) ? each : []));
  const kube = {
    get: async (path) => objects.get(path),
    list: async (path) => list(path),
    snapshot: async (path) => ({ items: list(path) }),
    async *watch() {},
    async create(path, object) {
      if (object.metadata.name === it.refused) throw new KubeError(403, 'denied by policy');
      objects.set(`${path}/${object.metadata.name}`, object);
    },
    patch: async (path, patch) => Object.assign(objects.get(path), patch),
    delete: async (path) => void objects.delete(path),
  };
  const listeners = [];
  const pools = { current: contents && new Map(Object.entries(contents)), onChange: (each) => listeners.push(each) };
  const it = {
    objects,
    refused: undefined,
    configBase: fakeFolder(),
    log: recordingLog(),
    pass: fakeTime(),
    async publish(next) {
      pools.current = new Map(Object.entries(next));
      for (const listener of listeners) listener();
      await it.pass(0.1);
    },
    replicas: () => Object.fromEntries(list(DEPLOYMENTS).map(({ metadata, spec }) => [metadata.name, spec.replicas])),
    report: () => JSON.parse(it.configBase.texts.get(SPARE_REPORT_KEY)).groups,
    pods: () => list(PODS).map(({ metadata }) => metadata.name),
    /** A placeholder of the group gpu, on a Node of the same name unless it is pending. */
    place(name, { node = {}, status = READY, isPending = false } = {}) {
      const metadata = { name, namespace: 'kube-system', labels: { 'kwarm/spare-of': 'gpu' } };
      objects.set(`${PODS}/${name}`, { metadata, spec: isPending ? {} : { nodeName: name }, status });
      const spec = { providerID: `aws:///a/${name}`, ...node.spec };
      objects.set(`/api/v1/nodes/${name}`, { metadata: { name }, spec, status: node.status ?? READY });
    },
  };
  const { log, configBase } = it;
  // The shared fake expects each change to be conditional.
  const folder = {
    ...configBase,
    write: async (key, text) => {
      configBase.calls.push('write');
      configBase.texts.set(key, text);
    },
    removeOne: async (key) => configBase.texts.delete(key),
  };
  const loop = createSpareNodeLoop({ kube, configBase: folder, pools, clock: systemClock, log });
  void runNodeLoops([loop], kube, log, untilTestEnds());
  return it;
}

test('the placeholders follow the published count at once', async () => {
  const it = running({ gpu: spare(2), cpu: {} });
  await it.pass(1);
  expect(it.replicas()).toEqual({ 'kwarm-spare-gpu': 2 });
  expect(it.objects.get(PRIORITY_CLASS).value).toBe(-10);
  await it.publish({ gpu: spare(1), cpu: spare(3) });
  expect(it.replicas()).toEqual({ 'kwarm-spare-gpu': 1, 'kwarm-spare-cpu': 3 });
});

test.each([
  ['the field', { gpu: {} }],
  ['the pool or the group', {}],
])('nothing is left once %s goes, and nothing is asked from then on', async (_what, next) => {
  const it = running({ gpu: spare(1) });
  await it.pass(1);
  await it.publish(next);
  expect({ objects: it.objects.size, stored: it.configBase.texts.size }).toEqual({ objects: 0, stored: 0 });
  it.configBase.calls.length = 0;
  await it.pass(300);
  expect(it.configBase.calls).toEqual([]);
});

test('a new leader removes what an earlier one left, but only once S3 has answered', async () => {
  const it = running(undefined);
  const metadata = { name: 'kwarm-spare-old', labels: { 'kwarm/spare-of': 'old' } };
  it.objects.set(`${DEPLOYMENTS}/kwarm-spare-old`, { metadata, spec: { replicas: 1 } });
  await it.pass(120);
  expect(it.replicas()).toEqual({ 'kwarm-spare-old': 1 });
  await it.publish({});
  expect(it.replicas()).toEqual({});
});

test('a group whose content cannot be read keeps its placeholders, and their priority class', async () => {
  const it = running({ gpu: spare(1) });
  await it.pass(1);
  await it.publish({ gpu: undefined });
  expect([...it.objects.keys()]).toEqual([PRIORITY_CLASS, `${DEPLOYMENTS}/kwarm-spare-gpu`]);
});

test('only a running placeholder on a node that takes pods is reported, and only when that changes', async () => {
  const it = running({ gpu: spare(4) });
  it.place('i-ready');
  it.place('i-starting', { status: { phase: 'Pending' } });
  it.place('i-down', { node: { status: {} } });
  it.place('waiting', { isPending: true, status: { phase: 'Pending' } });
  await it.pass(90);
  expect(it.report()).toEqual({ gpu: { ready: ['i-ready'] } });
  expect(it.configBase.calls.filter((call) => call === 'write')).toHaveLength(1);
  it.objects.delete(`${PODS}/i-ready`);
  await it.pass(2);
  expect(it.report()).toEqual({ gpu: { ready: [] } });
});

test.each([
  ['cordoned', { unschedulable: true }],
  ['being removed', { taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] }],
])('a placeholder leaves a node that is %s', async (_what, spec) => {
  const it = running({ gpu: spare(2) });
  it.place('i-a');
  it.place('i-b', { node: { spec } });
  await it.pass(2);
  expect({ pods: it.pods(), report: it.report() }).toEqual({ pods: ['i-a'], report: { gpu: { ready: ['i-a'] } } });
});

test('a placeholder on a terminating node is not ready, but stays until no successor could land there', async () => {
  const it = running({ gpu: spare(1) });
  it.place('i-a', { node: { spec: { taints: [{ key: 'kwarm/terminating-since', effect: 'PreferNoSchedule' }] } } });
  await it.pass(2);
  expect({ pods: it.pods(), report: it.report() }).toEqual({ pods: ['i-a'], report: { gpu: { ready: [] } } });
});

test("one group's refusal is reported, is logged once, and holds up no other", async () => {
  const it = running({ cpu: spare(1), gpu: spare(1) });
  it.refused = 'kwarm-spare-cpu';
  await it.pass(150);
  expect(it.report()).toEqual({ cpu: { ready: [], error: 'denied by policy' }, gpu: { ready: [] } });
  expect(it.replicas()).toEqual({ 'kwarm-spare-gpu': 1 });
  expect(it.log.lines.filter((line) => line.startsWith('warn'))).toEqual([
    'warn: Cannot keep the spare nodes of cpu: denied by policy',
  ]);
});

test('the report says why placeholders cannot start, or cannot be made', async () => {
  const it = running({ gpu: spare(1) });
  const state = { waiting: { reason: 'ErrImagePull', message: 'not found' } };
  it.place('i-a', { status: { containerStatuses: [{ name: 'pause', ready: false, state }] } });
  await it.pass(2);
  expect(it.report().gpu.error).toMatch(/^the placeholder on i-a: .*ErrImagePull: not found$/);
  const conditions = [{ type: 'ReplicaFailure', message: 'exceeded quota' }];
  it.objects.get(`${DEPLOYMENTS}/kwarm-spare-gpu`).status = { conditions };
  await it.pass(2);
  expect(it.report().gpu.error).toBe('exceeded quota');
});

test('a damaged report is written again', async () => {
  const it = running({ gpu: spare(1) });
  await it.pass(1);
  it.configBase.texts.set(SPARE_REPORT_KEY, '{');
  await it.pass(61);
  expect(it.report()).toEqual({ gpu: { ready: [] } });
});
