import { PutObjectCommand } from '@aws-sdk/client-s3';
import { expect, test, vi } from 'vitest';
import { apply, plan } from '../../../src/library/index.js';
import { ClusterState } from '../../../src/state/cluster-state.js';
import { openStore } from '../../../src/state/open-store.js';
import { HUB_TOKEN, writeSecret } from '../../../src/state/secrets.js';
import { awsError, listInputs } from '../../aws/mock-cloud.js';
import { group } from '../../manifests.js';
import { scratch } from '../../scratch.js';
import { fakeCommit, fakeSources } from '../artifacts/sources.js';
import { account, MACHINE, mirroredManifests } from './account.js';

const state = 's3://state';

async function store(name, spec = {}) {
  const stored = new ClusterState(await openStore(state), name);
  await stored.create(await mirroredManifests(name, spec));
  return stored;
}

test('a plan keeps the hashes that it looked up, and does without where it may not write', async () => {
  const { s3 } = account();
  const [writable] = [await store('a.example.com'), await store('b.example.com')];
  await plan({ state, name: 'a.example.com' });
  expect((await writable.read()).checksums).not.toEqual({});

  s3.on(PutObjectCommand).rejects(awsError('AccessDenied'));
  const onEvent = vi.fn();
  expect((await plan({ state, name: 'b.example.com', onEvent })).changes).not.toEqual([]);
  expect(onEvent.mock.lastCall[0].message).toContain('not kept until an apply: AccessDenied');
});

test("a first apply that meets a kOps cluster's configBase writes nothing, not even the lock", async () => {
  const { s3, objects } = account();
  await store('a.example.com', { configBase: 's3://state/theirs' });
  objects.set('theirs/config', 'kind: Cluster');
  s3.resetHistory();
  await expect(apply({ state, name: 'a.example.com' })).rejects.toThrow('holds the state of a kOps cluster');
  expect(listInputs(s3, PutObjectCommand)).toEqual([]);
});

test('two clusters are planned at once, each under its own lock, and only true approves', async () => {
  const { objects } = account();
  const names = ['a.example.com', 'b.example.com'];
  for (const name of names) await store(name);
  const before = [...objects.keys()];
  let bothLocked = false;
  const approve = async () => {
    await vi.waitUntil(() => (bothLocked ||= names.every((name) => objects.has(`${name}/lock.json`))), 20_000);
    return 'no';
  };
  const results = await Promise.all(names.map((name) => apply({ state, name, approve })));
  expect(results.map(({ applied, changes }) => [applied, changes.find(({ kind }) => kind === 'VPC').name])).toEqual(
    names.map((name) => [false, name]),
  );
  expect([...objects.keys()]).toEqual(before);
});

test("an error of approve's own reaches the program as it is, and the lock is released", async () => {
  const { objects } = account();
  await store('a.example.com');
  const error = new Error('mine');
  await expect(apply({ state, name: 'a.example.com', approve: () => Promise.reject(error) })).rejects.toBe(error);
  expect([...objects.keys()]).toEqual(['a.example.com/kwarm.json']);
});

test('an abort while approve is deciding rejects with its reason, and the lock is released', async () => {
  const { objects } = account();
  await store('a.example.com');
  const stop = new AbortController();
  const approve = () => new Promise(() => setImmediate(() => stop.abort('enough')));
  await expect(apply({ state, name: 'a.example.com', approve, signal: stop.signal })).rejects.toBe('enough');
  expect([...objects.keys()]).toEqual(['a.example.com/kwarm.json']);
});

test("a plan resolves a gated model at HF_ENDPOINT with the cluster's token, and holds no trace of the token", async () => {
  account();
  const { hub } = await fakeSources();
  hub.gate = 'hf_secret';
  vi.stubEnv('HF_ENDPOINT', hub.url);
  const options = { state: scratch(), name: 'a.example.com', skipChecks: true };
  const stored = new ClusterState(await openStore(options.state), options.name);
  const warmPool = { artifacts: [{ source: 'hf://org/model', path: '/models/hub' }] };
  await stored.create([...(await mirroredManifests(options.name)), group({ ...MACHINE, warmPool })]);
  await writeSecret(stored, HUB_TOKEN, hub.gate, false);

  const result = await plan(options);
  const find = (kind) => result.changes.find((change) => change.kind === kind);
  expect(find('WarmPoolContent').fields.Contents).toContain(`commit: ${fakeCommit('a')}`);
  expect(JSON.parse(find('ArtifactListing').fields.Contents).files).toMatchObject([{ name: 'config.json' }]);
  expect(find('Secret').name).toBe('huggingface');
  expect(JSON.stringify(result)).not.toContain(hub.gate);
});
