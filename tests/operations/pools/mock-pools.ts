import * as aws from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand } from '@aws-sdk/client-ec2';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { stringify } from 'yaml';
import { awsError, mockCloud, OWNED } from '../../aws/mock-cloud.js';

const REPORT = { formatVersion: 1, phase: 'warm', imagesPulled: 0, imagesWanted: 0, bootedAt: 0 };

export function published(images, more) {
  return stringify({ formatVersion: 1, images, keepPrevious: 0, refresh: 'Manual', refreshSurge: '100%', ...more });
}

/** A parked instance that reports these images. */
export function holding(...names) {
  return { report: { images: names.map((name) => ({ name })), imagesPulled: names.length } };
}

/**
 * An account with these groups, by name, which it reads anew at each call. Instances are i-a0, i-a1… in the first group,
 * and i-b0… in the second. A group's content is app:1 unless it says otherwise.
 */
export function mockPools(pools, otherObjects = {}) {
  const mocks = mockCloud();
  const { autoScaling, ec2, s3 } = mocks;
  const names = Object.keys(pools);
  const listInstances = (name) =>
    (pools[name].instances ?? []).map((instance, index) => ({
      id: `i-${'abcdef'[names.indexOf(name)]}${index}`,
      state: 'Warmed:Stopped',
      ...instance,
    }));
  const describeInstances = (name, isWarm) =>
    listInstances(name)
      .filter(({ state }) => state.startsWith('Warmed:') === isWarm)
      .map(({ id, state, isStale }) => ({
        InstanceId: id,
        LifecycleState: state,
        ...launchedFrom(isStale ? '1' : '2'),
      }));
  const listObjects = () =>
    Object.assign({}, otherObjects, ...names.map((name) => storedObjects(name, pools[name], listInstances(name))));

  autoScaling.on(aws.DescribeAutoScalingGroupsCommand).callsFake(() => ({
    AutoScalingGroups: names.map((name) => ({
      AutoScalingGroupName: name,
      Tags: [...OWNED, { Key: 'kops.k8s.io/instancegroup', Value: name }],
      Instances: describeInstances(name, false),
      WarmPoolConfiguration: { MinSize: pools[name].size ?? 2 },
      ...launchedFrom('2'),
      ...pools[name].group,
    })),
  }));
  autoScaling.on(aws.DescribeWarmPoolCommand).callsFake(({ AutoScalingGroupName: name }) => {
    if (pools[name].error) throw awsError('Throttling', pools[name].error);
    return { Instances: describeInstances(name, true) };
  });
  autoScaling
    .on(aws.DescribeScalingActivitiesCommand)
    .callsFake(({ AutoScalingGroupName: name }) => ({ Activities: pools[name].activities }));
  ec2.on(DescribeInstancesCommand).callsFake(() => {
    const alive = names.flatMap(listInstances).filter(({ isGone }) => !isGone);
    return { Reservations: [{ Instances: alive.map((each) => ({ InstanceId: each.id, ...each.ec2 })) }] };
  });
  s3.on(ListObjectsV2Command).callsFake(({ Prefix }) => ({
    Contents: Object.keys(listObjects())
      .filter((Key) => Key.startsWith(Prefix))
      .map((Key) => ({ Key, Size: 100, LastModified: new Date() })),
  }));
  s3.on(GetObjectCommand).callsFake(({ Key }) => {
    const text = listObjects()[Key];
    if (!text) throw awsError('NoSuchKey');
    return { Body: { transformToString: async () => text } };
  });
  return mocks;
}

function launchedFrom(Version) {
  return { LaunchTemplate: { LaunchTemplateId: 'lt-1', Version } };
}

function storedObjects(group, { content = published(['app:1']), workloads, record, abandoned = {} }, instances) {
  const asJson = (value) => value && JSON.stringify({ formatVersion: 1, ...value });
  const asReport = (folder, id, report) => [
    `c.io/reports/${folder}/ROLE:${id}.json`,
    asJson({ ...REPORT, group, ...report }),
  ];
  return Object.fromEntries([
    [`c.io/warmpools/content/${group}.yaml`, content],
    [`c.io/warmpools/workloads/${group}.json`, asJson(workloads)],
    [`c.io/warmpools/refreshes/${group}.json`, asJson(record)],
    ...instances.filter(({ report }) => report).map(({ id, report }) => asReport('latest', id, report)),
    ...Object.entries(abandoned).map(([id, reason]) => asReport('abandoned', id, { phase: 'abandoned', reason })),
  ]);
}
