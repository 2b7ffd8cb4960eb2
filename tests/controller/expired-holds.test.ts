import { expect, test } from 'vitest';
import { MINUTE } from '../../src/clients/clock.js';
import { createExpiredHoldLoop } from '../../src/controller/expired-holds.js';
import { NODES } from '../../src/kube/objects.js';
import { holdNodes } from '../../src/kube/scale-down.js';
import { virtualClock } from '../virtual-clock.js';
import { fakeKube } from './fake-kube.js';

const DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

test("the controller ends a hold after ten minutes, and leaves users' annotations", async () => {
  const context = { kube: fakeKube(), clock: virtualClock(), signal: new AbortController().signal };
  const { kube, clock, signal } = context;
  for (const value of [undefined, 'true', 'false'])
    await kube.create(NODES, { metadata: { name: `${value}`, annotations: { [DISABLED]: value } } }, signal);
  await holdNodes(context, await kube.list(NODES, signal));
  const loop = createExpiredHoldLoop(context);
  const readAfter = async (minutes) => {
    await clock.sleep(minutes * MINUTE);
    const nodes = await kube.list(NODES, signal);
    await loop.sync(signal, new Map(nodes.map((node) => [node.metadata.name, loop.getState(node)])));
    return (await kube.list(NODES, signal)).map(({ metadata }) => metadata.annotations);
  };
  const users = [{ [DISABLED]: 'true' }, { [DISABLED]: 'false' }];
  expect(await readAfter(9)).toMatchObject([{ [DISABLED]: 'true' }, ...users]);
  expect(await readAfter(1)).toEqual([{}, ...users]);
});
