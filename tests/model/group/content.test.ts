import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const CONTENT = 'WarmPoolContent/nodes';
const TEMPLATE = 'LaunchTemplate/nodes.test.example.com';
const serve = (tag) => `registry.example.com/serve:${tag}`;
const digest = (letter) => `sha256:${letter.repeat(64)}`;

/** What an update publishes where `published` is there already. */
function publish(published, warmPool, { cluster = {}, facts = {} } = {}) {
  const publishedContent = new Map(published && [['nodes', published]]);
  const plan = planManifests(manifests(cluster, { warmPool }), undefined, { publishedContent, ...facts });
  return parse(plan.fields(CONTENT).Contents);
}

function deployInTurn(tags, keepPrevious) {
  return tags.reduce(
    (published, tag) => publish(published, { additionalImages: [serve(tag)], keepPrevious }),
    undefined,
  );
}

test("a pool's content has its node config's images, and a group without a pool has none", () => {
  const plan = planManifests(manifests({}, { warmPool: { additionalImages: [serve(1)] } }));
  expect(parse(plan.fields(CONTENT).Contents)).toEqual({
    formatVersion: 1,
    images: plan.nodeConfig('nodes').warmPoolImages,
    keepPrevious: 0,
    refresh: 'Manual',
    refreshSurge: '100%',
  });
  expect(plan.changes.filter(({ kind }) => kind === 'WarmPoolContent').map(({ name }) => name)).toEqual(['nodes']);
});

test('the content is written once the role may pull it, and before the launch template changes', () => {
  const plan = planManifests(manifests({}, { warmPool: {} }));
  expect(plan.listAncestors(CONTENT)).toContain('IAMRolePolicy/nodes.test.example.com');
  expect(plan.listAncestors(TEMPLATE)).toContain(CONTENT);
});

test("a new tag changes only its group's content, node config and template, and nothing of the control plane's", () => {
  const pooled = (tag) => manifests({}, { warmPool: { additionalImages: [serve(tag)] } });
  expect(planManifests(pooled(2), pooled(1)).titles).toEqual([
    'update AutoscalingGroup/nodes.test.example.com',
    `update ${TEMPLATE}`,
    'update ManagedFile/nodeupconfig-nodes',
    `update ${CONTENT}`,
  ]);
});

test.each([{ imagesFrom: [{ namespace: 'a' }] }, { keepPrevious: 1 }, { refresh: 'Automatic' }, { refreshSurge: 1 }])(
  '%j changes the content alone, and widens no policy',
  (warmPool) => {
    const pooled = (pool) => manifests({ iam: { allowContainerRegistry: false } }, { warmPool: pool });
    expect(planManifests(pooled(warmPool), pooled({})).titles).toEqual([`update ${CONTENT}`]);
  },
);

test('the content goes with its pool', () => {
  expect(planManifests(manifests(), manifests({}, { warmPool: {} })).titles).toContain(`delete ${CONTENT}`);
});

test.each([
  ['none by default', [1, 2], undefined, undefined],
  ['the latest first, up to the limit', [1, 2, 3, 4], 2, [serve(3), serve(2)]],
  ['the same after an update that changes nothing', [1, 2, 3, 3], 2, [serve(2), serve(1)]],
  ['the tag that was rolled back', [1, 2, 1], 1, [serve(2)]],
])('keepPrevious keeps %s', (_, tags, keepPrevious, expected) => {
  expect(deployInTurn(tags, keepPrevious).previousImages).toEqual(expected);
});

test('earlier tags go when keepPrevious is lowered, or their repository is dropped', () => {
  const published = deployInTurn([1, 2, 3], 2);
  expect(publish(published, { additionalImages: [serve(3)], keepPrevious: 1 }).previousImages).toEqual([serve(2)]);
  expect(publish(published, { keepPrevious: 2 }).previousImages).toBeUndefined();
});

test("an upgrade keeps no earlier tag of the system's images", () => {
  const pool = { keepPrevious: 1 };
  const published = publish(undefined, pool, { cluster: { kubernetesVersion: '1.34.0' } });
  expect(publish(published, pool).previousImages).toBeUndefined();
});

test('an earlier tag keeps its aliases, and stays out of the node config', () => {
  const cluster = { assets: { containerProxy: 'proxy.example.com' } };
  const pool = (tag) => ({ additionalImages: [serve(tag)], keepPrevious: 1 });
  const publishedContent = new Map([['nodes', publish(undefined, pool(1), { cluster })]]);
  const plan = planManifests(manifests(cluster, { warmPool: pool(2) }), undefined, { publishedContent });
  expect(parse(plan.fields(CONTENT).Contents)).toMatchObject({
    previousImages: ['proxy.example.com/serve:1'],
    imageAliases: { 'proxy.example.com/serve:1': [serve(1)], 'proxy.example.com/serve:2': [serve(2)] },
  });
  expect(plan.fields('ManagedFile/nodeupconfig-nodes').Contents).not.toContain('serve:1');
});

test('pinning a tag keeps the earlier ones, and a moved tag keeps its earlier digest', () => {
  const pool = { additionalImages: [serve(2)], keepPrevious: 1, pinDigests: true };
  const pinAt = (published, letter) => publish(published, pool, { facts: { digest: () => digest(letter) } });
  const pinned = pinAt(deployInTurn([1, 2], 1), 'a');
  expect(pinned).toMatchObject({ pinDigests: true, previousImages: [serve(1)] });
  expect(pinAt(pinned, 'b').previousImages).toEqual([`${serve(2)}@${digest('a')}`]);
});

test.each([
  ['a pool', {}],
  ["a pool and a profile of the user's", { iam: { profile: 'arn:aws:iam::111122223333:instance-profile/own' } }],
])('with %s, the most cloudLabels that a plan takes give an instance the 50 tags that AWS allows', (_, spec) => {
  const countTags = (count) => {
    const cloudLabels = Object.fromEntries(Array.from({ length: count }, (_, index) => [`key-${index}`, 'a']));
    return Object.keys(
      planManifests(manifests({}, { ...spec, warmPool: {}, cloudLabels })).fields(TEMPLATE).InstanceTags,
    ).length;
  };
  const room = 50 - countTags(0);
  expect(countTags(room)).toBe(50);
  expect(() => countTags(room + 1)).toThrow('1 more tags than AWS allows');
});
