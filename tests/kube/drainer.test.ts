import { expect, test } from 'vitest';
import { createApiDrainer } from '../../src/kube/drainer.js';
import { SOLE_TENANCY } from '../../src/kube/tenancy.js';
import { virtualClock } from '../virtual-clock.js';

const READY = { type: 'Ready', status: 'True' };
const spec = { nodes: ['old'], leaving: ['old', 'next'], cover: ['new'], timeout: 9000, deleteUnmanaged: false };

/** Two pods on `old`. `onEviction` may change the Nodes. */
function drainOnto(onEviction, fields = {}, tenancy = SOLE_TENANCY) {
  // Named as on EKS, where the name is not the instance's id.
  const node = (id) => ({
    metadata: { name: `${id}.ec2.internal` },
    spec: { providerID: `aws:///us-east-1a/${id}` },
    status: { conditions: [READY] },
  });
  const nodes = { old: node('old'), next: node('next'), new: node('new') };
  let pods = ['a', 'b'].map((name) => ({
    metadata: { name, uid: name, namespace: 'ns', ownerReferences: [{ kind: 'Job', controller: true }] },
    spec: {},
    status: { phase: 'Running' },
  }));
  const nodeAt = (path) => Object.values(nodes).find(({ metadata }) => path.endsWith(`/${metadata.name}`));
  const evicted = [];
  const kube = {
    get: async (path) => nodeAt(path),
    list: async (path) => (path.endsWith('nodes') ? Object.values(nodes) : path.includes('pods') ? pods : []),
    async patch(path, { metadata, spec }) {
      Object.assign(nodeAt(path).spec, spec);
      nodeAt(path).metadata.annotations = { ...nodeAt(path).metadata.annotations, ...metadata.annotations };
      nodeAt(path).metadata.labels = { ...nodeAt(path).metadata.labels, ...metadata.labels };
    },
    setCondition: async () => {},
    async create(path, { metadata: { name } }) {
      if (!path.endsWith('/eviction')) return;
      evicted.push(name);
      pods = pods.filter(({ metadata }) => metadata.name !== name);
      onEviction(nodes);
    },
  };
  const drained = createApiDrainer(kube, virtualClock(), tenancy).drain(
    { ...spec, ...fields },
    () => {},
    new AbortController().signal,
  );
  return { nodes, evicted, drained };
}

test('a node that is to go later is cordoned at once, and stays in its load balancers', async () => {
  const { nodes, evicted, drained } = drainOnto(() => {});
  await drained;
  expect({ evicted, isCordoned: nodes.next.spec.unschedulable, labels: nodes.next.metadata.labels }).toEqual({
    evicted: ['a', 'b'],
    isCordoned: true,
    labels: {},
  });
});

test.each([
  ['Node new has DiskPressure', (nodes) => nodes.new.status.conditions.push({ type: 'DiskPressure', status: 'True' })],
  ['are gone or cordoned', (nodes) => delete nodes.new],
])('evictions stop once the cover is lost: %s', async (reason, onEviction) => {
  const { evicted, drained } = drainOnto(onEviction);
  await expect(drained).rejects.toThrow(reason);
  expect(evicted).toEqual(['a']);
});

test('the autoscaler is kept from the nodes that take the pods', async () => {
  const { nodes, drained } = drainOnto(() => {});
  await drained;
  expect(nodes.new.metadata.annotations['cluster-autoscaler.kubernetes.io/scale-down-disabled']).toBe('true');
});

test('evictions stop once the autoscaler has tainted a node that was launched for them', async () => {
  const taint = (nodes) => (nodes.new.spec.taints = [{ key: 'ToBeDeletedByClusterAutoscaler' }]);
  const { evicted, drained } = drainOnto(taint, { leaving: ['old'], cover: ['new', 'next'], required: ['new'] });
  await expect(drained).rejects.toThrow('Node new is gone or cordoned');
  expect(evicted).toEqual(['a']);
});

test('evictions go on without the cover, while a foreign node can take the pods', async () => {
  const foreign = { spec: {}, status: { conditions: [READY] } };
  const tenancy = { ...SOLE_TENANCY, selectForeignNodes: async () => [foreign] };
  const { evicted, drained } = drainOnto((nodes) => delete nodes.new, {}, tenancy);
  await drained;
  expect(evicted).toEqual(['a', 'b']);
});
