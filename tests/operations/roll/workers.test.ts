import * as scaling from '@aws-sdk/client-auto-scaling';
import { describe, expect, test } from 'vitest';
import { resolveRollLimits } from '../../../src/api/settings/rolling-update.js';
import { KubeError } from '../../../src/kube/client.js';
import { listInputs } from '../../aws/mock-cloud.js';
import { cluster, group } from '../../manifests.js';
import { rolling } from './rolling.js';

const getSizes = ({ groups: { nodes } }) => [nodes.desired, nodes.max];

test('workers go a canary first, then a zone at a time, and the group ends at its own sizes', async () => {
  const world = rolling({ nodes: { live: ['1a', '2b', '3a', '4a', '5b'] } }, { rollingUpdate: { maxSurge: 3 } });
  await world.roll();
  expect(world.log).toEqual(['grow to 6', '1a', 'grow to 7', '3a', '4a', 'grow to 7', '2b', '5b']);
  expect({ sizes: getSizes(world), rolls: world.record.rolls }).toEqual({ sizes: [5, 5], rolls: undefined });
  expect({ drained: world.drained, marked: world.marked() }).toEqual({
    drained: ['1a', '3a', '4a', '2b', '5b'],
    marked: [],
  });
});

test('without surge, the group never grows', async () => {
  const world = rolling({ nodes: { live: ['1a', '2a'] } }, { rollingUpdate: { maxSurge: 0 } });
  await world.roll();
  expect([...world.log, ...world.live('nodes')]).toEqual(['1a', '2a', 'new1a', 'new2a']);
});

test('an interactive roll takes one at a time, and stops at a no', async () => {
  const world = rolling({ nodes: { live: ['1a', '2a', '3a'] } }, { rollingUpdate: { maxSurge: 3 } });
  await expect(world.roll({ settings: { confirm: async (id) => id !== '3a' } })).rejects.toThrow('Stopped before 3a');
  expect({ log: world.log, marked: world.marked() }).toEqual({
    log: ['grow to 4', '1a', 'grow to 4', '2a'],
    marked: [],
  });
});

test.each([
  [{}, {}, { surge: 1, unavailable: 0 }],
  [{ maxSurge: 0 }, {}, { surge: 0, unavailable: 1 }],
  [{ maxSurge: 5, maxUnavailable: '25%' }, { maxSurge: '25%' }, { surge: 3, unavailable: 2 }],
])('ten under %j and %j go in batches of %j', (inherited, own, pacing) => {
  expect(resolveRollLimits(cluster({ rollingUpdate: inherited }), group({ rollingUpdate: own }), 10)).toEqual(pacing);
});

test.each([0, 2])(
  'a canary that is not Ready leaves the old nodes alone, with a validate count of %i',
  async (count) => {
    const world = Object.assign(rolling({ nodes: { live: ['1a', '2a'] } }), { prefix: 'bad' });
    await expect(world.roll({ settings: { validateCount: count } })).rejects.toThrow('bad1a is not Ready');
    expect({ log: world.log, drained: world.drained, marked: world.marked() }).toEqual({
      log: ['grow to 3'],
      drained: [],
      marked: [],
    });
  },
);

test('no node is drained because of a stale read from before the surge', async () => {
  const world = Object.assign(rolling({ nodes: { live: ['1a'] } }), { prefix: 'bad' });
  let resize;
  world.autoScaling.on(scaling.UpdateAutoScalingGroupCommand).callsFake((input) => void (resize = input));
  await expect(world.roll()).rejects.toThrow('its desired capacity is still 1');
  expect({ desired: resize.DesiredCapacity, drained: world.drained }).toEqual({ desired: 2, drained: [] });
});

test("a wait for an instance that EC2 will not make ends with AWS's reason", async () => {
  const world = rolling({ nodes: { live: ['1a'] } });
  const failure = { Description: 'Launching a new EC2 instance', StatusCode: 'Failed', StatusMessage: 'No capacity' };
  world.fill = () =>
    world.autoScaling
      .on(scaling.DescribeScalingActivitiesCommand)
      .resolves({ Activities: [{ ...failure, StartTime: new Date() }] });
  await expect(world.roll()).rejects.toThrow('it has 1 of 2 instances. AWS says: No capacity');
});

test('an instance that the roll has drained is let through the terminating hook', async () => {
  const world = rolling({ nodes: { live: ['1a'] } });
  world.autoScaling
    .on(scaling.DescribeAutoScalingInstancesCommand)
    .resolves({ AutoScalingInstances: [{ AutoScalingGroupName: 'nodes', LifecycleState: 'Terminating:Wait' }] });
  await world.roll();
  expect({
    drained: world.drained,
    completedHooks: listInputs(world.autoScaling, scaling.CompleteLifecycleActionCommand),
  }).toMatchObject({
    drained: ['1a'],
    completedHooks: [{ InstanceId: '1a', LifecycleHookName: 'kwarm-drain', LifecycleActionResult: 'CONTINUE' }],
  });
});

test('a roll retries an API that drops every other call, but not one that refuses it', async () => {
  const failing = (error) => {
    const world = rolling({ nodes: { live: ['1a'] } });
    let calls = 0;
    for (const verb of ['get', 'create', 'patch', 'setCondition', 'delete']) {
      const call = world.kube[verb];
      world.kube[verb] = (...args) => (++calls % 2 ? Promise.reject(error) : call(...args));
    }
    return world.roll().then(() => world.drained);
  };
  expect(await failing(new Error('cannot reach the API'))).toEqual(['1a']);
  await expect(failing(new KubeError(403, 'forbidden'))).rejects.toThrow('forbidden');
});

test.each([429, 500])('a roll retries an API that answers %i for a while', async (status) => {
  const world = rolling({ nodes: { live: ['1a'] } });
  const { patch } = world.kube;
  let failures = 3;
  world.kube.patch = (...args) => (failures-- > 0 ? Promise.reject(new KubeError(status, 'busy')) : patch(...args));
  await world.roll();
  expect(world.drained).toEqual(['1a']);
});

test('a roll that is to go on after a failed drain evicts the pods, though one has no controller', async () => {
  const world = rolling({ nodes: { live: ['1a'] } });
  const { list } = world.kube;
  let pods = [{ metadata: { name: 'lone', namespace: 'ns' }, spec: {}, status: { phase: 'Running' } }];
  world.kube.list = async (path) => (path.includes('spec.nodeName') ? pods : list(path));
  world.kube.create = async (path) => path.endsWith('/eviction') && ((pods = []), world.note('evict'));
  await world.roll({ settings: { failOnDrainError: false } });
  expect(world.log).toEqual(['grow to 2', 'evict', '1a']);
});

test('protected instances are replaced, and by no scale-in, which their protection would stop', async () => {
  const world = rolling({ nodes: { live: ['1a', '2a'], NewInstancesProtectedFromScaleIn: true } });
  for (const member of world.groups.nodes.members) member.isProtected = true;
  await world.roll();
  expect({ live: world.live('nodes'), sizes: getSizes(world) }).toEqual({ live: ['new1a', 'new2a'], sizes: [2, 2] });
  const asked = listInputs(world.autoScaling, scaling.UpdateAutoScalingGroupCommand);
  expect(asked.flatMap(({ DesiredCapacity = [] }) => DesiredCapacity)).toEqual([3, 3]);
  expect(listInputs(world.autoScaling, scaling.TerminateInstanceInAutoScalingGroupCommand)).toEqual(
    ['1a', '2a'].map((InstanceId) => ({ InstanceId, ShouldDecrementDesiredCapacity: true })),
  );
});

describe('an instance on standby', () => {
  function withStandby(version) {
    const world = rolling({ nodes: { live: ['1a'] } });
    world.groups.nodes.members.push({ id: '2a', version, state: 'Standby' });
    return world;
  }

  test('holds up no roll', async () => {
    const world = withStandby(2);
    await world.roll();
    expect({ log: world.log, notices: world.notices }).toEqual({ log: ['grow to 2', '1a'], notices: [] });
  });

  test('is left alone though it is stale, with a notice', async () => {
    const world = withStandby(1);
    const notice = '2a of nodes is Standby, so it is left alone.';
    await world.roll();
    expect({ log: world.log, notices: world.notices }).toEqual({ log: ['grow to 2', '1a'], notices: [notice] });
    await expect(world.plan({ instance: '2a' })).rejects.toThrow(notice);
  });

  test('does not count as replacement capacity', async () => {
    const world = withStandby(1);
    world.fill = () => {};
    await expect(world.roll()).rejects.toThrow('it has 1 of 2 instances');
    expect(world.drained).toEqual([]);
  });
});

test('bastions come last, and need be no Nodes', async () => {
  const world = rolling({ access: { role: 'bastion', live: ['1a'] }, nodes: { live: ['2a'] } });
  expect(Object.keys(await world.reasons({ roles: ['Bastion'] }))).toEqual(['1a']);
  await world.roll();
  expect({ log: world.log, drained: world.drained }).toEqual({
    log: ['grow to 2', '2a', 'grow to 2', '1a'],
    drained: ['2a'],
  });
});

describe('a suspended process', () => {
  const suspending = (ProcessName, fields = {}) =>
    rolling({
      a: { live: ['1a'] },
      b: { live: ['2a'], SuspendedProcesses: [{ ProcessName }], ...fields },
    });

  test.each([
    ['Launch', {}],
    ['Terminate', {}],
    ['Launch', { role: 'control-plane' }],
    ['ReplaceUnhealthy', { warm: ['3a'] }],
    ['HealthCheck', { warm: ['3a'] }],
    ['AddToLoadBalancer', { LoadBalancerNames: ['web'] }],
  ])('%s, with %j, is refused before any change', async (process, fields) => {
    const world = suspending(process, fields);
    await expect(world.roll()).rejects.toThrow(`b cannot be rolled while it has ${process} suspended`);
    expect({ log: world.log, record: world.record }).toEqual({ log: [], record: {} });
    await world.roll({ groups: ['a'] });
    expect(world.drained).toEqual(['1a']);
  });

  test.each(['AZRebalance', 'ReplaceUnhealthy', 'AddToLoadBalancer'])(
    '%s alone does not block a roll',
    async (process) => {
      const world = suspending(process);
      await world.roll();
      expect(world.drained).toEqual(['1a', '2a']);
    },
  );
});

describe('the pool', () => {
  test('is replaced first, and the surge comes from it', async () => {
    const world = rolling({ nodes: { live: ['1a'], warm: ['2a', '3a'] } });
    await world.roll();
    expect({ log: world.log, live: world.live('nodes') }).toEqual({
      log: ['pool of 3', 'pool of 4', 'pool of 2', '2a', '3a', 'grow to 2', '1a'],
      live: ['new1a'],
    });
  });

  test('loses no instance undrained that a scale-out takes meanwhile', async () => {
    const world = rolling({ nodes: { live: ['1a'], warm: ['2a', '3a'] } });
    world.after = (line) =>
      line === 'pool of 3' && world.fill(Object.assign(world.groups.nodes, { desired: 2, max: 2 }));
    await world.roll();
    expect(world.drained).toEqual(['1a', '2a']);
  });

  test('does not keep a stale node that a scale-in parks meanwhile', async () => {
    const world = rolling({ nodes: { live: ['1a', '2a'], warm: ['3a'] } });
    world.after = (line) => {
      if (line !== '1a') return;
      world.member('2a').state = 'Warmed:Stopped';
      world.groups.nodes.desired -= 1;
      world.groups.nodes.pool += 1;
    };
    await world.roll();
    expect({ lastStep: world.log.at(-1), reasons: await world.reasons() }).toEqual({ lastStep: '2a', reasons: {} });
  });
});
