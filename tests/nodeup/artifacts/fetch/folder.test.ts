import {
  chmodSync,
  existsSync,
  linkSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Host } from '../../../../src/nodeup/host.js';
import { scratch } from '../../../scratch.js';
import { bytes, fakeS3, newFolders, readFiles, runFetch } from './fakes.js';

const FILES = { 'a/large': bytes(5000, 1), 'a/small': bytes(50, 2) };

async function withFiles() {
  const [s3, folders] = [await fakeS3(), newFolders()];
  for (const [name, content] of Object.entries(FILES)) await s3.put(`v1/${name}`, content);
  return { s3, folders, listing: s3.list('v1/') };
}

test.for([
  [['../x'], '"../x" would lie outside its folder'],
  [['a/../../x'], '"a/../../x" would lie outside its folder'],
  [['/x'], '"/x" would lie outside its folder'],
  [['a//x'], '"a//x" has a part that is empty or a dot'],
  [['a', 'a/x'], 'a is both a file and a folder at its source'],
])('the names %j are refused before anything is written', async ([names, message]) => {
  const { folders, listing } = await withFiles();
  const files = names.map((name) => ({ ...listing.files[0], name }));
  expect(await runFetch({ ...listing, files }, folders)).toEqual({ kind: 'permanent', message });
  expect(existsSync(folders.folder)).toBe(false);
});

test('a finished folder needs nothing from its source', async () => {
  const { s3, folders, listing } = await withFiles();
  await runFetch(listing, folders);
  s3.objects.clear();
  expect(await runFetch(listing, folders)).toMatchObject({ summary: { files: 2, downloadedBytes: 0 } });
});

test('what others have put in the folder goes, and a link there is not followed', async () => {
  const [{ folders, listing }, elsewhere] = [await withFiles(), scratch()];
  await runFetch(listing, folders);
  rmSync(join(folders.folder, 'a'), { recursive: true });
  symlinkSync(elsewhere, join(folders.folder, 'a'));
  writeFileSync(join(folders.folder, 'stray'), '');
  await runFetch(listing, folders);
  expect({ files: readFiles(folders.folder), elsewhere: readdirSync(elsewhere) }).toEqual({
    files: FILES,
    elsewhere: [],
  });
});

test('an unchanged file is linked from an earlier version, even under another name', async () => {
  const [{ s3, folders: old, listing }, next] = [await withFiles(), newFolders()];
  await runFetch(listing, old);
  const moved = { ...old, folder: `${old.folder}-moved` };
  renameSync(old.folder, moved.folder);
  await Promise.all([s3.put('v2/renamed', FILES['a/large']), s3.put('v2/a/small', bytes(50, 'new'))]);
  const outcome = await runFetch(s3.list('v2/'), next, { reuse: [newFolders(), moved] });
  expect(outcome).toMatchObject({ summary: { downloadedBytes: 50 } });
  expect(statSync(join(next.folder, 'renamed')).ino).toBe(statSync(join(moved.folder, 'a/large')).ino);
  expect(readFiles(next.folder)).toEqual({ renamed: FILES['a/large'], 'a/small': bytes(50, 'new') });
  expect(readFiles(moved.folder)).toEqual(FILES);
});

test('a file that has very many names is given no more, so that its views can still link it', async () => {
  const [{ folders: old, listing }, next] = [await withFiles(), newFolders()];
  await runFetch(listing, old);
  for (let name = 0; name < 1000; name++) linkSync(join(old.folder, 'a/small'), join(old.stateFolder, String(name)));
  expect(await runFetch(listing, next, { reuse: [old] })).toMatchObject({ summary: { downloadedBytes: 50 } });
  expect(readFiles(next.folder)).toEqual(FILES);
});

test.for([
  ['overwritten', (path) => writeFileSync(path, bytes(5000, 'other'))],
  ['made private', (path) => chmodSync(path, 0o600)],
  ['removed', (path) => rmSync(path)],
  ['swapped for a link', (path) => (rmSync(path), symlinkSync('small', path))],
])('a file that a pod has %s is fetched anew', async ([, change]) => {
  const [{ folders: old, listing }, next] = [await withFiles(), newFolders()];
  await runFetch(listing, old);
  change(join(old.folder, 'a/large'));
  for (const [folders, reuse] of [
    [next, [old]],
    [old, []],
  ]) {
    expect(await runFetch(listing, folders, { reuse })).toMatchObject({ summary: { downloadedBytes: 5000 } });
    expect(readFiles(folders.folder)).toEqual(FILES);
  }
});

test('a full disk is an error that names the file, and the fetch resumes once there is room', async () => {
  const { folders, listing } = await withFiles();
  const handle = await open(import.meta.filename);
  const prototype = Object.getPrototypeOf(handle);
  await handle.close();
  const { writev } = prototype;
  const full = Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  const spy = vi.spyOn(prototype, 'writev').mockImplementation(function (chunks, position) {
    if (position >= 4500) return Promise.reject(full);
    return writev.call(this, [Buffer.concat(chunks).subarray(0, 4500 - position)], position);
  });
  onTestFinished(() => spy.mockRestore());
  expect(await runFetch(listing, folders)).toEqual({
    kind: 'disk-full',
    message: 'the disk is full; raise the root volume size (a/large: ENOSPC: no space left on device, write)',
  });
  spy.mockRestore();
  expect((await runFetch(listing, folders)).summary.downloadedBytes).toBeLessThanOrEqual(1050);
  expect(readFiles(folders.folder)).toEqual(FILES);
});

test('a flush that fails is an error, even if a later one would not, and vouches for nothing', async () => {
  const { folders, listing } = await withFiles();
  const run = vi.fn().mockResolvedValue('').mockRejectedValueOnce(new Error('sync: Input/output error'));
  const outcome = await runFetch(listing, folders, { host: new Host(run) });
  expect(outcome).toEqual({ kind: 'transient', message: 'sync: Input/output error' });
  expect(await runFetch(listing, folders)).toMatchObject({ summary: { downloadedBytes: 5050 } });
});
