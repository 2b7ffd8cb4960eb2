import { DescribeScalingActivitiesCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { rolling } from './rolling.js';

const FAILED_WAKE = {
  Description: 'Launching a new EC2 instance from warm pool: i-9',
  StatusCode: 'Failed',
  StatusMessage: 'Insufficient capacity. Launching EC2 instance failed.',
  StartTime: new Date(1),
};

/** One stale node, and two parked instances that are up to date. */
function setUp() {
  const world = rolling({ nodes: { live: ['1a'], warm: ['2a', '3a'] } });
  for (const id of ['2a', '3a']) world.member(id).version = 2;
  const Activities = [];
  world.autoScaling.on(DescribeScalingActivitiesCommand).callsFake(() => ({ Activities }));
  const loseParked = () => {
    world.groups.nodes.members.pop();
    Activities.push(FAILED_WAKE);
  };
  return { world, loseParked, Activities };
}

test('a roll does not surge while a shortage keeps the pool from filling', async () => {
  const { world, loseParked } = setUp();
  loseParked();
  await expect(world.roll()).rejects.toThrow('room for the launches of nodes: AWS lacks capacity');
  expect(world.log).toEqual([]);
});

test('a roll stops at the first parked instance that cannot start, takes its surge back, and resumes later', async () => {
  const { world, loseParked } = setUp();
  const { fill, groups } = world;
  world.fill = ({ desired }) => desired > 1 && loseParked();
  await expect(world.roll({ settings: { failOnValidateError: false } })).rejects.toThrow(
    'AWS terminated a parked instance of nodes that could not start: AWS lacks capacity',
  );
  expect({ desired: groups.nodes.desired, drained: world.drained, left: groups.nodes.members.length }).toEqual({
    desired: 1,
    drained: [],
    left: 2,
  });

  await expect(world.roll()).rejects.toThrow('room for the launches of nodes');
  expect(groups.nodes.members).toHaveLength(2);

  world.fill = fill;
  fill(groups.nodes);
  await world.roll();
  expect({ live: world.live('nodes'), max: groups.nodes.max }).toEqual({ live: ['2a'], max: 1 });
});

test('a resumed roll whose surge has taken the last of the quota goes on, and so frees it', async () => {
  const { world, Activities } = setUp();
  await world.killAt('grow to 2');
  world.groups.nodes.members.pop();
  Activities.push({
    Description: 'Launching a new EC2 instance into warm pool',
    StatusCode: 'Failed',
    StatusMessage: 'VcpuLimitExceeded',
    StartTime: new Date(1),
  });
  await world.roll();
  expect(world.live('nodes')).toEqual(['2a']);
});

test('a roll that fails for another reason keeps its surge, whatever shortage there once was', async () => {
  const { world, Activities } = setUp();
  const at = (minutes) => new Date(world.cloud.clock.date().getTime() - minutes * 60_000);
  Activities.push(
    { ...FAILED_WAKE, StatusCode: 'Successful', StatusMessage: '', StartTime: at(60) },
    { ...FAILED_WAKE, StartTime: at(61) },
  );
  world.fill = () => {};
  await expect(world.roll()).rejects.toThrow('it has 1 of 2 instances');
  expect(world.groups.nodes.desired).toBe(2);
});
