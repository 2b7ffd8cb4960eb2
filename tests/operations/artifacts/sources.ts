import { hash } from 'node:crypto';
import { S3Client } from '@aws-sdk/client-s3';
import { onTestFinished, vi } from 'vitest';
import { serve } from '../../clients/fake-registry.js';
import { patientClock } from '../../virtual-clock.js';

const PAGE_SIZE = 2;

export const fakeCommit = (letter) => letter.repeat(40);

/** S3 with the bucket `models` in another region, and a Hub with `org/model`. Both give two entries to a page. */
export async function fakeSources() {
  const [s3, hub] = await Promise.all([fakeBucket(), fakeHub()]);
  const client = new S3Client({ region: 'us-east-1' });
  return {
    s3,
    hub,
    access: { region: 'us-east-1', s3: client, clock: patientClock(10_000, 30_000), hubEndpoint: hub.url },
  };
}

async function fakeBucket() {
  const s3 = { objects: {}, requests: [], mayHeadBucket: true, before: undefined };
  const host = await serve((request, response) => {
    const url = new URL(request.url, 'http://s3');
    const [, bucket, ...parts] = decodeURIComponent(url.pathname).split('/');
    const key = parts.join('/');
    s3.requests.push({ method: request.method, key, region: request.headers.authorization.split('/')[2] });
    const answer = (status, headers = {}, body = '') =>
      response.writeHead(status, { 'x-amz-request-id': '1', ...headers }).end(body);
    const describe = (name) => ({ etag: `"${hash('md5', name)}"`, size: 1, ...s3.objects[name] });
    if (s3.before?.(answer)) return;
    if (bucket !== 'models') return answer(404);
    if (request.method === 'HEAD' && !key)
      return answer(s3.mayHeadBucket ? 200 : 403, { 'x-amz-bucket-region': 'eu-west-1' });
    if (request.method === 'HEAD') {
      const { etag, size, headers } = describe(key);
      return key in s3.objects ? answer(200, { etag, 'content-length': size, ...headers }) : answer(404);
    }
    const keys = Object.keys(s3.objects).filter((name) => name.startsWith(url.searchParams.get('prefix') ?? ''));
    const start = Number(url.searchParams.get('continuation-token'));
    const entries = keys.slice(start, start + PAGE_SIZE).map((name) => {
      const { etag, size, storageClass = 'STANDARD' } = describe(name);
      return `<Contents><Key>${name}</Key><Size>${size}</Size><ETag>${etag}</ETag><StorageClass>${storageClass}</StorageClass></Contents>`;
    });
    const end = start + PAGE_SIZE;
    const more = end < keys.length ? `<NextContinuationToken>${end}</NextContinuationToken>` : '';
    answer(200, {}, `<ListBucketResult>${entries.join('')}${more}</ListBucketResult>`);
  });
  vi.stubEnv('AWS_ENDPOINT_URL_S3', `http://${host}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return s3;
}

/** `storage` is another origin, which answers as the Hub does. */
async function fakeHub() {
  const hub = { main: fakeCommit('a'), files: { 'config.json': {} }, requests: [], gate: undefined, before: undefined };
  const listener = (request, response) => {
    const { host, authorization } = request.headers;
    const url = new URL(request.url, `http://${host}`);
    hub.requests.push({ origin: url.origin, path: url.pathname, authorization });
    const answer = (status, headers = {}, value = {}) => response.writeHead(status, headers).end(JSON.stringify(value));
    if (hub.before?.(answer, url)) return;
    const [, verb, revision] = /^(?:\/api\/models)?\/org\/model\/(\w+)\/([^/]+)/.exec(url.pathname) ?? [];
    if (!verb) return answer(401, { 'x-error-code': 'RepoNotFound' });
    if (!/^(main|refs%2Fpr%2F1|\w{40})$/.test(revision)) return answer(404, { 'x-error-code': 'RevisionNotFound' });
    if (verb === 'revision') return answer(200, {}, { sha: revision.length === 40 ? revision : hub.main });
    if (verb === 'resolve') {
      const isBarred = hub.gate && authorization !== `Bearer ${hub.gate}`;
      return isBarred ? answer(401, { 'x-error-code': 'GatedRepo' }) : answer(302, { location: `${hub.storage}/blob` });
    }
    const entries = Object.entries(hub.files).map(([path, more]) => ({
      type: 'file',
      path,
      size: 1,
      oid: fakeCommit('0'),
      ...more,
    }));
    const start = Number(url.searchParams.get('cursor'));
    const end = start + PAGE_SIZE;
    const link = `<${hub.pagesAt}${url.pathname}?cursor=${end}>; rel="next"`;
    answer(200, end < entries.length ? { link } : {}, entries.slice(start, end));
  };
  const [url, storage] = [`http://${await serve(listener)}`, `http://${await serve(listener)}`];
  return Object.assign(hub, { url, storage, pagesAt: url });
}
