import { expect, test } from 'vitest';
import { createNodePodsReader } from '../../src/kube/nodes.js';
import { listPodsWithoutRoom } from '../../src/kube/room.js';

const requesting = (cpu, fields = {}) => ({ resources: { requests: { cpu } }, ...fields });
const pod = (spec, kind = 'ReplicaSet') => ({
  metadata: { name: 'app', ownerReferences: [{ kind, controller: true }] },
  spec: typeof spec === 'string' ? { containers: [requesting(spec)] } : spec,
  status: { phase: 'Running' },
});

/** Each argument is a node of one CPU, given by its pods. The first is the one that leaves. */
async function hasRoom(...podsByNode) {
  return (await findRoom(podsByNode)).hasRoom;
}

async function findRoom(podsByNode) {
  const [leaving, ...others] = podsByNode.map((_, index) => ({
    metadata: { name: String(index) },
    status: { allocatable: { cpu: '1', pods: '10' } },
  }));
  const all = podsByNode.flatMap((pods, index) =>
    pods.map((each) => ({ ...each, spec: { ...each.spec, nodeName: String(index) } })),
  );
  let calls = 0;
  const list = async (path) => {
    calls++;
    return path.includes('?') ? podsByNode[path.split('%3D')[1]] : all;
  };
  const lacking = await listPodsWithoutRoom(createNodePodsReader({ list }), {
    leaving: [leaving],
    others,
    model: others[0],
  });
  return { hasRoom: lacking.length === 0, calls };
}

test('pods have room where their requests fit, to the last fraction, on any of the other nodes', async () => {
  expect(await hasRoom([pod('100m'), pod('200m')], [pod('700m')])).toBe(true);
  expect(await hasRoom([pod('100m'), pod('201m')], [pod('700m')])).toBe(false);
  expect(await hasRoom([pod('100m'), pod('201m')], [pod('700m')], [pod('700m')])).toBe(true);
});

test('a sidecar adds to the containers, and another init container does not', async () => {
  const withInit = (fields) => pod({ containers: [requesting('300m')], initContainers: [requesting('300m', fields)] });
  expect(await hasRoom([withInit()], [pod('500m')])).toBe(true);
  expect(await hasRoom([withInit({ restartPolicy: 'Always' })], [pod('500m')])).toBe(false);
});

test("a DaemonSet's pod takes room, and needs none elsewhere", async () => {
  expect(await hasRoom([pod('500m', 'DaemonSet')], [pod('900m')])).toBe(true);
  expect(await hasRoom([pod('500m')], [pod('300m', 'DaemonSet'), pod('300m')])).toBe(false);
});

test('a pod that even an empty node could not take is no reason for another', async () => {
  expect(await hasRoom([pod('900m')], [pod('200m', 'DaemonSet')])).toBe(true);
});

test("each node's pods are read once", async () => {
  expect(await findRoom([[pod('500m')], []])).toEqual({ hasRoom: true, calls: 2 });
});

test('a search through many full nodes does not take a call for each', async () => {
  const full = Array(200).fill([pod('900m')]);
  expect(await findRoom([[pod('500m')], ...full])).toEqual({ hasRoom: false, calls: 11 });
  expect(await findRoom([[pod('500m')], ...full, []])).toEqual({ hasRoom: true, calls: 11 });
});
