import { CreateAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { autoscalingGroup } from '../../../src/aws/autoscaling/group.js';
import { fromResponse, toRequest } from '../../../src/aws/compute/launch-template-data.js';
import { awsError, listInputs, mockCloud } from '../mock-cloud.js';

test("a template keeps tags out of the metadata service, whatever the account's default", () => {
  const data = { SecurityGroups: [], InstanceTags: { 'kwarm/role': 'node' }, VolumeTags: {}, UserData: '' };
  expect(toRequest(data).MetadataOptions.InstanceMetadataTags).toBe('disabled');
});

test('that no service manages a template is no difference', () => {
  expect(fromResponse({ Operator: { Managed: false } }).OtherSettings).toEqual([]);
  expect(fromResponse({ Operator: { Managed: true } }).OtherSettings).toEqual(['Operator']);
});

test("a group waits for its profile's role to reach EC2", async () => {
  const { cloud, autoScaling } = mockCloud();
  autoScaling
    .on(CreateAutoScalingGroupCommand)
    .rejectsOnce(awsError('ValidationError', 'IAM Instance Profile "p" has no associated IAM Roles'))
    .resolves({});
  await autoscalingGroup.create('a', { Subnets: [], TargetGroups: [], Tags: {} }, cloud);
  expect(listInputs(autoScaling, CreateAutoScalingGroupCommand)).toHaveLength(2);
});
