import { describe, expect, test } from 'vitest';
import { validateArtifactListing } from '../../../src/api/validators.generated.js';
import { readFileSize } from '../../../src/operations/artifacts/https.js';
import { listSource } from '../../../src/operations/artifacts/listing.js';
import { MAX_FILES, selectFiles } from '../../../src/operations/artifacts/selection.js';
import { serve } from '../../clients/fake-registry.js';
import { virtualClock } from '../../virtual-clock.js';
import { fakeCommit, fakeSources } from './sources.js';

const names = ({ files }) => files.map(({ name }) => name);

describe('globs', () => {
  const FILES = ['.gitattributes', 'a[1].bin', 'config.json', 'onnx/deep/m.bin', 'onnx/x.json'];
  const select = (globs, files = FILES) =>
    selectFiles(
      files.map((name) => ({ name })),
      globs,
    );

  test.each([
    [{ include: ['*.json'] }, ['config.json', 'onnx/x.json']],
    [{ include: ['./*.json'] }, ['config.json']],
    [{ include: ['onnx/*'] }, ['onnx/x.json']],
    [{ include: ['onnx/'] }, ['onnx/deep/m.bin', 'onnx/x.json']],
    [{ include: ['*.{bin,json}'], exclude: ['onnx/**'] }, ['a[1].bin', 'config.json']],
    [{ include: ['a\\[1\\].bin'] }, ['a[1].bin']],
    [{ exclude: ['*.bin', '*.json'] }, ['.gitattributes']],
  ])('%j chooses %j', async (globs, chosen) => {
    expect(names(await select(globs))).toEqual(chosen);
  });

  test('an empty match is refused, and a glob that adds nothing gets a notice', async () => {
    await expect(select({ include: ['*.pt'] })).rejects.toThrow('leave none of its files');
    await expect(select({}, [])).rejects.toThrow('holds no files');
    expect((await select({ include: ['*.json', '*.pt'] })).notices).toEqual(['"*.pt" of include chooses no file']);
  });

  test.each([
    [['../up'], 'outside its folder'],
    [['/etc/x'], 'outside its folder'],
    [['a//b'], 'empty or a dot'],
    [['a\nb'], 'control character'],
    [['x'.repeat(256)], 'too long'],
    [['a', 'a'], 'listed twice'],
    [['a', 'a.b', 'a/b/c'], '"a" is both a file and the folder of "a/b/c"'],
  ])('the names %j are refused, unless they are left out', async (files, message) => {
    await expect(select({}, [...files, 'ok'])).rejects.toThrow(message);
    expect(names(await select({ include: ['ok'] }, [...files, 'ok']))).toEqual(['ok']);
  });

  test('a source of too many files is refused', async () => {
    await expect(
      select(
        {},
        Array.from({ length: MAX_FILES + 1 }, (_, index) => `${index}`),
      ),
    ).rejects.toThrow('split it');
  });
});

describe('S3', () => {
  test.each([true, false])(
    "a prefix is listed page by page in the bucket's region (HeadBucket allowed: %s)",
    async (mayHeadBucket) => {
      const { s3, access } = await fakeSources();
      const objects = {
        'v1/': { size: 0 },
        'v1/z': { size: 5, etag: '"z"' },
        'v1/d/': { size: 0 },
        'v1/d_$folder$': { size: 0 },
        'v1/d/a b': {},
        'v10/x': {},
      };
      Object.assign(s3, { objects, mayHeadBucket });
      const { listing } = await listSource({ source: 's3://models/v1/' }, access);
      expect(listing).toMatchObject({
        origin: { kind: 's3', bucket: 'models', region: 'eu-west-1', prefix: 'v1/' },
        files: [{ name: 'd/a b' }, { name: 'z', size: 5, etag: '"z"' }],
      });
      expect(validateArtifactListing(listing)).toBe(true);
      expect(s3.requests.map(({ region }) => region)).toEqual(['us-east-1', ...Array(3).fill('eu-west-1')]);
    },
  );

  test('a key names one object, and not others that start with it', async () => {
    const { s3, access } = await fakeSources();
    s3.objects = { 'v1/m.bin': { size: 7, etag: '"m"' }, 'v1/m.bin.old': {} };
    expect((await listSource({ source: 's3://models/v1/m.bin' }, access)).listing).toMatchObject({
      origin: { prefix: 'v1/' },
      files: [{ name: 'm.bin', size: 7, etag: '"m"' }],
    });
  });

  test.each([
    ['s3://absent/v1/', 'there is no bucket absent'],
    ['s3://models/v1', 'if it is a folder, end the source in /'],
    ['s3://models/v2/', 'holds no files'],
    ['s3://models/v1/', '"cold" is archived in GLACIER'],
    ['s3://models/tiered', 'archived in ARCHIVE_ACCESS'],
  ])('%s is refused: %s', async (source, message) => {
    const { s3, access } = await fakeSources();
    s3.objects = {
      'v1/a': { storageClass: 'GLACIER_IR' },
      'v1/cold': { storageClass: 'GLACIER' },
      tiered: { headers: { 'x-amz-archive-status': 'ARCHIVE_ACCESS' } },
    };
    await expect(listSource({ source }, access)).rejects.toThrow(message);
  });
});

describe('the Hub', () => {
  const source = 'hf://org/model';
  const LARGE = { size: 9, lfs: { oid: 'f'.repeat(64) } };

  test("a revision becomes a commit, and every page's files have their hashes", async () => {
    const { hub, access } = await fakeSources();
    hub.files = { 'w.bin': LARGE, d: { type: 'directory' }, 'd/a': {} };
    expect((await listSource({ source: `${source}@refs/pr/1` }, access)).listing).toEqual({
      formatVersion: 1,
      origin: {
        kind: 'hub',
        endpoint: hub.url,
        repository: 'org/model',
        revision: 'refs/pr/1',
        commit: fakeCommit('a'),
      },
      files: [
        { name: 'd/a', size: 1, blobId: fakeCommit('0') },
        { name: 'w.bin', size: 9, blobId: fakeCommit('0'), sha256: LARGE.lfs.oid },
      ],
    });
  });

  test('the token follows neither a redirect nor a page to another origin, and is not in the listing', async () => {
    const { hub, access } = await fakeSources();
    Object.assign(hub, { files: { a: {}, b: {}, c: {} }, pagesAt: hub.storage, gate: 'hf_secret' });
    hub.before = (answer, { origin, pathname }) =>
      origin === hub.url && pathname.includes('/revision/') && answer(307, { location: hub.storage + pathname });
    const { listing } = await listSource({ source }, { ...access, hubToken: 'hf_secret' });
    const sentTo = (place) => hub.requests.filter(({ origin }) => origin === place).map((each) => each.authorization);
    expect({ hub: sentTo(hub.url), other: sentTo(hub.storage) }).toEqual({
      hub: Array(3).fill('Bearer hf_secret'),
      other: [undefined, undefined],
    });
    expect(listing.origin).toMatchObject({ hasToken: true });
    expect(JSON.stringify(listing)).not.toContain('hf_secret');
  });

  test.each([
    [{ ratelimit: '"api";r=0;t=17', 'retry-after': '3' }, 17_000],
    [{ 'retry-after': '3' }, 3000],
  ])('after a 429 with %j it waits %i ms', async (headers, milliseconds) => {
    const { hub, access } = await fakeSources();
    hub.before = (answer) => hub.requests.length === 1 && answer(429, headers);
    await listSource({ source }, access);
    expect(access.clock.now()).toBe(milliseconds);
  });

  test.each([
    ['hf://org/absent', {}, /does not exist, or is private.*create secret huggingface/],
    [`${source}@absent`, {}, /no such branch, tag or commit/],
    [source, { gate: 'hf_secret' }, /gated; accept its terms at .*\/org\/model.*create secret huggingface/],
    [source, { files: { 'w.bin': { ...LARGE, size: 50e9 + 1 } } }, /"w.bin" is over the 50 GB/],
    [source, { files: { '../w': {} } }, /outside its folder/],
    [source, { files: { w: { lfs: { oid: '../w' } } } }, /does not answer as the Hub does/],
    [source, { main: '../w' }, /does not answer as the Hub does/],
  ])('%s with %j is refused', async (source, settings, message) => {
    const { hub, access } = await fakeSources();
    Object.assign(hub, settings);
    await expect(listSource({ source }, access)).rejects.toThrow(message);
  });

  test('pages that lead in a circle are refused', async () => {
    const { hub, access } = await fakeSources();
    hub.before = (answer, url) => url.pathname.includes('/tree/') && answer(200, { link: `<${url}>; rel="next"` }, []);
    await expect(listSource({ source }, access)).rejects.toThrow('does not answer as the Hub does');
  });

  test('an endpoint with credentials is refused before any request', async () => {
    const { hub, access } = await fakeSources();
    const hubEndpoint = hub.url.replace('//', '//me:secret@');
    await expect(listSource({ source }, { ...access, hubEndpoint })).rejects.toThrow(/^HF_ENDPOINT must be [^@]*$/);
    expect(hub.requests).toEqual([]);
  });
});

describe('a file at an address', () => {
  const sha256 = 'e'.repeat(64);
  async function list(status, headers = {}) {
    const host = await serve((_request, response) => response.writeHead(status, headers).end('abc'));
    return listSource(
      { source: `http://${host}/files/my%20words.txt?download=true`, sha256 },
      (await fakeSources()).access,
    );
  }

  test.each([
    [206, { 'content-range': 'bytes 0-0/42' }, 42],
    [200, { 'content-length': 3 }, 3],
    [416, { 'content-range': 'bytes */0' }, 0],
    [200, {}, undefined],
  ])('with HTTP %i and %j has the size %s', async (status, headers, size) => {
    expect((await list(status, headers)).listing.files).toEqual([{ name: 'my words.txt', size, sha256 }]);
  });

  test('is refused where it is missing, and only unchecked where nodes may still get it', async () => {
    await expect(list(404)).rejects.toThrow('HTTP 404');
    for (const status of [403, 503])
      expect((await list(status)).notices).toEqual([expect.stringMatching(`could not be checked: .*HTTP ${status}`)]);
  });
});

test('a server that never answers counts as unreachable, and holds up no update', async () => {
  const host = await serve(() => {});
  await expect(readFileSize(`http://${host}/a.bin`, { clock: virtualClock() })).rejects.toMatchObject({
    reason: 'unreachable',
    message: `${host} did not answer in time`,
  });
});

test('a glob in the key of an S3 source is refused, with the way to write it', async () => {
  const { access } = await fakeSources();
  await expect(listSource({ source: 's3://models/chat/*.bin' }, access)).rejects.toThrow('use include');
});
