import * as aws from '@aws-sdk/client-auto-scaling';
import { describe, expect, test } from 'vitest';
import { autoscalingGroup } from '../../../src/aws/autoscaling/group.js';
import { lifecycleHook } from '../../../src/aws/autoscaling/lifecycle-hook.js';
import { warmPool } from '../../../src/aws/autoscaling/warm-pool.js';
import { Link } from '../../../src/engine/values.js';
import { awsError, listCalls, listInputs, mockCloud, OWNED } from '../mock-cloud.js';

const hook = { LifecycleHookName: 'kops-warmpool', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING' };
const fields = {
  MinSize: 1,
  MaxSize: 2,
  LaunchTemplate: new Link('lt-1'),
  LaunchTemplateVersion: '3',
  Subnets: [new Link('subnet-1')],
  TargetGroups: [],
  LifecycleHooks: [hook],
  Tags: {},
};
const described = (name, more = {}) => ({ AutoScalingGroupName: name, Tags: OWNED, ...more });

describe('a group', () => {
  test('is listed past a short page, and only if it is owned', async () => {
    const { cloud, autoScaling } = mockCloud();
    autoScaling
      .on(aws.DescribeAutoScalingGroupsCommand)
      .resolvesOnce({ AutoScalingGroups: [], NextToken: 'more' })
      .resolvesOnce({ AutoScalingGroups: [described('a'), described('b', { Tags: [] })] });
    expect((await autoscalingGroup.list(cloud)).map(({ name }) => name)).toEqual(['a']);
  });

  test('is created with its hook, once its instance profile has reached EC2', async () => {
    const { cloud, autoScaling } = mockCloud();
    autoScaling
      .on(aws.CreateAutoScalingGroupCommand)
      .rejectsOnce(awsError('ValidationError', 'Value (p) is invalid. Invalid IAM Instance Profile name'))
      .resolves({});
    await autoscalingGroup.create('a', fields, cloud);
    expect(listInputs(autoScaling, aws.CreateAutoScalingGroupCommand)).toMatchObject(
      Array(2).fill({ LifecycleHookSpecificationList: [hook] }),
    );
  });

  test('fails at once on any other validation error', async () => {
    const { cloud, autoScaling } = mockCloud();
    autoScaling.on(aws.CreateAutoScalingGroupCommand).rejects(awsError('ValidationError', 'no such key pair'));
    await expect(autoscalingGroup.create('a', fields, cloud)).rejects.toThrow('no such key pair');
    expect(autoScaling.calls()).toHaveLength(1);
  });

  test('gets its hook before it grows, and keeps its desired capacity', async () => {
    const { cloud, autoScaling } = mockCloud();
    await autoscalingGroup.update({ name: 'a', fields: { ...fields, MinSize: 0 } }, fields, cloud);
    expect(listCalls(autoScaling)).toEqual(['PutLifecycleHook', 'UpdateAutoScalingGroup']);
    expect(listInputs(autoScaling, aws.UpdateAutoScalingGroupCommand)[0]).not.toHaveProperty('DesiredCapacity');
  });

  test('that never goes ends the wait with an error', async () => {
    const { cloud, autoScaling } = mockCloud();
    autoScaling.on(aws.DescribeAutoScalingGroupsCommand).resolves({ AutoScalingGroups: [described('a')] });
    await expect(autoscalingGroup.delete({ name: 'a', fields }, cloud)).rejects.toThrow('waiting for group a to go');
  });
});

describe('a pool', () => {
  test.each([
    [-1, undefined],
    [undefined, undefined],
    [0, 0],
  ])('with prepared capacity %s reads as %s', async (MaxGroupPreparedCapacity, MaxSize) => {
    const { cloud, autoScaling } = mockCloud();
    const group = described('a', { WarmPoolConfiguration: { MaxGroupPreparedCapacity } });
    autoScaling.on(aws.DescribeAutoScalingGroupsCommand).resolves({ AutoScalingGroups: [group] });
    expect((await warmPool.list(cloud))[0].fields.MaxSize).toBe(MaxSize);
  });

  test('has a removed maxSize cleared', async () => {
    const { cloud, autoScaling } = mockCloud();
    await warmPool.update({ name: 'a', fields: { MaxSize: 3 } }, { MinSize: 0 }, cloud);
    expect(listInputs(autoScaling, aws.PutWarmPoolCommand)).toMatchObject([{ MaxGroupPreparedCapacity: -1 }]);
  });

  test('counts as deleted only when AWS no longer shows it', async () => {
    const { cloud, autoScaling } = mockCloud();
    autoScaling.on(aws.DeleteWarmPoolCommand).rejectsOnce(awsError('ScalingActivityInProgressFault')).resolves({});
    autoScaling
      .on(aws.DescribeWarmPoolCommand)
      .resolvesOnce({ WarmPoolConfiguration: { Status: 'PendingDelete' } })
      .resolves({});
    await warmPool.delete({ name: 'a', fields: {} }, cloud);
    expect(listCalls(autoScaling)).toEqual([
      'DeleteWarmPool',
      'DeleteWarmPool',
      'DescribeWarmPool',
      'DescribeWarmPool',
    ]);
  });
});

describe('a hook', () => {
  test("is listed only if it is kwarm's", async () => {
    const { cloud, autoScaling } = mockCloud();
    autoScaling.on(aws.DescribeAutoScalingGroupsCommand).resolves({ AutoScalingGroups: [described('a.c.io')] });
    autoScaling
      .on(aws.DescribeLifecycleHooksCommand)
      .resolves({ LifecycleHooks: [hook, { LifecycleHookName: 'theirs' }] });
    expect((await lifecycleHook.list(cloud)).map(({ name }) => name)).toEqual(['kops-warmpool-a']);
  });

  test('lets every waiting launch through before it is deleted, on every page of the pool', async () => {
    const { cloud, autoScaling } = mockCloud();
    const instance = (InstanceId, LifecycleState) => ({ InstanceId, LifecycleState });
    const Instances = [instance('i-1', 'Pending:Wait'), instance('i-2', 'InService')];
    autoScaling
      .on(aws.DescribeAutoScalingGroupsCommand)
      .resolves({ AutoScalingGroups: [described('a', { Instances, WarmPoolConfiguration: {} })] });
    autoScaling
      .on(aws.DescribeWarmPoolCommand)
      .resolvesOnce({ Instances: [instance('i-3', 'Warmed:Stopped')], NextToken: 'more' })
      .resolvesOnce({ Instances: [instance('i-4', 'Warmed:Pending:Wait')] });
    autoScaling
      .on(aws.CompleteLifecycleActionCommand)
      .rejectsOnce(awsError('ValidationError', 'No active Lifecycle Action found'))
      .resolves({});
    await lifecycleHook.delete(
      { fields: { ...hook, HookName: 'kops-warmpool', AutoscalingGroup: new Link('a') } },
      cloud,
    );
    expect(listInputs(autoScaling, aws.CompleteLifecycleActionCommand)).toMatchObject(
      ['i-1', 'i-4'].map((InstanceId) => ({ InstanceId, LifecycleActionResult: 'CONTINUE' })),
    );
    expect(listCalls(autoScaling).at(-1)).toBe('DeleteLifecycleHook');
  });
});
