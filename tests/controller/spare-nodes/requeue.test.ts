import { expect, test } from 'vitest';
import { systemClock } from '../../../src/clients/clock.js';
import { runNodeLoops } from '../../../src/controller/node-loop.js';
import { createRequeueLoop } from '../../../src/controller/spare-nodes/requeue.js';
import { fakeTime, recordingLog, untilTestEnds } from '../../nodeup/fakes.js';

const GPU = { key: 'nvidia.com/gpu', effect: 'NoSchedule' };
const PROMPT = { key: 'kwarm/requeue', effect: 'PreferNoSchedule' };

/** One Node and one placeholder, behind an API server whose watches end every second. */
function running({ taints = [GPU], placed = { nodeName: 'i-a' } } = {}) {
  const node = { metadata: { name: 'i-a' }, spec: { taints } };
  const placeholders = [{ metadata: { name: 'placeholder' }, spec: placed }];
  const it = { node, placeholders, written: [], failAt: 0, log: recordingLog(), pass: fakeTime() };
  const kube = {
    get: async () => structuredClone(node),
    snapshot: async (path) => ({ items: structuredClone(path.endsWith('/nodes') ? [node] : it.placeholders) }),
    async *watch() {},
    async patch(_path, { spec }) {
      if (it.written.push(spec.taints) === it.failAt) throw new Error('no luck');
      node.spec = spec;
    },
  };
  void runNodeLoops([createRequeueLoop({ kube, clock: systemClock, log: it.log })], kube, it.log, untilTestEnds());
  return it;
}

async function removePlaceholder(it) {
  await it.pass(0.5);
  it.placeholders = [];
  await it.pass(0.55);
}

test("when a placeholder goes, its node's taints change at once, and once more a little later", async () => {
  const it = running();
  await removePlaceholder(it);
  expect(it.written).toEqual([[GPU, PROMPT], [GPU]]);
  await it.pass(120);
  expect(it.written).toEqual([[GPU, PROMPT], [GPU], [GPU, PROMPT], [GPU]]);
});

test('a placeholder that goes while it is pending changes no node', async () => {
  const it = running({ placed: {} });
  await removePlaceholder(it);
  await it.pass(120);
  expect(it.written).toEqual([]);
});

test('the taint is removed even if the first try fails', async () => {
  const it = running();
  it.failAt = 2;
  await removePlaceholder(it);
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
