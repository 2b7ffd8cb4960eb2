import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { listingKey } from '../../../../src/api/names.js';
import { buildAllContent } from '../../../../src/model/group/content.js';
import { pinArtifacts } from '../../../../src/operations/update/pins/artifacts.js';
import { group, manifests } from '../../../manifests.js';
import { buildModelContext } from '../../../model/plans.js';
import { virtualClock } from '../../../virtual-clock.js';
import { fakeCommit, fakeSources } from '../../artifacts/sources.js';

const CHAT = { source: 's3://models/v1/', path: '/models/chat' };
const HUB = { source: 'hf://org/model', path: '/models/hub' };

/** `update` resolves and then keeps what an apply would, so that the next one builds on it. */
async function setUp() {
  const { s3, hub, access } = await fakeSources();
  s3.objects = { 'v1/a': { size: 3 }, 'v1/b': { size: 4 } };
  const listings = new Map();
  const configBase = { url: 's3://models/clusters/a', read: async (key) => listings.get(key) };
  let [publishedContent, history] = [new Map(), { applied: {}, rolledBack: {} }];
  async function update(artifacts, { restored = undefined, groups = [], ...options } = {}) {
    const documents = [...manifests({}, { warmPool: { artifacts } }), ...groups];
    const scope = { ...access, configBase, publishedContent, history: { ...history, restored }, ...options };
    const { facts, resolved, notices } = await pinArtifacts(buildModelContext(documents), scope);
    for (const { summary, listing } of facts.values())
      if (listing) listings.set(listingKey(summary.version), { text: listing });
    publishedContent = buildAllContent(buildModelContext(documents, { artifacts: facts, publishedContent }));
    history = { applied: resolved.artifacts, rolledBack: resolved.rolledBackCommits };
    return { published: publishedContent.get('nodes').artifacts, pins: resolved.artifacts, notices };
  }
  return { s3, hub, listings, update };
}

const deny = (answer) => answer(403, {}, '<Error><Code>AccessDenied</Code></Error>');

test('a version is the hash of its listing, and changes only with the objects', async () => {
  const { s3, listings, update } = await setUp();
  const { published } = await update([CHAT]);
  const [{ version }] = published;
  expect(published).toEqual([{ ...CHAT, version, files: 2, bytes: 7 }]);
  expect(hash('sha256', listings.get(listingKey(version)).text)).toBe(version);
  expect((await update([CHAT])).published).toEqual(published);
  s3.objects['v1/a'].etag = '"new"';
  expect((await update([CHAT])).published[0].version).not.toBe(version);
});

test('groups that share a source ask for it once, and a pool without artifacts asks nothing', async () => {
  const { s3, update } = await setUp();
  await update([]);
  expect(s3.requests).toEqual([]);
  await update([CHAT], { groups: [group({ warmPool: { artifacts: [{ ...CHAT, path: '/other' }] } }, 'more')] });
  expect(s3.requests.map(({ method }) => method)).toEqual(['HEAD', 'GET']);
});

test('all new sources that cannot be resolved are refused together, each at its field', async () => {
  const { update } = await setUp();
  const error = await update([
    { ...CHAT, source: 's3://models/' },
    { ...HUB, source: 'hf://org/absent' },
  ]).catch((thrown) => thrown);
  expect(error.problems).toMatchObject([
    { path: 'spec.warmPool.artifacts[0].source', message: expect.stringContaining("holds the cluster's configBase") },
    { path: 'spec.warmPool.artifacts[1].source', message: expect.stringMatching(/does not exist.*--skip-checks/) },
  ]);
});

test('a source that fails or hangs keeps its published version, with a notice', async () => {
  const { s3, hub, update } = await setUp();
  const first = await update([CHAT, HUB]);
  s3.before = deny;
  expect(await update([CHAT, HUB])).toEqual({
    ...first,
    notices: [expect.stringMatching(/v1\/: stays at \w{12}, as it cannot/)],
  });
  s3.before = hub.before = () => true;
  const notices = Array(2).fill(expect.stringContaining('did not answer in time'));
  expect(await update([CHAT, HUB], { clock: virtualClock() })).toEqual({ ...first, notices });
});

test('a published version does not stand in for other globs, or where its listing is lost', async () => {
  const { s3, listings, update } = await setUp();
  await update([CHAT]);
  s3.before = deny;
  await expect(update([{ ...CHAT, exclude: ['a'] }])).rejects.toThrow('--skip-checks');
  listings.clear();
  await expect(update([CHAT])).rejects.toThrow('--skip-checks');
});

test('with --skip-checks a path keeps what it has, until its new source can be resolved', async () => {
  const { s3, update } = await setUp();
  const { published } = await update([CHAT]);
  const wanted = [
    { ...CHAT, source: 's3://models/v2/' },
    { source: 's3://models/v2/x', path: '/models/new' },
  ];
  const notices = Array(2).fill(expect.stringContaining('is left out'));
  expect(await update(wanted, { skipChecks: true })).toEqual({ published, pins: {}, notices });
  s3.objects['v2/x'] = {};
  expect((await update(wanted)).published).toMatchObject(wanted);
});

test('a rollback restores a commit, and updates leave it only once the branch has moved again', async () => {
  const { hub, update } = await setUp();
  const { pins } = await update([HUB]);
  hub.main = fakeCommit('b');
  expect((await update([HUB])).published[0].commit).toBe(fakeCommit('b'));
  expect((await update([HUB], { restored: pins })).published[0].commit).toBe(fakeCommit('a'));
  for (let run = 0; run < 2; run++)
    expect(await update([HUB])).toMatchObject({
      pins,
      notices: [expect.stringContaining('bbbbbbbbbbbb was rolled back')],
    });
  hub.main = fakeCommit('c');
  expect(await update([HUB])).toMatchObject({ published: [{ commit: fakeCommit('c') }], notices: [] });
});

test('a rollback to objects that have been overwritten publishes the present ones, and says so', async () => {
  const { s3, update } = await setUp();
  const { pins } = await update([CHAT]);
  expect((await update([CHAT], { restored: pins })).notices).toEqual([]);
  s3.objects['v1/a'].size = 30;
  expect(await update([CHAT], { restored: pins })).toMatchObject({
    published: [{ bytes: 34 }],
    notices: [expect.stringContaining('which a rollback cannot undo')],
  });
});

test('an https:// file that is published is not asked for again', async () => {
  const { update } = await setUp();
  // Nothing listens there, which makes the first update's notice.
  const file = { source: 'https://127.0.0.1:1/words.txt', sha256: 'e'.repeat(64), path: '/models/words' };
  const first = await update([file]);
  expect(first.notices).toEqual([expect.stringContaining('could not be checked')]);
  expect(await update([file])).toEqual({ ...first, notices: [] });
});
