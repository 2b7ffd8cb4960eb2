import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { S3Client } from '@aws-sdk/client-s3';
import { describe, expect, test, vi } from 'vitest';
import { toKeyTable } from '../../../src/api/formats/encryption-config.js';
import { formatSnapshotKeys } from '../../../src/api/formats/encryption-state.js';
import { S3Folder } from '../../../src/clients/aws/s3-folder.js';
import { readEncryption, updateEncryption } from '../../../src/content/encryption.js';
import { plan } from '../../../src/library/index.js';
import { connect } from '../../../src/operations/connect.js';
import { deleteEncryptionConfig, storeEncryptionConfig } from '../../../src/operations/encryption/secret.js';
import { keepKeysWithSnapshots } from '../../../src/operations/encryption/snapshots.js';
import { planTargetRestore } from '../../../src/operations/etcd/restore.js';
import { withLock } from '../../../src/operations/lock.js';
import { openCluster } from '../../../src/operations/options.js';
import { restoreState } from '../../../src/operations/recovery/restore-state.js';
import { ENCRYPTION_SECRET } from '../../../src/state/encryption-secret.js';
import { writeSecret } from '../../../src/state/secrets.js';
import { fakeS3 } from '../../aws/fake-s3.js';
import { encryptionFile, secretFor } from '../../encryption-keys.js';
import { group } from '../../manifests.js';
import { scratch } from '../../scratch.js';
import { account, MACHINE, mirroredManifests } from '../update/account.js';

const options = { state: 's3://state', name: 'c.io' };
const CONFIG_BASE = 's3://state/c.io';
const applied = {
  ...{ kwarmVersion: '0.2.0', account: '111111111111', region: 'us-east-1', configBase: CONFIG_BASE },
  ...{ members: ['control'], kubernetesVersion: '1.34.99', dnsDomain: 'cluster.local' },
  ...{ podCIDR: '100.96.0.0/11', serviceCIDR: '100.64.0.0/13', nodeCIDRMaskSize: 24 },
};
const [OLD, NEW] = ['2026-01-01T00-00-00Z', '2026-01-02T00-00-00Z'];
const keysFor = (secrets) => toKeyTable(encryptionFile({ secrets }));

function store(table, more = {}) {
  const file = join(scratch(), 'keys.json');
  writeFileSync(file, JSON.stringify(encryptionFile(table)));
  return storeEncryptionConfig(file, true, { ...options, ...more });
}

/** An applied cluster with these keys stored and published. Its member says that its data needs those in `inUse`. */
async function encryptedCluster(secrets = undefined, inUse = secrets) {
  account();
  const { objects } = fakeS3();
  const state = await openCluster(options);
  await state.create([...(await mirroredManifests('c.io', { encryptionConfig: true })), group(MACHINE)]);
  const record = await state.update((stored) => ({ ...stored, applied }));
  objects.set('state/c.io/kwarm-owner.json', record.id);
  const { cloud } = await connect(state, record, applied);
  const { configBase } = cloud;
  if (secrets) {
    await store({ secrets });
    await cloud.encryption.publish(cloud);
    await updateEncryption(configBase, (old) => ({ ...old, inUse: keysFor(inUse), members: { control: true } }));
  }
  const addSnapshot = async (name, needs, folder = configBase) => {
    await folder.write(`etcd/snapshots/${name}.db.gz`, 'data');
    if (needs) await folder.write(`etcd/snapshots/${name}.keys.json`, formatSnapshotKeys(keysFor(needs)));
  };
  const turnOff = async () => {
    const manifests = await mirroredManifests('c.io');
    await state.update((stored) => ({ ...stored, manifests }));
  };
  return { objects, state, cloud, configBase, addSnapshot, turnOff };
}

const findChange = ({ changes }) => changes.find(({ kind }) => kind === 'EncryptionConfig');

describe('a plan', () => {
  test('is refused without keys, and then shows only their names', async () => {
    await encryptedCluster();
    await expect(plan(options)).rejects.toThrow(/spec.encryptionConfig: has no keys.*create secret encryptionconfig/);
    await store({ secrets: 'one identity' });
    const planned = await plan(options);
    expect(findChange(planned).fields).toEqual({ Keys: ['secrets: aescbc/one, identity'], UpToDate: true });
    for (const text of [secretFor('one'), keysFor('one').secrets[0]])
      expect(JSON.stringify(planned)).not.toContain(text);
  });

  test("names the control plane's copy of keys that the store has lost, which then serves as the file", async () => {
    const { state, configBase } = await encryptedCluster('one');
    await state.store.remove(state.key('kwarm-encryption.json'));
    await expect(plan(options)).rejects.toThrow(`"config" of ${CONFIG_BASE}/etcd/encryption.json`);
    const file = join(scratch(), 'keys.json');
    writeFileSync(file, JSON.stringify(JSON.parse((await configBase.read('etcd/encryption.json')).text).config));
    await storeEncryptionConfig(file, false, options);
    expect(findChange(await plan(options))).toBeUndefined();
  });

  test('says how far a rotation has got', async () => {
    await encryptedCluster('two one');
    const planned = await plan(options);
    expect(findChange(planned)).toBeUndefined();
    expect(planned.notices).toContainEqual(expect.stringContaining('control is rewriting secrets'));
  });

  test('turns the field off only once the data is decrypted', async () => {
    const { turnOff, configBase } = await encryptedCluster('identity one');
    await turnOff();
    await expect(plan(options)).rejects.toThrow("spec.encryptionConfig: must stay true: etcd's data needs aescbc/one");
    await updateEncryption(configBase, (old) => ({ ...old, inUse: keysFor('identity') }));
    expect(findChange(await plan(options)).action).toBe('delete');
  });

  test.each([
    ['a new cluster', keysFor('one')],
    ['a running cluster', {}],
  ])('of %s, whose first member with keys may be booting, turns it off only after identity', async (_which, inUse) => {
    const { turnOff, cloud, configBase } = await encryptedCluster('one');
    await updateEncryption(configBase, (old) => ({ ...old, inUse, members: {} }));
    await turnOff();
    const reason = 'a control-plane instance may be starting to write with aescbc/one for secrets; put identity first';
    await expect(plan(options)).rejects.toThrow(`must stay true: ${reason}`);
    await expect(deleteEncryptionConfig(options)).rejects.toThrow(reason);
    await store({ secrets: 'identity' });
    await cloud.encryption.publish(cloud);
    expect(findChange(await plan(options)).action).toBe('delete');
  });
});

test.each([
  ['a new cluster writes with its key from the start', [], keysFor('one')],
  ['a cluster that has data goes on without it for now', ['state/c.io/etcd/members/control.json'], {}],
])('%s', async (_title, existing, inUse) => {
  const { cloud, objects, configBase } = await encryptedCluster();
  for (const key of existing) objects.set(key, '{}');
  await store({ secrets: 'one' });
  await cloud.encryption.publish(cloud);
  expect((await readEncryption(configBase)).state.inUse).toEqual(inUse);
});

describe('a key', () => {
  test.each([
    [{ secrets: 'two' }, 'aescbc/one for secrets'],
    [{ secrets: 'one=other' }, 'another key named aescbc/one for secrets'],
    [{ configmaps: 'one' }, 'aescbc/one for secrets'],
  ])('that data needs cannot give way to %j', async (table, missing) => {
    await encryptedCluster('one');
    await expect(store(table, { abandonSnapshots: true })).rejects.toThrow(`etcd's data needs ${missing}`);
    await expect(deleteEncryptionConfig(options)).rejects.toThrow("etcd's data needs");
    expect((await store({ '*.*': 'two one' })).outcome).toBe('replaced');
  });

  test('that is published to write with stays, although the members have not got to it yet', async () => {
    await encryptedCluster('two one', 'one');
    await expect(store({ secrets: 'one' })).rejects.toThrow('needs aescbc/two');
  });

  test('that only snapshots need goes with consent, and never while the newest needs it', async () => {
    const { addSnapshot } = await encryptedCluster('two one', 'two');
    await addSnapshot(OLD, 'one');
    await expect(store({ secrets: 'two' }, { abandonSnapshots: true })).rejects.toThrow('Wait for the next one');
    await addSnapshot(NEW, 'two');
    await expect(store({ secrets: 'two' })).rejects.toThrow(`1 of etcd's snapshots, up to ${OLD}. Keep it until`);
    const onEvent = vi.fn();
    await store({ secrets: 'two' }, { abandonSnapshots: true, onEvent });
    expect(onEvent.mock.lastCall[0].message).toContain('only if you put the removed key back');
  });

  test('comes back with the state, also to a store that has lost nothing else', async () => {
    const { state } = await encryptedCluster('one');
    await withLock(options, 'update cluster', ({ lock }) => lock.mirror.sync());
    const key = state.key('kwarm-encryption.json');
    await state.store.remove(key);
    for (const location of [scratch(), options.state]) {
      await restoreState({ state: location, from: CONFIG_BASE }, true);
      const { store: restored } = await openCluster({ ...options, state: location });
      expect((await restored.read(key)).text).toContain(secretFor('one'));
    }
  });
});

describe('a restore', () => {
  const restore = (configBase, snapshot, more = {}) =>
    planTargetRestore({ cluster: 'c.io', members: ['control'], configBase, ...more }, { snapshot });

  test('whose key is missing writes nothing, also where the snapshot was chosen by default', async () => {
    const { addSnapshot, configBase, objects } = await encryptedCluster('two');
    await addSnapshot(OLD, undefined);
    await addSnapshot(NEW, 'one');
    const before = new Map(objects);
    await expect(restore(configBase, NEW)).rejects.toThrow('needs keys that the cluster lacks: aescbc/one for secrets');
    await expect((await restore(configBase)).apply()).rejects.toThrow('needs keys');
    expect(objects).toEqual(before);
    expect((await restore(configBase, OLD)).chosen.name).toBe(OLD);
  });

  test('is refused while a member runs without the keys', async () => {
    const { addSnapshot, configBase } = await encryptedCluster('one');
    await addSnapshot(NEW, 'one');
    await expect(restore(configBase, NEW, { members: ['control', 'b'] })).rejects.toThrow('b must first start with');
  });

  test("from a deleted cluster says where that cluster's keys were kept", async () => {
    const { addSnapshot, configBase, state } = await encryptedCluster('one');
    const folder = new S3Folder(new S3Client({ region: 'us-east-1' }), 's3://old/kept');
    await addSnapshot(NEW, 'one', folder);
    await keepKeysWithSnapshots(state, folder);
    await configBase.remove(['etcd/encryption.json']);
    await expect(restore(configBase, NEW, { kept: { folder } })).rejects.toThrow(
      /set encryptionConfig: true.*s3:\/\/old\/kept\/etcd\/snapshots\/encryptionconfig.json/,
    );
    expect(JSON.parse((await folder.read('etcd/snapshots/encryptionconfig.json')).text)).toEqual(
      encryptionFile({ secrets: 'one' }),
    );
  });
});

test.each([
  ['lost', (state) => state.store.remove(state.key('kwarm-encryption.json'))],
  ['replaced', (state) => writeSecret(state, ENCRYPTION_SECRET, encryptionFile({ secrets: 'two' }), true)],
])("a deletion keeps the snapshots' keys although the store's are %s, also when it is resumed", async (_how, spoil) => {
  const { addSnapshot, configBase, state } = await encryptedCluster('one');
  await addSnapshot(NEW, 'one');
  await spoil(state);
  await keepKeysWithSnapshots(state, configBase);
  await configBase.remove(['etcd/encryption.json']);
  await keepKeysWithSnapshots(state, configBase);
  const { text } = await configBase.read('etcd/snapshots/encryptionconfig.json');
  expect(JSON.parse(text)).toEqual(encryptionFile({ secrets: 'one' }));
});
