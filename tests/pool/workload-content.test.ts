import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import {
  addPreviousImages,
  listUnpublishedImages,
  MAX_WORKLOAD_IMAGES,
  selectWorkloadImages,
} from '../../src/pool/workload-content.js';

const workload = (name, ...images) => ({ name, images });
const names = (content) => content.images.map(({ name }) => name);
const many = (count) => Array.from({ length: count }, (_, index) => workload(`m${index}`, `app-${index}:1`));

test('spellings of one image make one entry, which keeps its published name', () => {
  const [short, long] = [workload('a', 'nginx'), workload('b', 'docker.io/library/nginx:latest')];
  const stored = selectWorkloadImages([long, short, short]);
  expect(stored.images).toEqual([{ name: 'nginx', workloads: ['a', 'b'] }]);
  expect(selectWorkloadImages([long], stored).images).toEqual([{ name: 'nginx', workloads: ['b'] }]);
});

test("a name that is no image's is reported by its workload, and holds up no other", () => {
  const content = selectWorkloadImages([workload('Deployment a/b', '${IMAGE}', 'sidecar:1')]);
  expect(names(content)).toEqual(['sidecar:1']);
  expect(content.errors).toEqual([expect.stringMatching(/^Deployment a\/b: "\$\{IMAGE\}" is not an image name/)]);
});

test('nothing is unpublished once the controller has written, even with more errors than it lists', () => {
  const workloads = [workload('bad', '${IMAGE}'), ...many(MAX_WORKLOAD_IMAGES + 30)];
  expect(listUnpublishedImages(workloads)).toEqual(
    expect.arrayContaining(['m0: app-0:1', expect.stringContaining('is not an image name')]),
  );
  expect(listUnpublishedImages(workloads, selectWorkloadImages(workloads))).toEqual([]);
});

test('a kept tag and another spelling are published already, and a new tag is not', () => {
  const stored = { ...selectWorkloadImages([workload('a', 'app:2')]), previousImages: ['app:1'] };
  const workloads = [workload('a', 'app:1'), workload('b', 'docker.io/library/app:2'), workload('c', 'app:3')];
  expect(listUnpublishedImages(workloads, stored)).toEqual(['c: app:3']);
});

describe('at the bound', () => {
  const full = many(MAX_WORKLOAD_IMAGES);
  const stored = selectWorkloadImages(full);
  const newcomer = workload('a-newcomer', 'app-0:other');

  test('a newcomer displaces nothing, and is told so', () => {
    expect(selectWorkloadImages([newcomer, ...full], stored)).toEqual({
      ...stored,
      errors: ['a-newcomer: app-0:other is left out, since imagesFrom adds at most 50 images'],
    });
  });

  test("a workload's new tag takes the place of its old one, though a newcomer waits", () => {
    const content = selectWorkloadImages([newcomer, workload('m0', 'app-0:2'), ...full.slice(1)], stored);
    expect(names(content)).toEqual(['app-0:2', ...names(stored).slice(1)]);
  });

  test('a newcomer gets the place of a workload that is gone', () => {
    const content = selectWorkloadImages([newcomer, ...full.slice(1)], stored);
    expect({ last: names(content).at(-1), errors: content.errors }).toEqual({ last: 'app-0:other', errors: undefined });
  });

  test('the errors are bounded too', () => {
    const { errors } = selectWorkloadImages(many(500));
    expect(errors).toHaveLength(21);
    expect(errors.at(-1)).toBe("430 more of the workloads' images are left out");
  });
});

describe('DaemonSets', () => {
  const daemonNames = (content) => content.daemonSetImages.map(({ name }) => name);

  test('have a bound of their own', () => {
    const daemonSets = many(MAX_WORKLOAD_IMAGES + 1).map(({ name, images }) => workload(name, `ds/${images[0]}`));
    const content = selectWorkloadImages(many(MAX_WORKLOAD_IMAGES), undefined, daemonSets);
    expect({ own: daemonNames(content).length, selected: names(content).length, errors: content.errors }).toEqual({
      own: MAX_WORKLOAD_IMAGES,
      selected: MAX_WORKLOAD_IMAGES,
      errors: ['m9: ds/app-9:1 is left out, since DaemonSets add at most 50 images'],
    });
  });

  test('keep no earlier tag', async () => {
    const stored = selectWorkloadImages([workload('a', 'app:1')], undefined, [workload('d', 'cni:1')]);
    const selected = selectWorkloadImages([workload('a', 'app:2')], stored, [workload('d', 'cni:2')]);
    const content = await addPreviousImages(selected, stored, 3, async () => ({ reports: [], failed: [] }));
    expect(content).toMatchObject({ daemonSetImages: [{ name: 'cni:2' }], previousImages: ['app:1'] });
  });

  test('may spell an image otherwise than a workload does, and the document still settles', () => {
    const [workloads, daemonSets] = [[workload('a', 'nginx')], [workload('d', 'docker.io/library/nginx:latest')]];
    const stored = selectWorkloadImages(workloads, undefined, daemonSets);
    expect(selectWorkloadImages(workloads, stored, daemonSets)).toEqual(stored);
    expect(listUnpublishedImages(workloads, stored, daemonSets)).toEqual([]);
  });
});

/** The earlier tags that are published after each of these has been deployed in turn. */
async function keptAfter(tags, { keepPrevious = 1, held = tags, failed = [] } = {}) {
  const image = (tag) => `serve:${tag}`;
  const history = { reports: [{ images: held.map((tag) => ({ name: image(tag) })) }], failed: failed.map(image) };
  let stored;
  for (const tag of tags) {
    const content = selectWorkloadImages([workload('chat', image(tag))], stored);
    stored = await addPreviousImages(content, stored, keepPrevious, async () => history);
  }
  return stored.previousImages?.map((name) => name.replace('serve:', ''));
}

test.each([
  ['the latest are kept', ['1', '2', '3', '4'], { keepPrevious: 2 }, ['3', '2']],
  ['none is kept by default', ['1', '2'], { keepPrevious: 0 }, undefined],
  ['a rollback keeps the one that it left', ['1', '2', '1'], {}, ['2']],
  ['one that failed is dropped', ['1', 'bad', '2'], { keepPrevious: 2, held: ['1'], failed: ['bad'] }, ['1']],
  ['one that was replaced before any pull displaces no held one', ['1', 'typo', '2'], { held: ['1'] }, ['1']],
  ['one that failed on some instance, but is held, stays', ['1', '2', '3'], { failed: ['2'] }, ['2']],
  ['the latest is kept while there is no instance', ['1', '2', '3'], { held: [] }, ['2']],
])('of earlier tags, %s', async (_, tags, options, expected) => {
  expect(await keptAfter(tags, options)).toEqual(expected);
});

test('the same workloads, in any order, change nothing and need no reports', async () => {
  const image = fc.tuple(fc.nat(80), fc.constantFrom('1', '2', '3', '?')).map(([app, tag]) => `app-${app}:${tag}`);
  const workloads = fc
    .array(fc.array(image, { maxLength: 4 }), { maxLength: 60, size: 'max' })
    .map((all) => all.map((images, index) => workload(`w${index}`, ...images)));
  const readHistory = vi.fn(async () => ({ reports: [], failed: [] }));
  const next = (each, stored) => addPreviousImages(selectWorkloadImages(each, stored), stored, 1, readHistory);
  const property = fc.asyncProperty(fc.array(workloads, { maxLength: 3 }), async (steps) => {
    let stored;
    for (const step of steps) {
      stored = await next(step, stored);
      readHistory.mockClear();
      expect(await next(step.toReversed(), stored)).toEqual(stored);
      expect(readHistory).not.toHaveBeenCalled();
      expect(stored.images.length).toBeLessThanOrEqual(MAX_WORKLOAD_IMAGES);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
