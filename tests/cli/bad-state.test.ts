import { mkdirSync, openSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { AUTHORITIES_KEY } from '../../src/api/names.js';
import { planDeletion } from '../../src/operations/delete/delete.js';
import { withLock } from '../../src/operations/lock.js';
import { planUpdate } from '../../src/operations/update/update.js';
import { ensureAuthorities, readAuthorities } from '../../src/state/authorities.js';
import { ClusterState } from '../../src/state/cluster-state.js';
import { DOCKER_SECRET } from '../../src/state/docker-secret.js';
import { writeSecret } from '../../src/state/secrets.js';
import { createFolderStore } from '../../src/state/folder-store.js';
import { manifests } from '../manifests.js';
import { scratch } from '../scratch.js';
import { cli, EXAMPLE } from './kwarm.js';

const name = 'test.example.com';
const update = (options) => withLock(options, 'update cluster', planUpdate);
const remove = (options) =>
  withLock(options, 'delete cluster', async (held) => (await planDeletion(held)).apply(held.lock));
const edit = (_options, state) => state.update((record) => ({ ...record, manifests: [] }));
const storeSecret = (_options, state) => writeSecret(state, DOCKER_SECRET, { formatVersion: 1, auths: {} }, true);

const WRITERS = {
  'kwarm.json': [update, remove, edit],
  'secrets/dockerconfig.json': [storeSecret],
  'kept/1.json': [remove],
};
const FAULTS = [
  ['', 'is damaged'],
  ['{"formatVersion":1,"id":', 'is damaged'],
  ['[]', 'is damaged'],
  ['{"formatVersion":2}', 'has format 2, and this kwarm reads up to 1. Upgrade kwarm.'],
];

test.for(Object.keys(WRITERS))('a %s that is damaged or newer is reported by its path, and kept', async (key) => {
  const options = { state: scratch(), name };
  const state = new ClusterState(createFolderStore(options.state), name);
  await state.create(manifests());
  const path = join(options.state, name, key);
  mkdirSync(dirname(path), { recursive: true });
  for (const [text, message] of FAULTS) {
    writeFileSync(path, text);
    for (const write of WRITERS[key]) await expect(write(options, state)).rejects.toThrow(`${path} ${message}`);
    expect(readFileSync(path, 'utf8')).toBe(text);
  }
});

test.for(['kubernetes', 'etcd', 'frontProxy', 'serviceAccount'])('a damaged %s key names its file', async (pair) => {
  const state = new ClusterState(createFolderStore(scratch()), name);
  const good = await ensureAuthorities(state);
  expect(await readAuthorities(state)).toEqual(good);
  const path = join(state.store.location, name, AUTHORITIES_KEY);
  const anothers = good[pair === 'etcd' ? 'kubernetes' : 'etcd'].privateKey;
  for (const privateKey of [good[pair].privateKey.slice(0, 900), anothers]) {
    writeFileSync(path, JSON.stringify({ ...good, [pair]: { ...good[pair], privateKey } }));
    await expect(readAuthorities(state)).rejects.toThrow(`${path} is damaged: its ${pair} key`);
  }
});

// Linux's /dev/full answers every write as a full disk does.
test('a full disk names the file, which stays as it was', async () => {
  const store = createFolderStore(scratch());
  const version = await store.write('a/kwarm.json', 'old');
  const path = join(store.location, 'a/kwarm.json');
  symlinkSync('/dev/full', `${path}.draft`);
  await expect(store.write('a/kwarm.json', 'new', version)).rejects.toThrow(
    `${path} cannot be written: its disk is full`,
  );
  expect(readFileSync(path, 'utf8')).toBe('old');
});

test('a result that a full disk refuses is one error, and a failure', async () => {
  const args = ['bin/kwarm.js', 'preview', '-f', EXAMPLE.before, '-o', 'json'];
  const { stderr, exitCode } = await execa(process.execPath, args, {
    stdout: openSync('/dev/full', 'w'),
    reject: false,
  });
  expect(stderr.match(/^.*Error.*$/gm)).toEqual([expect.stringMatching(/Standard output cannot be written: ENOSPC/)]);
  expect(exitCode).toBe(1);
});

test('without credentials, an update says so in one line', async () => {
  const { kwarm, home } = cli();
  await new ClusterState(createFolderStore(home), name).create(manifests());
  const env = { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '', KWARM_STATE_STORE: home, FORCE_COLOR: undefined };
  const { stderr, exitCode } = await kwarm('update cluster --yes', { env });
  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringMatching(/^Error: No AWS credentials were found.*$/),
  });
});
