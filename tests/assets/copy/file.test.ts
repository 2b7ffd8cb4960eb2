import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { copyFile, parseS3Location } from '../../../src/assets/copy/file.js';
import { Meter } from '../../../src/assets/copy/meter.js';
import { computeDigest, serve } from '../../clients/fake-registry.js';
import { virtualClock } from '../../virtual-clock.js';

const sha256Hex = (content) => computeDigest(content).slice('sha256:'.length);

/** A file's server, and enough of S3 for the real SDK to upload to. */
async function places(content, { absent = 404 } = {}) {
  const [objects, uploads, writes] = [new Map(), new Map(), []];
  const endpoint = await serve(async (request, response) => {
    const { method, headers } = request;
    const { pathname: key, searchParams: query } = new URL(request.url, 'http://s3');
    const [body, sha256] = [await buffer(request), headers['x-amz-meta-sha256']];
    const reply = (status, text = '', more = {}) => response.writeHead(status, { etag: '"e"', ...more }).end(text);
    if (method === 'GET' || method === 'HEAD') {
      const object = objects.get(key);
      if (object) return reply(200, object.body, object.sha256 ? { 'x-amz-meta-sha256': object.sha256 } : {});
      return reply(absent, `<Error><Code>${absent === 404 ? 'NoSuchKey' : 'AccessDenied'}</Code></Error>`);
    }
    writes.push(key);
    const upload = uploads.get(key);
    if (query.has('uploads')) uploads.set(key, { parts: [], sha256 });
    else if (query.has('partNumber')) upload.parts.push(body);
    else if (method === 'POST') objects.set(key, { body: Buffer.concat(upload.parts), sha256: upload.sha256 });
    else if (method === 'PUT') objects.set(key, { body, sha256 });
    if (query.has('uploadId') && method !== 'PUT') uploads.delete(key);
    return reply(200, method === 'POST' ? '<Result><UploadId>1</UploadId></Result>' : '');
  });
  const upstream = await serve(({ url }, response) => response.writeHead(url === '/tool' ? 200 : 404).end(content));
  const s3 = new S3Client({ region: 'us-east-1', endpoint: `http://${endpoint}`, forcePathStyle: true });
  const file = { canonical: `http://${upstream}/tool`, download: 's3://bucket/m/tool', sha256: sha256Hex(content) };
  const copy = (changes = {}) => copyFile({ ...file, ...changes }, new Meter(), { s3, clock: virtualClock() });
  return { objects, uploads, writes, copy, upstream };
}

test.for([0, 1000, 11_000_000])('a file of %i bytes arrives with its .sha256, once', async (size) => {
  const content = randomBytes(size);
  const { objects, writes, copy } = await places(content);
  expect(await copy()).toBe('copied');
  expect(sha256Hex(objects.get('/bucket/m/tool').body)).toBe(sha256Hex(content));
  expect(objects.get('/bucket/m/tool.sha256').body.toString()).toBe(sha256Hex(content));
  writes.length = 0;
  expect({ status: await copy(), writes }).toEqual({ status: 'present', writes: [] });
});

test.for([1000, 11_000_000])('a file of %i bytes with the wrong hash leaves nothing in the bucket', async (size) => {
  const { objects, uploads, copy } = await places(randomBytes(size));
  await expect(copy({ sha256: sha256Hex('other') })).rejects.toThrow(`should be ${computeDigest('other')}`);
  expect({ objects: objects.size, uploads: uploads.size }).toEqual({ objects: 0, uploads: 0 });
});

test.for([
  ['tool', 'present'],
  ['damaged', 'copied'],
])('an object from elsewhere that holds "%s" is %s', async ([body, status]) => {
  const { objects, copy } = await places('tool');
  objects.set('/bucket/m/tool', { body });
  expect(await copy()).toBe(status);
  expect([...objects.values()].map((object) => String(object.body))).toEqual(['tool', sha256Hex('tool')]);
});

test('a bucket that may not be listed can be filled', async () => {
  expect(await (await places('tool', { absent: 403 })).copy()).toBe('copied');
});

test('a web server is checked, since it cannot be written to', async () => {
  const { copy, upstream } = await places('tool');
  expect(await copy({ download: `http://${upstream}/tool` })).toBe('present');
  await expect(copy({ download: `http://${upstream}/gone` })).rejects.toThrow(
    'it is not there, and kwarm can upload only',
  );
  await expect(copy({ download: `http://${upstream}/tool`, sha256: sha256Hex('new') })).rejects.toThrow(
    'another SHA-256',
  );
});

test.for([
  'https://my.bucket.s3.amazonaws.com/m/tool',
  'https://my.bucket.s3.us-gov-west-1.amazonaws.com/m/tool',
  'https://s3-eu-west-1.amazonaws.com/my.bucket/m/tool',
  'https://s3.dualstack.eu-west-1.amazonaws.com/my.bucket/m/tool',
])('%s is in a bucket', (address) => expect(parseS3Location(address)).toEqual({ bucket: 'my.bucket', key: 'm/tool' }));
