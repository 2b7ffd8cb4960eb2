import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, generateRsaKey, issueCertificate } from '../../src/api/certificates.js';
import { kubeClient } from '../../src/kube/client.js';
import { objectPath, NODES } from '../../src/kube/objects.js';

const { signal } = new AbortController();
const [authority, { publicKey, privateKey: key }] = await Promise.all([createAuthority('ca'), generateRsaKey()]);
const notAfter = new Date(Date.now() + 3_600_000);
const cert = await issueCertificate(authority, {
  publicKey,
  commonName: 'api',
  usage: 'server',
  names: ['127.0.0.1'],
  notAfter,
});

test('a list follows its pages', async () => {
  const kube = await apiServer(({ url }, response) => {
    const isSecond = url?.endsWith('continue=a%2Bb');
    response.end(
      JSON.stringify(isSecond ? { items: [2], metadata: {} } : { items: [1], metadata: { continue: 'a+b' } }),
    );
  });
  expect(await kube.list(NODES, signal)).toEqual([1, 2]);
});

test('a list may come compressed, and one that is cut short is an error', async () => {
  const body = gzipSync(JSON.stringify({ items: [1, 2], metadata: {} }));
  const kube = await apiServer(({ url, headers }, response) => {
    response.setHeader('content-encoding', headers['accept-encoding']);
    response.end(url.includes('cut') ? body.subarray(0, -4) : body);
  });
  expect(await kube.snapshot(NODES, signal, (item) => item * 10)).toEqual({ items: [10, 20] });
  await expect(kube.list(`${NODES}?cut`, signal)).rejects.toThrow('unexpected end of file');
});

test('the present version costs one object, and a replay asks for a bookmark', async () => {
  const urls = [];
  const kube = await apiServer(({ url = '' }, response) => {
    urls.push(url);
    const metadata = { resourceVersion: '7', continue: 'more' };
    const answer = url.includes('watch=true') ? { type: 'BOOKMARK', object: { metadata } } : { items: [1], metadata };
    response.setHeader('content-type', 'application/json').end(`${JSON.stringify(answer)}\n`);
  });
  expect(await kube.readVersion(NODES, signal)).toBe('7');
  expect((await kube.replay(NODES, signal, '5').next()).value.type).toBe('BOOKMARK');
  expect(urls).toEqual([
    `${NODES}?limit=1`,
    `${NODES}?allowWatchBookmarks=true&watch=true&timeoutSeconds=3&resourceVersion=5`,
  ]);
});

test("a watch takes over at the version of a list, and keeps the list's selector", async () => {
  const kube = await apiServer(({ url = '' }, response) => {
    const answer = url.includes('watch=true')
      ? { type: 'ADDED', object: { url } }
      : { items: [], metadata: { resourceVersion: '7' } };
    response.setHeader('content-type', 'application/json').end(`${JSON.stringify(answer)}\n`);
  });
  const path = `${NODES}?labelSelector=a`;
  const { resourceVersion } = await kube.snapshot(path, signal);
  const { value } = await kube.watch(path, signal, resourceVersion).next();
  expect(value.object.url).toBe(`${path}&watch=true&timeoutSeconds=300&resourceVersion=7`);
});

test("a missing object is undefined, and a refusal has the server's status and message", async () => {
  const kube = await apiServer(({ url }, response) => {
    response.writeHead(url?.endsWith('gone') ? 404 : 403).end('{"kind":"Status","message":"not yours"}');
  });
  expect(await kube.get(objectPath(NODES, 'gone'), signal)).toBeUndefined();
  const refusal = { status: 403, message: 'GET /api/v1/nodes/a got HTTP 403: not yours' };
  await expect(kube.get(objectPath(NODES, 'a'), signal)).rejects.toMatchObject(refusal);
});

test('a watch yields changes however they are cut up, and throws an error event', async () => {
  const kube = await apiServer((_, response) => {
    const rest =
      'ect":{}}\n{"type":"DELETED","object":{}}\n{"type":"ERROR","object":{"code":410,"message":"too old"}}\n';
    response.write('{"type":"ADDED","obj', () => setTimeout(() => response.end(rest), 10));
  });
  const seen: string[] = [];
  const watch = async () => {
    for await (const { type } of kube.watch(NODES, signal)) seen.push(type);
  };
  await expect(watch()).rejects.toThrow('too old');
  expect(seen).toEqual(['ADDED', 'DELETED']);
});

test.each([
  [200, '<html>Sign in</html>'],
  [200, ''],
  [200, '{}'],
  [200, '{"kind":"Node","metadata":{"name":"a"'],
  [404, '<html>Not Found</html>'],
  [409, ''],
])("HTTP %i with %j is not taken for the API server's answer", async (status, body) => {
  const kube = await apiServer((_, response) => response.writeHead(status).end(body));
  const node = objectPath(NODES, 'a');
  for (const call of [
    () => kube.get(node, signal),
    () => kube.list(NODES, signal),
    () => kube.create(NODES, {}, signal),
    () => kube.patch(node, {}, signal),
    () => kube.setCondition(node, { type: 'Ready' }, signal),
    () => kube.delete(node, signal),
    () => kube.watch(NODES, signal).next(),
  ])
    await expect(call()).rejects.toThrow("not the API server's answer");
});

test('another object is not taken for the one that was asked for', async () => {
  const kube = await apiServer((_, response) => response.end('{"kind":"Node","metadata":{"name":"a"}}'));
  expect(await kube.get(objectPath(NODES, 'a'), signal)).toMatchObject({ kind: 'Node' });
  await expect(kube.get(objectPath(NODES, 'b'), signal)).rejects.toThrow("not the API server's answer");
});

test('a path that the API server does not serve is missing, though its 404 is plain text', async () => {
  const kube = await apiServer((_, response) => response.writeHead(404, { 'audit-id': '1' }).end('404 page not found'));
  expect(await kube.get('/apis/example.com/v1/things/a', signal)).toBeUndefined();
});

test('a server with a certificate from another authority is rejected', async () => {
  const kube = await apiServer((_, response) => response.end('{}'), (await createAuthority('other')).certificate);
  await expect(kube.get(objectPath(NODES, 'a'), signal)).rejects.toThrow(/cannot reach the API.*certificate/);
});

test('a token goes in the Authorization header, and a certificate sends none', async () => {
  const echo = ({ headers }, response) =>
    response.end(JSON.stringify({ items: [headers.authorization ?? 'none'], metadata: {} }));
  const withToken = await apiServer(echo, authority.certificate, { token: 'secret' });
  expect(await withToken.list(NODES, signal)).toEqual(['Bearer secret']);
  expect(await (await apiServer(echo)).list(NODES, signal)).toEqual(['none']);
});

async function apiServer(listener: RequestListener, ca = authority.certificate, credential = { cert, key }) {
  const server = createServer({ cert, key }, listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return kubeClient(() => ({ server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, ca, credential }));
}
