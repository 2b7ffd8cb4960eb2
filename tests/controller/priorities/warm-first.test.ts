import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { PoolCounts } from '../../../src/controller/pool-counts.js';
import { preferWarmGroups, rankGroups } from '../../../src/controller/priorities/warm-first.js';
import { createTemplateVersionReader } from '../../../src/controller/template-versions.js';
import { configMapsPath, objectPath } from '../../../src/kube/objects.js';
import { account } from '../../refresh/account.js';
import { fakeKube } from '../fake-kube.js';

const NAME = 'cluster-autoscaler-priority-expander';
const PATH = objectPath(configMapsPath('kube-system'), NAME);
const TIED = { 'gpu.c.io': 0, 'cold.c.io': 0 };
const [WARM_FIRST, EITHER] = [['gpu.c.io'], ['cold.c.io', 'gpu.c.io']];

/** A leader, over a group with two ready instances and a group with no pool. AWS moves only when a test lets it. */
async function lead(annotation = JSON.stringify(TIED)) {
  const world = account(2);
  const [kube, stop] = [fakeKube(), new AbortController()];
  world.isFrozen = true;
  world.publish(1);
  const annotations = annotation === null ? {} : { 'kwarm/group-priorities': annotation };
  await kube.create(configMapsPath('kube-system'), { metadata: { name: NAME, annotations }, data: { priorities: '' } });

  // Its instances are of version 1.
  const versions = [launchData('config-1', 'same')];
  world.launch = (data) => versions.push(data);
  const template = (version) => ({ LaunchTemplate: { LaunchTemplateId: 'lt-1', Version: String(version) } });
  const describe = world.group.describe.bind(world.group);
  world.group.describe = () => {
    const { group, warm } = describe();
    return {
      group: { ...group, ...template(versions.length), WarmPoolSize: warm.length },
      warm: warm.map((each) => ({ ...each, ...template(1) })),
    };
  };
  const send = async ({ input }) => ({
    LaunchTemplateVersions: [{ LaunchTemplateData: versions[input.Versions[0] - 1] }],
  });

  const context = {
    ...world.cloud,
    kube,
    clusterName: 'c.io',
    pools: {
      get current() {
        return new Map([['gpu', world.content]]);
      },
    },
    readTemplateVersion: createTemplateVersionReader({ send }, stop.signal),
    log: { warn: (message) => world.messages.push(message) },
  };
  const work = preferWarmGroups({ ...context, counts: new PoolCounts(context) }, stop.signal);
  onTestFinished(() => (stop.abort(), world.finish(work)));

  world.configMap = () => kube.get(PATH);
  world.setPriorities = async (priorities) =>
    kube.patch(PATH, { metadata: (await world.configMap()).metadata, data: { priorities } });
  /** The groups that the expander would leave to the next one. */
  world.chosen = async () => {
    const ranks = parse((await world.configMap()).data.priorities, { mapAsMap: true });
    expect([...ranks.keys()].every(Number.isInteger)).toBe(true);
    const patterns = ranks.get(Math.max(...ranks.keys()));
    return EITHER.filter((name) => patterns.some((pattern) => new RegExp(pattern).test(name)));
  };
  await world.advance(2);
  return world;
}

function launchData(config, identity, more = {}) {
  const tags = { 'kwarm/node-config': `nodes/gpu/${config}.yaml`, 'kwarm/node-identity': identity };
  return {
    InstanceType: 'g5.xlarge',
    UserData: gzipSync(`fetch nodes/gpu/${config}.yaml ${config}`).toString('base64'),
    TagSpecifications: [
      { ResourceType: 'instance', Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) },
    ],
    ...more,
  };
}

test("the user's priority decides before the count, and equal groups share a rank", () => {
  const ready = new Map(Object.entries({ two: 2, one: 1, unmatched: 9 }));
  const ranks = rankGroups({ own: 1, two: 0, one: 0, cold: 0, empty: 0, unmatched: -1 }, ready);
  expect(ranks).toEqual({ unmatched: 0, cold: 1, empty: 1, one: 3, two: 4, own: 5 });
});

test('a group goes first until a scale-out claims its last ready instance, even before AWS has woken it', async () => {
  const world = await lead();
  expect(await world.chosen()).toEqual(WARM_FIRST);
  world.group.desired = 1;
  await world.advance(4);
  expect(await world.chosen()).toEqual(WARM_FIRST);
  world.group.desired = 2;
  await world.advance(4);
  expect(await world.chosen()).toEqual(EITHER);
});

test('a group goes first again soon after its pool has refilled', async () => {
  const world = await lead();
  world.group.desired = 2;
  world.isFrozen = false;
  await world.advance(14);
  expect(await world.chosen()).toEqual(EITHER);
  await world.advance(200, () => world.group.parked().length > 0);
  await world.advance(7);
  expect(await world.chosen()).toEqual(WARM_FIRST);
});

test.each([
  ['lack the current image', (world) => world.publish(2), EITHER],
  ['have another node config', (world) => world.launch(launchData('config-2', 'other')), EITHER],
  [
    'are of another type',
    (world) => world.launch(launchData('config-1', 'same', { InstanceType: 'g6.xlarge' })),
    EITHER,
  ],
  [
    'are of a version that is only older in content',
    (world) => world.launch(launchData('config-2', 'same')),
    WARM_FIRST,
  ],
])('where the parked instances %s, the choice follows', async (_, change, chosen) => {
  const world = await lead();
  change(world);
  await world.advance(4);
  expect({ chosen: await world.chosen(), messages: world.messages }).toEqual({ chosen, messages: [] });
});

test('instances that EC2 has terminated do not count, though Auto Scaling still lists them', async () => {
  const world = await lead();
  for (const { id } of world.group.parked()) world.group.terminate(id);
  await world.advance(64);
  expect(await world.chosen()).toEqual(EITHER);
});

test('while nothing changes, a round is one call and no write', async () => {
  const world = await lead();
  const before = await world.configMap();
  world.calls.length = 0;
  await world.advance(30);
  expect(world.calls).toEqual(Array(10).fill('DescribeAutoScalingGroups'));
  expect(await world.configMap()).toEqual(before);
});

test('the ranks return after Helm has reset them', async () => {
  const world = await lead();
  await world.setPriorities('0: [".*"]');
  await world.advance(4);
  expect(await world.chosen()).toEqual(WARM_FIRST);
});

test('a pool that cannot be read keeps its count, less what a scale-out claims, and is asked less often', async () => {
  const world = await lead();
  world.onCall = (name) => (name === 'DescribeWarmPool' ? Promise.reject(new Error('Throttling')) : undefined);
  world.group.desired = 1;
  await world.advance(120);
  expect(await world.chosen()).toEqual(WARM_FIRST);
  expect(world.messages[0]).toBe('Cannot count the ready instances of gpu: Throttling');
  expect(world.messages.length).toBeLessThan(10);
  world.group.desired = 2;
  await world.advance(4);
  expect(await world.chosen()).toEqual(EITHER);
});

test("AWS is not asked where the user's priorities leave no tie", async () => {
  const world = await lead(JSON.stringify({ ...TIED, 'cold.c.io': 1 }));
  expect({ chosen: await world.chosen(), calls: world.calls }).toEqual({ chosen: ['cold.c.io'], calls: [] });
});

test.each([
  [null, []],
  ['[1]', [expect.stringContaining('is damaged')]],
])('a ConfigMap whose annotation is %j is left alone', async (annotation, messages) => {
  const world = await lead(annotation);
  const { data } = await world.configMap();
  expect({ data, calls: world.calls, messages: world.messages }).toEqual({
    data: { priorities: '' },
    calls: [],
    messages,
  });
});
