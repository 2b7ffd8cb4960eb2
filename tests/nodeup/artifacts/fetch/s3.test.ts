import { describe, expect, test } from 'vitest';
import { bytes, fakeS3, flipByte, newFolders, RANGE, readFiles, runFetch, sendS3Error } from './fakes.js';

const SMALL = 900;
const LARGE = 9500;
const alike = (size) => [0.4 * size, 0.4 * size, 0.2 * size];

async function withObject(size, upload) {
  const [s3, folders, content] = [await fakeS3(), newFolders(), bytes(size)];
  await s3.put('v1/model.bin', content, upload);
  const listing = s3.list('v1/');
  return { s3, content, ...folders, fetch: () => runFetch(listing, folders) };
}

describe.each([SMALL, LARGE])('an object of %i bytes', (size) => {
  const names = { sha512: 'SHA-512', sha256: 'SHA-256', sha1: 'SHA-1', crc32: 'CRC32', crc32c: 'CRC32C' };
  const uploads = [
    ...Object.entries(names).flatMap(([algorithm, name]) => [
      [name, 'one part', { algorithm }],
      [name, 'parts', { algorithm, partSizes: alike(size) }],
    ]),
    ['CRC64NVME', 'one part', { algorithm: 'crc64nvme' }],
    ['CRC64NVME', 'parts', { algorithm: 'crc64nvme', partSizes: alike(size), isFull: true }],
    ['CRC32', 'parts with a full checksum', { algorithm: 'crc32', partSizes: alike(size), isFull: true }],
    ['SHA-256', 'one part, under KMS', { algorithm: 'sha256', encryption: 'aws:kms' }],
    ['MD5', 'one part', {}],
    ['MD5', 'parts', { partSizes: alike(size) }],
    ['MD5', 'a multipart upload of one part', { partSizes: [size] }],
    ['MD5', 'parts that differ', { partSizes: [100, size - 100, 0] }],
    ['MD5', 'parts that only seem alike', { partSizes: [0.4 * size, 0.5 * size, 0.1 * size] }],
  ];

  test.for(uploads)('is checked by its %s if uploaded in %s', async ([name, , upload]) => {
    const { s3, content, folder, fetch } = await withObject(size, upload);
    s3.objects.get('v1/model.bin').content = flipByte(content, size - 1);
    expect(await fetch()).toEqual({
      kind: 'permanent',
      message: expect.stringMatching(`^model.bin: it is corrupt: its ${name} should be \\S+, but is \\S+$`),
    });
    expect(readFiles(folder)).toEqual({});

    s3.objects.get('v1/model.bin').content = content;
    expect(await fetch()).toMatchObject({ summary: { unverifiedFiles: 0 } });
    expect(readFiles(folder)).toEqual({ 'model.bin': content });
  });

  test('under KMS and without a checksum is fetched, and counted as unverified', async () => {
    const { content, folder, fetch } = await withObject(size, { encryption: 'aws:kms' });
    expect(await fetch()).toEqual({ kind: 'done', summary: { files: 1, downloadedBytes: size, unverifiedFiles: 1 } });
    expect(readFiles(folder)).toEqual({ 'model.bin': content });
  });

  test('that is corrupt only once is fetched again', async () => {
    const { s3, content, folder, fetch } = await withObject(size);
    let starts = 0;
    s3.intercept = ({ method, range }) => {
      if (method === 'GET' && (range ?? 'bytes=0-0') === 'bytes=0-0') starts++;
      s3.objects.get('v1/model.bin').content = starts === 1 ? flipByte(content, 5) : content;
    };
    expect(await fetch()).toMatchObject({ summary: { downloadedBytes: 2 * size } });
    expect(readFiles(folder)).toEqual({ 'model.bin': content });
  });

  test.for([
    ['permanent', 403, 'AccessDenied'],
    ['permanent', 404, 'NoSuchKey'],
    ['transient', 503, 'SlowDown'],
    ['transient', 400, 'ExpiredToken'],
  ])('fails as %s on a lasting %i %s', async ([kind, status, code]) => {
    const { s3, fetch } = await withObject(size);
    s3.intercept = (_, response) => sendS3Error(response, status, code);
    expect(await fetch()).toEqual({
      kind,
      message: expect.stringMatching(`^model.bin: .*HTTP ${status}: ${code}: As`),
    });
  });

  test('is fetched once a new policy applies', async () => {
    const { s3, fetch } = await withObject(size);
    s3.intercept = (_, response) => s3.requests.length <= 3 && sendS3Error(response, 403, 'AccessDenied');
    expect(await fetch()).toMatchObject({ kind: 'done' });
  });

  test.for([false, true])('carries on after dropped connections (ranges ignored: %s)', async (ignoresRanges) => {
    const { s3, content, folder, fetch } = await withObject(size);
    s3.intercept = () => ({ ignoresRanges, cutAfter: s3.requests.length < 6 ? 100 * s3.requests.length : Infinity });
    expect(await fetch()).toMatchObject({ summary: { downloadedBytes: size, unverifiedFiles: 0 } });
    expect(readFiles(folder)).toEqual({ 'model.bin': content });
  });
});

test('a large object comes in ranges, and a small one in one request', async () => {
  const s3 = await fakeS3();
  await Promise.all([s3.put('large', bytes(2.5 * RANGE)), s3.put('small', bytes(RANGE)), s3.put('empty', bytes(0))]);
  await runFetch(s3.list(), newFolders());
  expect(s3.requests.map(({ method, key, range = 'all' }) => `${method} ${key} ${range}`).sort()).toEqual([
    'GET empty all',
    'GET large bytes=0-0',
    'GET large bytes=0-999',
    'GET large bytes=1000-1999',
    'GET large bytes=2000-2499',
    'GET small all',
    'HEAD large all',
  ]);
});

test('an object that is replaced midway is an error, and the other ranges are not asked for', async () => {
  const { s3, fetch } = await withObject(100 * RANGE, { encryption: 'aws:kms' });
  s3.intercept = ({ range }) => {
    if (range === 'bytes=4000-4999') s3.objects.get('v1/model.bin').etag = '"another"';
  };
  expect(await fetch()).toEqual({
    kind: 'permanent',
    message: expect.stringContaining('model.bin: it has been replaced'),
  });
  expect(s3.requests.length).toBeLessThan(20);
});

test('a server that honours only some ranges still gives the file', async () => {
  const { s3, content, folder, fetch } = await withObject(LARGE);
  s3.intercept = () => ({ ignoresRanges: s3.requests.length % 2 === 0 });
  expect(await fetch()).toMatchObject({ summary: { downloadedBytes: LARGE } });
  expect(readFiles(folder)).toEqual({ 'model.bin': content });
});

test('any character may be in a key', async () => {
  const [s3, folders, name] = [await fakeS3(), newFolders(), "a b/(é)+%2F?#*!'&=\\.bin"];
  await s3.put(`x//${name}`, bytes(LARGE), { partSizes: alike(LARGE) });
  await runFetch(s3.list('x//'), folders);
  expect(readFiles(folders.folder)).toEqual({ [name]: bytes(LARGE) });
});
