import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { GetObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { describe, expect, test } from 'vitest';
import { ensureAuthorities } from '../../src/state/authorities.js';
import { ClusterState } from '../../src/state/cluster-state.js';
import { createFolderStore } from '../../src/state/folder-store.js';
import { createS3Store } from '../../src/state/s3-store.js';
import { resolveStateLocation } from '../../src/state/store.js';
import { awsError, listInputs, mockCloud } from '../aws/mock-cloud.js';
import { scratch } from '../scratch.js';

async function created() {
  const folder = scratch();
  const state = new ClusterState(createFolderStore(folder), 'c.io');
  await state.create([]);
  return { state, file: join(folder, 'c.io', 'kwarm.json') };
}

test('a state store is S3, a file URL or a path', () => {
  expect(['s3://b/p/', 'file:///a/b', '/a/b/'].map(resolveStateLocation)).toEqual(['s3://b/p', '/a/b', '/a/b']);
  expect(resolveStateLocation('~/state')).toBe(join(homedir(), 'state'));
  for (const wrong of ['gs://b', 's3:/b']) expect(() => resolveStateLocation(wrong)).toThrow('cannot be a state store');
});

describe('in a folder', () => {
  test('a write succeeds only on the version that the writer saw', async () => {
    const store = createFolderStore(scratch());
    const first = await store.write('a/b', 'one');
    expect(await store.write('a/b', 'again')).toBeUndefined();
    expect(await store.write('a/b', 'two', first)).toBeDefined();
    expect(await store.write('a/b', 'three', first)).toBeUndefined();
    expect((await store.read('a/b')).text).toBe('two');
  });

  test('of many that create one key at once, one succeeds, despite the lock file of a writer that was killed', async () => {
    const folder = scratch();
    writeFileSync(join(folder, '.writing-killed'), '');
    utimesSync(join(folder, '.writing-killed'), 0, 0);
    const writes = Array.from({ length: 20 }, (_, index) => createFolderStore(folder).write('key', String(index)));
    expect((await Promise.all(writes)).filter(Boolean)).toHaveLength(1);
    expect(readdirSync(folder)).toEqual(['key']);
  });

  test('changes made at once are all kept', async () => {
    const { state } = await created();
    const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
    await Promise.all(
      keys.map((key) => state.update((record) => ({ ...record, checksums: { ...record.checksums, [key]: '' } }))),
    );
    expect(Object.keys((await state.read()).checksums).sort()).toEqual(keys);
  });

  test('two that race to make the authorities get the same ones, which only the owner can read', async () => {
    const { state } = await created();
    const [first, second] = await Promise.all([ensureAuthorities(state), ensureAuthorities(state)]);
    expect(first).toEqual(second);
    expect(statSync(join(state.store.location, 'c.io/pki/authorities.json')).mode & 0o077).toBe(0);
  });

  test.each([
    ['{"formatVersion": 2}', 'Upgrade kwarm'],
    ['{"formatVersion": 1', 'is damaged'],
    ['{"formatVersion": 1}', 'is damaged'],
  ])('the record %s is reported and left as it is', async (text, message) => {
    const { state, file } = await created();
    writeFileSync(file, text);
    await expect(state.update((record) => record)).rejects.toThrow(message);
    await expect(state.create([])).rejects.toThrow('already exists');
    expect(readFileSync(file, 'utf8')).toBe(text);
  });

  test("a kOps cluster's folder is refused", async () => {
    const store = createFolderStore(scratch());
    await store.write('c.io/config', 'kind: Cluster');
    await expect(new ClusterState(store, 'c.io').create([])).rejects.toThrow('side by side');
    expect(await store.keys('c.io')).toEqual(['c.io/config']);
  });

  test("a file that the system adds, such as Finder's, is no key", async () => {
    const { state } = await created();
    writeFileSync(join(state.store.location, 'c.io/.DS_Store'), '');
    expect(await state.store.keys('c.io')).toEqual(['c.io/kwarm.json']);
  });

  test('a name cannot lead out of the store', () => {
    expect(() => new ClusterState(createFolderStore('/none'), '../c.io')).toThrow('not a cluster name');
  });
});

describe('in S3', () => {
  const holding = (text) => ({ ETag: 'now', Body: { transformToString: async () => text } });

  test('every write carries a condition, and a race is tried again', async () => {
    const { cloud, s3 } = mockCloud();
    s3.on(PutObjectCommand).rejectsOnce(awsError('ConditionalRequestConflict')).resolves({ ETag: 'new' });
    const store = createS3Store(cloud.configBase);
    await store.write('a', 'one', await store.write('a', 'zero'));
    expect(listInputs(s3, PutObjectCommand)).toMatchObject([
      { IfNoneMatch: '*' },
      { IfNoneMatch: '*' },
      { IfMatch: 'new' },
    ]);
  });

  test("a failed condition is a conflict, unless the object is the writer's own", async () => {
    const { cloud, s3 } = mockCloud();
    s3.on(PutObjectCommand).rejects(awsError('PreconditionFailed'));
    s3.on(GetObjectCommand).resolves(holding('theirs'));
    const store = createS3Store(cloud.configBase);
    expect({ different: await store.write('a', 'mine'), identical: await store.write('a', 'theirs') }).toEqual({
      different: undefined,
      identical: 'now',
    });
  });
});
