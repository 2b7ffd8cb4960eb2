import { expect, test } from 'vitest';
import { systemClock } from '../../../src/clients/clock.js';
import { runNodeLoops } from '../../../src/controller/node-loop.js';
import { createRequeueLoop } from '../../../src/controller/spare-nodes/requeue.js';
import { fakeTime, recordingLog, untilTestEnds } from '../../nodeup/fakes.js';

const GPU = { key: 'nvidia.com/gpu', effect: 'NoSchedule' };
const PROMPT = { key: 'status-taint.cluster-autoscaler.kubernetes.io/kwarm-requeue', effect: 'NoSchedule' };

/** One spare node, an API server whose watches end every second, and a scheduler that acts when a taint goes. */
function running({ taints = [GPU], isWaiting = false } = {}) {
  const node = { metadata: { name: 'i-a' }, spec: { taints } };
  const placeholders = [{ metadata: { name: 'placeholder' }, spec: { nodeName: 'i-a' } }];
  const it = { node, placeholders, isWaiting, written: [], failAt: 0, log: recordingLog(), pass: fakeTime() };
  const kube = {
    get: async () => structuredClone(node),
    list: async (path) => (it.isWaiting && decodeURIComponent(path).includes('nominatedNodeName=i-a,') ? [{}] : []),
    snapshot: async (path) => ({ items: structuredClone(path.endsWith('/nodes') ? [node] : it.placeholders) }),
    async *watch() {},
    async patch(_path, { spec }) {
      if (it.written.push(spec.taints) === it.failAt) throw new Error('no luck');
      if (spec.taints.length < node.spec.taints.length) it.isWaiting = false;
      node.spec = spec;
    },
  };
  void runNodeLoops([createRequeueLoop({ kube, clock: systemClock, log: it.log })], kube, it.log, untilTestEnds());
  return it;
}

async function preempt(it) {
  await it.pass(0.5);
  it.placeholders = [];
  await it.pass(0.55);
}

test('a node whose placeholder is preempted gains a taint and loses it, once', async () => {
  const it = running({ isWaiting: true });
  await preempt(it);
  expect(it.isWaiting).toBe(false);
  await it.pass(120);
  expect(it.written).toEqual([[GPU, PROMPT], [GPU]]);
});

test('a nomination that is recorded late is noticed', async () => {
  const it = running();
  await preempt(it);
  it.isWaiting = true;
  await it.pass(0.1);
  expect(it.isWaiting).toBe(false);
});

test('a node for which no pod waits is left alone', async () => {
  const it = running();
  await preempt(it);
  await it.pass(120);
  expect(it.written).toEqual([]);
});

test('the taint is removed even if the first try fails', async () => {
  const it = running({ isWaiting: true });
  it.failAt = 2;
  await preempt(it);
  await it.pass(2);
  expect({ taints: it.node.spec.taints, logged: it.log.lines }).toEqual({
    taints: [GPU],
    logged: ['warn: Cannot prompt the scheduler to use i-a: no luck'],
  });
});

test('a taint that an earlier leader left is removed', async () => {
  const it = running({ taints: [GPU, PROMPT] });
  await it.pass(1);
  expect(it.node.spec.taints).toEqual([GPU]);
});
