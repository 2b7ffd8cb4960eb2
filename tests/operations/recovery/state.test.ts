import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EC2Client } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingClient } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2Client } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAMClient } from '@aws-sdk/client-iam';
import { STSClient } from '@aws-sdk/client-sts';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test } from 'vitest';
import { validateConfigBase } from '../../../src/operations/config-base-owner.js';
import { resolveStoredConfigBase } from '../../../src/operations/config-base.js';
import { connect } from '../../../src/operations/connect.js';
import { planDeletion } from '../../../src/operations/delete/delete.js';
import { withLock } from '../../../src/operations/lock.js';
import { openCluster } from '../../../src/operations/options.js';
import { rejectStaleStore } from '../../../src/operations/recovery/refusals.js';
import { restoreState } from '../../../src/operations/recovery/restore-state.js';
import { secret } from '../../../src/aws/s3/secret.js';
import { DOCKER_SECRET } from '../../../src/state/docker-secret.js';
import { HUB_TOKEN, readSecret, writeSecret } from '../../../src/state/secrets.js';
import { recordRevision } from '../../../src/state/revisions.js';
import { fakeS3 } from '../../aws/fake-s3.js';
import { cluster } from '../../manifests.js';
import { scratch } from '../../scratch.js';

const name = 'c.io';
const from = `s3://base/${name}`;
const COPY = `base/${name}/state/copy.json`;
const applied = {
  ...{ kwarmVersion: '0.1.0', account: '111111111111', region: 'us-east-1', configBase: from, members: ['a'] },
  ...{
    podCIDR: '100.96.0.0/11',
    serviceCIDR: '100.64.0.0/13',
    dnsDomain: 'cluster.local',
    kubernetesVersion: '1.34.1',
  },
};
const pair = { certificate: 'certificate', privateKey: 'key' };
const keys = { formatVersion: 1, kubernetes: pair, etcd: pair, frontProxy: pair };
const AUTHORITIES = JSON.stringify({ ...keys, serviceAccount: { publicKey: 'public', privateKey: 'key' } });

const open = (state) => openCluster({ state, name });
const restore = (state, confirmed = true) => restoreState({ state, from }, confirmed);

/** What a writer does: changes the record under the lock, with a field that this release does not know. */
const write = (state, later, more = async () => {}) =>
  withLock({ state, name }, 'update cluster', async (options) => {
    const own = await openCluster(options);
    await own.update((record) => ({ ...record, later }));
    await more(own);
  });

async function readFiles(state) {
  const { store } = await open(state);
  const paths = (await store.keys(name)).filter((key) => !/\/(state\/|kwarm-owner)/.test(key));
  const files = Object.fromEntries(await Promise.all(paths.map(async (key) => [key, (await store.read(key)).text])));
  const { copyVersions, ...record } = JSON.parse(files[`${name}/kwarm.json`]);
  return { ...files, [`${name}/kwarm.json`]: record };
}

/** A cluster as 0.1.0 left it, with no copy, in an account that holds nothing else. */
async function appliedCluster(location = 's3://first') {
  const world = fakeS3();
  const others = [AutoScalingClient, EC2Client, IAMClient, ElasticLoadBalancingClient, ElasticLoadBalancingV2Client];
  const mocks = [STSClient, ...others].map((client) => mockClient(client));
  for (const mock of mocks) mock.resolves({ Account: applied.account });
  onTestFinished(() => mocks.forEach((mock) => mock.restore()));
  const state = await open(location);
  await state.create([{ kind: 'Cluster' }]);
  const { id, manifests } = await state.update((record) => ({ ...record, applied }));
  await state.store.write(state.key('pki/authorities.json'), AUTHORITIES);
  await writeSecret(state, DOCKER_SECRET, { formatVersion: 1, auths: { 'example.com': { auth: 'YTpi' } } }, false);
  await recordRevision(state, { appliedAt: 'then', kwarmVersion: '0.1.0', manifests });
  world.objects.set(`base/${name}/kwarm-owner.json`, JSON.stringify({ id }));
  const { cloud } = await connect(state, { id }, applied);
  return Object.assign(world, { first: location, state, cloud });
}

test.each(['a folder', 's3://first', 's3://base'])('every file of a store in %s comes back whole', async (place) => {
  const { first } = await appliedCluster(place === 'a folder' ? scratch() : place);
  await write(first, 1, (own) => own.store.write(own.key('revisions/2.json'), '{"pins":"later"}'));
  const second = scratch();
  expect((await restore(second, false)).files).toHaveLength(5);
  await expect((await open(second)).read()).rejects.toThrow('kwarm restore state --from CONFIG_BASE');
  await restore(second);
  expect(await readFiles(second)).toEqual(await readFiles(first));
  const restored = await open(second);
  expect(resolveStoredConfigBase(cluster({}, name), restored, await restored.read())).toBe(from);
});

test('the state of groups on EKS, which has no authorities, comes back with its kind', async () => {
  const { first, state } = await appliedCluster();
  const { kwarmVersion, account, region, configBase } = applied;
  const onEks = { kind: 'eks', kwarmVersion, account, region, configBase, eksName: 'prod' };
  await state.store.remove(state.key('pki/authorities.json'));
  await state.update((record) => ({ ...record, applied: onEks }));
  await write(first, 1);
  await restore('s3://second');
  expect((await (await open('s3://second')).read()).applied).toEqual(onEks);
  expect(await readFiles('s3://second')).toEqual(await readFiles(first));
});

test('a store that is its own configBase, and has lost its record, names the address and is repaired in place', async () => {
  const { first, objects } = await appliedCluster('s3://base');
  await expect(restore('s3://second')).rejects.toThrow('pass --state s3://base.');
  await write(first, 1);
  const before = await readFiles(first);
  objects.delete(`base/${name}/kwarm.json`);
  await expect(openCluster({ state: first })).rejects.toThrow(`kwarm restore state --from ${from}\``);
  await restore(first);
  expect(await readFiles(first)).toEqual(before);
});

test.each(['s3://first', 's3://base'])('%s and another store never write at once', async (place) => {
  const { first } = await appliedCluster(place);
  await write(first, 1);
  await restore('s3://second');
  const isRefused = (state) => () => expect(write(state, 1)).rejects.toMatchObject({ code: 'locked' });
  await write(first, 1, isRefused('s3://second'));
  await write('s3://second', 1, isRefused(first));
});

test('a store that is behind neither plans nor writes, and a restore saves the edits that it displaces', async () => {
  const { first, state, cloud } = await appliedCluster();
  await write(first, 1);
  await restore('s3://second');
  await write('s3://second', 2);
  await state.update((record) => ({ ...record, manifests: [{ kind: 'Edited' }] }));
  await writeSecret(
    state,
    DOCKER_SECRET,
    { formatVersion: 1, auths: { 'edited.example.com': { auth: 'YTpi' } } },
    true,
  );
  const remedy = `is behind: .*kwarm restore state --from ${from} --state ${first} --yes`;
  await expect(write(first, 3)).rejects.toThrow(new RegExp(remedy));
  await expect(rejectStaleStore(state, cloud)).rejects.toThrow('is behind');

  expect((await restore(first)).notices.join()).toContain(`${first}/${name}/superseded/1/manifests.yaml`);
  expect(await readFiles(first)).toEqual({
    ...(await readFiles('s3://second')),
    [`${name}/superseded/1/manifests.yaml`]: 'kind: Edited\n',
    [`${name}/superseded/1/dockerconfig.json`]: expect.stringContaining('edited.example.com'),
  });
  await write(first, 3);
});

test('a store that is newer than the copy only regains the files that it has lost', async () => {
  const { first, state, objects } = await appliedCluster();
  await write(first, 1);
  objects.delete(`first/${name}/pki/authorities.json`);
  await write(first, 2);
  await state.update((record) => ({ ...record, manifests: [{ kind: 'Edited' }] }));
  expect((await restore(first)).files).toEqual([{ path: 'pki/authorities.json', action: 'create' }]);
  expect((await state.read()).manifests).toEqual([{ kind: 'Edited' }]);
});

test("another cluster's state, kOps's or a damaged one is refused before any write", async () => {
  const world = await appliedCluster();
  await write(world.first, 1);
  const other = await open('s3://other');
  await other.create([]);
  const { cloud } = await connect(other, await other.update((record) => ({ ...record, applied })), applied);
  world.objects.set(`kops/${name}/config`, 'kind: Cluster').set(`damaged/${name}/kwarm.json`, '{');
  world.beforeWrite = (path) => expect.unreachable(path);

  await expect(validateConfigBase(cloud, other)).rejects.toThrow(`kwarm restore state --from ${from} `);
  await expect(restore('s3://other')).rejects.toThrow(`holds another cluster named ${name}`);
  await expect(restore('s3://kops')).rejects.toThrow('holds the state of a kOps cluster');
  await expect(restore('s3://damaged')).rejects.toThrow('is damaged');
  await expect(restoreState({ state: 's3://new', from, name: 'd.io' }, true)).rejects.toThrow('not of d.io');
  await expect(restoreState({ state: 's3://new', from: 's3://base' }, true)).rejects.toThrow(`mean --from ${from}?`);
  await expect(restoreState({ state: 's3://new', from: 'base' }, true)).rejects.toThrow('--from takes');
});

/** Runs `work` until it finishes, stopping it at its first write, then at its second, and so on. Locks are spared. */
async function stopAtEveryWrite(world, work, afterStop) {
  const start = new Map(world.objects);
  for (let allowed = 0; ; allowed++) {
    world.objects.clear();
    for (const [key, text] of start) world.objects.set(key, text);
    let writes = 0;
    world.beforeWrite = (path) => {
      if (!path.endsWith('lock.json') && writes++ >= allowed) throw new Error('killed');
    };
    const error = await work().then(
      () => undefined,
      (cause) => cause,
    );
    world.beforeWrite = () => undefined;
    if (!error) return allowed;
    expect(error.message).toContain('killed');
    await afterStop();
  }
}

test('wherever a writer is killed, its store is not behind, and the next run completes the copy', async () => {
  const world = await appliedCluster();
  const { first, state, cloud } = world;
  const revision = { appliedAt: 'now', kwarmVersion: '0.2.0', manifests: [] };
  const work = () => write(first, 1, (own) => recordRevision(own, revision));
  const writes = await stopAtEveryWrite(world, work, async () => {
    await rejectStaleStore(state, cloud);
    await write(first, 2);
    await restore('s3://second');
    expect(await readFiles('s3://second')).toEqual(await readFiles(first));
  });
  expect(writes).toBeGreaterThan(6);
});

test('a restore that is killed leaves no store that looks whole', async () => {
  const world = await appliedCluster();
  await write(world.first, 1);
  const writes = await stopAtEveryWrite(
    world,
    () => restore('s3://second'),
    async () => expect(await (await open('s3://second')).find()).toBeUndefined(),
  );
  expect(writes).toBe(4);
});

test("a deletion removes the copy last, so a store lost on the way can finish it, and spares others' objects", async () => {
  const world = await appliedCluster();
  await write(world.first, 1);
  const theirs = `base/${name}/state/terraform.tfstate`;
  world.objects.set(theirs, '{}').set(`base/${name}/nodeup/bundles/agent`, '');
  const remove = (state) =>
    withLock({ state, name, readLag: 0 }, 'delete cluster', async (held) =>
      (await planDeletion(held)).apply(held.lock),
    );
  const left = () => [...world.objects.keys()].filter((key) => key.startsWith('base/'));
  await stopAtEveryWrite(
    world,
    () => remove(world.first),
    async () => {
      if (world.objects.has(COPY)) await restore('s3://second').then(() => remove('s3://second'));
      expect(left()).toEqual([theirs]);
    },
  );
  expect([...world.objects.keys()]).toEqual([theirs]);
});

test("the Hub's token is published as it is stored, shows in no field, and comes back with the state", async () => {
  const { first, state, cloud, objects } = await appliedCluster();
  await writeSecret(state, HUB_TOKEN, 'hf_first', false);
  await secret.create('huggingface', { UpToDate: true }, cloud);
  expect(objects.get(`base/${name}/secrets/huggingface-token`)).toBe('hf_first');
  await writeSecret(state, HUB_TOKEN, 'hf_second', true);
  expect(await secret.list(cloud)).toEqual([
    { name: 'huggingface', fields: { UpToDate: false }, outputs: { id: 'secrets/huggingface-token' } },
  ]);
  await write(first, 1);
  await restore('s3://second');
  expect(await readSecret(await open('s3://second'), HUB_TOKEN)).toBe('hf_second');
});
