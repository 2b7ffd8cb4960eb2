import { hash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Traffic } from './traffic.js';

const HOST = 'hub.lab.test';
const CDN = 'cdn.hub.lab.test';
const LARGE_BYTES = 2 ** 20;
const PAGE_SIZE = 2;

/** The Hugging Face Hub as its client's source describes it, with large files behind a redirect to another host. */
export class HuggingFaceHub extends Traffic {
  url = `https://${HOST}`;
  /** The hosts that were sent an `Authorization` header. */
  authorizedHosts = new Set();
  #repositories = new Map();
  #signed = new Map();
  #sites;

  constructor(sites, { logs, onError }) {
    super(join(logs, 'hugging-face.log'), onError);
    this.#sites = sites;
  }

  /** Makes these files, buffers by name, the repository's `main`, and gives the commit. A token makes it gated. */
  async commit(repository, files, { token = undefined } = {}) {
    const listener = this.serve(async (request) => this.#answer(request));
    for (const host of [HOST, CDN]) if (!this.#sites.has(host)) await this.#sites.add(host, listener);
    const commit = hash('sha1', randomUUID());
    this.#repositories.set(repository, { commit, files, token });
    return commit;
  }

  #answer(request) {
    const { host, authorization } = request.headers;
    const url = new URL(request.url, `https://${host}`);
    if (authorization) this.authorizedHosts.add(host);
    if (host === CDN)
      return this.#signed.has(url.href) ? sendRange(request, this.#signed.get(url.href)) : { status: 403 };

    const [, name, verb, revision, path] =
      /^(?:\/api\/models)?\/([^/]+\/[^/]+)\/(revision|tree|resolve)\/([^/]+)\/?(.*)$/.exec(url.pathname) ?? [];
    const repository = this.#repositories.get(name);
    if (!repository) return refuse(401, 'RepoNotFound');
    const { commit, files, token } = repository;
    if (!['main', commit].includes(revision)) return refuse(404, 'RevisionNotFound');
    if (verb === 'revision') return sendJson({ id: name, sha: commit, gated: token ? 'manual' : false });
    if (verb === 'tree') return sendTreePage(url, files);

    if (token && authorization !== `Bearer ${token}`) return refuse(401, 'GatedRepo');
    const content = files[decodeURIComponent(path)];
    if (!content) return refuse(404, 'EntryNotFound');
    const { oid, lfs } = describeFile(content);
    if (!lfs) return sendRange(request, content, { 'x-repo-commit': commit, etag: `"${oid}"` });
    const location = `https://${CDN}/${lfs.oid}?signature=${randomUUID()}`;
    this.#signed.set(location, content);
    const linked = { 'x-linked-etag': `"${lfs.oid}"`, 'x-linked-size': content.length };
    return { status: 302, headers: { location, 'x-repo-commit': commit, ...linked } };
  }
}

function sendTreePage(url, files) {
  const entries = Object.entries(files).map(([path, content]) => ({ type: 'file', path, ...describeFile(content) }));
  const start = Number(url.searchParams.get('cursor'));
  const end = start + PAGE_SIZE;
  url.searchParams.set('cursor', String(end));
  return sendJson(entries.slice(start, end), end < entries.length ? { link: `<${url}>; rel="next"` } : {});
}

/** Git holds only a pointer to a large file. */
function describeFile(content) {
  const size = content.length;
  const hashBlob = (blob) => hash('sha1', Buffer.concat([Buffer.from(`blob ${blob.length}\0`), blob]));
  if (size < LARGE_BYTES) return { size, oid: hashBlob(content) };
  const oid = hash('sha256', content);
  const pointer = Buffer.from(`version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`);
  return { size, oid: hashBlob(pointer), lfs: { oid, size, pointerSize: pointer.length } };
}

function sendRange({ method, headers: { range } }, content, more = {}) {
  const [, first = 0, last] = /^bytes=(\d+)-(\d*)$/.exec(range ?? '') ?? [];
  const part = content.subarray(Number(first), last ? Number(last) + 1 : undefined);
  const headers = { ...more, 'accept-ranges': 'bytes', 'content-length': part.length };
  if (range) headers['content-range'] = `bytes ${first}-${Number(first) + part.length - 1}/${content.length}`;
  return { status: range ? 206 : 200, headers, body: method === 'HEAD' ? [] : [part] };
}

function sendJson(value, headers = {}) {
  const body = [Buffer.from(JSON.stringify(value))];
  return { status: 200, headers: { ...headers, 'content-type': 'application/json' }, body };
}

function refuse(status, code) {
  return { status, headers: { 'x-error-code': code } };
}
