import { expect, test } from 'vitest';
import { GIB } from '../../../src/api/values/units.js';
import { Disk, measureFilesystem } from '../../../src/nodeup/content/disk.js';
import { temporaryFolder } from '../fakes.js';

const filesystem = (gib, { inodesFree = 1e6, device = 1 } = {}) => ({
  device,
  capacity: { available: 100 * GIB, inodesFree: 1e6 },
  free: { available: gib * GIB, inodesFree },
});

function disk(settings, imagefs, nodefs = imagefs) {
  const measure = async (path) => (path === '/images' ? imagefs : nodefs);
  return new Disk({ settings, paths: { nodefs: '/kubelet', imagefs: '/images' }, measure });
}

test.each([
  [{ evictionHard: { 'imagefs.available': '10%' } }, filesystem(11.5), undefined],
  [{ evictionHard: { 'imagefs.available': '10%' } }, filesystem(10.5), 'needs 11.0 GiB'],
  [{ evictionHard: { 'nodefs.available': '20Gi' } }, filesystem(20), 'evictionHard nodefs.available<20Gi'],
  [
    { evictionHard: { 'nodefs.available': '5%' }, evictionSoft: { 'imagefs.available': '30%' } },
    filesystem(20),
    'evictionSoft',
  ],
  [{ evictionHard: { 'nodefs.available': '100%' } }, filesystem(2), undefined],
  [{ evictionHard: {} }, filesystem(0.5), 'needs 1.0 GiB'],
  [{ evictionHard: { 'nodefs.inodesFree': '5%' } }, filesystem(50, { inodesFree: 60_000 }), 'needs 70000 inodes'],
])('under %j, the filesystem %j has the shortage: %s', async (settings, stats, expected) => {
  const { shortage } = await disk(settings, stats).findRoom('imagefs');
  expect(shortage).toEqual(expected && expect.stringContaining(expected));
});

test("a full filesystem of kubelet's is pressure, but stops no pull onto another", async () => {
  const apart = disk({ evictionHard: { 'nodefs.available': '10%' } }, filesystem(5, { device: 2 }), filesystem(5));
  expect((await apart.findRoom('imagefs')).shortage).toBeUndefined();
  expect(await apart.findPressure()).toContain('/kubelet has 5.0 GiB free');
});

test("kubelet's thresholds hold for any folder on its filesystems, and for no other", async () => {
  const filesystems = { '/images': filesystem(5), '/models': filesystem(5), '/data': filesystem(5, { device: 2 }) };
  const settings = { evictionHard: { 'nodefs.available': '10%' } };
  const paths = { nodefs: '/images', imagefs: '/images' };
  const shared = new Disk({ settings, paths, measure: async (path) => filesystems[path] });
  expect((await shared.findRoomAt('/models')).shortage).toContain('/models has 5.0 GiB free');
  expect((await shared.findRoomAt('/data')).shortage).toBeUndefined();
  expect([await shared.hasImages('/models'), await shared.hasImages('/data')]).toEqual([true, false]);
});

test('a folder that is yet to be made is measured where it will be', async () => {
  const folder = await temporaryFolder();
  const { device, capacity } = await measureFilesystem(folder);
  expect(capacity.available).toBeGreaterThan(0);
  expect(await measureFilesystem(`${folder}/lib/kubelet`)).toMatchObject({
    device,
    capacity: { available: capacity.available },
  });
});
