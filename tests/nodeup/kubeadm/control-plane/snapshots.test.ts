import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { snapshotName } from '../../../../src/api/formats/etcd-store.js';
import { decodeSnapshot } from '../../../../src/nodeup/kubeadm/control-plane/etcd-client.js';
import { EtcdStore } from '../../../../src/nodeup/kubeadm/control-plane/etcd-store.js';
import {
  listExpiredSnapshots,
  createSnapshotScheduler,
} from '../../../../src/nodeup/kubeadm/control-plane/snapshots.js';
import { serve } from '../../fakes.js';
import { fakeControlPlaneNode, NOW } from './fake-control-plane-node.js';

const hoursAgo = (hours) => {
  const taken = new Date(NOW.getTime() - hours * 3_600_000);
  return { name: snapshotName(taken), taken };
};

test('the last day stays whole, and earlier days keep their last snapshot until the retention ends', () => {
  const snapshots = [100, 62, 61, 40, 38, 30, 23, 22, 1].map(hoursAgo);
  expect(listExpiredSnapshots(snapshots, 3, NOW)).toEqual([100, 62, 40, 30].map(hoursAgo));
});

test('a last snapshot displaces no scheduled one, and stays for the whole retention', () => {
  const last = (hours) => ({ ...hoursAgo(hours), label: 'before-restore' });
  expect(listExpiredSnapshots([last(100), last(41), hoursAgo(40), last(39), hoursAgo(1)], 3, NOW)).toEqual([last(100)]);
});

test('the newest stays however old it is', () => {
  expect(listExpiredSnapshots([9000, 8000].map(hoursAgo), 1, NOW)).toEqual([hoursAgo(9000)]);
});

test.each([
  { leads: true, last: 0.5, takes: 1 },
  { leads: true, last: 0.1, takes: 0 },
  { leads: false, last: 0.5, takes: 0 },
])('leading: $leads, the last $last h ago: $takes taken', async ({ leads, last, takes }) => {
  const member = {
    ...(await fakeControlPlaneNode()),
    connectEtcd: () => ({ isLeader: async () => leads, snapshot: () => [] }),
  };
  member.store.saved = [hoursAgo(last)];
  await createSnapshotScheduler(member)();
  expect(member.store.saveSnapshot).toHaveBeenCalledTimes(takes);
});

test('a snapshot that cannot be stored is tried again after a minute, and no sooner', async () => {
  let seconds;
  const connectEtcd = () => ({ isLeader: async () => true, snapshot: () => [] });
  const member = {
    ...(await fakeControlPlaneNode()),
    connectEtcd,
    clock: { date: () => new Date(NOW.getTime() + seconds * 1000) },
  };
  member.store.saveSnapshot.mockRejectedValue(new Error('AccessDenied'));
  const take = createSnapshotScheduler(member);
  const failedAt = [];
  for (seconds of [0, 5, 55, 60]) await take().catch(() => failedAt.push(seconds));
  expect(failedAt).toEqual([0, 60]);
});

test('the snapshots of the last restore and of the next outlive the retention', async () => {
  const member = {
    ...(await fakeControlPlaneNode()),
    connectEtcd: () => ({ isLeader: async () => true, snapshot: () => [] }),
  };
  Object.assign(member.store, {
    saved: [9000, 8000, 7000, 1].map(hoursAgo),
    request: { snapshot: hoursAgo(9000).name },
  });
  member.store.pinned = hoursAgo(7000).name;
  await createSnapshotScheduler(member)();
  expect(member.store.removeSnapshots).toHaveBeenCalledWith([hoursAgo(8000)]);
});

const PIECES = [Buffer.from('data'), Buffer.from('base'), createHash('sha256').update('database').digest()];
const toStream = (pieces) =>
  Readable.from(
    pieces
      .map((piece) => `${JSON.stringify({ result: { blob: piece.toString('base64') } })}\n`)
      .join('')
      .match(/.{1,7}/gs),
  );

test("etcd's stream becomes the database and its checksum, wherever the chunks end", async () => {
  expect(await buffer(decodeSnapshot(toStream(PIECES)))).toEqual(Buffer.concat(PIECES));
});

test('a stream that ends early never reaches S3', async () => {
  const requests = [];
  const endpoint = await serve((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    request.resume().on('end', () => response.end());
  });
  const store = new EtcdStore(new S3Client({ region: 'us-east-1', endpoint, forcePathStyle: true }), 's3://bucket/c');
  await expect(store.saveSnapshot('cut', decodeSnapshot(toStream(PIECES.slice(0, 2))))).rejects.toThrow('checksum');
  await store.saveSnapshot('whole', decodeSnapshot(toStream(PIECES)));
  expect(requests).toEqual([expect.stringContaining('PUT /bucket/c/etcd/snapshots/whole.db.gz')]);
});
