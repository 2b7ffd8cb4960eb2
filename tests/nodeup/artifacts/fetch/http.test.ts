import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { virtualClock } from '../../../virtual-clock.js';
import { serve } from '../../fakes.js';
import { bytes, flipByte, newFolders, readFiles, runFetch, sendContent } from './fakes.js';

const WEIGHTS = bytes(9500);
const SHA256 = hash('sha256', WEIGHTS);

describe('over HTTPS', () => {
  async function fetchFrom(listener, file = { size: WEIGHTS.length }, folders = newFolders()) {
    const requests = [];
    const url = await serve((request, response) => listener(request, response, requests.push(request.headers)));
    const files = [{ name: 'model.bin', sha256: SHA256, ...file }];
    const outcome = await runFetch({ formatVersion: 1, origin: { kind: 'https', url }, files }, folders);
    return { outcome, requests, files: readFiles(folders.folder) };
  }

  test.for([
    [{ etag: '"one"', 'last-modified': 'then' }, '"one"'],
    [{ etag: 'W/"one"', 'last-modified': 'then' }, 'then'],
    [{}, undefined],
  ])('with the headers %j, the ranges are held to %s', async ([headers, validator]) => {
    const { requests, files } = await fetchFrom((request, response) =>
      sendContent(request, response.setHeaders(new Headers(headers)), WEIGHTS),
    );
    expect(requests.slice(1).map((each) => each['if-range'])).toEqual(Array(10).fill(validator));
    expect(files).toEqual({ 'model.bin': WEIGHTS });
  });

  test('a file of unknown size still comes in ranges', async () => {
    const { requests, files } = await fetchFrom((request, response) => sendContent(request, response, WEIGHTS), {});
    expect({ requests: requests.length, files }).toEqual({ requests: 11, files: { 'model.bin': WEIGHTS } });
  });

  test.for([{}, { ignoresRanges: true }])(
    'nothing stays of a longer file that was begun before (%j)',
    async (options) => {
      const folders = newFolders();
      const longer = Buffer.concat([WEIGHTS, bytes(3000)]);
      const sendMost = (request, response) =>
        request.headers.range.startsWith('bytes=12000-')
          ? response.writeHead(404).end()
          : sendContent(request, response, longer);
      expect((await fetchFrom(sendMost, {}, folders)).files['model.bin'].length).toBeGreaterThan(WEIGHTS.length);
      const { files } = await fetchFrom(
        (request, response) => sendContent(request, response, WEIGHTS, options),
        {},
        folders,
      );
      expect(files).toEqual({ 'model.bin': WEIGHTS });
    },
  );

  test('an empty file of unknown size arrives, though it has no range', async () => {
    const empty = { sha256: hash('sha256', '') };
    const { files } = await fetchFrom((request, response) => sendContent(request, response, bytes(0)), empty);
    expect(files).toEqual({ 'model.bin': bytes(0) });
  });

  test('a server that knows neither ranges nor sizes is read over one connection', async () => {
    const { requests, files } = await fetchFrom((_, response) => response.write(WEIGHTS, () => response.end()), {});
    expect({ requests: requests.length, files }).toEqual({ requests: 2, files: { 'model.bin': WEIGHTS } });
  });

  test('a server that sends less than a range is asked for the rest', async () => {
    const { files } = await fetchFrom((request, response) => {
      const [start, last] = request.headers.range.match(/\d+/g).map(Number);
      sendContent({ headers: { range: `bytes=${start}-${Math.min(last, start + 399)}` } }, response, WEIGHTS);
    });
    expect(files).toEqual({ 'model.bin': WEIGHTS });
  });

  test('a file that is replaced midway is an error', async () => {
    const { outcome, files } = await fetchFrom((request, response, count) =>
      sendContent(request, response.setHeader('etag', `"${count > 4}"`), count > 4 ? bytes(9500, 'new') : WEIGHTS),
    );
    expect(outcome).toEqual({ kind: 'permanent', message: 'model.bin: it was replaced during the fetch' });
    expect(files).toEqual({});
  });

  test('servers that give one file different ETags still serve it', async () => {
    const { files } = await fetchFrom((request, response, count) =>
      sendContent(request, response.setHeader('etag', `"${count % 2}"`), WEIGHTS),
    );
    expect(files).toEqual({ 'model.bin': WEIGHTS });
  });

  test.for([
    [flipByte(WEIGHTS, 4321), `model.bin: it is corrupt: its SHA-256 should be ${SHA256}, but is`],
    [bytes(9501), 'model.bin: it has been replaced: it has 9501 bytes, and was listed with 9500'],
  ])('other content than the stated is refused (%#)', async ([content, message]) => {
    const { outcome } = await fetchFrom((request, response) => sendContent(request, response, content));
    expect(outcome).toEqual({ kind: 'permanent', message: expect.stringContaining(message) });
  });
});

describe('from the Hub', () => {
  const COMMIT = 'c'.repeat(40);
  const TOKEN = 'hf_secret';
  const CONFIG = Buffer.from('hello\n');
  const FILES = [
    // As `git hash-object` gives it.
    { name: 'a b/config.json', size: CONFIG.length, blobId: 'ce013625030ba8dba906f756967f9e9ca394464a' },
    { name: 'model.bin', size: WEIGHTS.length, blobId: 'b'.repeat(40), sha256: SHA256 },
  ];

  /** A signed address serves `uses` requests. */
  async function fakeHub({ revision = 'main', uses = Infinity, config = CONFIG, intercept = () => false } = {}) {
    const [logins, served, folders] = [{ hub: [], storage: [] }, {}, newFolders()];
    const storage = await serve((request, response) => {
      logins.storage.push(request.headers.authorization);
      if ((served[request.url] = (served[request.url] ?? 0) + 1) > uses) response.writeHead(403).end();
      else sendContent(request, response, WEIGHTS);
    });
    const endpoint = await serve((request, response) => {
      const count = logins.hub.push(request.headers.authorization);
      if (intercept(response, count)) return;
      const location = {
        [`/org/repo/resolve/${COMMIT}/a%20b/config.json`]: '/cached',
        [`/org/repo/resolve/${COMMIT}/model.bin`]: `${storage}/?signature=${count}`,
      }[request.url];
      if (location) response.writeHead(302, { location }).end();
      else sendContent(request, response, config);
    });
    const origin = { kind: 'hub', endpoint, repository: 'org/repo', revision, commit: COMMIT };
    const listing = { formatVersion: 1, origin, files: FILES };
    return { logins, ...folders, fetch: (options) => runFetch(listing, folders, { hubToken: TOKEN, ...options }) };
  }

  test('the folder is a cache that its client can read offline', async () => {
    const { folder, fetch } = await fakeHub({ revision: 'refs/pr/1' });
    await fetch();
    const { [`trees/${COMMIT}.json`]: tree, ...files } = readFiles(folder);
    expect(files).toEqual({
      'refs/main': Buffer.from(COMMIT),
      'refs/refs/pr/1': Buffer.from(COMMIT),
      [`snapshots/${COMMIT}/a b/config.json`]: CONFIG,
      [`snapshots/${COMMIT}/model.bin`]: WEIGHTS,
    });
    expect(JSON.parse(tree)).toEqual({
      format_version: 1,
      files: {
        'a b/config.json': { size: 6, blob_id: FILES[0].blobId },
        'model.bin': { size: 9500, blob_id: FILES[1].blobId, lfs_sha256: SHA256, lfs_size: 9500 },
      },
    });
  });

  test('only the Hub gets the token, and it is not asked for each range', async () => {
    const { logins, fetch } = await fakeHub();
    await fetch();
    expect(logins).toEqual({ hub: Array(3).fill(`Bearer ${TOKEN}`), storage: Array(11).fill(undefined) });
  });

  test('a signed address that has expired is renewed', async () => {
    const { logins, fetch } = await fakeHub({ uses: 2 });
    expect(await fetch()).toMatchObject({ kind: 'done' });
    expect(new Set(logins.storage)).toEqual(new Set([undefined]));
  });

  test('a rate limit is waited out', async () => {
    const limit = { ratelimit: '"resolvers";r=0;t=42' };
    const clock = virtualClock();
    const { fetch } = await fakeHub({
      intercept: (response) => clock.now() < 42_000 && response.writeHead(429, limit).end(),
    });
    expect(await fetch({ clock })).toMatchObject({ kind: 'done' });
  });

  test('a denial gives its reason, but never the token', async () => {
    const reason = { 'x-error-message': `${TOKEN} may not read this gated model` };
    const { fetch } = await fakeHub({ intercept: (response) => response.writeHead(401, reason).end() });
    expect(await fetch()).toEqual({
      kind: 'permanent',
      message: expect.stringContaining('HTTP 401: *** may not read'),
    });
  });

  test('a small file is checked by its Git hash', async () => {
    const { fetch } = await fakeHub({ config: flipByte(CONFIG, 0) });
    expect((await fetch()).message).toContain('a b/config.json: it is corrupt: its Git blob hash should be ce01');
  });

  test('a revision cannot name a path outside the folder', async () => {
    const { fetch } = await fakeHub({ revision: '../../x' });
    expect(await fetch()).toEqual({ kind: 'permanent', message: '"refs/../../x" would lie outside its folder' });
  });
});
