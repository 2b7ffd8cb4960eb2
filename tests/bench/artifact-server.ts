/**
 * Serves one bucket from memory, as much of S3 as s5cmd and the agent's fetch use, and with as little CPU as it can.
 * Its parent sends the files' sizes, gets the port and the listing's hash, and may then send another cap.
 */
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { Crc64NvmeJs } from '@aws-sdk/checksums/crc';
import { listingKey } from '../../src/api/names.js';

const CHUNK = 256 * 1024;
const PERIOD = 16 * 2 ** 20;
const MODIFIED = new Date(0);
const pattern = randomBytes(PERIOD + CHUNK);
pattern.copy(pattern, PERIOD, 0, CHUNK);

const [{ sizes }] = await once(process, 'message');
const files = new Map();
for (const [index, size] of sizes.entries()) {
  const file = { name: `${index % 16}/${index}.bin`, size, etag: `"${hash('md5', `${index}`)}"`, shift: index * 4099 };
  const crc = new Crc64NvmeJs();
  for (const chunk of readChunks(file, 0, size)) crc.update(chunk);
  files.set(`/bucket/model/${file.name}`, { ...file, checksum: Buffer.from(await crc.digest()).toString('base64') });
}
const listing = JSON.stringify({
  formatVersion: 1,
  origin: { kind: 's3', bucket: 'bucket', region: 'us-east-1', prefix: 'model/' },
  files: [...files.values()].map(({ name, size, etag }) => ({ name, size, etag })),
});
const version = hash('sha256', listing);

let bytesPerMs = Infinity;
process.on('message', ({ cap = Infinity }) => process.send((bytesPerMs = cap / 1000) > 0));
process.on('disconnect', () => process.exit());

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  response.setHeader('x-amz-request-id', '0');
  if (files.has(pathname)) void sendFile(files.get(pathname), request, response);
  else if (pathname === `/bucket/base/${listingKey(version)}`) response.setHeader('etag', '"0"').end(listing);
  else if (searchParams.has('list-type')) response.end(listPage(Number(searchParams.get('continuation-token'))));
  else response.writeHead(404).end();
});
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => process.send({ ...server.address(), version }));

async function sendFile(file, { method, headers, socket }, response) {
  const [, first = 0, last] = /bytes=(\d+)-(\d*)/.exec(headers.range) ?? [];
  const [start, end] = [Number(first), Math.min(last ? Number(last) + 1 : Infinity, file.size)];
  if (headers.range) response.setHeader('content-range', `bytes ${start}-${end - 1}/${file.size}`);
  else if (headers['x-amz-checksum-mode']) response.setHeader('x-amz-checksum-crc64nvme', file.checksum);
  const about = { etag: file.etag, 'content-length': end - start, 'last-modified': MODIFIED.toUTCString() };
  response.writeHead(headers.range ? 206 : 200, about);
  for (const chunk of method === 'HEAD' ? [] : readChunks(file, start, end)) {
    // A connection may make up for a late timer, but saves up no more than a chunk.
    const [now, span] = [performance.now(), chunk.length / bytesPerMs];
    socket.dueAt = Math.max(socket.dueAt ?? now, now - span) + span;
    if (socket.dueAt > now) await delay(socket.dueAt - now);
    await new Promise((resolve) => response.write(chunk, resolve));
  }
  response.end();
}

function* readChunks({ shift }, start, end) {
  for (let position = start; position < end; position += CHUNK) {
    const offset = (shift + position) % PERIOD;
    yield pattern.subarray(offset, offset + Math.min(CHUNK, end - position));
  }
}

function listPage(start) {
  const next = start + 1000;
  const entries = [...files.values()].slice(start, next).map(({ name, size, etag }) => {
    const about = `<Size>${size}</Size><ETag>${etag}</ETag><LastModified>${MODIFIED.toISOString()}</LastModified>`;
    return `<Contents><Key>model/${name}</Key>${about}</Contents>`;
  });
  const more = `<IsTruncated>true</IsTruncated><NextContinuationToken>${next}</NextContinuationToken>`;
  return `<ListBucketResult>${next < files.size ? more : ''}${entries.join('')}</ListBucketResult>`;
}
