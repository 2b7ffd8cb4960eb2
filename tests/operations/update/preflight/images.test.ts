import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { AssetBuilder } from '../../../../src/assets/builder.js';
import { imageCheck } from '../../../../src/operations/update/preflight/images.js';
import { mockCloud } from '../../../aws/mock-cloud.js';
import { computeDigest, fakeRegistry } from '../../../clients/fake-registry.js';
import { loadResolved, manifests } from '../../../manifests.js';
import { scratch } from '../../../scratch.js';

beforeEach(() => void vi.stubEnv('DOCKER_CONFIG', scratch()));

/** A mirror that holds the system's images, and a first apply of a group with these settings. */
async function setUp() {
  const mirror = await fakeRegistry();
  const assets = { containerRegistry: mirror.host };
  for (const { download } of new AssetBuilder(loadResolved(manifests({ assets }))).images())
    mirror.addImage(download.slice(mirror.host.length + 1));
  async function check(group, cluster = {}, publishedContent = new Map()) {
    const loaded = loadResolved(manifests({ assets, ...cluster }, group));
    const findings = await imageCheck.run({
      modelContext: { ...loaded, assets: new AssetBuilder(loaded), facts: { publishedContent, workloads: new Map() } },
      inventory: new Map(),
      machines: { images: new Map(), types: new Map() },
      cloud: mockCloud().cloud,
      signal: new AbortController().signal,
    });
    return findings.map(({ severity, path }) => `${severity} ${path.slice(1).join('.')}`);
  }
  const app = `${mirror.host}/app:1`;
  return { mirror, check, app, pool: { warmPool: { additionalImages: [app] } } };
}

const UNKNOWN = ['notice warmPool.additionalImages.0', 'notice rootVolumeSize'];

test('a valid pool has no findings, and one that cannot fit is an error', async () => {
  const { mirror, check, pool } = await setUp();
  mirror.addImage('app:1', [{ mediaType: 'layer.tar+zstd', digest: computeDigest('big'), size: 20 * 2 ** 30 }]);
  expect(await check(pool)).toEqual([]);
  expect(await check({ ...pool, rootVolumeSize: 30 })).toEqual(['error rootVolumeSize']);
  const volumeMounts = [{ device: '/dev/xvdd', path: '/var/lib/containerd', filesystem: 'xfs' }];
  const onOwn = (size) =>
    check({ ...pool, rootVolumeSize: 30, volumes: [{ device: '/dev/xvdd', size }], volumeMounts });
  expect({ large: await onOwn(200), small: await onOwn(30) }).toEqual({ large: [], small: ['error volumes.0.size'] });
});

test('an earlier tag that does not fit is a notice, and one that its registry has dropped is not', async () => {
  const { mirror, check, pool } = await setUp();
  const layer = (name) => [{ mediaType: 'layer.tar+zstd', digest: computeDigest(name), size: 8 * 2 ** 30 }];
  mirror.addImage('app:1', layer('new'));
  mirror.addImage('app:0', layer('old'));
  const after = (tag, keepPrevious) =>
    check(
      { warmPool: { ...pool.warmPool, keepPrevious }, rootVolumeSize: 50 },
      {},
      new Map([['nodes', { images: [`${mirror.host}/app:${tag}`] }]]),
    );
  expect({ kept: await after(0, 1), notKept: await after(0, 0), dropped: await after('gone', 1) }).toEqual({
    kept: ['notice rootVolumeSize'],
    notKept: [],
    dropped: [],
  });
});

test("a hook's container and a mirror's copy of the control plane are checked without a pool", async () => {
  const { mirror, check, app } = await setUp();
  expect(await check({ hooks: [{ name: 'a', execContainer: { image: app } }] })).toEqual([
    'error hooks.0.execContainer.image',
  ]);
  mirror.before = ({ url }, response) => url.includes('kube-apiserver') && response.writeHead(404).end();
  expect(await check({})).toEqual(['error assets.containerRegistry']);
});

test('a denial is an error only where the operator may pull and the nodes may not', async () => {
  const { mirror, check, pool } = await setUp();
  mirror.addImage('app:1');
  mirror.requirePassword('me', 'secret');
  const guard = mirror.before;
  mirror.before = (request, response) => request.url.startsWith('/v2/app/') && guard(request, response);
  expect(await check(pool)).toEqual(UNKNOWN);

  const auths = { [mirror.host]: { auth: btoa('me:secret') } };
  writeFileSync(join(process.env.DOCKER_CONFIG, 'config.json'), JSON.stringify({ auths }));
  expect(await check(pool)).toEqual(['error warmPool.additionalImages.0']);
});

test("an image is not called missing while one of containerd's mirrors could not be asked", async () => {
  const { mirror, check, pool } = await setUp();
  const closed = await fakeRegistry();
  closed.before = (_, response) => response.writeHead(403).end();
  const containerd = { registryMirrors: { [mirror.host]: [`http://${closed.host}`] } };
  expect(await check(pool, { containerd })).toEqual(UNKNOWN);
});
