import { DeleteObjectsCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { releaseConfigBase } from '../../../src/operations/config-base-owner.js';
import { planDeletion } from '../../../src/operations/delete/delete.js';
import { withLock } from '../../../src/operations/lock.js';
import { ClusterState } from '../../../src/state/cluster-state.js';
import { createFolderStore } from '../../../src/state/folder-store.js';
import { listInputs, mockCloud } from '../../aws/mock-cloud.js';
import { manifests } from '../../manifests.js';
import { scratch } from '../../scratch.js';

const KOPS_KEY = 'pki/private/kubernetes-ca/keyset.yaml';

test('deleting a cluster that was never applied leaves the keys that others have since put in its folder', async () => {
  const state = new ClusterState(createFolderStore(scratch()), 'test.example.com');
  await state.create(manifests());
  const others = ['config', 'pki/authorities.json', KOPS_KEY, 'secrets/admin'].map((file) => state.key(file));
  for (const key of [...others, state.key('secrets/dockerconfig.json')]) await state.store.write(key, 'text');

  await withLock({ name: state.name, state: state.store.location }, 'delete cluster', async (held) =>
    (await planDeletion(held)).apply(held.lock),
  );
  expect(await state.store.keys(state.name)).toEqual(others);
});

test("releasing a configBase removes only kwarm's own file out of pki/", async () => {
  const { cloud, s3 } = mockCloud();
  const stored = ['etcd/snapshots/a', 'pki/authorities.json', KOPS_KEY].map((key) => ({ Key: `c.io/${key}` }));
  s3.on(ListObjectsV2Command).callsFake(({ Prefix }) => ({
    Contents: stored.filter(({ Key }) => Key.startsWith(Prefix)),
  }));
  await releaseConfigBase(cloud);
  expect(listInputs(s3, DeleteObjectsCommand).flatMap(({ Delete }) => Delete.Objects.map(({ Key }) => Key))).toEqual([
    'c.io/etcd/snapshots/a',
    'c.io/pki/authorities.json',
    'c.io/kwarm-owner.json',
  ]);
});
