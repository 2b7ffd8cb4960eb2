import { DescribeAutoScalingInstancesCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { asg, draining } from './draining.js';

const renamed = () => draining({ old: { live: ['1a', '2a'] }, web: { live: ['3a'] } }, { web: { minSize: 1 } });
const getSizes = ({ groups }, name) => ({ desired: groups[asg(name)].desired, max: groups[asg(name)].max });

test("a deleted group's nodes are all drained before the first is terminated, and none is launched again", async () => {
  const world = renamed();
  await world.apply();
  expect(world.log).toEqual(['drain 1a', 'drain 2a', '1a', '2a']);
  expect(world.drains.map(({ cover }) => cover)).toEqual([['3a'], ['3a']]);
  expect({ live: world.live(asg('old')), rolls: world.record.rolls }).toEqual({ live: [] });
});

test('a group is not deleted under a node that the controller is still draining after a scale-in', async () => {
  const world = draining({ old: { live: ['1a'] }, web: { live: ['2a'] } }, { web: { minSize: 1 } });
  world.member('1a').state = 'Terminating:Wait';
  world.groups[asg('old')].desired = 0;
  world.drainer.listNodes = async () => [{ id: '1a' }, { id: '2a' }];
  const { clock } = world.cloud;
  const sleep = (...call) => (world.member('1a') && world.remove('1a', false), clock.sleep(...call));
  world.cloud.clock = { ...clock, sleep };
  await world.apply();
  expect({ terminated: world.log, drains: world.drains }).toEqual({ terminated: ['1a'], drains: [] });
});

test('a budget that cannot be met leaves every node in service, those drained before it too', async () => {
  const world = renamed();
  world.blocked = ['2a'];
  await expect(world.apply()).rejects.toThrow(/a budget is in the way\nThe update has stopped/);
  expect({ log: world.log, cordoned: [...world.cordoned] }).toEqual({ log: ['drain 1a'], cordoned: [] });
});

test.each([
  ['has not joined', (world) => (world.absent = ['3a'])],
  ['has DiskPressure', (world) => (world.faults['3a'] = 'has DiskPressure')],
])('nothing is drained while a node of the new group %s', async (fault, spoil) => {
  const world = renamed();
  spoil(world);
  await expect(world.apply()).rejects.toThrow(`web has 0 of 1 nodes; 3a ${fault}`);
  expect(world.log).toEqual([]);
  await world.apply({ failOnValidateError: false });
  expect(world.live(asg('old'))).toEqual([]);
});

test('a new group that AWS does not list yet is waited for', async () => {
  const world = draining({ old: { live: ['1a'] } }, { web: { minSize: 1 } });
  await expect(world.apply()).rejects.toThrow(`AWS does not list ${asg('web')} yet`);
  expect(world.log).toEqual([]);
});

test('a node that someone has cordoned is neither waited for nor counted on', async () => {
  const world = draining({ old: { live: ['1a'] }, web: { live: ['2a', '3a'] } }, { web: {} });
  world.faults['2a'] = 'is cordoned';
  world.cordoned.add('2a');
  await world.apply();
  expect(world.drains).toEqual([{ nodes: ['1a'], cover: ['3a'] }]);
});

test('an instance that never became a Node goes at once, whatever holds up the others', async () => {
  const world = renamed();
  world.absent = ['1a', '3a'];
  await expect(world.apply()).rejects.toThrow('3a has not joined');
  expect(world.log).toEqual(['1a']);
});

test('an instance that AWS launches during the drain is drained too', async () => {
  const world = renamed();
  const old = world.groups[asg('old')];
  world.after = (line) => line === 'drain 1a' && world.fill(Object.assign(old, { desired: 3 }));
  await world.apply();
  expect(world.log).toEqual(['drain 1a', 'drain 2a', '1a', '2a', 'drain new1a', 'new1a']);
});

test('a lowered maximum is set only once the nodes above it have gone', async () => {
  const world = draining({ web: { live: ['1a', '2a', '3a'] } }, { web: { maxSize: 1 } });
  world.blocked = ['2a'];
  await expect(world.apply()).rejects.toThrow('budget');
  expect(getSizes(world, 'web')).toEqual({ desired: 3, max: 3 });
  world.blocked = [];
  await world.apply();
  expect({ ...getSizes(world, 'web'), live: world.live(asg('web')) }).toEqual({ desired: 1, max: 1, live: ['3a'] });
});

test('nodes that the autoscaler added after the plan are drained, not left to AWS', async () => {
  const world = draining({ web: { live: ['1a'] } }, { web: { maxSize: 1 } });
  const web = Object.assign(world.groups[asg('web')], { max: 5 });
  const drains = [{ name: 'web', autoScalingGroup: asg('web'), role: 'Node', limit: 1, removed: [], replaced: [] }];
  world.fill(Object.assign(web, { desired: 2 }));
  await world.apply({ drains });
  expect(world.log).toEqual(['drain 1a', '1a']);
});

test('a group that the autoscaler shrinks meanwhile is not taken below its new maximum', async () => {
  const world = draining({ web: { live: ['1a', '2a', '3a'] } }, { web: { maxSize: 2 } });
  world.after = (line) => line === 'drain 1a' && world.detach('3a');
  await world.apply();
  expect(getSizes(world, 'web')).toEqual({ desired: 2, max: 2 });
});

test.each([
  ['a lowered maximum', { web: { maxSize: 2 } }, ['1a']],
  ['a deleted group', {}, ['1a', '2a', '3a']],
])('%s leaves the autoscaler no room to undo it', async (_what, wanted, terminated) => {
  const world = draining({ web: { live: ['1a', '2a', '3a'] } }, wanted);
  const web = world.groups[asg('web')];
  // While kwarm waits for the terminating hook, the evicted pods are pending.
  world.autoScaling.on(DescribeAutoScalingInstancesCommand).callsFake(() => {
    if (world.log.length < 20) world.fill(Object.assign(web, { desired: web.max }));
    return {};
  });
  await world.apply();
  expect(world.log.filter((line) => !line.startsWith('drain'))).toEqual(terminated);
  expect(web.max).toBe(3 - terminated.length);
});

test('a drained node that the autoscaler has removed does not use up the decrement of another', async () => {
  const world = draining({ web: { live: ['1a', '2a', '3a', '4a'] } }, { web: { maxSize: 2 } });
  world.after = (line) => line === 'drain 2a' && world.detach('1a');
  await world.apply();
  expect({ log: world.log, live: world.live(asg('web')) }).toEqual({
    log: ['drain 1a', 'drain 2a', '2a'],
    live: ['3a', '4a'],
  });
});

test('an instance that is launched into a dropped zone after the plan does not stay there', async () => {
  const world = draining({ web: { live: ['1a'] } }, { web: { zones: ['a'] } });
  const drains = await world.plan();
  Object.assign(world.groups[asg('web')], { desired: 2, max: 2 }).members.push({
    id: '2b',
    version: 1,
    state: 'Pending',
  });
  world.absent = ['2b'];
  await world.apply({ drains });
  expect(world.live(asg('web'))).toEqual(['1a', 'new1a']);
});

test('without a way to drain, the instances that the plan named are terminated', async () => {
  const world = draining({ web: { live: ['1a', '2a'] } }, { web: { maxSize: 1 } });
  await world.apply({ access: { via: 'none' } });
  expect(world.log).toEqual(['1a']);
});

/** A group that leaves the zone of `i-2b`, and whose agents all report that they serve. */
function leavingZone() {
  const world = draining({ web: { live: ['i-fa', 'i-2b'] } }, { web: { zones: ['a'] } });
  const report = { formatVersion: 1, group: 'web', phase: 'in-service', imagesPulled: 0, imagesWanted: 0, bootedAt: 0 };
  world.cloud.configBase.objects = async (under) =>
    world
      .live(asg('web'))
      .map((id) => ({ key: `reports/latest/role:${id}.json`, size: 1 }))
      .filter(({ key }) => key.startsWith(under));
  world.cloud.configBase.read = async () => ({ text: JSON.stringify(report) });
  return Object.assign(world, { prefix: 'i-' });
}

test('a node in a zone that its group has left is replaced through the controller, after its successor is up', async () => {
  const world = leavingZone();
  await world.apply();
  expect(world.log).toEqual(['grow to 3', 'drain i-2b', 'i-2b']);
  expect(getSizes(world, 'web')).toEqual({ desired: 2, max: 2 });
});

test('a successor that is removed while the controller drains is launched again, and the size holds', async () => {
  const world = leavingZone();
  world.onDrain = () => world.member('i-1a') && world.remove('i-1a', true);
  await world.apply();
  expect(world.log).toEqual(['grow to 3', 'i-1a', 'grow to 3', 'drain i-2b', 'i-2b']);
  expect(getSizes(world, 'web')).toEqual({ desired: 2, max: 2 });
});

test.each([[[]], [['2a']]])('nodes are held for the drain and released after it, with %j blocked', async (blocked) => {
  const world = Object.assign(renamed(), { blocked });
  let during;
  world.onDrain = () => (during = [...world.held]);
  const hasFailed = await world.apply().then(
    () => false,
    () => true,
  );
  expect({ hasFailed, during, after: [...world.held] }).toEqual({
    hasFailed: blocked.length > 0,
    during: ['1a', '2a', '3a'],
    after: [],
  });
});
