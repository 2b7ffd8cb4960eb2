import { DescribeLaunchTemplatesCommand, DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test } from 'vitest';
import { TAGS } from '../../../src/api/names.js';
import { planDeletion } from '../../../src/operations/delete/delete.js';
import { openCluster } from '../../../src/operations/options.js';
import { findClusters } from '../../../src/operations/recovery/find-clusters.js';
import { fakeS3 } from '../../aws/fake-s3.js';
import { mockCloud } from '../../aws/mock-cloud.js';
import { cluster } from '../../manifests.js';
import { scratch } from '../../scratch.js';

const name = 'c.io';

/** The plan to delete manifests that were stored anew, as on a CI runner. */
async function deletionBeside(describeVpcs) {
  fakeS3();
  const ec2 = mockClient(EC2Client);
  onTestFinished(() => ec2.restore());
  ec2.resolves({}).on(DescribeVpcsCommand).callsFake(describeVpcs);
  const options = { state: await scratch(), name };
  await (await openCluster(options)).create([cluster({}, name)]);
  return planDeletion(options);
}

test('deleting a cluster whose state was lost is refused, and names restore state', async () => {
  const Tags = Object.entries({ 'kwarm/cluster-id': 'id', KubernetesCluster: name }).map(([Key, Value]) => ({
    Key,
    Value,
  }));
  await expect(deletionBeside(() => ({ Vpcs: [{ Tags }] }))).rejects.toThrow(
    /nothing was deleted.*kwarm restore state/,
  );
});

test('manifests that nobody applied are deleted, also where AWS cannot be asked', async () => {
  expect(await deletionBeside(() => ({}))).toMatchObject({ changes: [], notices: [] });
  const offline = await deletionBeside(() => Promise.reject(new Error('no credentials')));
  expect(offline.notices).toEqual([expect.stringMatching(/restore state.*no credentials/)]);
});

test("groups in another's cluster are found by their templates, under the manifest's name and not that cluster's", async () => {
  const { cloud, ec2 } = mockCloud();
  const template = (id, Name) => {
    const tags = { Name, KubernetesCluster: 'prod', [TAGS.clusterId]: id, [TAGS.group]: 'gpu.v2', [TAGS.role]: 'node' };
    return { Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) };
  };
  const LaunchTemplates = [template('one', 'gpu.v2.prod-warm'), template('two', 'gpu.v2.b.io')];
  ec2.on(DescribeLaunchTemplatesCommand).resolves({ LaunchTemplates });
  expect(await findClusters(cloud)).toMatchObject([
    { id: 'one', name: 'prod-warm' },
    { id: 'two', name: 'b.io' },
  ]);
  expect(await findClusters(cloud, 'prod')).toEqual([]);
});
