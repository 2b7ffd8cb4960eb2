import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatDocuments } from '../../../../src/api/reading/document.js';
import { preview } from '../../../../src/operations/update/preview.js';
import { manifests } from '../../../manifests.js';
import { eksManifests } from '../../../model/eks/plans.js';
import { scratch } from '../../../scratch.js';

const serving = (tag, more = {}) =>
  eksManifests({}, { warmPool: { minSize: 1, maxSize: 1, additionalImages: [`example.com/serve:${tag}`] }, ...more });

function previewChange(...sides) {
  const [files, from] = sides.map((documents) => {
    const file = join(scratch(), 'm.yaml');
    writeFileSync(file, formatDocuments(documents));
    return [file];
  });
  return preview({ files, from });
}

test('a preview holds only what the groups need, and leaves what EKS says unknown', async () => {
  const { changes } = await previewChange(serving(41));
  expect([...new Set(changes.map(({ kind }) => kind))].filter((kind) => kind !== 'WarmPoolWorkloads')).toEqual([
    ...['AutoscalingGroup', 'AutoscalingLifecycleHook', 'Bundle', 'EKSAccessEntry', 'IAMInstanceProfile', 'IAMRole'],
    ...['IAMRolePolicy', 'LaunchTemplate', 'ManagedFile', 'S3Bucket', 'WarmPool', 'WarmPoolContent'],
  ]);
  const { UserData } = changes.find(({ kind }) => kind === 'LaunchTemplate').fields;
  expect(UserData).toContain('certificateAuthority: (known after apply)');
});

test('the same manifests compare as unchanged, also with a profile whose role is unknown', async () => {
  const documents = serving(41, { iam: { profile: 'arn:aws:iam::111122223333:instance-profile/own' } });
  expect(await previewChange(documents, documents)).toMatchObject({ changes: [], impact: [] });
});

test('a new tag refreshes the pool, and replaces no serving node', async () => {
  expect((await previewChange(serving(42), serving(41))).impact).toEqual([
    { group: 'nodes', serving: 'none', parked: 'refresh', reasons: ['image example.com/serve: 41 -> 42'] },
  ]);
});

test("kwarm's bucket, which holds the copy of the state, stays when the last group goes", async () => {
  const [cluster, group] = serving(41);
  const { changes, notices } = await previewChange([cluster], [cluster, group]);
  const kinds = changes.map(({ kind }) => kind);
  expect(kinds).toContain('AutoscalingGroup');
  expect(kinds).not.toContain('S3Bucket');
  expect(notices).toContainEqual(expect.stringContaining('has no groups. Add one'));
});

test("a new group with GPUs is told of NVIDIA's device plugin, once", async () => {
  const documents = serving(41, { machineType: 'g5.xlarge' });
  expect((await previewChange(documents)).notices).toContainEqual(expect.stringContaining('device plugin'));
  expect((await previewChange(documents, documents)).notices.join()).not.toContain('device plugin');
});

test('only the plan of the first groups says how to have old logs deleted', async () => {
  const [cluster, group] = eksManifests({ configBase: 's3://mine/warm' });
  const second = { ...group, metadata: { ...group.metadata, name: 'second' } };
  const listNotices = async (...sides) =>
    (await previewChange(...sides)).notices.filter((notice) => notice.includes('expired logs'));
  expect({
    first: await listNotices([cluster, group]),
    none: await listNotices([cluster]),
    later: await listNotices([cluster, group, second], [cluster, group]),
  }).toEqual({ first: [expect.stringContaining('s3://mine/warm/reports/logs/ after 7 days')], none: [], later: [] });
});

test.each([
  [
    'another EKS cluster',
    eksManifests({ eks: { name: 'b', region: 'us-east-1' } }),
    eksManifests(),
    'eks.name: the groups have joined prod',
  ],
  [
    'another region',
    eksManifests({ eks: { name: 'prod', region: 'eu-west-1' } }),
    eksManifests(),
    'eks.region: the groups have joined prod',
  ],
  [
    'another configBase',
    eksManifests({ configBase: 's3://other' }),
    eksManifests(),
    'configBase: the cluster was made with',
  ],
  ['a move to EKS', eksManifests(), manifests(), 'spec.eks: the cluster was made without this field'],
  ['a move from EKS', manifests(), eksManifests(), 'spec.eks: the cluster was made with this field'],
])('%s is refused', async (_, wanted, applied, message) => {
  await expect(previewChange(wanted, applied)).rejects.toThrow(message);
});
