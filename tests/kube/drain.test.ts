import { expect, test } from 'vitest';
import { KubeError } from '../../src/kube/client.js';
import { drain } from '../../src/kube/drain.js';
import { cancelRollMaintenance } from '../../src/kube/maintenance.js';
import { virtualClock } from '../virtual-clock.js';

const pod = (name, kind, { phase = 'Running', annotations = {} } = {}) => ({
  metadata: { name, uid: name, namespace: 'ns', annotations, ownerReferences: kind && [{ kind, controller: true }] },
  spec: {},
  status: { phase },
});

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete target[key];
    else if (typeof value === 'object' && !Array.isArray(value)) merge((target[key] ??= {}), value);
    else if (value !== undefined) target[key] = value;
  }
}

/** One node in memory. An evicted pod goes at once where the kubelet is up. */
function nodeWith(pods, { ready = 'True', guarded = [], spec = {}, conditions = [] } = {}) {
  const node = {
    metadata: { name: 'n', labels: {}, annotations: {} },
    spec,
    status: { conditions: [{ type: 'Ready', status: ready }, ...conditions] },
  };
  const world = { node, pods, evicted: [], attachments: [], seconds: 0 };
  const find = (path) =>
    path.includes('/pods/') ? world.pods.find(({ metadata }) => path.split('/')[6] === metadata.name) : node;
  const kube = {
    get: async (path) => structuredClone(find(path)),
    list: async (path) => structuredClone(path.includes('volumeattachments') ? world.attachments : world.pods),
    patch: async (path, patch) => merge(find(path), patch),
    async setCondition(_path, condition) {
      node.status.conditions = [...node.status.conditions.filter(({ type }) => type !== condition.type), condition];
    },
    async create(path, { metadata: { name } }) {
      if (!path.endsWith('/eviction')) return;
      if (guarded.includes(name))
        throw new KubeError(429, `POST ${path} got HTTP 429: The disruption budget ${name} needs 1`);
      world.evicted.push(name);
      find(path).metadata.deletionTimestamp = 'now';
      if (ready === 'True') world.pods = world.pods.filter((each) => each !== find(path));
    },
  };
  const handle = { kube, name: 'n', signal: new AbortController().signal };
  const options = {
    timeout: 30_000,
    deleteUnmanaged: false,
    clock: virtualClock((now) => (world.seconds = now / 1000)),
    onWait() {},
  };
  return Object.assign(world, {
    kube,
    drain: (more) => drain(handle, { ...options, ...more }),
    cancel: () => cancelRollMaintenance(handle),
  });
}

const trueConditions = ({ node }) =>
  node.status.conditions.filter(({ status }) => status === 'True').map(({ type }) => type);

test("a drain neither evicts a spare node's placeholder nor waits for it", async () => {
  const placeholder = pod('placeholder', 'ReplicaSet');
  Object.assign(placeholder.metadata, { namespace: 'kube-system', labels: { 'kwarm/spare-of': 'gpu' } });
  const world = nodeWith([placeholder], { guarded: ['placeholder'] });
  await world.drain();
  expect(trueConditions(world)).toContain('Drained');
});

test('running DaemonSet pods and static pods stay, and all others are evicted', async () => {
  const world = nodeWith([
    pod('app', 'ReplicaSet'),
    pod('daemon', 'DaemonSet'),
    pod('ended-daemon', 'DaemonSet', { phase: 'Failed' }),
    pod('ended-lone', undefined, { phase: 'Succeeded' }),
    pod('static', undefined, { annotations: { 'kubernetes.io/config.mirror': 'x' } }),
  ]);
  await world.drain();
  expect(world.evicted).toEqual(['app', 'ended-daemon', 'ended-lone']);
  expect(trueConditions(world)).toEqual(['Ready', 'MaintenancePlanned', 'MaintenanceInProgress', 'Drained']);
});

test('a pod with no controller stops the drain before the cordon, unless it may be deleted', async () => {
  const world = nodeWith([pod('app', 'ReplicaSet'), pod('lone')]);
  await expect(world.drain()).rejects.toThrow('ns/lone');
  expect({ evicted: world.evicted, unschedulable: world.node.spec.unschedulable }).toEqual({
    evicted: [],
    unschedulable: undefined,
  });
  await world.drain({ deleteUnmanaged: true });
  expect(world.evicted).toEqual(['app', 'lone']);
});

test('a pod whose successor comes back to the node is evicted only once', async () => {
  const world = nodeWith([pod('operator', 'ReplicaSet')]);
  await world.drain({
    clock: virtualClock(() => (world.pods[0] ??= pod(`operator-${world.evicted.length}`, 'ReplicaSet'))),
  });
  expect({ evicted: world.evicted, pods: world.pods.length }).toEqual({ evicted: ['operator'], pods: 1 });
});

test('an API server that refuses Events stops no drain', async () => {
  const world = nodeWith([pod('app', 'ReplicaSet')]);
  const { create } = world.kube;
  world.kube.create = (path, object) =>
    path.endsWith('/events') ? Promise.reject(new KubeError(429, 'limit reached')) : create(path, object);
  await world.drain();
  expect(world.evicted).toEqual(['app']);
});

test('a blocked drain names the pod and the budget', async () => {
  const world = nodeWith([pod('db', 'StatefulSet')], { guarded: ['db'] });
  await expect(world.drain()).rejects.toThrow('pod ns/db cannot be evicted: The disruption budget db needs 1');
});

test('pods on a node that is down are evicted, but not waited for', async () => {
  const world = nodeWith([pod('app', 'ReplicaSet')], { ready: 'Unknown' });
  await world.drain();
  expect({ evicted: world.evicted, pods: world.pods.length }).toEqual({ evicted: ['app'], pods: 1 });
});

test('a volume that does not detach is waited for, but not for ever', async () => {
  const [plain, attached] = [nodeWith([]), nodeWith([])];
  attached.attachments = [{ spec: { nodeName: 'n' } }];
  plain.attachments = [{ spec: { nodeName: 'other' } }];
  await Promise.all([plain.drain(), attached.drain()]);
  expect(attached.seconds - plain.seconds).toBe(120);
});

test("cancelling it keeps someone else's cordon, taint, condition and deletion cost", async () => {
  const cost = { 'controller.kubernetes.io/pod-deletion-cost': '-1000' };
  const theirs = () => ({
    guarded: ['a', 'b'],
    spec: { unschedulable: true, taints: [{ key: 'theirs', effect: 'NoSchedule' }] },
    conditions: [{ type: 'MaintenancePlanned', status: 'True', reason: 'AdminRequested' }],
  });
  const pods = () => [pod('a', 'ReplicaSet', { annotations: { ...cost } }), pod('b', 'ReplicaSet')];
  const world = nodeWith(pods(), theirs());
  await expect(world.drain()).rejects.toThrow('not drained in time');
  expect(world.pods[1].metadata.annotations).toMatchObject(cost);
  await world.cancel();
  const untouched = nodeWith(pods(), theirs());
  expect({ pods: world.pods, spec: world.node.spec, metadata: world.node.metadata }).toEqual({
    pods: untouched.pods,
    spec: untouched.node.spec,
    metadata: untouched.node.metadata,
  });
  expect(trueConditions(world)).toEqual(['Ready', 'MaintenancePlanned']);
});

test('a check that fails before an eviction ends the drain, and leaves the remaining pods', async () => {
  const world = nodeWith([pod('a', 'ReplicaSet'), pod('b', 'ReplicaSet'), pod('c', 'ReplicaSet')]);
  const beforeEviction = async () => {
    if (world.evicted.length > 0) throw new Error('no room elsewhere');
  };
  await expect(world.drain({ beforeEviction })).rejects.toThrow('no room elsewhere');
  expect(world.evicted).toEqual(['a']);
});

test('the timeout is in time, however slowly the API answers', async () => {
  const world = nodeWith([pod('web', 'ReplicaSet')], { guarded: ['web'] });
  const clock = virtualClock();
  const { list } = world.kube;
  world.kube.list = (...call) => clock.sleep(4000).then(() => list(...call));
  await expect(world.drain({ clock })).rejects.toThrow('was not drained in time');
  expect(clock.now()).toBeLessThan(60_000);
});
