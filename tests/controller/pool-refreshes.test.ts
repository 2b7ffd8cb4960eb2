import { expect, onTestFinished, test } from 'vitest';
import { refreshPools } from '../../src/controller/pool-refreshes.js';
import { account } from '../refresh/account.js';

function lead(world) {
  const stop = new AbortController();
  const pools = {
    get current() {
      return new Map([['gpu', world.content]]);
    },
  };
  const log = { info() {}, warn: (message) => world.messages.push(message) };
  const work = refreshPools({ ...world.cloud, pools, clusterName: 'c.io', log }, stop.signal);
  const resign = () => (stop.abort(), world.finish(work));
  onTestFinished(resign);
  return resign;
}

/** A pool of two that holds its content, under a leader that has had its first look. */
async function settled(refresh = 'Automatic') {
  const world = account(2, { refresh });
  world.publish(1);
  world.resign = lead(world);
  await world.advance(45);
  world.calls.length = 0;
  return world;
}

test('several tags in quick succession cost one refresh', async () => {
  const world = await settled();
  for (const tag of [2, 3, 4]) {
    world.publish(tag);
    await world.advance(20);
  }
  await world.advance(200);
  const { tags, group, fewestParked } = world;
  expect({ tags: tags(), launches: group.launches, fewestParked }).toEqual({
    tags: [4, 4],
    launches: 2,
    fewestParked: 2,
  });
});

test('content that changes all the time delays a refresh by five minutes at most', async () => {
  const world = await settled();
  for (let tag = 2; tag < 18; tag++) {
    world.publish(tag);
    await world.advance(20);
  }
  expect(world.record().automaticStarts).toHaveLength(1);
});

test('while nothing changes, a round is one listing', async () => {
  const world = await settled();
  await world.advance(200);
  expect(world.calls).toEqual(Array(20).fill('list'));
});

test('a Manual pool is left alone', async () => {
  const world = await settled('Manual');
  world.publish(2);
  await world.advance(1000);
  expect(new Set(world.calls)).toEqual(new Set(['list']));
});

test('the refresh of a Manual pool that a killed CLI left is finished', async () => {
  const world = await settled('Manual');
  world.publish(2);
  const kill = new AbortController();
  world.onTick = () => world.group.launches > 0 && kill.abort(new Error('killed'));
  await expect(world.finish(world.driver().run(kill.signal))).rejects.toThrow('killed');
  await world.advance(180);
  expect({ tags: world.tags(), record: world.record() }).toEqual({ tags: [2, 2], record: { formatVersion: 1 } });
});

test('a new leader carries on at once', async () => {
  const world = await settled();
  world.publish(2);
  await world.advance(100, () => world.group.launches > 0);
  await world.resign();
  lead(world);
  await world.advance(60);
  expect({ tags: world.tags(), size: world.group.size() }).toEqual({ tags: [2, 2], size: 2 });
});

test('a bad tag is tried again after 5, 10 and 20 minutes, and a new one at once', async () => {
  const world = await settled();
  world.group.outcome = 'abandoned';
  world.publish(2);
  await world.advance(45 * 60);
  const { automaticStarts: starts, lastError } = world.record();
  expect(starts.slice(1).map((at, index) => Math.floor((at - starts[index]) / 60_000))).toEqual([5, 10, 20]);
  expect({ tags: world.tags(), lastError }).toEqual({ tags: [1, 1], lastError: expect.stringContaining('not found') });

  world.group.outcome = 'ready';
  world.publish(3);
  await world.advance(150);
  expect({ tags: world.tags(), lastError: world.record().lastError }).toEqual({ tags: [3, 3] });
});

test('the seventh refresh within an hour waits for the hour to end', async () => {
  const world = await settled();
  for (let tag = 2; tag <= 8; tag++) {
    world.publish(tag);
    await world.advance(300);
  }
  await world.advance(1400);
  expect(world.tags()).toEqual([7, 7]);
  await world.advance(300);
  expect(world.tags()).toEqual([8, 8]);
});

test('after an outage in the middle of a refresh, it carries on', async () => {
  const world = await settled();
  world.publish(2);
  await world.advance(100, () => world.group.launches > 0);
  world.onCall = (name) => name.startsWith('Describe') && Promise.reject(new Error('Rate exceeded'));
  await world.advance(30);
  world.onCall = () => {};
  await world.advance(150);
  expect(world.messages).toContain('Cannot refresh the pool of gpu: Rate exceeded');
  expect({ tags: world.tags(), size: world.group.size() }).toEqual({ tags: [2, 2], size: 2 });
});

test('a pool is left alone while AWS lacks capacity, and refreshed soon after with no failure on record', async () => {
  const world = await settled();
  const { group } = world;
  group.members.pop();
  group.fail('', 'Insufficient capacity.');
  world.isFrozen = true;
  world.publish(2);
  await world.advance(400);
  expect({ record: world.record(), tags: world.tags() }).toEqual({ record: {}, tags: [1] });
  world.isFrozen = false;
  await world.advance(500);
  expect(world.tags()).toEqual([2, 2]);
});
