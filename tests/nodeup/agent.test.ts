import { DescribeLifecycleHooksCommand } from '@aws-sdk/client-auto-scaling';
import { describe, expect, test, vi } from 'vitest';
import { systemClock as clock } from '../../src/clients/clock.js';
import { reportCrash, runAgent } from '../../src/nodeup/agent.js';
import { LifecycleHook } from '../../src/nodeup/lifecycle/lifecycle-hook.js';
import { watchTargetState } from '../../src/nodeup/lifecycle/target-state.js';
import { PermanentError } from '../../src/nodeup/retry.js';
import { awsError, FakeGroup, noActiveAction } from './fake-group.js';
import { fakeTime, recordingLog, untilTestEnds } from './fakes.js';

const WARMED = 'Warmed:Pending:Wait CONTINUE';
const SERVING = 'Pending:Wait CONTINUE';

describe('bound for the pool', () => {
  test('the hook is completed only once the images are in, however long they take', async () => {
    const { group, warm, pass } = boot();
    group.enterPool();
    warm.mockImplementation(taking(600));
    await pass(599);
    expect(group.state).toBe('Warmed:Pending:Wait');
    await pass(2);
    expect(group.answers).toEqual([WARMED]);
  });

  test('what the pool state needs comes before the content', async () => {
    const { group, prepareToPark, warm, pass } = boot();
    group.enterPool();
    prepareToPark.mockImplementation(taking(100));
    await pass(99);
    expect(warm).not.toHaveBeenCalled();
    await pass(3);
    expect(group.answers).toEqual([WARMED]);
  });

  test('heartbeats cover the install, also while the target is unknown', async () => {
    const { group, prepare, pass } = boot();
    group.wait('Warmed:Pending:Wait');
    prepare.mockImplementation(taking(100));
    await pass(100);
    group.target = 'Warmed:Stopped';
    await pass(101);
    expect(group.answers).toEqual([WARMED]);
  });

  test('heartbeats are sparse under a long timeout, follow a shortened one, and end with the answer', async () => {
    const { group, warm, pass } = boot();
    group.hookTimeout = 1200;
    group.enterPool();
    warm.mockImplementation(taking(900));
    await pass(600);
    expect(group.api.calls().length).toBeLessThanOrEqual(28);
    group.hookTimeout = 30;
    await pass(301);
    expect(group.answers).toEqual([WARMED]);
    group.api.resetHistory();
    await pass(600);
    expect(group.api.calls()).toEqual([]);
  });

  test('heartbeats go on where the hook cannot be read', async () => {
    const { group, warm, pass } = boot();
    group.api.on(DescribeLifecycleHooksCommand, { AutoScalingGroupName: 'nodes' }).rejects(awsError('Throttling'));
    group.enterPool();
    warm.mockImplementation(taking(200));
    await pass(201);
    expect(group.answers).toEqual([WARMED]);
  });

  test.each(['prepare', 'warm'] as const)('a failure in %s abandons at once, with the reason', async (step) => {
    const { group, log, pass, ...steps } = boot();
    group.enterPool();
    steps[step].mockRejectedValue(new PermanentError('it does not exist'));
    await pass(1);
    expect(group.answers).toEqual(['Warmed:Pending:Wait ABANDON']);
    expect(log.lines).toContain('error: it does not exist');
  });

  test.each([
    [new Error('refused'), 60],
    [new PermanentError('not found'), 300],
  ])('with no hook to abandon, %s is tried again after %i s', async (error, seconds) => {
    const { group, warm, pass } = boot();
    group.hookTimeout = undefined;
    group.enterPool('Warmed:Running');
    warm.mockRejectedValueOnce(error);
    await pass(seconds - 1);
    expect(warm).toHaveBeenCalledTimes(1);
    await pass(5);
    expect(warm).toHaveBeenCalledTimes(2);
  });

  test('with no hook to abandon, the pause after a lasting error doubles up to an hour', async () => {
    const { group, warm, pass } = boot();
    group.hookTimeout = undefined;
    group.enterPool('Warmed:Running');
    warm.mockRejectedValue(new PermanentError('wrong checksum'));
    await pass(30);
    for (const [index, minutes] of [5, 10, 20, 40, 60, 60].entries()) {
      await pass((minutes - 1) * 60);
      expect(warm).toHaveBeenCalledTimes(index + 1);
      await pass(60);
      expect(warm).toHaveBeenCalledTimes(index + 2);
    }
  });
});

describe('entering service', () => {
  test('the join does not wait for containerd, but the content does', async () => {
    const { group, waitForContainerd, join, follow, pass } = boot();
    waitForContainerd.mockImplementation(taking(10));
    group.enterService();
    await pass(9);
    expect({ joins: join.mock.calls.length, follows: follow.mock.calls.length }).toEqual({ joins: 1, follows: 0 });
    await pass(2);
    expect(follow).toHaveBeenCalledOnce();
  });

  test.each(['Warmed:Running', 'Warmed:Hibernated'])('the hook is answered again after %s', async (target) => {
    const { group, pass } = boot();
    group.enterPool(target);
    await pass(300);
    group.enterService();
    await pass(1);
    expect(group.answers).toEqual([WARMED, SERVING]);
  });

  test('a hook added after the launch is answered on leaving the pool', async () => {
    const { group, pass } = boot();
    group.hookTimeout = undefined;
    group.enterPool('Warmed:Running');
    await pass(300);
    group.hookTimeout = 30;
    group.enterService();
    await pass(1);
    expect(group.answers).toEqual([SERVING]);
  });

  test('a cold launch is not held by its pulls', async () => {
    const { group, follow, pass } = boot();
    group.enterService();
    follow.mockImplementation(taking(900));
    await pass(1);
    expect(follow).toHaveBeenCalledExactlyOnceWith('service', expect.any(AbortSignal));
    expect(group.answers).toEqual([SERVING]);
  });

  test('an instance that cannot be prepared is abandoned', async () => {
    const { group, prepare, pass } = boot();
    group.enterService();
    prepare.mockRejectedValue(new PermanentError('wrong checksum'));
    await pass(1);
    expect(group.answers).toEqual(['Pending:Wait ABANDON']);
  });

  test('a pull begun for the pool cannot abandon an instance that has since been called into service', async () => {
    const { group, prepare, warm, pass } = boot();
    group.enterPool();
    warm.mockImplementation(() => taking(20)().then(() => Promise.reject(new PermanentError('not found'))));
    await pass(10);
    prepare.mockImplementation(taking(40));
    group.enterService();
    await pass(100);
    expect(group.answers).toEqual([SERVING]);
  });

  test.each([
    ['succeed', () => Promise.resolve()],
    ['fail', () => Promise.reject(new PermanentError('not found'))],
  ])('a stale pool target only holds the launch, when the pulls %s', async (_, pull) => {
    const { group, warm, pass } = boot();
    group.enterService();
    group.target = 'Warmed:Stopped';
    warm.mockImplementation(pull);
    await pass(90);
    expect(group.state).toBe('Pending:Wait');
    group.target = 'InService';
    await pass(1);
    expect(group.answers).toEqual([SERVING]);
  });
});

describe('the history', () => {
  test('an instance that is called into service while it warms has not finished warming', async () => {
    const { group, warm, scaleOuts, pass } = boot();
    warm.mockImplementation(taking(20));
    group.enterPool();
    await pass(10);
    group.enterService();
    await pass(60);
    expect(scaleOuts.finishWarming).not.toHaveBeenCalled();
  });

  test('a join that is tried again is one entry, which has joined only once it succeeds', async () => {
    const { group, join, scaleOuts, pass } = boot();
    const steps = { markPrepared: vi.fn(), markJoined: vi.fn() };
    scaleOuts.enterService.mockReturnValue(steps);
    group.hookTimeout = undefined;
    join.mockRejectedValueOnce(new Error('refused'));
    group.enterService();
    await pass(30);
    expect(steps.markJoined).not.toHaveBeenCalled();
    await pass(40);
    expect(steps.markJoined).toHaveBeenCalledOnce();
    expect(scaleOuts.enterService).toHaveBeenCalledOnce();
  });
});

describe('following the content', () => {
  test('the content is read while the instance is still being prepared', async () => {
    const { prepare, prefetch, pass } = boot();
    prepare.mockImplementation(taking(60));
    await pass(0);
    expect(prefetch).toHaveBeenCalledOnce();
  });

  test('an instance follows in the pool, even after it failed to warm, until it is called into service', async () => {
    const { group, warm, follow, pass } = boot();
    group.hookTimeout = undefined;
    group.enterPool('Warmed:Running');
    warm.mockRejectedValue(new Error('refused'));
    await pass(200);
    group.enterService();
    await pass(2);
    expect(follow.mock.calls.map(([placement, { aborted }]) => ({ placement, aborted }))).toEqual([
      { placement: 'pool', aborted: true },
      { placement: 'service', aborted: false },
    ]);
  });

  test('reading ahead begins after the join, and the launch does not wait for it', async () => {
    const { group, join, readAhead, reporter, pass } = boot();
    join.mockImplementation(taking(10));
    readAhead.mockImplementation(taking(600));
    group.enterService();
    await pass(9);
    expect(readAhead).not.toHaveBeenCalled();
    await pass(3);
    expect(readAhead).toHaveBeenCalledOnce();
    expect(reporter.update).toHaveBeenCalledWith({ phase: 'in-service' });
  });

  test('a node that reboots on standby follows as one in service', async () => {
    const { group, follow, reporter, pass } = boot();
    group.target = 'Standby';
    await pass(1);
    expect(follow).toHaveBeenCalledExactlyOnceWith('service', expect.any(AbortSignal));
    expect(reporter.update).toHaveBeenCalledWith({ phase: 'in-service' });
  });
});

describe('answering', () => {
  test('an action that opens late is waited for', async () => {
    const { group, pass } = boot();
    group.target = 'Warmed:Stopped';
    await pass(120);
    group.enterPool();
    await pass(10);
    expect(group.answers).toEqual([WARMED]);
  });

  test.each([noActiveAction(), awsError('AccessDenied'), awsError('Throttling'), awsError('ResourceContention')])(
    '%s is retried for as long as the instance waits',
    async (error) => {
      const { group, pass } = boot();
      group.enterPool();
      group.refusals = Array<Error>(12).fill(error);
      await pass(120);
      expect(group.answers).toEqual([WARMED]);
    },
  );

  test.each([
    ['a reboot in service', 'InService', 30],
    ["a wait for someone else's hook", 'Pending:Wait', undefined],
  ])('after %s the agent stops calling AWS', async (_, state, hookTimeout) => {
    const { group, pass } = boot();
    Object.assign(group, { target: 'InService', state, hookTimeout });
    await pass(1);
    group.api.resetHistory();
    await pass(300);
    expect(group.api.calls()).toEqual([]);
    expect(group.answers).toEqual([]);
  });
});

describe('joining', () => {
  test('the hook is held until the node has joined, and images are pulled meanwhile', async () => {
    const { group, join, follow, pass } = boot();
    group.enterService();
    join.mockImplementation(taking(600));
    await pass(599);
    expect({ state: group.state, pulls: follow.mock.calls.length }).toEqual({ state: 'Pending:Wait', pulls: 1 });
    await pass(2);
    expect(group.answers).toEqual([SERVING]);
  });

  test('a failed join abandons the launch', async () => {
    const { group, join, pass } = boot();
    group.enterService();
    join.mockRejectedValue(new Error('refused'));
    await pass(1);
    expect(group.answers).toEqual(['Pending:Wait ABANDON']);
  });

  test('a join that keeps failing does not multiply the polls of the content', async () => {
    const { group, join, follow, pass } = boot();
    group.hookTimeout = undefined;
    group.enterService();
    join.mockImplementation(() => taking(5)().then(() => Promise.reject(new Error('refused'))));
    await pass(220);
    expect({ joins: join.mock.calls.length, pulls: follow.mock.calls.length }).toEqual({ joins: 4, pulls: 1 });
  });

  test('a node that recovers stops reporting its failure', async () => {
    const { group, join, reporter, pass } = boot();
    group.hookTimeout = undefined;
    group.enterService();
    join.mockRejectedValueOnce(new Error('refused'));
    const report = {};
    for (const way of [reporter.update, reporter.updateAndFlush])
      way.mockImplementation((patch) => Object.assign(report, patch));
    await pass(1);
    expect(report).toEqual({ phase: 'failed', reason: 'refused' });
    await pass(61);
    expect(report).toEqual({ phase: 'in-service' });
  });

  test('an instance that is bound for the pool leaves the cluster, and does not join', async () => {
    const { group, join, leave, pass } = boot();
    group.enterPool();
    await pass(10);
    expect({ leaves: leave.mock.calls.length, joins: join.mock.calls.length }).toEqual({ leaves: 1, joins: 0 });
  });

  test.each(['Standby', 'Detached'])(
    'a node that reboots while %s starts kubelet, and asks AWS nothing',
    async (target) => {
      const { group, join, pass } = boot();
      group.target = target;
      join.mockRejectedValueOnce(new Error('kubelet has not reported'));
      await pass(60);
      expect({ joins: join.mock.calls.length, apiCalls: group.api.calls() }).toEqual({ joins: 2, apiCalls: [] });
    },
  );

  test.each(['prepare', 'conclude'])(
    'an instance that is called into service during %s does not leave',
    async (slow) => {
      const { group, reporter, prepare, leave, deregister, pass } = boot();
      const [step, next] = slow === 'prepare' ? [prepare, leave] : [reporter.updateAndFlush, deregister];
      group.enterPool('Warmed:Running');
      step.mockImplementation(taking(4));
      await pass(1);
      group.enterService();
      await pass(20);
      expect({ calls: next.mock.calls, answers: group.answers }).toEqual({ calls: [], answers: [SERVING] });
    },
  );

  test('a node keeps up its membership on standby, and announces its termination', async () => {
    const { group, join, handleTermination, pass } = boot();
    group.enterService();
    await pass(1);
    group.target = 'Standby';
    await pass(5);
    expect({
      isJoinAborted: join.mock.lastCall[0].aborted,
      announcements: handleTermination.mock.calls.length,
    }).toEqual({ isJoinAborted: false, announcements: 0 });
    group.target = 'Terminated';
    await pass(2);
    expect({
      isJoinAborted: join.mock.lastCall[0].aborted,
      announcements: handleTermination.mock.calls.length,
    }).toEqual({ isJoinAborted: true, announcements: 1 });
  });
});

test.each([undefined, new Error('HTTP 503'), 'Warmed:Terminated', 'Terminated', 'Standby', 'Warmed:Novel'])(
  'the target %s means neither the pool nor service',
  async (target) => {
    const { group, warm, join, pass } = boot();
    group.enterService();
    group.target = target;
    await pass(20);
    expect(join).toHaveBeenCalledTimes(target === 'Standby' ? 1 : 0);
    expect(warm).not.toHaveBeenCalled();
    expect(group.answers).toEqual([]);
    group.target = 'InService';
    await pass(1);
    expect(group.answers).toEqual([SERVING]);
  },
);

describe('a failure to prepare', () => {
  /** As on an instance, the callers share one run. */
  function bootAndFail() {
    const booted = boot();
    const run = taking(5)().then(() => Promise.reject(new Error('bad hook')));
    booted.prepare.mockReturnValue(run);
    return { ...booted, listFailures: () => booted.log.lines.filter((line) => line.includes('bad hook')) };
  }

  test.each([
    ['Warmed:Stopped', 'error: bad hook'],
    ['InService', 'error: bad hook'],
    ['Standby', 'warn: Cannot stay in the cluster yet: bad hook'],
    [undefined, 'warn: Cannot prepare the instance yet: bad hook'],
  ])('is logged once when the target is %s', async (target, line) => {
    const { group, listFailures, pass } = bootAndFail();
    group.target = target;
    await pass(10);
    expect(listFailures()).toEqual([line]);
  });
});

/** The agent starts as soon as time first passes. */
test.for([
  ['parks', async () => {}, 2000, WARMED],
  ['is abandoned', () => Promise.reject(new Error('no image')), 10_000, 'Warmed:Pending:Wait ABANDON'],
])('the log is flushed before an instance %s', async ([, outcome, limit, answer]) => {
  const { group, warm, logUploader, pass } = boot();
  group.enterPool();
  warm.mockImplementation(outcome);
  logUploader.flush.mockImplementation(taking(2));
  await pass(1);
  expect({ answers: group.answers, limit: logUploader.flush.mock.calls[0][0] }).toEqual({ answers: [], limit });
  await pass(3);
  expect(group.answers).toEqual([answer]);
});

test('a crash is logged and reported, and a report that hangs does not keep the agent from restarting', async () => {
  const pass = fakeTime();
  const [log, reporter] = [recordingLog(), { updateAndFlush: vi.fn(taking(100)) }];
  const reported = reportCrash({ log, reporter, logUploader: { flush: async () => {} }, clock }, new TypeError('bug'));
  await pass(2);
  await reported;
  expect(log.lines).toEqual([expect.stringMatching(/^error: The agent crashed: TypeError: bug\n +at /)]);
  expect(reporter.updateAndFlush.mock.calls[0][0]).toEqual({ reason: 'The agent crashed: bug' });
});

function boot() {
  const pass = fakeTime();
  const signal = untilTestEnds();
  const group = new FakeGroup();
  const { metadata, autoScaling } = group;
  const log = recordingLog();
  const step = () => vi.fn(async () => {});
  const steps = {
    prepare: step(),
    waitForContainerd: step(),
    rebootIfDue: step(),
    readAhead: step(),
    join: step(),
    leave: step(),
    prepareToPark: step(),
    deregister: step(),
    handleTermination: step(),
    scaleOuts: { enterPool: vi.fn(), finishWarming: step(), enterService: vi.fn() },
    reporter: { update: vi.fn(), updateAndFlush: step() },
    logUploader: { flush: step() },
  };
  const content = { prefetch: vi.fn(), warm: step(), follow: step(), sleepUnlessChanged: clock.sleep };
  const hook = new LifecycleHook({ name: 'kops-warmpool', group: 'nodes', autoScaling, metadata, clock, log });
  const targets = watchTargetState({ metadata, clock, log }, signal);
  setTimeout(() =>
    runAgent({ ...steps, content, targets, hook, clock, log }).catch((e) => expect(e).toBe(signal.reason)),
  );
  return { group, log, pass, ...steps, ...content };
}

function taking(seconds: number): () => Promise<void> {
  return () => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}
