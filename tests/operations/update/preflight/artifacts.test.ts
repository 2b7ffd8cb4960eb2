import { beforeEach, expect, test, vi } from 'vitest';
import { AssetBuilder } from '../../../../src/assets/builder.js';
import { runPreflight } from '../../../../src/operations/update/preflight/preflight.js';
import { mockCloud } from '../../../aws/mock-cloud.js';
import { fakeRegistry } from '../../../clients/fake-registry.js';
import { loadResolved, manifests } from '../../../manifests.js';
import { scratch } from '../../../scratch.js';

const CHAT = { source: 's3://models/v8/', path: '/models/chat' };
const GIB = 2 ** 30;

beforeEach(() => void vi.stubEnv('DOCKER_CONFIG', scratch()));

/** The notices of a first apply with an artifact of this size, whose images are small and on a mirror. */
async function check(bytes, spec, published = []) {
  const mirror = await fakeRegistry();
  const loaded = loadResolved(
    manifests({ assets: { containerRegistry: mirror.host } }, { warmPool: { artifacts: [CHAT] }, ...spec }),
  );
  const assets = new AssetBuilder(loaded);
  for (const { download } of assets.images()) mirror.addImage(download.slice(mirror.host.length + 1));
  const facts = {
    artifacts: new Map([[CHAT.source, { kind: 'listed', summary: { version: 'new', bytes } }]]),
    publishedContent: new Map([['nodes', { images: [], artifacts: published }]]),
    workloads: new Map(),
  };
  const machines = { images: new Map(), types: new Map() };
  return runPreflight({
    modelContext: { ...loaded, assets, facts },
    inventory: new Map(),
    plan: { tasks: [], removals: [] },
    impact: [],
    machines,
    cloud: mockCloud().cloud,
  });
}

const mounted = (path, size) => ({
  rootVolumeSize: 30,
  volumes: [{ device: '/dev/xvdd', size }],
  volumeMounts: [{ device: '/dev/xvdd', path, filesystem: 'xfs' }],
});

test("an artifact counts against the images' volume if it lies there", async () => {
  expect(await check(40 * GIB, { rootVolumeSize: 100 })).toEqual([]);
  await expect(check(40 * GIB, { rootVolumeSize: 30 })).rejects.toThrow(
    /^[^\n]*rootVolumeSize: the images, 40.0 GiB of artifacts and the system need about 44.0 GiB.*--skip-checks[^\n]*$/,
  );
});

test('an artifact on another volume counts against that one alone', async () => {
  expect(await check(40 * GIB, mounted('/models', 43))).toEqual([]);
  await expect(check(40 * GIB, mounted('/models', 40))).rejects.toThrow(
    'volumes[0].size: the artifacts need about 40.0 GiB, but on 40 GiB there is room for 38.0 GiB; make it at least 43',
  );
  await expect(check(40 * GIB, mounted('/var/lib/containerd', 500))).rejects.toThrow(
    /rootVolumeSize: the artifacts and the system need .* kubelet evicts pods/,
  );
});

test.each([[{ rootVolumeSize: 70 }], [mounted('/models', 70)]])(
  'with %j, no room for the old version beside the new is a notice',
  async (spec) => {
    const old = { ...CHAT, version: 'old', bytes: 40 * GIB };
    expect(await check(40 * GIB, spec, [old])).toEqual([
      expect.stringContaining('whose pods still use the old artifacts'),
    ]);
  },
);

test('an artifact of unknown size, or on an unknown device, is a notice', async () => {
  expect(await check(undefined, {})).toEqual([expect.stringContaining('could not be checked, without its size')]);
  expect(await check(GIB, { ...mounted('/models', 1), volumes: [] })).toEqual([
    expect.stringContaining('does not name its device'),
  ]);
});
