import { statSync } from 'node:fs';
import { S3Client } from '@aws-sdk/client-s3';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { findKeys, formatKeyName, listMissingKeys, toKeyTable } from '../../../../src/api/formats/encryption-config.js';
import { changeState, getNextStep, listNeededKeys } from '../../../../src/api/formats/encryption-state.js';
import { readEncryptionConfig } from '../../../../src/api/reading/encryption-config.js';
import { S3Folder } from '../../../../src/clients/aws/s3-folder.js';
import { readEncryption, readSnapshotKeys, updateEncryption } from '../../../../src/content/encryption.js';
import { KubeError } from '../../../../src/kube/client.js';
import { EncryptionFollower, requireSnapshotKeys } from '../../../../src/nodeup/kubeadm/control-plane/encryption.js';
import { ENCRYPTION } from '../../../../src/nodeup/kubeadm/control-plane/paths.js';
import { createSnapshotScheduler } from '../../../../src/nodeup/kubeadm/control-plane/snapshots.js';
import { fakeS3 } from '../../../aws/fake-s3.js';
import { encryptionFile } from '../../../encryption-keys.js';
import { fakeControlPlaneNode } from './fake-control-plane-node.js';

// The real one needs containerd.
vi.mock('../../../../src/nodeup/kubeadm/control-plane/static-pods.js', () => ({
  stopApiServer: (_node, changeFiles) => changeFiles(),
}));

const NAMES = ['a', 'b', 'c'];
const PATHS = {
  '/api/v1/namespaces/default/secrets/s': 'secrets',
  '/api/v1/namespaces/other/secrets/t': 'secrets',
  '/api/v1/namespaces/default/configmaps/m': 'configmaps',
  '/apis/example.com/v1/widgets/w': 'widgets.example.com',
};
const stored = (name) => ({ name, verbs: ['list', 'patch'] });
const DISCOVERY = {
  '/apis': { groups: ['example.com', 'down.io'].map((name) => ({ name, versions: [{ version: 'v1' }] })) },
  // A request for that group fails.
  '/apis/apiregistration.k8s.io/v1/apiservices': {
    items: [
      { metadata: { name: 'v1.example.com' }, spec: {} },
      { metadata: { name: 'v1.down.io' }, spec: { service: { name: 'gone' } } },
    ],
  },
  '/api/v1': { resources: [stored('secrets'), stored('configmaps'), { name: 'bindings', verbs: ['create'] }] },
  '/apis/example.com/v1': { resources: [stored('widgets')] },
};

/** A list has one object a page. */
function answerRaw(url) {
  if (DISCOVERY[url]) return DISCOVERY[url];
  const { pathname, searchParams } = new URL(url, 'https://api');
  const all = Object.keys(PATHS).filter((path) => path.split('/').at(-2) === pathname.split('/').at(-1));
  const index = Number(searchParams.get('continue'));
  const metadata = { name: all[index].split('/').at(-1), namespace: /namespaces\/(\w+)/.exec(all[index])?.[1] };
  return { items: [{ metadata }], metadata: { continue: all[index + 1] && String(index + 1) } };
}

/** Three members that run without encryption, and etcd's objects, each with the id of the key that it is stored with. */
async function controlPlane(s3 = fakeS3()) {
  s3.objects.clear();
  const configBase = new S3Folder(new S3Client({ region: 'us-east-1' }), 's3://base/c');
  const data = new Map(Object.keys(PATHS).map((path) => [path, 'identity']));
  const guarded = new Set();
  const members = {};
  for (const name of NAMES) {
    const base = await fakeControlPlaneNode();
    const member = { keys: {}, isServing: true };
    member.write = (path) => data.set(path, findKeys(member.keys, PATHS[path])[0]);
    const patch = async (path) => {
      if (guarded.has(path)) throw new KubeError(400, 'the webhook says no');
      member.write(path);
    };
    base.run.mockImplementation(async (_program, args) => JSON.stringify(answerRaw(args.at(-1))));
    member.node = { ...base, name, configBase, kube: { patch }, settings: { ...base.settings, encryptsData: true } };
    members[name] = member;
  }
  const replace = (name) =>
    Object.assign(members[name], { follower: new EncryptionFollower(members[name].node), isServing: false });
  /** One round of a member's agent, in which a stopped API server starts, or a running one may be stopped. */
  async function step(name) {
    const member = members[name];
    const { follower, node, isServing } = member;
    await follower?.sync(isServing, () => (member.isServing = false));
    if (!isServing) {
      member.keys = toKeyTable(readEncryptionConfig({ name, text: await node.host.read(ENCRYPTION) }));
      member.isServing = true;
    } else if (member.isServing) await follower?.rewriteIfDue();
  }
  return {
    configBase,
    data,
    guarded,
    members,
    replace,
    step,
    state: async () => (await readEncryption(configBase)).state,
    /** As an update does, which refuses to drop a key that is needed. */
    publish: (table) =>
      updateEncryption(configBase, (state = { inUse: {}, members: {} }) => {
        const config = encryptionFile(table);
        return listMissingKeys(listNeededKeys(state), toKeyTable(config)).length > 0
          ? undefined
          : changeState(state, { config });
      }),
    async settle(afterEach = () => {}) {
      for (let round = 0; round < 20; round++) for (const name of NAMES) await step(name).then(afterEach);
    },
    listKeys: () => [...data.values()].map(formatKeyName),
    listUnreadable: () =>
      Object.entries(members).flatMap(([name, { keys, isServing }]) =>
        [...data]
          .filter(([path, id]) => isServing && !findKeys(keys, PATHS[path]).includes(id))
          .map(([path]) => `${name} ${path}`),
      ),
  };
}

async function encryptedPlane(table = { secrets: 'one' }) {
  const plane = await controlPlane();
  await plane.publish(table);
  NAMES.forEach(plane.replace);
  await plane.settle();
  return plane;
}

test('nothing is encrypted until the last member has been replaced, and then the existing Secrets are', async () => {
  const plane = await controlPlane();
  await plane.publish({ secrets: 'one' });
  for (const name of NAMES) {
    for (const member of Object.values(plane.members)) member.write(Object.keys(PATHS)[0]);
    expect(plane.listKeys()).toEqual(Array(4).fill('identity'));
    plane.replace(name);
    await plane.settle();
  }
  expect(plane.listKeys()).toEqual(['aescbc/one', 'aescbc/one', 'identity', 'identity']);
  expect(statSync(plane.members.a.node.host.path(ENCRYPTION)).mode & 0o077).toBe(0);
});

test('a rotation stops one API server at a time, and frees the old key although an aggregated API is down', async () => {
  const plane = await encryptedPlane();
  await plane.publish({ events: 'identity', '*.*': 'two one' });
  await plane.settle(() =>
    expect(Object.values(plane.members).filter((each) => !each.isServing).length).toBeLessThan(2),
  );
  expect(plane.listKeys()).toEqual(Array(4).fill('aescbc/two'));
  expect(listMissingKeys(listNeededKeys(await plane.state()), toKeyTable(encryptionFile({ '*.*': 'two' })))).toEqual(
    [],
  );
});

test('an object that cannot be rewritten keeps its key in use, and holds up no other', async () => {
  const plane = await encryptedPlane();
  plane.guarded.add(Object.keys(PATHS)[0]);
  await plane.publish({ secrets: 'two one' });
  await expect(plane.settle()).rejects.toThrow('1 were refused, such as: the webhook says no');
  expect(plane.listKeys().slice(0, 2)).toEqual(['aescbc/one', 'aescbc/two']);
  expect(getNextStep(await plane.state(), NAMES)).toEqual({ kind: 'rewrite', resources: ['secrets'] });
});

test('a snapshot records its keys, and a restore puts them back in use or fails before it stops anything', async () => {
  const plane = await encryptedPlane();
  const { node } = plane.members.a;
  node.store.saveSnapshot.mockImplementation(async (_name, content) => {
    for await (const chunk of content) expect(chunk).toBe('data');
  });
  await createSnapshotScheduler({ ...node, connectEtcd: () => ({ isLeader: () => true, snapshot: () => ['data'] }) })();
  const [snapshot] = node.store.saveSnapshot.mock.lastCall;
  expect(await readSnapshotKeys(plane.configBase, snapshot)).toEqual(toKeyTable(encryptionFile({ secrets: 'one' })));

  await plane.publish({ secrets: 'two one' });
  await plane.settle();
  await requireSnapshotKeys(node, snapshot);
  expect((await plane.state()).inUse.secrets.map(formatKeyName)).toEqual(['aescbc/two', 'aescbc/one']);
  await plane.settle();
  await plane.publish({ secrets: 'two' });
  await expect(requireSnapshotKeys(node, snapshot)).rejects.toThrow('lacks: aescbc/one for secrets');
  await expect(requireSnapshotKeys({ ...node, settings: {} }, snapshot)).rejects.toThrow('lacks');
});

test('in any order of changes, replacements and writes, every running member can read every object', async () => {
  const s3 = fakeS3();
  const keys = fc.shuffledSubarray(['one', 'two', 'identity'], { minLength: 1 }).map((names) => names.join(' '));
  const table = fc.record({ secrets: keys, '*.example.com': keys, '*.*': keys }, { requiredKeys: ['secrets'] });
  const member = fc.constantFrom(...NAMES);
  const action = fc.oneof(
    { weight: 30, arbitrary: fc.tuple(fc.constant('step'), member) },
    { weight: 2, arbitrary: fc.tuple(fc.constant('replace'), member) },
    { weight: 1, arbitrary: fc.tuple(fc.constant('publish'), table) },
  );
  const property = fc.asyncProperty(
    table,
    fc.array(action, { minLength: 150, maxLength: 200 }),
    async (first, actions) => {
      const plane = await controlPlane(s3);
      await plane.publish(first);
      for (const [index, [verb, argument]] of actions.entries()) {
        await plane[verb](argument);
        const writer = plane.members[NAMES[index % 3]];
        if (writer.isServing) writer.write(Object.keys(PATHS)[index % 4]);
        expect(plane.listUnreadable()).toEqual([]);
      }
      NAMES.forEach(plane.replace);
      await plane.settle();
      const wanted = toKeyTable((await plane.state()).config);
      expect([...plane.data.values()]).toEqual(Object.values(PATHS).map((resource) => findKeys(wanted, resource)[0]));
    },
  );
  await fc.assert(property, { seed: 19, numRuns: 15 });
});
