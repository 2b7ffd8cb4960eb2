import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AwsError } from '../front/errors.js';
import { putHook } from './hooks.js';
import { completeAction, LAUNCHING, recordHeartbeat, TERMINATING } from './lifecycle.js';
import { advanceGroup, DELETION_TIME, newGroup, warmPoolSize } from './scaling.js';

const SETTLED = { pending: 'running', stopping: 'stopped', 'shutting-down': 'terminated' };
const INTO_POOL = ['Warmed:Pending', 'Warmed:Pending:Wait', 'Warmed:Pending:Proceed', 'Warmed:Stopped'];
const INTO_SERVICE = ['Pending', 'Pending:Wait', 'Pending:Proceed', 'InService'];

/** A group on an EC2 whose instances take one round to change state. Instances are numbered from 0. */
function simulate({ desired = 0, max = 1, pool = undefined, hooks = [] }) {
  const group = newGroup({ DesiredCapacity: desired, MaxSize: max });
  group.pool = pool && { MinSize: 0, PoolState: 'Stopped', ...pool };
  const addHook = (LifecycleTransition, settings = {}) =>
    putHook(group, {
      LifecycleHookName: `hook${group.hooks.length}`,
      LifecycleTransition,
      HeartbeatTimeout: 30,
      ...settings,
    });
  for (const transition of hooks) addHook(transition);
  const [power, history] = [[], []];
  const world = {
    now: 0,
    launch: () => ({ id: power.push('pending') - 1, zone: 'a' }),
    isCurrent: () => true,
    getState: (id) => power[id],
    start: (id) => (power[id] = 'pending'),
    stop: (id) => (power[id] = 'stopping'),
    terminate: (id) => (power[id] = 'shutting-down'),
    record: ({ id, state }) => (history[id] ??= []).push(state),
  };
  const member = (id) => group.members.find((one) => one.id === id);
  const pass = (seconds = 0) => {
    world.now += seconds * 1000;
    for (let round = 0; round < 12; round += 1) {
      if (!advanceGroup(group, world)) return false;
      for (const [id, state] of power.entries()) power[id] = SETTLED[state] ?? state;
    }
    return true;
  };
  const complete = (id, result = 'CONTINUE') => {
    completeAction(group, member(id), member(id).actions[0], result, world);
    pass();
  };
  const resize = (capacity) => {
    group.config.DesiredCapacity = capacity;
    pass();
  };
  const states = () => group.members.map(({ state }) => state);
  return { group, world, power, history, member, addHook, pass, complete, resize, states };
}

function started(settings) {
  const simulation = simulate(settings);
  simulation.pass();
  return simulation;
}

describe('the size of a pool', () => {
  test.each([
    [{ MinSize: 0 }, 97],
    [{ MinSize: 0, MaxGroupPreparedCapacity: -1 }, 97],
    [{ MinSize: 0, MaxGroupPreparedCapacity: 5 }, 2],
    [{ MinSize: 0, MaxGroupPreparedCapacity: 0 }, 0],
    [{ MinSize: 4, MaxGroupPreparedCapacity: 4 }, 4],
  ])('with %o, 3 instances desired and at most 100, is %i', (pool, size) => {
    expect(warmPoolSize({ pool, config: { DesiredCapacity: 3, MaxSize: 100 } })).toBe(size);
  });

  test('follows any changes of the desired capacity', () => {
    const capacities = fc.array(fc.nat(5), { minLength: 1, maxLength: 6 });
    fc.assert(
      fc.property(capacities, fc.nat(3), fc.boolean(), (sizes, MinSize, ReuseOnScaleIn) => {
        const { resize, states } = simulate({ max: 5, pool: { MinSize, InstanceReusePolicy: { ReuseOnScaleIn } } });
        for (const size of sizes) resize(size);
        const live = sizes.at(-1);
        const expected = [
          ...Array(live).fill('InService'),
          ...Array(Math.max(MinSize, 5 - live)).fill('Warmed:Stopped'),
        ];
        expect(states().sort()).toEqual(expected);
      }),
    );
  });
});

describe('a launch hook', () => {
  test('holds an instance on its way into the pool, and again on its way out', () => {
    const { history, power, member, complete, resize } = started({ pool: {}, hooks: [LAUNCHING] });
    expect(member(0)).toMatchObject({ state: 'Warmed:Pending:Wait', target: 'Warmed:Stopped' });
    complete(0);
    expect(power).toEqual(['stopped']);
    resize(1);
    expect(member(0)).toMatchObject({ state: 'Pending:Wait', target: 'InService' });
    complete(0);
    expect(history).toEqual([[...INTO_POOL, ...INTO_SERVICE]]);
  });

  test('times out unless a heartbeat restarts its timer', () => {
    const { world, member, pass, history } = started({ pool: {}, hooks: [LAUNCHING] });
    pass(29);
    recordHeartbeat(member(0).actions[0], world.now);
    pass(29);
    expect(member(0).state).toBe('Warmed:Pending:Wait');
    pass(1);
    expect(history[0].at(-1)).toBe('Warmed:Terminated');
  });

  test('cannot be kept open for more than 100 timeouts', () => {
    const { world, member, pass } = started({ desired: 1, hooks: [LAUNCHING] });
    while (member(0) && world.now < 4_000_000) {
      recordHeartbeat(member(0).actions[0], world.now);
      pass(20);
    }
    expect(world.now).toBe(3_000_000);
  });

  test('lets the launch go on at its timeout where that is its default', () => {
    const { addHook, pass, states } = simulate({ desired: 1 });
    addHook(LAUNCHING, { DefaultResult: 'CONTINUE' });
    pass();
    pass(30);
    expect(states()).toEqual(['InService']);
  });

  test('that is abandoned brings a replacement, later each time', () => {
    const { complete, pass, power, group } = started({ desired: 1, hooks: [LAUNCHING] });
    complete(0, 'ABANDON');
    expect(power).toEqual(['terminated']);
    expect(group.activities.at(-1)).toMatchObject({
      StatusCode: 'Cancelled',
      StatusMessage: expect.stringContaining('ABANDON'),
    });
    pass(5);
    complete(1, 'ABANDON');
    pass(5);
    expect(power).toHaveLength(2);
    pass(5);
    expect(power).toEqual(['terminated', 'terminated', 'running']);
  });

  test('that comes late misses the launch under way, but not the way out of the pool', () => {
    const { group, addHook, pass, resize, states } = simulate({ pool: {} });
    group.held.add('Warmed:Pending');
    pass();
    addHook(LAUNCHING);
    group.held.clear();
    pass();
    expect(states()).toEqual(['Warmed:Stopped']);
    resize(1);
    expect(states()).toEqual(['Pending:Wait']);
  });
});

describe('a terminating hook', () => {
  test('holds a scale-in, which either result ends', () => {
    const { resize, complete, history } = started({ desired: 1, hooks: [TERMINATING] });
    resize(0);
    complete(0, 'ABANDON');
    expect(history[0].slice(-4)).toEqual(['Terminating', 'Terminating:Wait', 'Terminating:Proceed', 'Terminated']);
  });

  test('holds an instance that returns to the pool', () => {
    const pool = { InstanceReusePolicy: { ReuseOnScaleIn: true } };
    const { resize, complete, history } = started({ desired: 1, pool, hooks: [TERMINATING] });
    resize(0);
    complete(0);
    expect(history).toEqual([['Pending', 'Pending:Proceed', 'InService', ...INTO_POOL]]);
  });

  test('is skipped by a forced deletion, which takes its time', () => {
    const { group, pass, power } = started({ desired: 1, max: 2, pool: {}, hooks: [TERMINATING] });
    group.pool.deletedAt = 0;
    pass();
    expect([power, group.pool]).toEqual([['running', 'terminated'], expect.anything()]);
    pass(DELETION_TIME / 1000);
    expect(group.pool).toBeUndefined();
    group.deletedAt = DELETION_TIME;
    expect([pass(), pass(DELETION_TIME / 1000)]).toEqual([true, false]);
    expect(power).toEqual(['terminated', 'terminated']);
  });
});

describe('a group', () => {
  test('leaves a Running pool running', () => {
    const { states, power } = started({ pool: { PoolState: 'Running' } });
    expect([states(), power]).toEqual([['Warmed:Running'], ['running']]);
  });

  test('launches cold while its pool is still warming', () => {
    const { resize, states } = started({ pool: { MinSize: 1 }, hooks: [LAUNCHING] });
    resize(1);
    expect(states()).toEqual(['Warmed:Pending:Wait', 'Pending:Wait']);
  });

  test('replaces a warm instance that was terminated through EC2', () => {
    const { power, pass } = started({ pool: {} });
    power[0] = 'terminated';
    pass();
    expect(power).toEqual(['terminated', 'stopped']);
  });

  test('can be made to notice that only later', () => {
    const { group, power, pass, history } = started({ pool: {} });
    group.poolHealthDelay = 20_000;
    power[0] = 'terminated';
    pass();
    pass(19);
    expect({ power, listedAs: history[0].at(-1) }).toEqual({ power: ['terminated'], listedAs: 'Warmed:Stopped' });
    pass(1);
    expect(power).toEqual(['terminated', 'stopped']);
  });

  test.each([
    [false, ['terminated', 'stopped']],
    [true, ['stopped', 'terminated']],
  ])('with trimsNewest %s, shrinks its pool to %j', (trimsNewest, expected) => {
    const { group, power, pass } = started({ pool: {} });
    group.trimsNewest = trimsNewest;
    for (const size of [2, 1]) {
      group.pool.MinSize = size;
      pass(1);
    }
    expect(power).toEqual(expected);
  });

  test('scales in an outdated instance first, and never a protected one', () => {
    const { world, member, resize, power } = started({ desired: 3, max: 3 });
    world.isCurrent = (group, { id }) => id !== 2;
    member(0).isProtected = true;
    resize(2);
    expect(power).toEqual(['running', 'running', 'terminated']);
    resize(0);
    expect(power).toEqual(['running', 'terminated', 'terminated']);
  });

  test('reports a launch that EC2 refuses as a failed activity', () => {
    const { world, group, pass } = simulate({ desired: 1 });
    world.launch = () => {
      throw new AwsError('InvalidAMIID.NotFound', 'No such image');
    };
    pass();
    expect(group.activities).toMatchObject([
      { StatusCode: 'Failed', StatusMessage: 'No such image Launching EC2 instance failed.' },
    ]);
  });

  test('terminates a parked instance that EC2 does not start, and tries the next after a pause', () => {
    const { world, group, power, resize, pass } = started({ max: 2, pool: { MinSize: 2 } });
    world.start = world.launch = () => {
      throw new AwsError('InsufficientInstanceCapacity', 'Insufficient capacity.');
    };
    resize(1);
    expect(power).toEqual(['terminated', 'stopped']);
    expect(group.activities.find(({ StatusCode }) => StatusCode === 'Failed').Description).toContain('from warm pool');
    pass(5);
    expect(power).toEqual(['terminated', 'terminated']);
  });
});
