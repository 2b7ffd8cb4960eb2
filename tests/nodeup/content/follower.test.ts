import { describe, expect, test } from 'vitest';
import { poolKey } from '../../../src/api/names.js';
import { awsError } from '../fake-group.js';
import { fakeInstance, PAUSE } from './fake-instance.js';

const app = (tag) => `r.io/app:${tag}`;
const [JOB, HUGE] = ['r.io/job:1', 'r.io/huge:1'];
const ECR = '111122223333.dkr.ecr.us-east-1.amazonaws.com/app:1';
const MISSING = { error: { code: 5, details: 'failed to resolve image: not found' } };
const REFUSED = { error: { code: 2, details: 'connection refused' } };
const DENIED = { error: { code: 2, details: 'pull access denied' } };

describe('warming', () => {
  test('an instance holds the published content, and not that of its launch', async () => {
    const { boot, publish, pulled, pass } = fakeInstance({ warmPoolImages: [app(1)] });
    publish([app(2)]);
    const { warm, report } = await boot();
    const outcome = warm();
    await pass(25);
    expect({ outcome: outcome(), pulled: pulled() }).toEqual({ outcome: 'done', pulled: [app(2)] });
    expect(report()).toEqual({
      imagesPulled: 2,
      imagesWanted: 2,
      images: [{ name: app(2), pulledAt: expect.any(Number) }],
    });
  });

  test.each([
    ['fails', () => Promise.reject(new Error('unavailable'))],
    ['hangs', () => new Promise(() => {})],
    ['has no content', async () => undefined],
    ['has damaged content', async () => ({ text: '{', etag: '1' })],
  ])('where S3 %s, it holds the content of its launch', async (_, answer) => {
    const { boot, read, pass } = fakeInstance({ warmPoolImages: [app(1)] });
    read.mockImplementation(answer);
    const { warm, held } = await boot();
    const outcome = warm();
    await pass(40);
    expect({ outcome: outcome(), held: held() }).toEqual({ outcome: 'done', held: [app(1)] });
  });

  test('a tag that is published during the last pull is held before the launch completes', async () => {
    const { boot, publish, runtime, pass } = fakeInstance({ warmPoolImages: [app(1)] });
    const { warm, held } = await boot();
    const outcome = warm();
    await pass(19);
    publish([app(2)]);
    await pass(5);
    expect(outcome()).toBeUndefined();
    await pass(10);
    expect({ outcome: outcome(), held: held(), old: runtime.find(app(1)) }).toEqual({
      outcome: 'done',
      held: [app(2)],
    });
  });

  test('a bad tag that has been replaced does not fail the launch', async () => {
    const { boot, publish, runtime, pass } = fakeInstance({ warmPoolImages: [app('bad')] });
    runtime.registry.set(app('bad'), MISSING);
    const outcome = (await boot()).warm();
    await pass(9);
    publish([app(2)]);
    await pass(20);
    expect(outcome()).toBe('done');
  });

  test('content that never rests still lets the instance park', async () => {
    const { boot, publish, pass } = fakeInstance();
    const outcome = (await boot()).warm();
    for (let tag = 0; tag < 30; tag++) {
      publish([app(tag)]);
      await pass(4);
    }
    expect(outcome()).toBe('done');
  });

  test.each([
    [JOB, MISSING, 1, /was not found/],
    [JOB, REFUSED, 3, /connection refused/],
    [JOB, DENIED, 1, /does not use imagePullSecrets.*kwarm create secret dockerconfig/],
    [ECR, DENIED, 1, /iam\.allowContainerRegistry/],
    ['r.io/arm:1', {}, 1, /not built for this architecture/],
  ])('the optional %s that meets %j is given up after the rest', async (image, answer, attempts, reason) => {
    const { boot, publishWorkloads, runtime, pulled, pass } = fakeInstance();
    publishWorkloads([image], [app(1)]);
    runtime.registry.set(image, answer);
    const { warm, report } = await boot();
    const outcome = warm();
    await pass(40);
    expect({ outcome: outcome(), left: runtime.find(image) }).toEqual({ outcome: 'done' });
    expect(pulled()).toEqual([app(1), ...Array(attempts).fill(image)]);
    expect(report()).toMatchObject({
      imagesPulled: 2,
      imagesWanted: 3,
      reason: undefined,
      imageFailures: [{ image, reason: expect.stringMatching(reason) }],
    });
  });

  test('a role that gets no token from ECR is told which setting it lacks', async () => {
    const login = async (image) => (image === ECR ? Promise.reject(awsError('AccessDeniedException')) : undefined);
    const { boot, publishWorkloads, pass } = fakeInstance({}, { login });
    publishWorkloads([ECR]);
    const { warm, report } = await boot();
    warm();
    await pass(15);
    expect(report().imageFailures[0].reason).toContain('iam.allowContainerRegistry');
  });
});

describe("a DaemonSet's image", () => {
  const CNI = 'stalled.io/amazon-k8s-cni:1';

  async function warming() {
    const instance = fakeInstance();
    instance.publishDaemonSets([CNI], [HUGE]);
    return { ...instance, ...(await instance.boot()) };
  }

  test("is pulled before the manifests' images", async () => {
    const { warm, pulled, held, pass } = await warming();
    const outcome = warm();
    await pass(15);
    expect(pulled()).toEqual([CNI]);
    await pass(30);
    expect({ outcome: outcome(), held: held() }).toEqual({ outcome: 'done', held: [HUGE, CNI] });
  });

  test.for([MISSING, REFUSED, DENIED])('that fails with %j is reported, and the instance parks', async (failure) => {
    const { warm, runtime, held, report, pass } = await warming();
    runtime.registry.set(CNI, failure);
    const outcome = warm();
    await pass(60);
    expect({ outcome: outcome(), held: held() }).toEqual({ outcome: 'done', held: [HUGE] });
    expect(report()).toMatchObject({ imageFailures: [{ image: CNI }], reason: undefined });
  });

  test('that does not fit is left out, and the instance parks', async () => {
    const { warm, runtime, held, report, pass } = await warming();
    runtime.registry.set(CNI, { gib: 95 });
    const outcome = warm();
    await pass(120);
    expect({ outcome: outcome(), held: held() }).toEqual({ outcome: 'done', held: [HUGE] });
    expect(report().imageFailures).toMatchObject([{ image: CNI, doesNotFit: true }]);
  });

  test('whose registry stalls holds up the others for a minute at most', async () => {
    const { warm, runtime, pull, held, pass } = await warming();
    pull.mockImplementation((name, signal) => (name === CNI ? new Promise(() => {}) : runtime.pull(name, signal)));
    warm();
    await pass(75);
    expect(held()).toEqual([HUGE]);
  });
});

describe('following', () => {
  test.each(['pool', 'service'])('over ten tags, an instance in the %s has one pinned', async (placement) => {
    const { publish, runtime, pass } = await following(placement, [app(0)]);
    for (let tag = 1; tag <= 10; tag++) {
      publish([app(tag)]);
      await pass(45);
    }
    expect(runtime.pinnedNames()).toEqual([app(10), PAUSE]);
    expect(runtime.find(app(9))?.pinned).toBe(placement === 'pool' ? undefined : false);
  });

  test('a serving node removes an old tag once no container has used it for an hour', async () => {
    const { publish, runtime, pass } = await following('service', [app(1)]);
    runtime.used.add(runtime.find(app(1)).id);
    publish([app(2)]);
    await pass(3 * 3600);
    expect(runtime.find(app(1))).toMatchObject({ pinned: false });
    runtime.used.clear();
    await pass(3700);
    expect(runtime.find(app(1))).toBeUndefined();
  });

  test('a rollback pins the old tag again, with no pull', async () => {
    const { publish, runtime, pulled, pass } = await following('service', [app(1)]);
    publish([app(2)]);
    await pass(45);
    publish([app(1)]);
    await pass(2 * 3600);
    expect({ pinned: runtime.pinnedNames(), pulled: pulled() }).toEqual({
      pinned: [app(1), PAUSE],
      pulled: [app(1), app(2)],
    });
  });

  test('an image stays pinned while one of its names is wanted, and goes with the last', async () => {
    const { publish, runtime, pass } = await following('pool', [app(1)]);
    runtime.registry.set(app(2), { id: runtime.find(app(1)).id });
    publish([app(1), app(2)]);
    await pass(45);
    publish([app(2)]);
    await pass(45);
    expect(runtime.pinnedNames()).toEqual([app(2), PAUSE]);
    publish([]);
    await pass(45);
    expect(runtime.find(app(2))).toBeUndefined();
  });

  test("pause, a hook's image and what someone else pinned all outlast the content", async () => {
    const hooks = [{ name: 'tune', execContainer: { image: JOB } }];
    const { boot, publish, runtime, pass } = fakeInstance({ warmPoolImages: [PAUSE, JOB, app(1)], hooks });
    runtime.add(app(1));
    runtime.records.get(app(1)).isPinned = true;
    (await boot()).follow('pool');
    await pass(30);
    publish([]);
    await pass(60);
    expect(runtime.pinnedNames()).toEqual([app(1), JOB, PAUSE]);
  });

  test('a pull that is no longer wanted is cancelled', async () => {
    const { publish, pull, held, log, pass } = await following('service', []);
    pull.mockImplementationOnce((_, signal) => new Promise((_, reject) => signal.addEventListener('abort', reject)));
    publish([app(1)]);
    await pass(20);
    const [, signal] = pull.mock.lastCall;
    publish([app(2)]);
    await pass(30);
    expect({ isCancelled: signal.aborted, held: held() }).toEqual({ isCancelled: true, held: [app(2)] });
    expect(log.lines.filter((line) => !line.startsWith('info'))).toEqual([]);
  });

  test('a failing image holds up no other, and its error is reported until it arrives', async () => {
    const { publishWorkloads, runtime, report, held, pass } = await following('service', []);
    runtime.registry.set(app(1), REFUSED);
    publishWorkloads([JOB], [app(1)]);
    await pass(30);
    expect({ held: held(), reason: report().reason }).toEqual({
      held: [JOB],
      reason: `Cannot pull ${app(1)}: connection refused`,
    });
    await pass(600);
    runtime.registry.clear();
    await pass(120);
    expect(report()).toMatchObject({ imagesPulled: 3, reason: undefined, imageFailures: undefined });
  });

  test("a registry that stalls with many workloads' images holds up no other image", async () => {
    const { publishWorkloads, runtime, pull, held, pass } = await following('service', []);
    const stalled = Array.from({ length: 8 }, (_, index) => `stalled.io/app${index}:1`);
    pull.mockImplementation((name, signal) =>
      stalled.includes(name) ? new Promise(() => {}) : runtime.pull(name, signal),
    );
    publishWorkloads(stalled);
    await pass(20);
    publishWorkloads([...stalled, JOB], [app(1)]);
    await pass(45);
    expect(held()).toEqual([app(1), JOB]);
  });

  test('a read of the content that never ends is given up, and the next one counts', async () => {
    const { publish, read, held, pass } = await following('service', []);
    read.mockImplementationOnce(() => new Promise(() => {}));
    publish([app(1)]);
    await pass(180);
    expect(held()).toEqual([app(1)]);
  });

  test('a missing tag is asked for seldom, and the old one stays on the disk', async () => {
    const { publish, runtime, pulled, pass } = await following('pool', [app(1)]);
    runtime.registry.set(app(2), MISSING);
    publish([app(2)]);
    await pass(400);
    expect(pulled()).toEqual([app(1), app(2), app(2)]);
    expect(runtime.find(app(1))).toBeDefined();
  });

  test('an idle poll asks containerd nothing, and an outage of S3 hardly shows in the journal', async () => {
    const { read, status, log, pass } = await following('service', [app(1)]);
    status.mockClear();
    read.mockRejectedValue(new Error('unavailable'));
    log.lines.length = 0;
    await pass(200);
    expect({ calls: status.mock.calls, lines: log.lines }).toEqual({
      calls: [],
      lines: ["warn: Cannot read the group's content yet: unavailable"],
    });
  });

  test("damage to the workloads' part keeps their images, and does not hide a new tag", async () => {
    const { publishWorkloads, objects, held, pass } = await following('service', []);
    publishWorkloads([JOB]);
    await pass(30);
    publishWorkloads([], [app(1)]);
    objects.set(poolKey('workloads', 'nodes'), '{');
    await pass(30);
    expect(held()).toEqual([app(1), JOB]);
  });

  test('an image that someone removes comes back, but an outage of containerd is no failure of it', async () => {
    const { runtime, status, report, pulled, pass } = await following('service', [app(1)]);
    status.mockRejectedValue(new Error('No connection established'));
    await pass(900);
    expect(report()).toMatchObject({ imagesPulled: 2, imageFailures: undefined });
    status.mockImplementation(async (name) => runtime.find(name));
    runtime.remove(runtime.find(app(1)).id);
    await pass(120);
    expect(pulled()).toEqual([app(1), app(1)]);
  });

  test('a group without a pool gets pause, and reads nothing', async () => {
    const { boot, runtime, read, pass } = fakeInstance({ warmPoolImages: undefined });
    (await boot()).follow('service');
    await pass(60);
    expect({ pinned: runtime.pinnedNames(), reads: read.mock.calls }).toEqual({ pinned: [PAUSE], reads: [] });
  });

  test('the pause after a failed launch ends when the content changes', async () => {
    const { content, publish, pass } = await following('pool', []);
    const woken = content.sleepUnlessChanged(300_000, new AbortController().signal).then(() => performance.now());
    publish([app(1)]);
    await pass(300);
    expect(await woken).toBeLessThan(60_000);
  });
});

describe('a later boot', () => {
  test('it reports what it holds at once, and without S3 keeps the last content that it read', async () => {
    const { boot, publishWorkloads, runtime, read, pull, report, pass } = await following('pool', [app(1)]);
    runtime.registry.set(JOB, MISSING);
    publishWorkloads([JOB], [app(2)]);
    await pass(45);
    const parked = report();
    read.mockRejectedValue(new Error('unavailable'));
    pull.mockClear();
    const woken = await boot();
    expect(woken.report()).toEqual(parked);
    woken.follow('service');
    await pass(60);
    expect(woken.report()).toEqual(parked);
    expect(pull.mock.calls.map(([name]) => name)).toEqual([JOB]);
  });

  test('it unpins what an earlier boot pinned', async () => {
    const { boot, publish, runtime, pass } = await following('pool', [app(1)]);
    const woken = await boot();
    publish([app(2)]);
    woken.follow('service');
    await pass(30);
    expect(runtime.pinnedNames()).toEqual([app(2), PAUSE]);
  });
});

describe('the disk', () => {
  test('a serving node cancels a pull short of pressure, and tries again only once there is more room', async () => {
    const { publish, runtime, pulled, report, held, pass } = await following('service', []);
    runtime.otherGib = 75;
    runtime.registry.set(HUGE, { gib: 20 });
    publish([HUGE]);
    await pass(3600);
    expect(runtime.leastFreeGib).toBeGreaterThan(10);
    expect(pulled()).toEqual([HUGE]);
    expect(report('in-service').imageFailures).toMatchObject([
      { image: HUGE, doesNotFit: true, reason: expect.stringContaining('nodefs.available<10%') },
    ]);
    expect(report('preparing').imageFailures).toBeUndefined();
    runtime.otherGib = 0;
    await pass(330);
    expect(held()).toEqual([HUGE]);
  });

  test('of the images that fill it together, only the one that cannot fit is given up', async () => {
    const { boot, publishWorkloads, runtime, pass } = fakeInstance();
    runtime.otherGib = 75;
    runtime.registry.set(HUGE, { gib: 20 }).set(JOB, { gib: 5 });
    publishWorkloads([HUGE, JOB]);
    const { warm, report } = await boot();
    const outcome = warm();
    await pass(60);
    expect(outcome()).toBe('done');
    expect(report()).toMatchObject({ images: [{ name: JOB }], imageFailures: [{ image: HUGE, doesNotFit: true }] });
  });

  test('an old tag makes room for the new one, once it is not in use', async () => {
    const { publish, runtime, held, pass } = await following('service', [app(1)]);
    runtime.otherGib = 86.5;
    runtime.used.add(runtime.find(app(1)).id);
    publish([app(2)]);
    await pass(60);
    expect({ hasOld: Boolean(runtime.find(app(1))), held: held() }).toEqual({ hasOld: true, held: [] });
    runtime.used.clear();
    await pass(400);
    expect({ hasOld: Boolean(runtime.find(app(1))), held: held() }).toEqual({ hasOld: false, held: [app(2)] });
  });

  test.each([
    [1, [app(2)]],
    [50, [app(1)]],
  ])('an optional image gives way once to a required one of %i GiB, which leaves %j', async (gib, expected) => {
    const { publish, runtime, pull, pulled, held, pass } = await following('service', [app(1)]);
    runtime.otherGib = 86.5;
    runtime.registry.set(app(2), { gib });
    publish([app(2)], { previousImages: [app(1)] });
    await pass(90);
    pull.mockClear();
    await pass(1000);
    expect({ held: held(), pulled: pulled() }).toEqual({ held: expected, pulled: [] });
  });

  test('a full instance gets the images of the node, and fails to warm with the figures', async () => {
    const daemon = 'r.io/kube-proxy:1';
    const { boot, runtime, pass } = fakeInstance({ warmPoolImages: [daemon] });
    runtime.otherGib = 96;
    const { warm, report } = await boot();
    const outcome = warm();
    await pass(15);
    expect(outcome()).toMatch(/^PermanentError: .*disk pressure: .* has 2.0 GiB free of 100.0 GiB, and needs 10.5 GiB/);
    expect(report()).toMatchObject({ images: [{ name: daemon }], diskPressure: true });
  });

  test('a parked instance that fills up drops its optional images, and then reports pressure while it lasts', async () => {
    const { publishWorkloads, runtime, report, pass } = await following('pool', []);
    runtime.registry.set(JOB, { gib: 5 });
    publishWorkloads([JOB], [app(1)]);
    await pass(60);
    runtime.otherGib = 85;
    await pass(60);
    expect(report()).toMatchObject({ images: [{ name: app(1) }], imageFailures: [{ image: JOB, doesNotFit: true }] });
    expect(report().diskPressure).toBeUndefined();
    runtime.otherGib = 95;
    await pass(20);
    expect(report()).toMatchObject({ diskPressure: true, reason: expect.stringContaining('3.0 GiB free') });
    runtime.otherGib = 0;
    await pass(20);
    expect(report().diskPressure).toBeUndefined();
  });
});

async function following(placement, warmPoolImages) {
  const instance = fakeInstance({ warmPoolImages });
  const agent = await instance.boot();
  agent.follow(placement);
  await instance.pass(30);
  return { ...instance, ...agent };
}
