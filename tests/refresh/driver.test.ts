import { expect, test } from 'vitest';
import { kubeadmControlPlane } from '../../src/operations/access/kubeadm/control-plane.js';
import { refreshPool } from '../../src/operations/roll/pool.js';
import { awsError } from '../aws/mock-cloud.js';
import { image } from '../pool/simulated-group.js';
import { account, NAMES, RECORD } from './account.js';

const summarize = (world) => ({
  tags: world.tags(),
  size: world.group.size(),
  fewestParked: world.fewestParked,
  refresh: world.record().refresh,
});
const holding = (tag, size) => ({ tags: Array(size).fill(tag), size, fewestParked: size, refresh: undefined });
const isWarming = ({ group }) => group.members.some(({ state }) => state === 'Warmed:Pending:Wait');

/** Starts a refresh whose process dies, with no chance to clean up, at the first call for which `isDue` holds. */
async function killWhen(world, isDue, request = {}) {
  world.onCall = (name) => {
    if (isDue(name)) throw new Error('killed');
  };
  await expect(world.refresh(request)).rejects.toThrow('killed');
  world.onCall = () => {};
}

test('a pool with nothing outdated is left alone, and gets no record', async () => {
  const world = account(2);
  world.publish(1);
  await world.refresh();
  expect(world.calls.filter((name) => !/^(Describe|read|list)/.test(name))).toEqual([]);
});

test('a run that is killed before any one of its writes is finished by the next', async () => {
  const isWrite = (name) => !/^(Describe|read|list)/.test(name);
  const whole = account(3, { refreshSurge: 2 });
  await whole.refresh();
  expect(summarize(whole)).toEqual(holding(2, 3));
  expect(whole.calls).toContain('TerminateInstances');

  for (let survived = 0; survived < whole.calls.filter(isWrite).length; survived++) {
    const world = account(3, { refreshSurge: 2 });
    await killWhen(world, () => world.calls.filter(isWrite).length > survived);
    await world.refresh();
    expect({ ...summarize(world), launches: world.group.launches }).toEqual({ ...holding(2, 3), launches: 3 });
  }
});

test('a bad tag leaves the old instances and its cause, until the content changes', async () => {
  const world = account(2);
  world.group.outcome = 'abandoned';
  const { failure, pool } = await world.refresh();
  expect(failure).toBe(`The new instance i-0003 failed: ${image(2)}: not found`);
  expect({ ...summarize(world), lastError: pool.lastError }).toEqual({ ...holding(1, 2), lastError: failure });

  await world.refresh();
  expect(world.record().failures.count).toBe(2);
  world.publish(1);
  expect((await world.refresh()).pool.lastError).toBeUndefined();
});

test('a canary that fails is noticed, though it has also failed to get an earlier tag', async () => {
  const world = account(2, { previousImages: [image(1)], keepPrevious: 1 });
  const imageFailures = [{ image: image(1), reason: 'it does not fit', at: 1, doesNotFit: true }];
  Object.assign(world.group, { outcome: 'abandoned', extraReport: { imageFailures } });
  const { failure, pool } = await world.refresh();
  expect({ failure, dropped: pool.dropped }).toEqual({
    failure: expect.stringContaining('i-0003 failed'),
    dropped: [],
  });
  expect(summarize(world)).toEqual(holding(1, 2));
});

test('a canary that missed an optional image which another instance then pulls is replaced, with no error', async () => {
  const world = account(1, { previousImages: [image(1)], keepPrevious: 1 });
  const { group } = world;
  group.reports.get('i-0001').images = [{ name: image(1), pulledAt: 2 }];
  group.extraReport = { imageFailures: [{ image: image(1), reason: 'timed out', at: 1 }] };
  world.onTick = () => {
    if (group.launches > 1) group.extraReport = { images: [{ name: image(2) }, { name: image(1), pulledAt: 3 }] };
  };
  const { failure } = await world.refresh();
  expect({ failure, ...summarize(world) }).toEqual({ failure: undefined, ...holding(2, 1) });
});

test('a success clears the error of the same content', async () => {
  const world = account(1);
  world.group.outcome = 'abandoned';
  await world.refresh();
  world.group.outcome = 'ready';
  await world.refresh();
  expect({ tags: world.tags(), record: world.record() }).toEqual({ tags: [2], record: { formatVersion: 1 } });
});

test("an optional image's failure outlives the canary that reported it, and is forgotten with the image", async () => {
  const world = account(2, { previousImages: [image(0)] });
  const imageFailures = [{ image: image(0), reason: 'not found', at: 1 }];
  world.publish(1);
  world.group.extraReport = { imageFailures };
  expect((await world.refresh()).failure).toBeUndefined();
  world.group.reports.get('i-0003').imageFailures = undefined;
  await world.refresh();
  expect({ launches: world.group.launches, ...world.record() }).toMatchObject({ launches: 1, imageFailures });

  world.objects.get('warmpools/content/gpu.yaml').text = JSON.stringify({
    ...world.content,
    images: [image(2)],
    previousImages: [],
  });
  world.group.tag = 2;
  await world.refresh();
  expect(world.record().imageFailures).toBeUndefined();
});

test.for([
  ['is done, and something else holds the launch', 'warm', 15, ''],
  ['outlasts its own limit', 'preparing', 135, '; i-0002 has 0 of 1 images'],
])('a refresh gives up where the agent %s', async ([, phase, minutes, work]) => {
  const world = account(1);
  world.onTick = () => {
    world.isFrozen = isWarming(world);
    if (world.isFrozen) world.group.reports.get('i-0002').phase = phase;
  };
  const { failure } = await world.refresh();
  expect(failure).toBe(`Gave up waiting: 1 of 2 instances are warm${work}`);
  expect(Math.floor(world.clock.now() / 60_000)).toBe(minutes);
  expect(summarize(world)).toEqual(holding(1, 1));
});

test('a call that AWS refuses ends the refresh with that cause', async () => {
  const world = account(1);
  world.onCall = (name) => {
    if (name === 'PutWarmPool') throw awsError('AccessDenied', 'autoscaling:PutWarmPool is not allowed');
  };
  await world.refresh();
  expect(world.record()).toMatchObject({ lastError: 'autoscaling:PutWarmPool is not allowed' });
  expect(summarize(world)).toEqual(holding(1, 1));
});

test('an instance that a scale-out takes at the last moment is not terminated', async () => {
  const world = account(2, { refreshSurge: 1 });
  world.onCall = (name) => {
    const { group } = world;
    if (name !== 'DescribeInstances' || group.parked().length < 3 || group.desired > 0) return;
    [group.desired, group.member('i-0001').state] = [1, 'InService'];
  };
  await world.refresh();
  expect({ tags: world.tags(), live: world.group.live() }).toMatchObject({ tags: [2, 2], live: [{ id: 'i-0001' }] });
  expect(world.group.member('i-0001').isTerminated).toBeUndefined();
});

test('the CLI waits for the controller, and passes on its progress', async () => {
  const world = account(2);
  const controller = world.driver({ kind: 'controller', onProgress() {} }).run(new AbortController().signal);
  await world.advance(5);
  await world.refresh();
  await world.finish(controller);
  expect(world.messages.filter((message) => !message.startsWith('The controller is refreshing'))).toEqual([]);
  expect(world.messages.join('\n')).toContain('Waiting for the pool of gpu');
  expect({ ...summarize(world), launches: world.group.launches }).toEqual({ ...holding(2, 2), launches: 2 });
});

test('the CLI takes over from a dead controller once its lease has run out', async () => {
  const world = account(2);
  await killWhen(world, () => isWarming(world), { kind: 'controller' });
  const killedAt = world.clock.now();
  const run = world.driver().run(new AbortController().signal);
  await world.advance(100, () => world.record().refresh.holder.kind === 'cli');
  expect(world.clock.now() - killedAt).toBe(60_000);
  await world.finish(run);
  expect(summarize(world)).toEqual(holding(2, 2));
});

test('an interrupt abandons the canary and takes the surge back', async () => {
  const world = account(2);
  const interrupt = new AbortController();
  world.onTick = () => isWarming(world) && interrupt.abort(new Error('interrupted'));
  const roll = {
    cloud: world.cloud,
    controlPlane: kubeadmControlPlane,
    settings: { validationTimeout: 9e5 },
    signal: interrupt.signal,
  };
  const work = refreshPool({ ...roll, reportProgress() {} }, NAMES, { ids: [], outdated: true });
  await expect(world.finish(work)).rejects.toThrow('interrupted');
  expect({ ...summarize(world), lastError: world.record().lastError }).toEqual(holding(1, 2));
});

test('a damaged record is overwritten, and one of a later format is refused', async () => {
  const world = account(1);
  world.objects.set(RECORD, { text: '{"formatVersion":2}', etag: 'a' });
  await expect(world.refresh()).rejects.toThrow('has format 2');
  world.objects.set(RECORD, { text: '{', etag: 'a' });
  await world.refresh();
  expect(summarize(world)).toEqual(holding(2, 1));
});
