import { DescribeInstancesCommand, ModifyInstanceAttributeCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { createSourceDestCheckLoop } from '../../src/controller/source-dest-check.js';
import { awsError, listInputs, mockCloud } from '../aws/mock-cloud.js';
import { recordingLog, untilTestEnds } from '../nodeup/fakes.js';

test("the check is turned off on each of the cluster's instances that has it on, though one of them fails", async () => {
  const { cloud, ec2 } = mockCloud();
  ec2
    .on(DescribeInstancesCommand)
    .resolves({ Reservations: [{ Instances: [{ InstanceId: 'i-1' }, { InstanceId: 'i-2' }] }] });
  ec2.on(ModifyInstanceAttributeCommand, { InstanceId: 'i-1' }).rejects(awsError('IncorrectInstanceState'));
  const loop = createSourceDestCheckLoop({ clusterId: 'id', ec2: cloud.ec2, log: recordingLog() }, false);
  await expect(loop.sync(untilTestEnds(), new Map())).rejects.toThrow('IncorrectInstanceState');
  expect(listInputs(ec2, DescribeInstancesCommand)[0].Filters).toEqual(
    expect.arrayContaining([
      { Name: 'tag:kwarm/cluster-id', Values: ['id'] },
      { Name: 'source-dest-check', Values: ['true'] },
    ]),
  );
  expect(listInputs(ec2, ModifyInstanceAttributeCommand)).toEqual(
    ['i-1', 'i-2'].map((InstanceId) => ({ InstanceId, SourceDestCheck: { Value: false } })),
  );
});
