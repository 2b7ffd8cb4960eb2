import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runtimeName } from '../../src/api/values/image-reference.js';
import { listContentImages, matchesImage, repositoryName, selectPreviousImages } from '../../src/pool/content.js';

const [OLD, NEW] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const SEEDED = { seed: 1, numRuns: 300 };

const fromWorkloads = (byImage, previousImages = []) => ({
  images: Object.entries(byImage).map(([name, workload]) => ({ name, workloads: [workload] })),
  previousImages,
});
const names = (images) => images.map(({ name }) => name);

/** Few enough parts that names often collide. */
const imageName = fc
  .tuple(
    fc.constantFrom('nginx', 'docker.io/library/nginx', 'r.io/app', 'r.io/other'),
    fc.constantFrom('', ':latest', ':1', ':2', ':3'),
    fc.constantFrom('', '', `@${OLD}`, `@${NEW}`),
  )
  .map((parts) => parts.join(''));
const imageNames = fc.array(imageName, { maxLength: 8 });
const keepPrevious = fc.integer({ min: 0, max: 3 });

test("the manifests' images come first and are required, then the workloads', then earlier tags", () => {
  const images = listContentImages(
    { images: ['r.io/app:2'], previousImages: ['r.io/app:1'] },
    fromWorkloads({ 'r.io/chat:8': 'Deployment a/chat' }, ['r.io/chat:7']),
  );
  expect(images.map(({ name, isOptional }) => [name, isOptional])).toEqual([
    ['r.io/app:2', false],
    ['r.io/chat:8', true],
    ['r.io/app:1', true],
    ['r.io/chat:7', true],
  ]);
});

test("a DaemonSet's image is optional, goes before the other workloads', and is marked even if the manifests name it", () => {
  const daemonSetImages = ['cni:1', 'app:1'].map((name) => ({ name, workloads: ['DaemonSet a/d'] }));
  const images = [{ name: 'chat:1', workloads: ['Deployment a/chat'] }];
  expect(listContentImages({ images: ['app:1'] }, { formatVersion: 1, daemonSetImages, images })).toMatchObject([
    { name: 'app:1', isOptional: false, isDaemon: true },
    { name: 'cni:1', isOptional: true, isDaemon: true },
    { name: 'chat:1', isOptional: true, isDaemon: undefined },
  ]);
});

test('two spellings of an image are one image, which names the workloads of both', () => {
  const workloads = fromWorkloads({ 'nginx:1': 'Deployment a/x', 'docker.io/library/nginx:1': 'CronJob a/y' });
  expect(listContentImages({ images: [] }, workloads)).toMatchObject([
    { name: 'nginx:1', workloads: ['Deployment a/x', 'CronJob a/y'] },
  ]);
});

test.for(['mirror.io/app:1', `mirror.io/app@${NEW}`, 'r.io/app:1', `r.io/app:1@${NEW}`])(
  "a workload's %s adds nothing to the manifests' pinned and mirrored image, which stays required",
  (name) => {
    const pinned = `mirror.io/app:1@${NEW}`;
    const published = { images: [pinned], imageAliases: { [pinned]: ['r.io/app:1'] }, pinDigests: true };
    expect(listContentImages(published, fromWorkloads({ [name]: 'Deployment a/x' }))).toMatchObject([
      { name: pinned, isOptional: false, ownsTag: true },
    ]);
  },
);

test("without pinDigests, a workload's tag is not taken to mean the manifests' digest", () => {
  const images = listContentImages({ images: [`r.io/app:1@${OLD}`] }, fromWorkloads({ 'r.io/app:1': 'Job a/x' }));
  expect(names(images)).toEqual([`r.io/app:1@${OLD}`, 'r.io/app:1']);
});

test("a moved tag's earlier digest is kept without the tag, under its aliases too", () => {
  const [before, now] = [OLD, NEW].map((digest) => `mirror.io/app:1@${digest}`);
  const imageAliases = { [before]: ['r.io/app:1'], [now]: ['r.io/app:1'] };
  const previousImages = selectPreviousImages([now], [before], 1);
  expect(listContentImages({ images: [now], previousImages, imageAliases, pinDigests: true })).toMatchObject([
    { name: now, aliases: ['r.io/app:1'], ownsTag: true },
    { name: `mirror.io/app@${OLD}`, aliases: [`r.io/app@${OLD}`], ownsTag: false },
  ]);
});

test('a workload that names another digest of a pinned tag does not compete for the tag', () => {
  const published = { images: [`r.io/app:1@${NEW}`], pinDigests: true };
  const images = listContentImages(published, fromWorkloads({ [`r.io/app:1@${OLD}`]: 'Deployment a/x' }));
  expect(images[1]).toMatchObject({ name: `r.io/app@${OLD}`, workloads: ['Deployment a/x'] });
});

test('a digest without a tag does not take the tag latest', () => {
  const images = listContentImages({ images: [`r.io/app@${NEW}`], previousImages: [`r.io/app:latest@${OLD}`] });
  expect(names(images)).toEqual([`r.io/app@${NEW}`, `r.io/app:latest@${OLD}`]);
});

test('an image may have the name of a property of every object', () => {
  const images = listContentImages({ images: ['constructor'], imageAliases: {} });
  expect(images).toMatchObject([{ name: 'constructor', aliases: [] }]);
});

test('whatever is listed, every image is held, no optional one twice, and no tag has two owners', () => {
  const property = fc.property(imageNames, imageNames, imageNames, (required, used, previousImages) => {
    const workloads = { images: used.map((name) => ({ name, workloads: [] })) };
    const images = listContentImages({ images: required, previousImages, pinDigests: true }, workloads);
    const held = names(images).map(runtimeName);
    const ownedTags = images.filter(({ ownsTag }) => ownsTag).map(({ name }) => runtimeName(name.split('@')[0]));

    expect(names(images.filter(({ isOptional }) => !isOptional))).toEqual(required);
    expect([...held, ...ownedTags]).toEqual(expect.arrayContaining([...used, ...previousImages].map(runtimeName)));
    expect(images.filter(({ isOptional }, index) => isOptional && held.indexOf(held[index]) < index)).toEqual([]);
    expect(ownedTags).toEqual([...new Set(ownedTags)]);
  });
  fc.assert(property, SEEDED);
});

test.for([
  ['nginx:1', false, 'docker.io/library/nginx:1', true],
  ['nginx', false, 'nginx:latest', true],
  ['nginx:1', false, 'nginx:2', false],
  ['nginx:1', false, 'not an image', false],
  [`nginx@${OLD}`, false, `nginx:1@${OLD}`, true],
  [`nginx:1@${OLD}`, true, `docker.io/library/nginx:1@${OLD}`, true],
  [`nginx:1@${OLD}`, true, `nginx@${OLD}`, false],
  [`nginx:1@${OLD}`, true, 'nginx:1', false],
])('for %s (pinned: %s), a report of %s counts: %s', ([name, ownsTag, reported, expected]) => {
  expect(matchesImage({ name, ownsTag }, reported)).toBe(expected);
});

test.for([
  ['the latest tags of each repository', ['a:3', 'b:2'], ['a:2', 'b:1', 'a:1', 'a:0'], 2, ['a:2', 'b:1', 'a:1']],
  ['the tag that a rollback left', ['a:1'], ['a:2', 'a:1'], 1, ['a:2']],
  ['nothing of a repository that has left', ['a:1'], ['b:1'], 1, []],
  ['no other spelling of a current image', ['docker.io/library/a:2'], ['a:2', 'a:1'], 1, ['a:1']],
  ['the same tags once the current one is pinned', [`a:2@${NEW}`], ['a:2', 'a:1'], 1, ['a:1']],
])('keepPrevious keeps %s', ([, current, earlier, count, expected]) => {
  expect(selectPreviousImages(current, earlier, count)).toEqual(expected);
});

test('publishing the same images again keeps the same earlier tags', () => {
  const property = fc.property(imageNames, imageNames, keepPrevious, (current, earlier, count) => {
    const previous = selectPreviousImages(current, earlier, count);
    expect(selectPreviousImages(current, [...current, ...previous], count)).toEqual(previous);
  });
  fc.assert(property, SEEDED);
});

test('over any run of releases, no repository keeps more than keepPrevious tags, and none that is current', () => {
  const property = fc.property(fc.array(imageNames), keepPrevious, (releases, count) => {
    let published = [];
    for (const current of releases) {
      const previous = selectPreviousImages(current, published, count);
      for (const name of previous) {
        const siblings = previous.filter((other) => repositoryName(other) === repositoryName(name));
        expect(siblings.length).toBeLessThanOrEqual(count);
        expect(current.map(runtimeName)).not.toContain(runtimeName(name));
      }
      published = [...current, ...previous];
    }
  });
  fc.assert(property, SEEDED);
});
