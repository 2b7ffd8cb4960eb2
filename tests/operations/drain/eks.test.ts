import { expect, test } from 'vitest';
import { withEmptyCache } from '../../../src/aws/cloud.js';
import { planGroupDrains } from '../../../src/operations/delete/eks/empty-groups.js';
import { removeInstances } from '../../../src/operations/drain/apply.js';
import { createRollContext } from '../../../src/operations/roll/context.js';
import { guest, nodeName } from '../access/guest.js';

/** An update that deletes a group whose last node is draining itself, until the first wait. */
async function deleteGroup(findAccess) {
  const world = guest({ nodes: { live: ['1a'] } });
  Object.assign(world.member('1a'), { state: 'Terminating:Wait' });
  world.groups.nodes.desired = 0;
  const { clock } = world.cloud;
  const sleep = (...call) => (world.member('1a') && world.remove('1a', false), clock.sleep(...call));
  const cloud = withEmptyCache({ ...world.cloud, clock: { ...clock, sleep } });
  const state = { read: async () => world.record };
  const roll = createRollContext({ cloud, controlPlane: world.controlPlane, state }, {}, {});
  await removeInstances(roll, await planGroupDrains(cloud), async () => findAccess(world), {});
  return { terminated: world.log, nodes: [...world.nodes.keys()] };
}

test('an update that deletes a group waits for a node that is draining itself', async () => {
  expect(await deleteGroup(({ kube }) => ({ via: 'api', kube }))).toEqual({
    terminated: ['1a'],
    nodes: [nodeName('foreign')],
  });
});

test('with --cloudonly it does not wait', async () => {
  expect(await deleteGroup(() => ({ via: 'none' }))).toEqual({
    terminated: [],
    nodes: ['foreign', '1a'].map(nodeName),
  });
});
