import { createHash, hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Crc32cJs, Crc32Js, Crc64NvmeJs } from '@aws-sdk/checksums/crc';
import { vi } from 'vitest';
import { describeFailure } from '../../../../src/nodeup/artifacts/fetch/child.js';
import { fetchVersion } from '../../../../src/nodeup/artifacts/fetch/version.js';
import { Host } from '../../../../src/nodeup/host.js';
import { readSignature, verifySignature } from '../../../lab/front/signature.js';
import { scratch } from '../../../scratch.js';
import { virtualClock } from '../../../virtual-clock.js';
import { serve } from '../../fakes.js';

export const RANGE = 1000;

const SDK_CRCS = { crc32: Crc32Js, crc32c: Crc32cJs, crc64nvme: Crc64NvmeJs };

/** The same for the same arguments. */
export function bytes(size, seed = '') {
  return createHash('shake128', { outputLength: size }).update(`${seed}`).digest();
}

export function flipByte(content, at) {
  return Buffer.from(content).fill(content[at] ^ 1, at, at + 1);
}

export async function digest(algorithm, content) {
  const hasher = SDK_CRCS[algorithm] ? new SDK_CRCS[algorithm]() : createHash(algorithm);
  hasher.update(content);
  return Buffer.from(await hasher.digest());
}

export function newFolders() {
  const root = scratch();
  return { folder: join(root, 'files'), stateFolder: join(root, 'state') };
}

/** In this process, with small ranges and no real pauses. It gives what the child would print. */
export function runFetch(listing, folders, options = {}) {
  return fetchVersion({
    host: new Host(async () => ''),
    clock: virtualClock(),
    signal: new AbortController().signal,
    tuning: { connections: 3, rangeBytes: RANGE },
    reuse: [],
    listing,
    ...folders,
    ...options,
  }).then(
    (summary) => ({ kind: 'done', summary }),
    (error) => describeFailure(error, options.hubToken),
  );
}

export function readFiles(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

/** Answers as a file server does. After `cutAfter` bytes it drops the connection. */
export function sendContent(request, response, content, { ignoresRanges = false, cutAfter = Infinity } = {}) {
  const [, first, last] = (!ignoresRanges && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range)) || [];
  const start = Number(first ?? 0);
  const body = content.subarray(start, last ? Number(last) + 1 : undefined);
  if (first && body.length === 0) return response.writeHead(416).end();
  if (first) response.setHeader('content-range', `bytes ${start}-${start + body.length - 1}/${content.length}`);
  response.writeHead(first ? 206 : 200, { 'content-length': body.length });
  if (cutAfter >= body.length || request.method === 'HEAD') return response.end(body);
  response.flushHeaders();
  return response.write(body.subarray(0, cutAfter), () => response.destroy());
}

/** A bucket named `bucket`, which checks signatures. `intercept` may answer a request, or give `sendContent`'s options. */
export async function fakeS3() {
  const s3 = {
    objects: new Map(),
    requests: [],
    intercept: () => undefined,

    async put(key, content, { algorithm, partSizes, isFull = !partSizes, encryption = 'AES256' } = {}) {
      let start = 0;
      const parts = partSizes?.map((size) => content.subarray(start, (start += size)));
      const summarize = async (name, encoding, isComposite) => {
        if (!isComposite) return (await digest(name, content)).toString(encoding);
        const hashes = await Promise.all(parts.map((part) => digest(name, part)));
        return `${(await digest(name, Buffer.concat(hashes))).toString(encoding)}-${parts.length}`;
      };
      const md5 = await summarize('md5', 'hex', parts);
      const etag = `"${encryption === 'AES256' ? md5 : md5.replace(/^\w+/, hash('md5', md5))}"`;
      const checksums = algorithm && {
        [`x-amz-checksum-${algorithm}`]: await summarize(algorithm, 'base64', !isFull),
        'x-amz-checksum-type': isFull ? 'FULL_OBJECT' : 'COMPOSITE',
      };
      s3.objects.set(key, { content, parts, etag, encryption, checksums });
    },

    list(prefix = '') {
      const files = [...s3.objects]
        .filter(([key]) => key.startsWith(prefix))
        .map(([key, { content, etag }]) => ({ name: key.slice(prefix.length), size: content.length, etag }));
      return { formatVersion: 1, origin: { kind: 's3', bucket: 'bucket', region: 'us-east-1', prefix }, files };
    },
  };

  const endpoint = await serve((request, response) => {
    const { method, headers } = request;
    const { pathname: path, searchParams: query } = new URL(request.url, endpoint);
    const signed = { method, path, query, headers, body: '' };
    verifySignature(signed, readSignature(signed), 'testing', Date.now());
    const key = decodeURIComponent(path.replace('/bucket/', ''));
    s3.requests.push({ method, key, range: headers.range });
    response.setHeader('x-amz-request-id', '0');
    const options = s3.intercept({ method, key, range: headers.range }, response);
    if (response.headersSent) return undefined;
    const object = s3.objects.get(key);
    if (!object) return sendS3Error(response, 404, 'NoSuchKey');
    if ((headers['if-match'] ?? object.etag) !== object.etag) return sendS3Error(response, 412, 'PreconditionFailed');
    response.setHeader('etag', object.etag).setHeader('x-amz-server-side-encryption', object.encryption);
    if (headers['x-amz-checksum-mode'] && !headers.range)
      for (const header of Object.entries(object.checksums ?? {})) response.setHeader(...header);
    return sendContent(request, response, object.parts?.[query.get('partNumber') - 1] ?? object.content, options);
  });
  vi.stubEnv('AWS_ENDPOINT_URL', endpoint);
  return s3;
}

export function sendS3Error(response, status, code) {
  response.writeHead(status).end(`<Error><Code>${code}</Code><Message>As S3 puts it</Message></Error>`);
}
