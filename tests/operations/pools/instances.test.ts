import * as aws from '@aws-sdk/client-auto-scaling';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { listInstances } from '../../../src/operations/pools/instances.js';
import { mockCloud, OWNED } from '../../aws/mock-cloud.js';
import { holding, mockPools, published } from './mock-pools.js';

const launched = (Version) => ({ LaunchTemplate: { LaunchTemplateId: 'lt-1', Version } });
const report = (more) =>
  JSON.stringify({
    formatVersion: 1,
    group: 'gpu',
    phase: 'warm',
    imagesPulled: 2,
    imagesWanted: 3,
    bootedAt: 0,
    ...more,
  });
const failure = (id, StatusMessage) => ({
  StatusCode: 'Cancelled',
  Description: `Launching a new EC2 instance: ${id}`,
  StatusMessage,
  StartTime: new Date(),
});

test('live, warm, abandoned and failed launches are listed, and a report that cannot be read is named', async () => {
  const { cloud, autoScaling, s3 } = mockCloud();
  const Tags = [...OWNED, { Key: 'kops.k8s.io/instancegroup', Value: 'gpu' }];
  const Instances = [{ InstanceId: 'i-1', LifecycleState: 'InService', ...launched('1') }];
  autoScaling
    .on(aws.DescribeAutoScalingGroupsCommand)
    .resolves({ AutoScalingGroups: [{ Tags, Instances, WarmPoolConfiguration: {}, ...launched('2') }] });
  autoScaling
    .on(aws.DescribeWarmPoolCommand)
    .resolves({ Instances: [{ InstanceId: 'i-2', LifecycleState: 'Warmed:Stopped', ...launched('2') }] });
  autoScaling
    .on(aws.DescribeScalingActivitiesCommand)
    .resolves({ Activities: [failure('i-3', 'abandoned'), failure('i-4', 'timed out'), failure('i-5', 'timed out')] });
  const objects = {
    'c.io/warmpools/content/gpu.yaml': published(['app:1']),
    'c.io/reports/latest/ROLE:i-1.json': '{"imagesPulled": "many"}',
    'c.io/reports/latest/ROLE:i-2.json': report({ secondsToWarm: 90, images: [{ name: 'app:1' }] }),
    'c.io/reports/latest/ROLE:i-9.json': report({}),
    'c.io/reports/abandoned/ROLE:i-3.json': report({ phase: 'abandoned', reason: 'not found' }),
    'c.io/reports/abandoned/ROLE:i-4.json': report({ formatVersion: 2 }),
  };
  s3.on(ListObjectsV2Command).callsFake(({ Prefix }) => ({
    Contents: Object.keys(objects)
      .filter((Key) => Key.startsWith(Prefix))
      .map((Key) => ({ Key, Size: 100, LastModified: new Date() })),
  }));
  s3.on(GetObjectCommand).callsFake(({ Key }) => ({ Body: { transformToString: async () => objects[Key] } }));

  expect(await listInstances(cloud)).toEqual([
    {
      id: 'i-1',
      group: 'gpu',
      state: 'InService',
      status: 'Stale',
      upToDate: false,
      reason: expect.stringContaining('damaged'),
    },
    {
      id: 'i-2',
      group: 'gpu',
      state: 'Warmed:Stopped',
      status: 'UpToDate',
      upToDate: true,
      launchedAt: '1970-01-01T00:00:00.000Z',
      imagesPulled: 1,
      imagesWanted: 1,
      secondsToWarm: 90,
    },
    { id: 'i-3', group: 'gpu', state: 'Abandoned', imagesPulled: 2, imagesWanted: 3, reason: 'not found' },
    { id: 'i-4', group: 'gpu', state: 'Failed', reason: 'timed out' },
  ]);
});

const activity = (StatusCode, what, minutesAgo) => ({
  StatusCode,
  Description: `Launching a new EC2 instance${what}`,
  StatusMessage: `${StatusCode} ${minutesAgo}`,
  StartTime: new Date(Date.now() - minutesAgo * 60_000),
});
const REFUSED = activity('Failed', '.  Status Reason: Invalid IAM Instance Profile name', 60);
const GIVEN_UP = activity('Cancelled', ' into warm pool: i-3', 60);

test.for([
  ['a refusal, then a success', [activity('Successful', ': i-1', 59), REFUSED], []],
  [
    'a refusal, then an instance that still warms',
    [activity('MidLifecycleAction', ' into warm pool: i-1', 59), REFUSED],
    [],
  ],
  ['a success, then a refusal', [REFUSED, activity('Successful', ': i-1', 61)], ['Failed']],
  ['a refusal, then a start from the pool', [activity('Successful', ' from warm pool: i-1', 59), REFUSED], ['Failed']],
  ['an abandoned launch, then a success', [activity('Successful', ' into warm pool: i-1', 59), GIVEN_UP], []],
  [
    'an abandoned launch, then another try',
    [activity('MidLifecycleAction', ' into warm pool: i-1', 59), GIVEN_UP],
    ['Abandoned'],
  ],
])('after %s, only a failure that still stands is listed', async ([, Activities, states]) => {
  const { cloud, autoScaling, s3 } = mockCloud();
  autoScaling.on(aws.DescribeAutoScalingGroupsCommand).resolves({ AutoScalingGroups: [{ Tags: OWNED }] });
  autoScaling.on(aws.DescribeScalingActivitiesCommand).resolves({ Activities });
  const stored = { Key: 'c.io/reports/abandoned/ROLE:i-3.json', Size: 100, LastModified: new Date() };
  s3.on(ListObjectsV2Command).resolves({ Contents: Activities.includes(GIVEN_UP) ? [stored] : [] });
  s3.on(GetObjectCommand).resolves({ Body: { transformToString: async () => report({ phase: 'abandoned' }) } });
  expect((await listInstances(cloud)).map(({ state }) => state)).toEqual(states);
});

const SERVING = 'InService';
const FAILED_PULL = { image: 'app:2', reason: 'not found', at: 1 };

test.for([
  ['is parked with the content', holding('app:2', 'pause:1'), ['UpToDate', true, 2]],
  ['is parked with the old tag', holding('app:1', 'pause:1'), ['Outdated', false, 1]],
  ['serves with the old tag', { ...holding('app:1', 'pause:1'), state: SERVING }, ['Outdated', true, 1]],
  ['serves with the content', { ...holding('app:2', 'pause:1'), state: SERVING }, ['UpToDate', true, 2]],
  ['still warms', { ...holding('pause:1'), state: 'Warmed:Pending:Wait' }, ['UpToDate', true, 1]],
  ['is stale, with the old tag', { ...holding('app:1', 'pause:1'), isStale: true }, ['Stale', false, 1]],
  ['is parked with the agent of 0.1.0', { report: { imagesPulled: 2 } }, ['Stale', false, undefined]],
])('an instance that %s is judged by the current content', async ([, instance, [status, upToDate, imagesPulled]]) => {
  const { cloud } = mockPools({ gpu: { content: published(['app:2', 'pause:1']), instances: [instance] } });
  expect(await listInstances(cloud)).toMatchObject([{ status, upToDate, imagesPulled, imagesWanted: 2 }]);
});

test.for([
  ['a pull that is being retried', { reason: 'connection refused' }, 'connection refused'],
  ['an image that was given up', { imageFailures: [FAILED_PULL] }, 'not found'],
  ['no image that has left the content', { imageFailures: [{ ...FAILED_PULL, image: 'app:1' }] }, undefined],
])('the reason tells of %s', async ([, more, reason]) => {
  const { cloud } = mockPools({
    gpu: { content: published(['app:2']), instances: [{ report: { images: [], ...more } }] },
  });
  expect(await listInstances(cloud)).toMatchObject([{ reason }]);
});

test("the first launch is EC2's oldest record of it, else the first boot, if that is a time at all", async () => {
  const [first, restarted] = [new Date('2026-01-01'), new Date('2026-02-01')];
  const ec2 = { LaunchTime: restarted, NetworkInterfaces: [{ Attachment: { DeviceIndex: 0, AttachTime: first } }] };
  const instances = [
    { ec2, report: { bootedAt: 0 } },
    { ec2: { LaunchTime: restarted }, report: { bootedAt: first.getTime() } },
    { report: { bootedAt: 1e300 } },
  ];
  const listed = await listInstances(mockPools({ gpu: { instances } }).cloud);
  expect(listed.map(({ launchedAt }) => launchedAt)).toEqual([first.toISOString(), first.toISOString(), undefined]);
});

test('damaged content hides no instance, but a group that AWS does not describe is an error', async () => {
  const gpu = { content: '[', instances: [holding('app:1')] };
  expect(await listInstances(mockPools({ gpu }).cloud)).toMatchObject([
    { status: 'Outdated', reason: expect.stringContaining('gpu.yaml is damaged') },
  ]);
  await expect(listInstances(mockPools({ gpu: { error: 'Rate exceeded' } }).cloud)).rejects.toThrow('Rate exceeded');
});
