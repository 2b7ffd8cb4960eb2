import { randomBytes } from 'node:crypto';
import { buffer, text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { resolveSecureUrl } from '../../../src/clients/transfer/request.js';
import { client, computeDigest, fakeRegistry, serve } from '../fake-registry.js';

const ALICE = { username: 'alice', password: 'se:cret' };

async function withImage(settings = {}) {
  const registry = await fakeRegistry();
  const image = registry.addImage('team/app:1');
  const repositories = client(settings);
  return { registry, image, app: repositories({ host: registry.host, path: 'team/app' }), pauses: repositories.pauses };
}

/** Makes the registry want tokens. Each lasts 100 seconds, and `valid` is all that it accepts. */
async function requireTokens(registry) {
  const [grants, valid] = [[], new Set()];
  const realm = await serve(async (request, response) => {
    const form = request.method === 'POST' ? await text(request) : request.url.split('?')[1];
    const token = `token-${grants.push({ authorization: request.headers.authorization, form: [...new URLSearchParams(form)] })}`;
    valid.add(`Bearer ${token}`);
    response.end(JSON.stringify({ [request.method === 'POST' ? 'access_token' : 'token']: token, expires_in: 100 }));
  });
  const challenge = `Bearer realm="http://${realm}/token",service="fake",scope="repository:other:pull,push"`;
  registry.before = ({ headers }, response) =>
    !valid.has(headers.authorization) && response.writeHead(401, { 'www-authenticate': challenge }).end();
  return { grants, valid };
}

describe('logging in', () => {
  test('credentials are not even looked for until the registry asks', async () => {
    const { registry, app } = await withImage({ logins: [ALICE] });
    await app.manifest('1');
    expect(registry.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test('logins are tried in turn, and the one that worked goes first from then on', async () => {
    const { registry, app, image } = await withImage({ logins: [{ username: 'old', password: 'x' }, ALICE] });
    registry.requirePassword('alice', 'se:cret');
    expect(await app.fetchDigest('1')).toBe(image.digest);
    registry.requests.length = 0;
    await app.fetchDigest('1');
    expect(registry.requests).toHaveLength(1);
  });

  test('a denial names each login that was tried, and no password', async () => {
    const { registry, app, pauses } = await withImage({ logins: [ALICE] });
    registry.requirePassword('alice', 'other');
    await expect(app.manifest('1')).rejects.toMatchObject({
      reason: 'denied',
      message: `access was denied with login 0 (${registry.host} answered HTTP 401)`,
    });
    expect(pauses).toEqual([]);
  });

  test('a token is scoped, shared, renewed before it expires, and replaced when revoked', async () => {
    let time = 0;
    const { registry, app } = await withImage({ logins: [ALICE], date: () => new Date(time) });
    const { grants, valid } = await requireTokens(registry);
    await Promise.all([app.manifest('1'), app.manifest('1'), app.fetchDigest('1')]);
    const form = Object.entries({ service: 'fake', scope: 'repository:team/app:pull' });
    expect(grants).toEqual([{ authorization: `Basic ${btoa('alice:se:cret')}`, form }]);
    time = 90_000;
    await app.fetchDigest('1');
    expect(grants).toHaveLength(2);
    valid.clear();
    await app.fetchDigest('1');
    expect(grants).toHaveLength(3);
  });

  test('an identity token is traded through OAuth', async () => {
    const { registry, app } = await withImage({ logins: [{ identityToken: 'refresh' }] });
    const { grants } = await requireTokens(registry);
    await app.manifest('1');
    expect(Object.fromEntries(grants[0].form)).toMatchObject({ grant_type: 'refresh_token', refresh_token: 'refresh' });
  });

  test.for([200, 401])('a host that a redirect leads to gets no credentials, even if it answers %i', async (status) => {
    const { registry, app } = await withImage({ logins: [ALICE] });
    registry.requirePassword('alice', 'se:cret');
    const seen = [];
    const storage = await serve(({ headers }, response) => {
      seen.push(headers.authorization);
      response.writeHead(status, { 'www-authenticate': 'Basic' }).end('content');
    });
    const guard = registry.before;
    registry.before = (request, response) =>
      guard(request, response) || response.writeHead(307, { location: `http://${storage}/b?signature=s3cr3t` }).end();
    const outcome = await text(app.blob(registry.addBlob('team/app', 'content'))).catch(({ message }) => message);
    expect(outcome).toMatch(status === 200 ? /^content$/ : /^access was denied [^?]*$/);
    expect(seen).toEqual([undefined]);
  });

  test.for([
    ['https://registry.test', 'http://storage.test/blob'],
    ['https://registry.test', 'http://127.0.0.1/token'],
    ['http://127.0.0.1:5000', 'http://storage.test/blob'],
    ['https://registry.test', 'file:///blob'],
  ])('%s may not point to %s', ([server, address]) => {
    expect(() => resolveSecureUrl(new URL(server), address)).toThrow('not HTTPS');
  });
});

describe('failures', () => {
  test('a missing tag is not retried', async () => {
    const { app, pauses } = await withImage();
    await expect(app.fetchDigest('2')).rejects.toMatchObject({ reason: 'not-found' });
    expect(pauses).toEqual([]);
  });

  test('throttling, a server error and a dropped connection are retried, honouring Retry-After', async () => {
    const { registry, app, image, pauses } = await withImage();
    const troubles = [
      (response) => response.writeHead(429, { 'retry-after': '7' }).end(),
      (response) => response.writeHead(503).end(),
      (response) => response.destroy(),
    ];
    registry.before = (_, response) => troubles.shift()?.(response);
    expect((await app.manifest('1')).digest).toBe(image.digest);
    expect(pauses).toEqual([7000, 1000, 2000]);
  });

  test('a silent registry is given up on as unreachable', async () => {
    const { registry, app } = await withImage({ stallMs: 30 });
    registry.before = () => true;
    await expect(app.manifest('1')).rejects.toMatchObject({
      reason: 'unreachable',
      message: expect.stringMatching(/was silent for 0.03 s \(tried 5 times\)$/),
    });
  });

  test.for([
    ['drops', true],
    ['stalls', true],
    ['drops', false],
  ])('a download that %s halfway carries on (ranges served: %s)', async ([trouble, ranges]) => {
    const { registry, app } = await withImage({ stallMs: 500 });
    const content = randomBytes(300_000);
    registry.before = ({ headers }, response) => {
      if (headers.range) return !ranges && response.end(content);
      response.writeHead(200, { 'content-length': content.length });
      response.write(content.subarray(0, 100_000), () => trouble === 'drops' && response.socket.end());
      return true;
    };
    expect(computeDigest(await buffer(app.blob(registry.addBlob('team/app', content))))).toBe(computeDigest(content));
    expect(registry.requests.at(-1).headers.range).toMatch(/^bytes=[1-9]\d*-$/);
  });

  test('a manifest that is not the one asked for is refused', async () => {
    const { registry, app, image } = await withImage();
    const other = registry.addImage('team/app:2');
    registry.manifests.set(`team/app ${image.digest}`, registry.manifests.get('team/app 2'));
    await expect(app.manifest(image.digest)).rejects.toThrow(`should be ${image.digest}, but is ${other.digest}`);
  });

  test('schema 1 is refused by name, also where only its digest is wanted', async () => {
    const { registry, app } = await withImage();
    const mediaType = 'application/vnd.docker.distribution.manifest.v1+prettyjws';
    registry.addManifest('team/app:old', { schemaVersion: 1, mediaType });
    await expect(app.fetchDigest('old')).rejects.toThrow('schema 1');
  });

  test('a descriptor whose digest is malformed is refused', async () => {
    const { registry, app } = await withImage();
    registry.addIndex('team/app:bad', [{ digest: 'sha256:short', size: 1 }]);
    await expect(app.manifest('bad')).rejects.toMatchObject({ reason: 'invalid' });
  });

  test('an abort ends a request that is under way', async () => {
    const controller = new AbortController();
    const { registry, app } = await withImage({ signal: controller.signal });
    registry.before = () => controller.abort() ?? true;
    await expect(app.manifest('1')).rejects.toMatchObject({ name: 'AbortError' });
  });
});
