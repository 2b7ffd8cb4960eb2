import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rename, rm, truncate, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { until } from '../until.js';
import { writeFiles } from './image.js';
import { userDataScripts } from './user-data.js';

export async function createSparseFile(file, gibibytes) {
  await writeFile(file, '');
  await truncate(file, gibibytes * 2 ** 30);
}

/** Makes the root volume: a filesystem of the size asked for, holding what cloud-init would write at first. */
export async function createDisk(folder, instance, containerdRoot = undefined) {
  const disk = join(folder, 'disk');
  const scripts = userDataScripts(instance.userData);
  await mkdir(disk, { recursive: true });
  await mkdir(join(folder, 'root'));
  await createSparseFile(`${disk}.img`, instance.rootVolume.Size);
  await execa('mkfs.ext4', ['-q', '-m0', '-E', 'lazy_itable_init,lazy_journal_init,nodiscard', `${disk}.img`]);
  await mountDisk(folder);
  for (const name of ['upper', 'work', 'containerd', 'kubelet', 'models']) await mkdir(join(disk, name));
  if (containerdRoot) await execa('cp', ['--archive', `${containerdRoot}/.`, join(disk, 'containerd')]);
  const upper = join(disk, 'upper');
  await writeFiles(upper, {
    'etc/hostname': `${instance.dnsName.split('.')[0]}\n`,
    'etc/machine-id': `${randomBytes(16).toString('hex')}\n`,
    'var/lib/cloud/instance/user-data.txt': instance.userData,
  });
  const parts = scripts.map((text, index) => [`part-${String(index + 1).padStart(3, '0')}`, text]);
  await writeFiles(join(upper, 'var/lib/cloud/instance/scripts'), Object.fromEntries(parts), 0o700);
  await execa('sync', ['--file-system', disk]);
}

/**
 * Copies what has reached the root volume of a frozen instance, which is all that a power cut leaves. The kernel may
 * still write back, and a copy made meanwhile is of no one moment, so it is made again.
 */
export async function copyBlockDevice(folder) {
  const disk = join(folder, 'disk');
  const { stdout: loop } = await execa('findmnt', ['--noheadings', '--output', 'SOURCE', '--mountpoint', disk]);
  const activity = () => readFile(`/sys/block/${basename(loop)}/stat`, 'utf8');
  await until(`a consistent copy of ${disk}.img`, async () => {
    const before = await activity();
    await execa('cp', ['--sparse=always', `${disk}.img`, `${disk}.copy`]);
    return (await activity()) === before;
  });
}

/** Puts the copy in the volume's place. Mounting it replays the filesystem's journal. */
export async function replaceBlockDevice(folder) {
  await unmountDisk(folder);
  await rename(join(folder, 'disk.copy'), join(folder, 'disk.img'));
  await mountDisk(folder);
}

export async function destroyDisk(folder) {
  await unmountDisk(folder);
  await rm(folder, { recursive: true });
}

function mountDisk(folder) {
  return execa('mount', ['-o', 'loop,noinit_itable', join(folder, 'disk.img'), join(folder, 'disk')]);
}

function unmountDisk(folder) {
  return execa('umount', ['--lazy', join(folder, 'disk')], { timeout: 120_000 });
}
