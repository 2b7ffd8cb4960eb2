import { CreateTagsCommand, DescribeVolumesCommand } from '@aws-sdk/client-ec2';
import { S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { buildKeptRecord } from '../../../src/operations/delete/cluster-data.js';
import { openKeptSource } from '../../../src/operations/etcd/kept-source.js';
import { fakeS3 } from '../../aws/fake-s3.js';
import { listInputs, mockCloud } from '../../aws/mock-cloud.js';

const ID = '0f8fad5b-d9cb-469f-a165-70867728950e';
const FROM = `s3://old/c.io/kept/${ID}`;
const applied = {
  ...{ account: '111111111111', region: 'us-east-1', configBase: 's3://old/c.io', kubernetesVersion: '1.33.4' },
  ...{ podCIDR: '100.96.0.0/11', serviceCIDR: '100.64.0.0/13', dnsDomain: 'cluster.local' },
};

function deletedCluster() {
  const { cloud, ec2 } = mockCloud();
  const { objects } = fakeS3();
  objects.set(`old/c.io/kept/${ID}.json`, JSON.stringify(buildKeptRecord('c.io', ID, applied)));
  const s3 = new S3Client({ region: 'us-east-1' });
  return { objects, ec2, open: (from, own = {}) => openKeptSource(from, { ...cloud, s3 }, { ...applied, ...own }) };
}

test.each([
  [{ serviceCIDR: '10.0.0.0/16' }, 'serviceClusterIPRange 100.64.0.0/13'],
  [{ kubernetesVersion: '1.32.0' }, 'kubernetesVersion 1.33 or 1.34'],
  [{ kubernetesVersion: '1.35.0' }, 'kubernetesVersion 1.33 or 1.34'],
])('a cluster with %j is refused', async (own, needed) => {
  await expect(deletedCluster().open(FROM, own)).rejects.toThrow(`fit only a cluster with ${needed}.`);
});

test('what 0.1.0 kept has no record, and is taken with a notice, also by the address that a deletion lists', async () => {
  const { objects, open } = deletedCluster();
  objects.clear();
  const { folder, notices } = await open(`${FROM}/etcd/snapshots/`);
  expect(folder.url).toBe(FROM);
  expect(notices.join()).toContain('cannot check');
  await expect(open('s3://old/c.io')).rejects.toThrow('CONFIG_BASE/kept/ID');
});

test("the deleted cluster's volumes are named first, and tagged only when they are adopted", async () => {
  const { ec2, open } = deletedCluster();
  ec2.on(DescribeVolumesCommand).resolves({ Volumes: [{ VolumeId: 'vol-1' }] });
  const kept = await open(FROM, { kubernetesVersion: '1.34.1' });
  expect(kept.notices.join()).toContain('vol-1');
  expect(listInputs(ec2, CreateTagsCommand)).toEqual([]);
  await kept.adoptVolumes();
  const Tags = [{ Key: 'kwarm/workload-of', Value: 'id' }];
  expect(listInputs(ec2, CreateTagsCommand)).toEqual([{ Resources: ['vol-1'], Tags }]);
});
