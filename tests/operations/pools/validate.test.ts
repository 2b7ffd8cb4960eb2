import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { formatDocuments } from '../../../src/api/reading/document.js';
import { AssetBuilder } from '../../../src/assets/builder.js';
import { estimateUnpacked } from '../../../src/assets/registry/inspection.js';
import { validatePools } from '../../../src/operations/pools/validate.js';
import { computeDigest, fakeRegistry } from '../../clients/fake-registry.js';
import { loadResolved, manifests } from '../../manifests.js';
import { scratch } from '../../scratch.js';

const GIB = 2 ** 30;
const ZSTD = 'application/vnd.oci.image.layer.v1.tar+zstd';
const sized = (gib, name = 'big') => ({ mediaType: ZSTD, digest: computeDigest(name), size: gib * GIB });
const summary = ({ findings }) => findings.map(({ severity, path }) => `${severity} ${path}`);

beforeEach(() => void vi.stubEnv('DOCKER_CONFIG', scratch()));

/** A mirror that holds the system's images, and a registry upstream of it. */
async function setUp() {
  const [mirror, upstream] = await Promise.all([fakeRegistry(), fakeRegistry()]);
  const assets = { containerRegistry: mirror.host };
  for (const { download } of new AssetBuilder(loadResolved(manifests({ assets }))).images()) {
    const name = download.slice(mirror.host.length + 1);
    mirror.addIndex(
      name,
      ['amd64', 'arm64'].map((each) => mirror.addImage(name.split(':')[0], ['system'], each)),
    );
  }
  const notices = [];
  const validate = (names, { warmPool = {}, ...group } = {}, cluster = {}) => {
    const additionalImages = names.map((name) => (name.includes('/') ? name : `${mirror.host}/${name}`));
    const pool = { enableLifecycleHook: true, additionalImages, ...warmPool };
    const file = join(scratch(), 'cluster.yaml');
    writeFileSync(file, formatDocuments(manifests({ assets, ...cluster }, { ...group, warmPool: pool })));
    return validatePools({ files: [file], onEvent: ({ message }) => notices.push(message) });
  };
  return { mirror, upstream, validate, notices };
}

test("a valid pool has no findings, and a gzip layer's unpacked size is read, not guessed", async () => {
  const { mirror, validate } = await setUp();
  const layer = gzipSync(Buffer.concat([randomBytes(512 * 1024), Buffer.alloc(4096 * 1024)]));
  mirror.addImage('app:1', [layer]);
  const { groups, findings } = await validate(['app:1']);
  expect(findings).toEqual([]);
  expect(groups).toMatchObject([{ name: 'nodes', architecture: 'amd64', architectureFrom: 'machineType' }]);
  expect(groups[0].images).toContainEqual({
    download: `${mirror.host}/app:1`,
    compressedBytes: layer.length,
    estimatedUnpackedBytes: 4608 * 1024,
  });
});

test('a typo is told apart from an image that has not been copied', async () => {
  const { upstream, validate } = await setUp();
  upstream.addImage('app:1');
  expect((await validate([`${upstream.host}/app:1`, `${upstream.host}/ap:1`])).findings).toMatchObject([
    { path: 'spec.warmPool.additionalImages[1]', message: expect.stringContaining('in the mirror or upstream') },
    { path: 'spec.assets.containerRegistry', message: expect.stringContaining('run `kwarm get assets --copy`') },
  ]);
});

test.each([
  ['hooks[0].execContainer.image', { hooks: [{ name: 'a', execContainer: { image: 'example.com/hook:v1.99.0' } }] }],
  ['networking.cilium.version', { networking: { cilium: { version: 'v1.18.99' } } }],
  ['cloudConfig.awsEBSCSIDriver.version', { cloudConfig: { awsEBSCSIDriver: { version: 'v1.99.0' } } }],
  ['containerd.nvidiaGPU.image', { containerd: { nvidiaGPU: { enabled: true, image: 'example.com/gpu:v1.99.0' } } }],
])('the error for an image that %s chose is reported at that field', async (path, cluster) => {
  const { mirror, validate } = await setUp();
  const group = { machineType: 'g5.xlarge' };
  const assets = new AssetBuilder(
    loadResolved(manifests({ assets: { containerRegistry: mirror.host }, ...cluster }, group)),
  );
  for (const { download } of assets.images().filter(({ download }) => download.includes('.99'))) {
    const name = download.slice(mirror.host.length + 1);
    mirror.addIndex(name, [mirror.addImage(name.split(':')[0], ['other'], 'arm64')]);
  }
  expect(summary(await validate([], group, cluster))).toEqual([`error spec.${path}`]);
});

test("containerd's mirrors are asked first, in order, and told which registry they stand in for", async () => {
  const { mirror, upstream, validate } = await setUp();
  const empty = await fakeRegistry();
  upstream.addImage('cache/app:1');
  const registryMirrors = { [mirror.host]: [`http://${empty.host}`, `http://${upstream.host}/v2/cache`] };
  expect((await validate(['app:1'], { containerd: { registryMirrors } })).findings).toEqual([]);
  expect(empty.requests.map(({ url }) => url)).toContain(`/v2/app/manifests/1?ns=${mirror.host}`);
});

test("an eviction threshold counts where it comes before the image collector's", async () => {
  const { validate } = await setUp();
  const { findings } = await validate([], { rootVolumeSize: 10, kubelet: { evictionHard: 'imagefs.available<6Gi' } });
  expect(findings).toMatchObject([
    { message: expect.stringContaining('evicts pods from 3.5 GiB (kubelet.evictionHard)') },
  ]);
});

test('a threshold of 100%, which kubelet takes for none, is no limit', async () => {
  const { validate } = await setUp();
  expect((await validate([], { kubelet: { evictionHard: 'nodefs.available<100%' } })).findings).toEqual([]);
});

test('a wrong architecture is found in an index and in a lone image', async () => {
  const { mirror, validate } = await setUp();
  mirror.addImage('lone:1');
  mirror.addIndex('index:1', [mirror.addImage('index'), mirror.addImage('index', ['sbom'], 'unknown')]);
  mirror.addIndex('nested:1', [mirror.addIndex('nested', [mirror.addImage('nested', ['arm'], 'arm64')])]);
  const { findings } = await validate(['index:1', 'lone:1', 'nested:1'], { machineType: 'm7g.large' });
  const message = expect.stringContaining('built only for linux/amd64, and group nodes is linux/arm64');
  expect(findings).toMatchObject(
    [0, 1].map((index) => ({ path: `spec.warmPool.additionalImages[${index}]`, message })),
  );
});

test('`latest`, stated or implied, and a missing hook are warnings, given once', async () => {
  const { mirror, validate, notices } = await setUp();
  const { digest } = mirror.addImage('a:latest');
  mirror.addImage('b:latest');
  const result = await validate(['a:latest', 'b', `a@${digest}`], { warmPool: { enableLifecycleHook: false } });
  expect(notices.filter((text) => /hook/i.test(text))).toEqual([]);
  expect(summary(result)).toEqual(
    ['additionalImages[0]', 'additionalImages[1]', 'enableLifecycleHook'].map(
      (field) => `warning spec.warmPool.${field}`,
    ),
  );
});

test("an image that only the user's own credentials reach is sized, with a warning", async () => {
  const { mirror, validate } = await setUp();
  mirror.addImage('private:1');
  mirror.requirePassword('me', 'secret');
  const guard = mirror.before;
  mirror.before = (request, response) => request.url.includes('private') && guard(request, response);
  expect(summary(await validate(['private:1']))).toEqual(['error spec.warmPool.additionalImages[0]']);
  const auths = { [mirror.host]: { username: 'me', password: 'secret' } };
  writeFileSync(join(process.env.DOCKER_CONFIG, 'config.json'), JSON.stringify({ auths }));
  expect(summary(await validate(['private:1']))).toEqual(['warning spec.warmPool.additionalImages[0]']);
});

describe('with 10 GiB of layers, which two images share', () => {
  const DISCARD = { 'plugins."io.containerd.grpc.v1.cri".containerd.discard_unpacked_layers': true };

  // 4 GiB of system, 10 compressed, and 10 to 25 unpacked, against 85% of 95% of the volume.
  test.for([
    [{ rootVolumeSize: 29 }, ['error spec.rootVolumeSize']],
    [{ rootVolumeSize: 48 }, ['warning spec.rootVolumeSize']],
    [{ rootVolumeSize: 49 }, []],
    [{ rootVolumeSize: 36, containerd: { configAdditions: DISCARD } }, []],
    [
      {
        rootVolumeSize: 44,
        kubelet: { imageGCHighThresholdPercent: 100, evictionHard: 'nodefs.available<2Gi,imagefs.available<0%' },
      },
      [],
    ],
  ])('%j gives %j', async ([group, expected]) => {
    const { mirror, validate } = await setUp();
    for (const name of ['a:1', 'b:1']) mirror.addImage(name, [sized(10)]);
    const result = await validate(['a:1', 'b:1'], group);
    expect(summary(result)).toEqual(expected);
    for (const { message } of result.findings) expect(message).toContain('at least 49');
  });
});

test.for([
  [{ size: 100 }, '/dev/xvdd', []],
  [{ size: 20 }, '/dev/xvdd', ['error spec.volumes[0].size']],
  [{ size: 20 }, '/dev/md0', ['warning spec.volumeMounts']],
])('images on a volume of their own, %j at %s, are checked against that: %j', async ([volume, device, expected]) => {
  const { mirror, validate } = await setUp();
  mirror.addImage('a:1', [sized(10)]);
  const volumes = [{ device: '/dev/xvdd', ...volume }];
  const volumeMounts = [{ device, path: '/var/lib/containerd', filesystem: 'xfs' }];
  expect(summary(await validate(['a:1'], { rootVolumeSize: 20, volumes, volumeMounts }))).toEqual(expected);
});

test.for([
  [200, { warmPool: { lifecycleHookTimeout: 30 } }, 'error spec.warmPool.lifecycleHookTimeout'],
  [200, {}, 'warning spec.rootVolumeThroughput'],
  [200, { rootVolumeType: 'standard' }, 'error spec.rootVolumeType'],
])('%i GiB with %j is too slow: %s', async ([gib, group, expected]) => {
  const { mirror, validate } = await setUp();
  mirror.addImage('a:1', [sized(gib)]);
  expect(summary(await validate(['a:1'], { rootVolumeSize: 1000, ...group }))).toEqual([expected]);
});

test.for([
  ['wrapped at 4 GiB', 6, 3, 15, 7],
  ['of one member among several', 0.25, 1 / 2 ** 20, 0.625, 0.25],
  ['of an empty last member', 2, 0, 5, 2],
])('a gzip size that is %s is not trusted', ([, compressed, stated, unpacked, least]) => {
  expect(estimateUnpacked(compressed * GIB, stated * GIB)).toEqual({
    unpacked: unpacked * GIB,
    leastUnpacked: least * GIB,
  });
});
