import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { labForSuite } from '../../suite.js';
import { ControlPlane, SLOW } from '../cluster/control-plane.js';
import { readRecord } from '../faults/account.js';
import { claimVolume } from '../faults/kubernetes.js';

const lab = await labForSuite({ pageLimit: 100 });
const [old, plane] = ['first', 'second'].map((member) => new ControlPlane(lab, 'kept.lab.test', [member]));
// The default interval, so that only a last snapshot can hold what a test writes.
for (const { cluster } of [old, plane]) delete cluster.spec.etcdClusters;
const { cluster } = plane;
let from;
let volume;

async function createTokenSecret() {
  const metadata = { name: 'robot', annotations: { 'kubernetes.io/service-account.name': 'default' } };
  const file = join(process.env.HOME, 'robot.json');
  await writeFile(
    file,
    JSON.stringify({ apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/service-account-token', metadata }),
  );
  await old.kubectl('get', 'serviceaccount', 'default');
  await old.kubectl('apply', '--server-side', '--validate=false', '-f', file);
  await expect.poll(() => tokenIn(old), SLOW).not.toBe('');
}

async function tokenIn({ cluster: own }) {
  return Buffer.from(await own.kubectl('get', 'secret', 'robot', '-o', 'jsonpath={.data.token}'), 'base64').toString();
}

async function authenticate(token) {
  const file = join(process.env.HOME, 'review.json');
  await writeFile(
    file,
    JSON.stringify({ apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token } }),
  );
  return cluster.kubectl('create', '--validate=false', '-f', file, '-o', 'jsonpath={.status.user.username}');
}

test('a deletion saves what was written after the last scheduled snapshot', async () => {
  await old.create();
  await old.logs('first', 'Saved the etcd snapshot');
  await createTokenSecret();
  await old.write('late');
  const { id } = await readRecord(lab, old.cluster);
  volume = (await claimVolume(lab, { 'kwarm/workload-of': id })).VolumeId;
  from = `s3://kwarm-state/${cluster.name}/kept/${id}`;

  const { stderr } = await old.cluster.kwarm(['delete', 'cluster', '--yes']);
  expect(stderr).toMatch(/Kept: EtcdSnapshot\/\S+Z-before-delete\.db\.gz/);
  expect(stderr).toContain(`kwarm restore etcd --from ${from}`);
});

test('a new cluster takes that data, its tokens and its volumes, and saves its own first', async () => {
  await plane.create();
  await plane.write('own');
  const { stderr } = await cluster.kwarm(['restore', 'etcd', '--from', from, '--yes']);
  expect(stderr).toMatch(/as the snapshot \S+Z-before-restore/);
  await plane.serves();
  expect(await plane.written()).toEqual(['late']);
  await expect.poll(async () => authenticate(await tokenIn(plane)), SLOW).toBe('system:serviceaccount:default:default');

  const { Volumes } = await lab.aws.ec2.describeVolumes({ VolumeIds: [volume] });
  expect(Volumes[0].Tags).toContainEqual({ Key: 'kwarm/workload-of', Value: (await readRecord(lab, cluster)).id });
  // CoreDNS becomes ready only through a kube-proxy that has found the new API, and with the new authority and key.
  const ready = [
    'get',
    'pods',
    '-n',
    'kube-system',
    '-l',
    'k8s-app=kube-dns',
    '--field-selector',
    `spec.nodeName=${plane.instance().id}`,
  ];
  await expect.poll(() => cluster.kubectl(...ready, '--no-headers'), SLOW).toMatch(/1\/1\s+Running/);
  await cluster.validate();
});

test('the snapshot from before a restore undoes it', async () => {
  const { snapshots, restore } = JSON.parse((await cluster.kwarm(['restore', 'etcd', '-o', 'json'])).stdout);
  const { name } = snapshots.find(({ label }) => label === 'before-restore');
  expect(restore).not.toBe(name);
  await cluster.kwarm(['restore', 'etcd', '--snapshot', name, '--yes']);
  expect(await plane.written()).toEqual(['own']);
});
