import * as aws from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { buildAttachedTag, getAttachments } from '../../../src/aws/autoscaling/attachments.js';
import { autoscalingGroup } from '../../../src/aws/autoscaling/group.js';
import { toTagList } from '../../../src/aws/tags.js';
import { Link } from '../../../src/engine/values.js';
import { awsError, listCalls, listInputs, mockCloud } from '../mock-cloud.js';

const plain = { Subnets: [], TargetGroups: [], Tags: {} };
const attachedTo = (...arns) => ({ ...plain, TargetGroups: arns.map((arn) => new Link(arn)) });

test("an attachment is kwarm's only if the group's tag lists it", () => {
  const Tags = toTagList(buildAttachedTag(attachedTo('ours', 'gone')));
  expect(getAttachments({ Tags, TargetGroupARNs: ['theirs', 'ours'] }).TargetGroups).toEqual([new Link('ours')]);
});

test('the tag changes after the detaching and before the attaching, which goes ten at a time', async () => {
  const { cloud, autoScaling } = mockCloud();
  await autoscalingGroup.update({ name: 'a', fields: attachedTo('old') }, attachedTo(...'abcdefghijk'), cloud);
  expect(listCalls(autoScaling)).toEqual([
    'DetachLoadBalancerTargetGroups',
    'CreateOrUpdateTags',
    'AttachLoadBalancerTargetGroups',
    'AttachLoadBalancerTargetGroups',
  ]);
});

test('removed settings are cleared, and no call has the empty list that means all', async () => {
  const { cloud, autoScaling } = mockCloud();
  const old = { ...plain, SuspendProcesses: ['Launch'], MaxInstanceLifetime: 86_400, InstanceProtection: true };
  await autoscalingGroup.update({ name: 'a', fields: old }, { ...plain, SuspendProcesses: [] }, cloud);
  expect(listCalls(autoScaling)).toEqual(['UpdateAutoScalingGroup', 'ResumeProcesses']);
  expect(listInputs(autoScaling, aws.ResumeProcessesCommand)).toMatchObject([{ ScalingProcesses: ['Launch'] }]);
  expect(listInputs(autoScaling, aws.UpdateAutoScalingGroupCommand)).toMatchObject([
    { MaxInstanceLifetime: 0, NewInstancesProtectedFromScaleIn: false },
  ]);
});

test.for([
  ['UpdateAutoScalingGroup', 'ScalingActivityInProgressFault'],
  ['CreateOrUpdateTags', 'ResourceInUseFault'],
  ['DeleteTags', 'ResourceInUseFault'],
  ['SuspendProcesses', 'ResourceInUseFault'],
  ['ResumeProcesses', 'ResourceInUseFault'],
])('%s is repeated after %s', async ([call, fault]) => {
  const { cloud, autoScaling } = mockCloud();
  autoScaling.on(aws[`${call}Command`]).rejectsOnce(awsError(fault)).resolves({});
  const old = { ...plain, Tags: { a: '1' }, SuspendProcesses: ['Launch'] };
  const wanted = { ...plain, MinSize: 1, Tags: { b: '1' }, SuspendProcesses: ['AZRebalance'] };
  await autoscalingGroup.update({ name: 'a', fields: old }, wanted, cloud);
  expect(listCalls(autoScaling).filter((each) => each === call)).toHaveLength(2);
});

test('tags are set and removed 25 at a time', async () => {
  const { cloud, autoScaling } = mockCloud();
  const tagged = (prefix) => ({
    ...plain,
    Tags: Object.fromEntries([...Array(30).keys()].map((n) => [prefix + n, ''])),
  });
  await autoscalingGroup.update({ name: 'a', fields: tagged('old') }, tagged('new'), cloud);
  for (const command of [aws.DeleteTagsCommand, aws.CreateOrUpdateTagsCommand])
    expect(listInputs(autoScaling, command).map(({ Tags }) => Tags.length)).toEqual([25, 5]);
});
