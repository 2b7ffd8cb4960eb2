import { SetInstanceProtectionCommand } from '@aws-sdk/client-auto-scaling';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/client.js';
import { createApiDrainer } from '../../../src/kube/drainer.js';
import { SOLE_TENANCY } from '../../../src/kube/tenancy.js';
import { awsError } from '../../aws/mock-cloud.js';
import { cluster, group } from '../../manifests.js';
import { autoscaled, DISABLED, TO_BE_DELETED } from './autoscaled.js';

const NO_HOLDS = { annotated: [], protected: [] };
const outcome = (world) => ({
  harm: world.harm,
  sizes: [world.live('nodes').length, world.groups.nodes.desired, world.groups.nodes.max],
  pending: world.pending().length,
  holds: world.holds(),
  rolls: world.record.rolls,
});
const settled = (size, max = 20) => ({ harm: [], sizes: [size, size, max], pending: 0, holds: NO_HOLDS });

/** Acts once, in the first second in which the condition holds. */
function once(world, condition, act) {
  world.onSecond = () => {
    if (!condition()) return;
    world.onSecond = () => {};
    act();
  };
}

const isCordoned = (world, id) => world.nodes.get(id)?.spec.unschedulable;

test('whatever the autoscaler does, and wherever a roll is killed, no pod loses its node and no mark stays', async () => {
  const scenario = fc.record({
    size: fc.constantFrom(1, 3, 4, 5),
    idle: fc.nat(1),
    maxSurge: fc.integer({ min: 1, max: 3 }),
    unneeded: fc.constantFrom(2, 20, 100),
    cacheAge: fc.nat(59),
    blockedUntil: fc.constantFrom(0, 100),
    // Each is a pod that comes so many seconds after the group has grown for the nth time.
    arrivals: fc.array(fc.record({ growth: fc.nat(2), delay: fc.constantFrom(1, 5, 14, 40) }), { maxLength: 3 }),
    kills: fc.array(fc.record({ after: fc.nat(70), pause: fc.constantFrom(0, 15, 70, 700) }), { maxLength: 2 }),
  });
  const property = async ({ blockedUntil, arrivals, kills, ...settings }) => {
    const world = Object.assign(autoscaled(settings), { blockedUntil });
    const grownAt = [];
    world.after = (line) => line.startsWith('grow') && grownAt.push(world.seconds);
    world.onSecond = (now) => {
      for (const { growth, delay } of arrivals) if (grownAt[growth] + delay === now) world.addPod();
    };
    for (const { after, pause } of kills) {
      let calls = 0;
      await world.killWhen(() => calls++ === after);
      world.pass(pause);
      await world.expireHolds();
    }
    await world.run();
    expect({ holds: world.holds(), stale: await world.reasons() }).toEqual({ holds: NO_HOLDS, stale: {} });
    world.pass(400);
    expect(outcome(world), world.log.join(', ')).toEqual(settled(world.pods.length));
  };
  await fc.assert(fc.asyncProperty(fc.noBias(scenario), property), { seed: 15, numRuns: 40, endOnFailure: true });
}, 60_000);

describe('a scale-down', () => {
  test('takes no surge node while a budget holds the drain, even for longer than a hold lasts', async () => {
    const world = Object.assign(autoscaled({ size: 1, unneeded: 20 }), { blockedUntil: 800 });
    const { sleep } = world.cloud.clock;
    world.cloud.clock = { ...world.cloud.clock, sleep: (time) => sleep(time).then(world.expireHolds) };
    await world.run();
    expect({ log: world.log, ...outcome(world) }).toEqual({ log: ['grow to 2', 'evict from 1a', '1a'], ...settled(1) });
  });

  test('that has tainted the surge node already holds up the eviction, and a group of one keeps its node', async () => {
    const world = autoscaled({ size: 1 });
    once(
      world,
      () => isCordoned(world, '1a'),
      () => (world.nodes.get('new1a').spec.taints = [TO_BE_DELETED]),
    );
    await world.run();
    expect(world.log).toEqual(['grow to 2', 'new1a', 'grow to 2', 'evict from 1a', '1a']);
    expect(outcome(world)).toEqual(settled(1));
  });

  test('of the old node itself lowers the size only once', async () => {
    const world = autoscaled({ size: 2 });
    world.after = (line) => line === 'evict from 1a' && world.nodes.get('1a').spec.taints.push(TO_BE_DELETED);
    await world.run({ instance: '1a', settings: { postDrainDelay: 0 } });
    expect(world.log).toEqual(['grow to 3', 'evict from 1a', '1a']);
    expect(world.autoScaling.calls().filter(({ args }) => args[0].input.ShouldDecrementDesiredCapacity)).toEqual([]);
    expect(outcome(world)).toEqual(settled(2));
  });
});

describe('a scale-up during a surge', () => {
  /** After the canary, the group grows from 3 to 5, and the autoscaler still knows 3. */
  function withStaleScaleUp() {
    const world = autoscaled({ size: 3, maxSurge: 2, cacheAge: 15 });
    once(world, () => world.groups.nodes.desired === 5, world.addPod);
    return world;
  }

  test('from a stale size costs no node, and the group ends one larger', async () => {
    const world = withStaleScaleUp();
    await world.run();
    expect(world.log.join()).toMatch(/grow to 5,autoscaler sets 4,.*grow to 6,evict/);
    expect(outcome(world)).toEqual(settled(4));
  });

  test('costs no node either if the roll is killed just then', async () => {
    const world = withStaleScaleUp();
    await world.killWhen(() => world.log.includes('autoscaler sets 4'));
    world.pass(30);
    await world.run();
    expect(outcome(world)).toEqual(settled(4));
  });

  test('that only repeats the surge still gets a node of its own', async () => {
    const world = autoscaled({ size: 1 });
    once(world, () => world.groups.nodes.desired === 2, world.addPod);
    await world.run();
    expect(world.log).toEqual(['grow to 2', 'autoscaler sets 2', 'grow to 3', 'evict from 1a', '1a']);
    expect(outcome(world)).toEqual(settled(2));
  });
});

describe('a group at its maximum, whose new node a pending pod takes,', () => {
  function full(workload = 'other') {
    const world = autoscaled({ size: 1, max: 1 });
    world.addPod({ workload });
    return world;
  }
  const ROLLED = { log: ['grow to 2', 'evict from 1a', '1a'], sizes: [1, 1, 1] };
  const summarize = (world) => ({ log: world.log, sizes: outcome(world).sizes });

  test('evicts nothing and fails with the remedy, and is rolled once that pod has ended', async () => {
    const world = full();
    await expect(world.run()).rejects.toThrow(
      'no node has room for pod ns/pod1, and nodes is at its maximum size. Raise maxSize',
    );
    expect({ log: world.log, isCordoned: Boolean(isCordoned(world, '1a')) }).toEqual({
      log: ['grow to 2'],
      isCordoned: false,
    });
    world.pods.pop();
    await world.run();
    expect(outcome(world)).toEqual(settled(1, 1));
  });

  test('stops too if that pod comes while a budget holds the drain', async () => {
    const world = Object.assign(autoscaled({ size: 1, max: 1 }), { blockedUntil: 100 });
    once(
      world,
      () => isCordoned(world, '1a'),
      () => world.addPod({ workload: 'other' }),
    );
    await expect(world.run()).rejects.toThrow('at its maximum size');
    expect({ harm: world.harm, isCordoned: Boolean(isCordoned(world, '1a')) }).toEqual({ harm: [], isCordoned: false });
  });

  test('is rolled if that pod is a replica of the one that must go', async () => {
    const world = full('app');
    await world.run();
    expect(summarize(world)).toEqual(ROLLED);
  });

  test('takes no replica that an earlier run has moved for one that was pending', async () => {
    const world = autoscaled({ size: 2, max: 2 });
    world.after = (line) => line === '1a' && world.addPod({ workload: 'other' });
    for (let run = 0; run < 2; run++) await expect(world.run()).rejects.toThrow('no node has room for pod ns/pod');
    expect({ log: world.log, harm: world.harm }).toEqual({
      log: ['grow to 3', 'evict from 1a', '1a', 'grow to 3'],
      harm: [],
    });
  });

  test('is rolled if the pod that must go does not serve', async () => {
    const world = full();
    world.pods[0].status.conditions = [];
    await world.run();
    expect(summarize(world)).toEqual(ROLLED);
  });

  test('is rolled at once under --fail-on-validate-error=false, which it says', async () => {
    const world = full();
    const messages = [];
    world.onProgress = (message) => messages.push(message);
    await world.run({ settings: { failOnValidateError: false } });
    expect({ ...summarize(world), hasWaited: world.seconds >= 300 }).toEqual({ ...ROLLED, hasWaited: false });
    expect(messages.filter((message) => message.includes('no node has room'))).toHaveLength(1);
  });
});

test('the pods of a node that maxUnavailable lets go do not take the surge node of another', async () => {
  const world = autoscaled({ size: 3, max: 3 });
  world.manifests.cluster = cluster({ rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } });
  const slow = world.pods.find(({ spec }) => spec.nodeName === '2a').metadata.name;
  const { create } = world.kube;
  let refusals = 2;
  world.kube = {
    ...world.kube,
    async create(path, body) {
      if (body.metadata.name === slow && refusals-- > 0) throw new KubeError(429, 'a budget is in the way');
      return create(path, body);
    },
  };
  await world.run();
  expect(world.log.filter((line) => line.startsWith('evict'))).toEqual(
    ['1a', '2a', '3a'].map((id) => `evict from ${id}`),
  );
  expect(await world.reasons()).toEqual({});
});

describe('through the controller, a pending pod that takes the new node', () => {
  function throughController(max) {
    const world = autoscaled({ size: 1, max });
    world.prefix = 'i-';
    const report = {
      formatVersion: 1,
      group: 'nodes',
      phase: 'in-service',
      imagesPulled: 0,
      imagesWanted: 0,
      bootedAt: 0,
    };
    for (const id of ['i-1a', 'i-2a'])
      world.objects.set(`reports/latest/role:${id}.json`, { text: JSON.stringify(report) });
    world.access = { via: 'controller', drainer: createApiDrainer(world.kube, world.cloud.clock, SOLE_TENANCY) };
    return world;
  }

  test('gets the group another node', async () => {
    const world = throughController(20);
    once(world, () => world.groups.nodes.desired === 2, world.addPod);
    await world.run();
    expect(outcome(world)).toEqual(settled(2));
  });

  test('stops the roll of a group at its maximum, unless --fail-on-validate-error=false', async () => {
    const world = throughController(1);
    world.addPod({ workload: 'other' });
    await expect(world.run()).rejects.toThrow('no node has room for pod ns/pod1, and nodes is at its maximum size');
    expect(world.log).toEqual(['grow to 2']);
    await world.run({ settings: { failOnValidateError: false } });
    expect(world.log).toEqual(['grow to 2', 'evict from 1a', '1a']);
  });

  test('ends a drain that a budget holds, and the next run finishes', async () => {
    const world = Object.assign(throughController(20), { blockedUntil: 100 });
    once(world, () => isCordoned(world, '1a'), world.addPod);
    await expect(world.run()).rejects.toThrow('No more pods were evicted, since no node has room for pod ns/pod1');
    await world.run();
    expect(outcome(world)).toEqual(settled(2));
  });
});

test('a node with only a placeholder has room, and a pending placeholder holds up nothing', async () => {
  const world = autoscaled({ size: 1, max: 2 });
  world.addPod({ priority: -1 });
  world.addPod({ priority: -1 });
  await world.run();
  expect({ harm: world.harm, size: world.groups.nodes.desired }).toEqual({ harm: [], size: 2 });
});

describe("a roll's holds", () => {
  test("leave a user's own annotation and protection alone", async () => {
    const world = autoscaled({ size: 4, maxSurge: 2 });
    Object.assign(world.member('4a'), { version: 2, isProtected: true });
    world.nodes.get('4a').metadata.annotations = { [DISABLED]: 'true' };
    await world.run();
    expect(world.holds()).toEqual({ annotated: ['4a'], protected: ['4a'] });
  });

  test('go without protection, and say so, if the operator may not set it', async () => {
    const world = autoscaled({ size: 3, maxSurge: 2 });
    const messages = [];
    world.onProgress = (message) => messages.push(message);
    world.autoScaling.on(SetInstanceProtectionCommand).rejects(awsError('AccessDenied'));
    await world.run();
    expect({ stale: await world.reasons(), ...outcome(world) }).toEqual({ stale: {}, ...settled(3) });
    expect(messages.filter((message) => message.includes('SetInstanceProtection is missing'))).toHaveLength(1);
  });

  test('come off when it fails', async () => {
    const world = autoscaled({ size: 3, maxSurge: 2 });
    let during;
    once(
      world,
      () => isCordoned(world, '2a'),
      () => ([during, world.blockedUntil] = [world.holds(), Infinity]),
    );
    await expect(world.run({ settings: { drainTimeout: 5000 } })).rejects.toThrow('budget');
    const all = world.live('nodes');
    expect({ during, after: world.holds() }).toEqual({ during: { annotated: all, protected: all }, after: NO_HOLDS });
  });

  test('expire after it is killed', async () => {
    const world = autoscaled({ size: 1 });
    await world.killWhen(() => isCordoned(world, '1a'));
    await world.expireHolds();
    expect(world.holds().annotated).toEqual(['1a', 'new1a']);
    world.pass(600);
    await world.expireHolds();
    expect(world.holds()).toEqual(NO_HOLDS);
  });
});

describe('a resumed roll', () => {
  test('of a group that has shrunk from 8 to 1 ends at 1', async () => {
    const world = autoscaled({ size: 8, idle: 8, max: 8 });
    await world.killWhen(() => world.log.includes('grow to 9'));
    for (const id of world.live('nodes').slice(1)) world.remove(id, true);
    world.log.length = 0;
    await world.run();
    expect({ log: world.log, ...outcome(world) }).toEqual({ log: ['grow to 2', '1a'], ...settled(1, 8) });
  });

  test('lets a scale-in happen that its protection has held off', async () => {
    const world = autoscaled({ size: 8, idle: 8, max: 8, maxSurge: 2 });
    await world.killWhen(() => world.log.includes('grow to 10'));
    world.groups.nodes.desired = 1;
    world.pass(100);
    await world.run();
    expect(outcome(world)).toEqual(settled(1, 8));
  });

  test.each([
    ['raised', { onAws: 12, stated: 12 }],
    ['raised to the size of the surge', { onAws: 3, stated: 3 }],
    ['left alone', { onAws: 3, stated: 2 }],
  ])('keeps a maximum that an update has %s', async (_how, { onAws, stated }) => {
    const world = autoscaled({ size: 2, max: 2 });
    await world.killWhen(() => world.log.includes('grow to 3'));
    world.groups.nodes.max = onAws;
    world.manifests = { cluster: cluster(), groups: [group({ minSize: 0, maxSize: stated }, 'nodes')] };
    await world.run();
    expect(outcome(world)).toEqual(settled(2, stated));
  });

  test('finishes the surge of a record from 0.1.0', async () => {
    const world = autoscaled({ size: 2, max: 2 });
    world.record = { rolls: { nodes: { leaving: ['1a', '2a'], surge: { ids: ['1a'], desired: 2, max: 2 } } } };
    Object.assign(world.groups.nodes, { desired: 3, max: 3 });
    world.pass(20);
    await world.run();
    expect(world.log).toEqual(['evict from 1a', '1a', 'grow to 3', 'evict from 2a', '2a']);
    expect(outcome(world)).toEqual(settled(2, 2));
  });
});
