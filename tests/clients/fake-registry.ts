import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createRepositories } from '../../src/clients/registry/repository.js';

const OCI = 'application/vnd.oci.image';

export const computeDigest = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

/** A server on loopback that ends with the test. */
export async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** A client whose pauses are only recorded. */
export function client({ logins = [], date = () => new Date(), ...settings } = {}) {
  const pauses = [];
  const clock = { now: () => 0, date, sleep: async (milliseconds) => void pauses.push(milliseconds) };
  const named = logins.map((credentials, index) => ({ source: `login ${index}`, credentials }));
  return Object.assign(createRepositories({ clock, logins: async () => named, ...settings }), { pauses });
}

/**
 * A registry in memory. As real ones do, it refuses a blob with the wrong digest and a manifest whose parts it lacks.
 * `before(request, response)` may answer a request itself, and then returns something true.
 */
export async function fakeRegistry() {
  const uploads = [];
  const registry = {
    requests: [],
    blobs: new Map(),
    manifests: new Map(),
    before: undefined,
    count: (pattern) => registry.requests.filter(({ method, url }) => pattern.test(`${method} ${url}`)).length,

    addBlob(path, content, mediaType = `${OCI}.layer.v1.tar+gzip`) {
      registry.blobs.set(`${path} ${computeDigest(content)}`, Buffer.from(content));
      return { mediaType, digest: computeDigest(content), size: content.length };
    },
    addManifest(name, fields) {
      const [path, tag] = name.split(':');
      // Indented, so that a copier which parses and prints it again changes the digest.
      const content = JSON.stringify({ schemaVersion: 2, ...fields }, null, 3);
      store(path, tag, content, fields.mediaType);
      return { mediaType: fields.mediaType, digest: computeDigest(content), size: content.length };
    },
    /** A layer is its content, or a descriptor. */
    addImage(name, layers = [name], architecture = 'amd64') {
      const [path] = name.split(':');
      const platform = { os: architecture === 'unknown' ? 'unknown' : 'linux', architecture };
      const descriptor = registry.addManifest(name, {
        mediaType: `${OCI}.manifest.v1+json`,
        config: registry.addBlob(path, JSON.stringify({ ...platform, name }), `${OCI}.config.v1+json`),
        layers: layers.map((layer) => (layer.digest ? layer : registry.addBlob(path, layer))),
      });
      return { ...descriptor, platform };
    },
    addIndex: (name, manifests) => registry.addManifest(name, { mediaType: `${OCI}.index.v1+json`, manifests }),
    requirePassword(username, password) {
      registry.before = ({ headers }, response) =>
        headers.authorization !== `Basic ${btoa(`${username}:${password}`)}` &&
        response.writeHead(401, { 'www-authenticate': 'Basic realm="fake"' }).end();
    },
  };

  function store(path, tag, content, type) {
    for (const reference of [tag, computeDigest(content)])
      registry.manifests.set(`${path} ${reference}`, { content, type });
  }

  function upload(method, path, id, query, body) {
    const location = (index) => ({ location: `/v2/${path}/blobs/uploads/${index}?state=a%2Bb` });
    if (method === 'POST') {
      const mounted = registry.blobs.get(`${query.get('from')} ${query.get('mount')}`);
      return mounted ? registry.addBlob(path, mounted) && [201] : [202, location(uploads.push(body) - 1)];
    }
    uploads[id] = Buffer.concat([uploads[id], body]);
    if (method === 'PATCH') return [202, location(id)];
    const sound = query.get('state') === 'a+b' && computeDigest(uploads[id]) === query.get('digest');
    return sound ? registry.addBlob(path, uploads[id]) && [201] : [400];
  }

  function answer({ method, url, headers }, body) {
    const { pathname, searchParams } = new URL(url, 'http://fake');
    const [, path, kind, reference] = /^\/v2\/(.+?)\/(manifests|blobs\/uploads|blobs)\/(.*)$/.exec(pathname);
    if (kind === 'blobs/uploads') return upload(method, path, reference, searchParams, body);
    if (kind === 'blobs') {
      const blob = registry.blobs.get(`${path} ${reference}`);
      const [, from, to] = /^bytes=(\d+)-(\d*)$/.exec(headers.range ?? '') ?? [];
      if (!blob || from === undefined) return blob ? [200, {}, blob] : [404];
      const end = to ? Number(to) : blob.length - 1;
      return [206, { 'content-range': `bytes ${from}-${end}/${blob.length}` }, blob.subarray(Number(from), end + 1)];
    }
    if (method === 'PUT') {
      const { config, layers = [], manifests } = JSON.parse(body.toString());
      const [parts, held] = manifests ? [manifests, registry.manifests] : [[config, ...layers], registry.blobs];
      if (!parts.every(({ digest, urls }) => urls || held.has(`${path} ${digest}`))) return [400];
      store(path, reference, body, headers['content-type']);
      return [201, { 'docker-content-digest': computeDigest(body) }];
    }
    const { content, type } = registry.manifests.get(`${path} ${reference}`) ?? {};
    return content ? [200, { 'content-type': type, 'docker-content-digest': computeDigest(content) }, content] : [404];
  }

  const host = await serve(async (request, response) => {
    registry.requests.push(request);
    if (await registry.before?.(request, response)) return;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const [status, headers = {}, content = ''] = answer(request, body);
    response.writeHead(status, { ...headers, 'content-length': content.length }).end(content);
  });
  return Object.assign(registry, { host });
}
