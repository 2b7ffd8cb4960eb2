import { describe, expect, test } from 'vitest';
import { listFailedLaunches } from '../../src/pool/launches.js';
import { nextRefreshStep, startRefresh } from '../../src/pool/refresh.js';
import { addSurge, toPoolConfiguration } from '../../src/pool/size.js';
import { account } from '../refresh/account.js';
import { SimulatedGroup } from './simulated-group.js';

const NO_CAPACITY = 'Insufficient capacity. Launching EC2 instance failed.';
const OUTDATED = { ids: [], outdated: true };

const activity = (time, subject, StatusMessage = undefined) => ({
  Description: `Launching a new EC2 instance${subject}`,
  StatusCode: StatusMessage ? 'Failed' : 'InProgress',
  StatusMessage,
  StartTime: new Date(time),
});

test.for([
  [NO_CAPACITY, 'capacity'],
  [
    'We currently do not have sufficient g5.xlarge capacity in the Availability Zone you requested (us-east-1a).',
    'capacity',
  ],
  ['Could not launch On-Demand Instances. InsufficientInstanceCapacity - …', 'capacity'],
  ['There is no Spot capacity available that matches your request.', 'capacity'],
  ['You have requested more vCPU capacity than your current vCPU limit of 0 allows for the instance bucket', 'quota'],
  ['Could not launch On-Demand Instances. VcpuLimitExceeded - …', 'quota'],
  ['Max spot instance count exceeded.', 'quota'],
  [
    'The requested reservation does not have sufficient compatible and available capacity for this request.',
    'reservation',
  ],
  ['There are not enough free addresses in subnet', undefined],
])('AWS\'s "%s" is a shortage of %s', ([message, shortage]) => {
  expect(listFailedLaunches([activity(1, '', message)])[0].shortage).toBe(shortage);
});

test('a failed wake is over once EC2 has made an instance, and not when it refuses the next', () => {
  const failed = [activity(2, ' from warm pool: i-2', NO_CAPACITY), activity(1, ' from warm pool: i-1', NO_CAPACITY)];
  const listOver = (activities) => listFailedLaunches(activities).map(({ isSuperseded }) => isSuperseded);
  expect(listOver(failed)).toEqual([false, false]);
  expect(listOver([activity(3, ': i-3'), ...failed])).toEqual([true, true]);
});

describe('a refresh of three', () => {
  /** Its canary has parked, and it has raised the surge to two. */
  function surged() {
    const group = new SimulatedGroup(3);
    const begun = startRefresh(group.snapshot(), OUTDATED);
    const settings = addSurge(begun.stated, 2, group.maxSize);
    group.pool = toPoolConfiguration(settings);
    group.report(group.add('Warmed:Stopped', 2), { phase: 'warm' });
    const refresh = { ...begun, sent: [...begun.sent, { settings, surge: 2 }] };
    return { group, next: () => nextRefreshStep(refresh, group.snapshot({ refreshSurge: 2 })) };
  }

  test('gives up no spare instance while EC2 refuses its replacement', () => {
    const { group, next } = surged();
    expect(next().action).toBe('terminate');
    group.activities.push(activity(1, ' into warm pool', NO_CAPACITY));
    expect(next().action).toBe('wait');
  });

  test('gives way once a scale-out has lacked room, even if a later launch has found some', () => {
    const { group, next } = surged();
    group.activities.push(
      activity(2, ' into warm pool: i-2'),
      activity(1, ' from warm pool: i-1', 'VcpuLimitExceeded'),
    );
    expect(next()).toEqual({ action: 'fail', cause: expect.stringContaining('the vCPU quota is used up') });
  });

  test('does not surge until a scale-out has its instances', () => {
    const group = Object.assign(new SimulatedGroup(3), { desired: 1 });
    expect(nextRefreshStep(startRefresh(group.snapshot(), OUTDATED), group.snapshot())).toEqual({
      action: 'wait',
      reason: 'a scale-out comes first',
    });
  });
});

describe('after a failed wake', () => {
  const afterFailedWake = () => {
    const world = account(2);
    world.group.activities.push(activity(1, ' from warm pool: i-1', NO_CAPACITY));
    return world;
  };

  test('a refresh of a pool that cannot refill changes nothing, and says why', async () => {
    const world = Object.assign(afterFailedWake(), { isFrozen: true });
    world.group.members.pop();
    expect((await world.refresh()).failure).toMatch(/AWS lacks capacity \(Insufficient capacity\.\)$/);
    expect(world.calls.filter((name) => /^(write|Put|Terminate)/.test(name))).toEqual([]);
  });

  test('a pool that is full again is refreshed', async () => {
    const world = afterFailedWake();
    expect({ failure: (await world.refresh()).failure, tags: world.tags() }).toEqual({
      failure: undefined,
      tags: [2, 2],
    });
  });
});
