import { CreateAutoScalingGroupCommand, UpdateAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeSecurityGroupsCommand } from '@aws-sdk/client-ec2';
import * as elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, test } from 'vitest';
import { autoscalingGroup } from '../../src/aws/autoscaling/group.js';
import { loadBalancer } from '../../src/aws/balancing/load-balancer.js';
import { targetGroup } from '../../src/aws/balancing/target-group.js';
import { formatRuleName, securityGroupRule } from '../../src/aws/network/security-group-rule.js';
import { vpc } from '../../src/aws/network/vpc.js';
import { bucket } from '../../src/aws/s3/bucket.js';
import { Link } from '../../src/engine/values.js';
import { listCalls, listInputs, mockCloud } from './mock-cloud.js';

function account() {
  const { cloud, ...mocks } = mockCloud();
  const client = new elb.ElasticLoadBalancingV2({ region: 'us-east-1' });
  const balancing = mockClient(client);
  balancing.resolves({ TargetGroups: [{ TargetGroupArn: 'arn' }] });
  const calls = () => [...Object.values(mocks), balancing].flatMap(listCalls);
  return { ...mocks, cloud: { ...cloud, elb: client }, balancing, calls };
}

const existing = (fields) => ({ name: 'a', fields, outputs: { id: 'arn' } });
const GROUP = {
  Subnets: [new Link('a'), new Link('b')],
  TargetGroups: [],
  MixedInstanceOverrides: ['m5.large'],
  Tags: {},
};
const TCP = {
  HealthCheckProtocol: 'TCP',
  PreserveClientIP: false,
  DeregistrationDelay: 30,
  ConnectionTermination: true,
  Tags: {},
};
const HTTPS = { ...TCP, HealthCheckProtocol: 'HTTPS', HealthCheckPath: '/readyz' };

test.for([
  ['CreateOrUpdateTags', autoscalingGroup, { ...GROUP, LifecycleHooks: [{ LifecycleHookName: 'a' }] }],
  ['AddTags', loadBalancer, { Subnets: [], SecurityGroups: [], CrossZoneLoadBalancing: true }],
  ['AddTags', targetGroup, HTTPS],
  ['CreateTags', vpc, { EnableDNSHostnames: true }],
  ['PutBucketTagging', bucket, { BlockPublicAccess: true }],
])('a new tag takes %s, and no other write that an account might deny (%#)', async ([call, resource, fields]) => {
  const { cloud, calls } = account();
  await resource.update(existing({ ...fields, Tags: {} }), { ...fields, Tags: { team: 'ml' } }, cloud);
  expect(calls()).toEqual([call]);
});

test('the outbound rule that a new security group has is not added again', async () => {
  const { cloud, ec2, calls } = account();
  const IpPermissionsEgress = [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
  ec2.on(DescribeSecurityGroupsCommand).resolves({ SecurityGroups: [{ IpPermissionsEgress }] });
  for (const CIDR of ['0.0.0.0/0', '10.0.0.0/8']) {
    const rule = { SecurityGroup: new Link('sg-1', 'nodes'), Egress: true, Protocol: 'all', CIDR };
    await securityGroupRule.create(formatRuleName('nodes', CIDR, rule), rule, cloud);
  }
  expect(calls()).toEqual(['DescribeSecurityGroups', 'DescribeSecurityGroups', 'AuthorizeSecurityGroupEgress']);
});

test('the values that clear a lifetime and a price are sent in an update, and not in a creation', async () => {
  const { cloud, autoScaling } = account();
  await autoscalingGroup.create('a', GROUP, cloud);
  await autoscalingGroup.update(
    existing({ ...GROUP, MaxInstanceLifetime: 86_400, MixedSpotMaxPrice: 1 }),
    GROUP,
    cloud,
  );
  const sent = (command) =>
    listInputs(autoScaling, command).map(({ MaxInstanceLifetime, MixedInstancesPolicy }) => ({
      lifetime: MaxInstanceLifetime,
      price: MixedInstancesPolicy.InstancesDistribution.SpotMaxPrice,
    }));
  expect(sent(CreateAutoScalingGroupCommand)).toEqual([{ lifetime: undefined, price: undefined }]);
  expect(sent(UpdateAutoScalingGroupCommand)).toEqual([{ lifetime: 0, price: '' }]);
});

test('a health check that turns to HTTPS gets a matcher, and one that turns to TCP has none', async () => {
  const { cloud, balancing } = account();
  await targetGroup.update(existing(TCP), HTTPS, cloud);
  await targetGroup.update(existing(HTTPS), TCP, cloud);
  expect(listInputs(balancing, elb.ModifyTargetGroupCommand)).toEqual([
    {
      TargetGroupArn: 'arn',
      HealthCheckProtocol: 'HTTPS',
      HealthCheckPath: '/readyz',
      Matcher: { HttpCode: '200-399' },
    },
    { TargetGroupArn: 'arn', HealthCheckProtocol: 'TCP' },
  ]);
});

test('a target group that leaves connections open is made to close them', async () => {
  const { cloud, balancing } = account();
  await targetGroup.update(existing({ ...TCP, ConnectionTermination: false }), TCP, cloud);
  expect(listInputs(balancing, elb.ModifyTargetGroupAttributesCommand)[0].Attributes).toContainEqual({
    Key: 'deregistration_delay.connection_termination.enabled',
    Value: 'true',
  });
});
