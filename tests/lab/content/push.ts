import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

const OCI = 'application/vnd.oci.image';

/** Pushes `{ architecture, config, layers }`, or a list of them as an index. Gives the digest. */
export async function pushImage(origin, name, image) {
  const [, repository, tag = 'latest'] = /^([^:]+)(?::(.+))?$/.exec(name);
  const base = `${origin}/v2/${repository}`;
  if (!Array.isArray(image)) return (await putManifest(base, await buildManifest(base, image), tag)).digest;
  const manifests = [];
  for (const one of image) {
    const descriptor = await putManifest(base, await buildManifest(base, one));
    manifests.push({ ...descriptor, platform: { os: 'linux', architecture: one.architecture } });
  }
  return (await putManifest(base, { mediaType: `${OCI}.index.v1+json`, manifests }, tag)).digest;
}

async function buildManifest(base, { architecture, config, layers }) {
  const rootfs = { type: 'layers', diff_ids: layers.map(({ tarSha256 }) => `sha256:${tarSha256}`) };
  const content = Buffer.from(JSON.stringify({ architecture, os: 'linux', config, rootfs }));
  const manifest = {
    mediaType: `${OCI}.manifest.v1+json`,
    config: describe(`${OCI}.config.v1+json`, content),
    layers: layers.map(({ sha256, size }) => ({
      mediaType: `${OCI}.layer.v1.tar+gzip`,
      digest: `sha256:${sha256}`,
      size,
    })),
  };
  await Promise.all([
    putBlob(base, manifest.config, () => Readable.from([content])),
    ...layers.map(({ file }, index) => putBlob(base, manifest.layers[index], () => createReadStream(file))),
  ]);
  return manifest;
}

async function putManifest(base, manifest, tag = undefined) {
  const content = Buffer.from(JSON.stringify({ schemaVersion: 2, ...manifest }));
  const descriptor = describe(manifest.mediaType, content);
  await send('PUT', `${base}/manifests/${tag ?? descriptor.digest}`, Readable.from([content]), manifest.mediaType);
  return descriptor;
}

async function putBlob(base, { digest }, open) {
  if ((await fetch(`${base}/blobs/${digest}`, { method: 'HEAD' })).ok) return;
  const { location } = await send('POST', `${base}/blobs/uploads/`, Readable.from([]));
  await send('PUT', `${new URL(location, base)}&digest=${digest}`, open());
}

async function send(method, url, body, type = 'application/octet-stream') {
  const [response] = await once(body.pipe(request(url, { method, headers: { 'content-type': type } })), 'response');
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(`${method} ${url}: ${response.statusCode} ${answer}`);
  return response.headers;
}

function describe(mediaType, content) {
  return { mediaType, digest: `sha256:${createHash('sha256').update(content).digest('hex')}`, size: content.length };
}
