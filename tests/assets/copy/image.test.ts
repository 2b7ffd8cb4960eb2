import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { ImageCopier } from '../../../src/assets/copy/image.js';
import { Meter } from '../../../src/assets/copy/meter.js';
import { locateImage } from '../../../src/assets/registry/location.js';
import { client, computeDigest, fakeRegistry } from '../../clients/fake-registry.js';

async function registries() {
  const [upstream, mirror] = await Promise.all([fakeRegistry(), fakeRegistry()]);
  const prepared = [];
  const copier = new ImageCopier(client(), async ({ path }) => void prepared.push(path));
  const copy = (name, meter = new Meter()) =>
    copier.copy(locateImage(`${upstream.host}/${name}`), locateImage(`${mirror.host}/m/${name}`), meter);
  return { upstream, mirror, copy, prepared };
}

test('a nested index with an attestation keeps its digest, and is not sent twice', async () => {
  const { upstream, mirror, copy, prepared } = await registries();
  const inner = upstream.addIndex('app', [upstream.addImage('app', ['arm'], 'arm64')]);
  const { digest } = upstream.addIndex('app:1', [
    upstream.addImage('app'),
    inner,
    upstream.addImage('app', ['sbom'], 'unknown'),
  ]);
  expect(await copy('app:1')).toEqual({ status: 'copied', digest });
  expect(computeDigest(mirror.manifests.get('m/app 1').content)).toBe(digest);
  expect(mirror.blobs.size).toBe(upstream.blobs.size);

  upstream.requests.length = mirror.requests.length = 0;
  expect(await copy('app:1')).toEqual({ status: 'present', digest });
  expect([...upstream.requests, ...mirror.requests].map(({ method }) => method)).toEqual(['HEAD', 'HEAD']);
  expect(prepared).toEqual(['m/app']);
});

test('a layer that images share is downloaded once and mounted for the others', async () => {
  const { upstream, mirror, copy } = await registries();
  const names = ['a:1', 'a:2', 'b:1', 'c:1'];
  for (const name of names) upstream.addImage(name, ['base', 'base', name]);
  await Promise.all(names.map((name) => copy(name)));
  expect(upstream.count(new RegExp(`GET .*${computeDigest('base')}`))).toBe(1);
  expect(mirror.count(/POST .*mount=/)).toBe(2);
});

test('where mounting is denied, the layer is sent instead', async () => {
  const { upstream, mirror, copy } = await registries();
  mirror.before = ({ url }, response) => url.includes('mount=') && response.writeHead(403).end();
  for (const name of ['a:1', 'b:1']) upstream.addImage(name, ['base']);
  await Promise.all([copy('a:1'), copy('b:1')]);
  expect(upstream.count(new RegExp(`GET .*${computeDigest('base')}`))).toBe(2);
});

test('a moved tag costs only its new blobs', async () => {
  const { upstream, copy } = await registries();
  upstream.addImage('app:1', ['base', 'old']);
  await copy('app:1');
  const { digest } = upstream.addImage('app:1', ['base', 'newer']);
  const meter = new Meter();
  expect(await copy('app:1', meter)).toEqual({ status: 'copied', digest });
  expect(meter.amount()).toEqual({ done: 5, total: 5 });
});

test('a damaged layer is named, is not retried, and leaves neither a blob nor a tag', async () => {
  const { upstream, mirror, copy } = await registries();
  const content = randomBytes(200_000);
  upstream.addImage('app:1', [content]);
  upstream.blobs.set(`app ${computeDigest(content)}`, randomBytes(200_000));
  await expect(copy('app:1')).rejects.toThrow(`a blob from ${upstream.host} should be ${computeDigest(content)}`);
  expect(upstream.count(new RegExp(computeDigest(content)))).toBe(1);
  expect(mirror.manifests.size).toBe(0);
  expect(mirror.blobs.has(`m/app ${computeDigest(content)}`)).toBe(false);
});

test.for(['drops', 'refuses'])('an upload that the mirror %s halfway starts again', async (trouble) => {
  const { upstream, mirror, copy } = await registries();
  upstream.addImage('app:1', [randomBytes(8_000_000)]);
  mirror.before = ({ headers }, response) => {
    if (!(Number(headers['content-length']) > 1_000_000)) return false;
    mirror.before = undefined;
    return trouble === 'drops' ? response.destroy() : response.writeHead(503).end();
  };
  const meter = new Meter();
  expect((await copy('app:1', meter)).status).toBe('copied');
  expect(mirror.count(/PATCH/)).toBe(3);
  expect(meter.amount().done).toBe(meter.amount().total);
});

test('a stalled upload to the mirror applies backpressure to the download', async () => {
  const { upstream, mirror, copy } = await registries();
  const size = 48 * 2 ** 20;
  upstream.addImage('app:1', [Buffer.alloc(size)]);
  const meter = new Meter();
  let sentMeanwhile;
  mirror.before = async ({ headers }) => {
    if (Number(headers['content-length']) !== size) return;
    while (sentMeanwhile !== meter.amount().done) {
      sentMeanwhile = meter.amount().done;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  };
  await copy('app:1', meter);
  expect(sentMeanwhile).toBeLessThan(size / 2);
});

test('a foreign layer stays where it is', async () => {
  const { upstream, copy } = await registries();
  const mediaType = 'application/vnd.docker.image.rootfs.foreign.diff.tar.gzip';
  upstream.addImage('app:1', [
    { mediaType, digest: computeDigest('windows'), size: 7, urls: ['https://elsewhere.test'] },
  ]);
  expect((await copy('app:1')).status).toBe('copied');
});

test('a missing image makes no repository', async () => {
  const { copy, prepared } = await registries();
  await expect(copy('typo:1')).rejects.toMatchObject({ reason: 'not-found' });
  expect(prepared).toEqual([]);
});
