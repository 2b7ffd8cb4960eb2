import { expect, test } from 'vitest';
import { planOffline } from '../../../src/engine/offline-plan.js';
import { planDrains } from '../../../src/operations/drain/plan.js';
import { drainNotices, listInstanceDeletions, offlineDrainNotices } from '../../../src/operations/drain/summary.js';
import { computeImpact } from '../../../src/operations/update/impact/impact.js';
import { cluster, controlPlane, group, manifests } from '../../manifests.js';
import { buildTasks } from '../../model/plans.js';
import { asg, draining } from './draining.js';

test('the plan names the instances of a deleted group, but not its parked ones', async () => {
  const drains = await draining({ old: { live: ['1a', '2b'], warm: ['3a'] } }, {}).plan();
  expect(listInstanceDeletions(drains).map(({ action, kind, name }) => `${action} ${kind}/${name}`)).toEqual([
    'delete Instance/1a',
    'delete Instance/2b',
  ]);
  expect(drainNotices(drains)).toEqual([`${asg('old')} is deleted, so the update terminates 1a, 2b after a drain.`]);
  expect(drainNotices(drains, true)[0]).toContain('without a drain');
});

test('a maximum that stays above the number in service costs no instance', async () => {
  const world = draining({ web: { live: ['1a', '2a'] } }, { web: { maxSize: 2 } });
  expect(await world.leaving()).toEqual([]);
});

test('a shrinking group keeps its zones even', async () => {
  const world = draining({ web: { live: ['1a', '2b', '3b', '4b', '5a'] } }, { web: { maxSize: 2 } });
  expect(await world.leaving()).toEqual(['2b', '1a', '3b']);
});

test('a shrinking group keeps its protected instances, and does not count those on standby', async () => {
  const world = draining({ web: { live: ['1a', '2a', '3a', '4a'] } }, { web: { maxSize: 1 } });
  for (const id of ['1a', '2a']) world.member(id).isProtected = true;
  world.member('3a').state = 'Standby';
  expect(await world.leaving()).toEqual(['4a']);
});

test('a shrinking group first loses what must move anyway, or what an unfinished run has cordoned', async () => {
  const moving = draining({ web: { live: ['1a', '2a', '3b'] } }, { web: { maxSize: 2, zones: ['a'] } });
  expect(await moving.plan()).toMatchObject([{ removed: [{ id: '3b' }], replaced: [] }]);
  const resumed = draining({ web: { live: ['1a', '2a'] } }, { web: { maxSize: 1 } });
  resumed.record.rolls = { [asg('web')]: { leaving: ['2a'] } };
  expect(await resumed.leaving()).toEqual(['2a']);
});

test('instances in a deleted subnet are replaced, parked ones too; in one that stays they are only stale', async () => {
  const inSubnet = (deletedSubnets) => {
    const world = draining(
      { web: { live: ['1a', '2a'], warm: ['3a'] } },
      { web: { zones: ['a'] } },
      { deletedSubnets },
    );
    for (const id of ['2a', '3a']) world.member(id).subnet = 'subnet-old';
    return world.leaving();
  };
  expect(await inSubnet(['subnet-old'])).toEqual(['2a', '3a']);
  expect(await inSubnet([])).toEqual([]);
});

test("deleting a control-plane member's subnet is refused, with the way to move it", async () => {
  const groups = { 'control.masters': { live: ['1a'], role: 'control-plane' } };
  const world = draining(groups, { control: { role: 'ControlPlane' } }, { deletedSubnets: ['subnet-old'] });
  world.member('1a').subnet = 'subnet-old';
  await expect(world.plan()).rejects.toThrow(/member 1a .* Keep the subnet in the Cluster/);
});

test('a preview says which groups would lose nodes, also where the line of maxSize is deleted', () => {
  const listNotices = (after, before) =>
    offlineDrainNotices(computeImpact(planOffline(buildTasks(after), buildTasks(before))));
  expect(listNotices(manifests({}, { maxSize: undefined }), manifests({}, { maxSize: 9 }))).toEqual([
    `Any nodes of ${asg('nodes')} beyond 2 are drained, and then terminated.`,
  ]);
  expect(listNotices([cluster(), controlPlane(), group({}, 'web')], manifests())).toEqual([
    `The nodes of ${asg('nodes')} are drained, and then terminated.`,
  ]);
  expect(listNotices(manifests({}, { maxSize: 9 }), manifests())).toEqual([]);
});

test('a zone that is not known strands no instance', async () => {
  const world = draining({ web: { live: ['1a'] } }, { web: {} });
  const groups = [{ autoScalingGroup: asg('web'), subnets: [{ name: 'subnet-a' }] }];
  expect(await planDrains({ plan: { removals: [] }, impact: [] }, { groups }, {}, world.cloud)).toEqual([]);
});
