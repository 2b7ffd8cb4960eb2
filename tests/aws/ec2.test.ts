import { DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import * as aws from '@aws-sdk/client-ec2';
import { DeleteObjectsCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { expect, test } from 'vitest';
import { collectGarbage } from '../../src/aws/collect-garbage.js';
import { ebsVolume } from '../../src/aws/compute/ebs-volume.js';
import { fromResponse } from '../../src/aws/compute/launch-template-data.js';
import { findImage } from '../../src/aws/compute/machine-image.js';
import { elasticIp } from '../../src/aws/network/elastic-ip.js';
import { securityGroupRule } from '../../src/aws/network/security-group-rule.js';
import { subnet } from '../../src/aws/network/subnet.js';
import { listChanges, makePlan } from '../../src/engine/plan.js';
import { task } from '../../src/engine/task.js';
import { Link } from '../../src/engine/values.js';
import { awsError, listInputs, mockCloud, OWNED } from './mock-cloud.js';

const named = (name) => [...OWNED, { Key: 'kwarm/name', Value: name }];
const image = (ImageId, CreationDate) => ({
  ImageId,
  CreationDate,
  Architecture: 'x86_64',
  RootDeviceName: '/dev/sda1',
});

test('a subnet is found on any page, and under its own name after someone edits its Name tag', async () => {
  const { cloud, ec2 } = mockCloud();
  ec2
    .on(aws.DescribeSubnetsCommand)
    .resolvesOnce({ Subnets: [], NextToken: 'more' })
    .resolvesOnce({
      Subnets: [{ SubnetId: 'subnet-1', Tags: [...named('a.c.io'), { Key: 'Name', Value: 'edited' }] }],
    });
  expect(await subnet.list(cloud)).toMatchObject([{ name: 'a.c.io', outputs: { id: 'subnet-1' } }]);
});

test('a deletion waits out what still uses the resource, but not a denial', async () => {
  const { cloud, ec2 } = mockCloud();
  ec2
    .on(aws.DeleteSubnetCommand)
    .rejectsOnce(awsError('DependencyViolation'))
    .rejects(awsError('UnauthorizedOperation'));
  await expect(
    subnet.delete({ fields: { VPC: new Link('vpc-1') }, outputs: { id: 'subnet-1' } }, cloud),
  ).rejects.toThrow('UnauthorizedOperation');
  expect(ec2.calls()).toHaveLength(2);
});

test('a rule added by hand is seen, and those that Kubernetes adds for Services are not', async () => {
  const { cloud, ec2 } = mockCloud();
  const IpRanges = [{ CidrIp: '0.0.0.0/0' }, { CidrIp: '10.0.0.0/8', Description: 'kubernetes.io/rule/nlb/client=a' }];
  const permission = {
    IpProtocol: 'tcp',
    FromPort: 22,
    ToPort: 22,
    IpRanges,
    UserIdGroupPairs: [{ GroupId: 'sg-elb' }],
  };
  ec2
    .on(aws.DescribeSecurityGroupsCommand)
    .resolves({ SecurityGroups: [{ GroupId: 'sg-1', Tags: named('nodes'), IpPermissions: [permission] }] });
  expect((await securityGroupRule.list(cloud)).map(({ name }) => name)).toEqual([
    'from-0.0.0.0/0-ingress-tcp-22to22-nodes',
  ]);
});

test('the IPv6 egress rule that EC2 adds in a dual-stack VPC is no difference', async () => {
  const { cloud, ec2 } = mockCloud();
  const all = [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }], Ipv6Ranges: [{ CidrIpv6: '::/0' }] }];
  const SecurityGroups = [{ GroupId: 'sg-1', Tags: named('nodes'), IpPermissions: all, IpPermissionsEgress: all }];
  ec2.on(aws.DescribeSecurityGroupsCommand).resolves({ SecurityGroups });
  expect((await securityGroupRule.list(cloud)).map(({ name }) => name)).toEqual([
    'from-0.0.0.0/0-ingress-all-0to0-nodes',
    'from-::/0-ingress-all-0to0-nodes',
    'from-nodes-egress-all-0to0-0.0.0.0/0',
  ]);
});

test('a setting that someone added to a template shows', () => {
  const data = {
    RamDiskId: 'ari-1',
    DisableApiStop: false,
    BlockDeviceMappings: [{ DeviceName: 'a' }, { DeviceName: 'b' }],
  };
  expect(fromResponse(data)).toMatchObject({ OtherSettings: ['RamDiskId'], Volumes: { b: { VolumeSize: 0 } } });
});

test("owner/name finds that owner's newest image, deprecated or not", async () => {
  const { cloud, ec2 } = mockCloud();
  ec2
    .on(aws.DescribeImagesCommand)
    .resolves({ Images: [image('ami-old', '2025-01-01'), image('ami-new', '2026-01-01')] });
  expect(await findImage('099720109477/ubuntu/images/noble-*', cloud)).toMatchObject({ id: 'ami-new' });
  expect(listInputs(ec2, aws.DescribeImagesCommand)).toMatchObject([
    { Owners: ['099720109477'], Filters: [{ Values: ['ubuntu/images/noble-*'] }], IncludeDeprecated: true },
  ]);
});

test('an image that is still being built is passed over', async () => {
  const { cloud, ec2 } = mockCloud();
  const Images = [
    { ...image('ami-old', '2025-01-01'), State: 'available' },
    { ...image('ami-new', '2026-01-01'), State: 'pending' },
  ];
  ec2.on(aws.DescribeImagesCommand).resolves({ Images });
  expect(await findImage('111122223333/nodes-*', cloud)).toMatchObject({ id: 'ami-old' });
});

test('ssm: follows the parameter, and a missing parameter or image is no image', async () => {
  const { cloud, ec2, ssm } = mockCloud();
  ssm.on(GetParameterCommand).rejects(awsError('ParameterNotFound'));
  ssm.on(GetParameterCommand, { Name: '/ami' }).resolves({ Parameter: { Value: 'ami-1' } });
  ec2.on(aws.DescribeImagesCommand).rejects(awsError('InvalidAMIID.NotFound'));
  ec2.on(aws.DescribeImagesCommand, { ImageIds: ['ami-1'] }).resolves({ Images: [image('ami-1')] });
  const found = await Promise.all(['ssm:/ami', 'ssm:/none', 'ami-2'].map((name) => findImage(name, cloud)));
  expect(found.map((each) => each?.id)).toEqual(['ami-1', undefined, undefined]);
});

test('garbage collection keeps what an instance uses, what was current, and what the apply wrote but AWS does not list yet', async () => {
  const { cloud, ec2, s3, autoScaling } = mockCloud();
  const version = (VersionNumber) => ({
    LaunchTemplateId: 'lt-1',
    VersionNumber,
    DefaultVersion: VersionNumber === 1,
    LaunchTemplateData: {
      TagSpecifications: [
        { ResourceType: 'instance', Tags: [{ Key: 'kwarm/node-config', Value: `nodeup/${VersionNumber}` }] },
      ],
    },
  });
  const launch = (Version) => ({ LaunchTemplate: { LaunchTemplateId: 'lt-1', Version } });
  ec2
    .on(aws.DescribeLaunchTemplatesCommand)
    .resolves({ LaunchTemplates: [{ LaunchTemplateId: 'lt-1', Tags: named('a') }] });
  ec2
    .on(aws.DescribeLaunchTemplateVersionsCommand)
    .callsFake(({ Versions }) => ({ LaunchTemplateVersions: (Versions ? [3] : [1, 2, 3]).map(version) }));
  autoScaling
    .on(DescribeAutoScalingGroupsCommand)
    .resolves({ AutoScalingGroups: [{ Tags: OWNED, ...launch('4'), Instances: [launch('2')] }] });
  s3.on(ListObjectsV2Command).resolves({ Contents: [1, 2, 3, 4].map((number) => ({ Key: `c.io/nodeup/${number}` })) });

  await collectGarbage(cloud, ['nodeup/4']);
  expect(listInputs(ec2, aws.ModifyLaunchTemplateCommand)).toMatchObject([{ DefaultVersion: '3' }]);
  expect(listInputs(ec2, aws.DeleteLaunchTemplateVersionsCommand)).toMatchObject([{ Versions: ['1'] }]);
  expect(listInputs(s3, DeleteObjectsCommand)[0].Delete.Objects).toEqual([{ Key: 'c.io/nodeup/1' }]);
});

test('an address is released only once its NAT gateway has let go', async () => {
  const { cloud, ec2 } = mockCloud();
  ec2
    .on(aws.ReleaseAddressCommand)
    .rejectsOnce(awsError('AuthFailure'))
    .rejectsOnce(awsError('InvalidNetworkInterfaceID.NotFound'))
    .resolves({});
  await elasticIp.delete({ outputs: { id: 'eipalloc-1' } }, cloud);
  expect(ec2.calls()).toHaveLength(3);
});

test("a rule for a user's group is kwarm's by its description, which a duplicate then gets", async () => {
  const { cloud, ec2 } = mockCloud();
  ec2.on(aws.AuthorizeSecurityGroupIngressCommand).rejects(awsError('InvalidPermission.Duplicate'));
  const fields = { SecurityGroup: new Link('sg-1', 'nodes'), SourceGroup: new Link('sg-2'), Protocol: 'all' };
  await securityGroupRule.create('rule', fields, cloud);
  const [{ IpPermissions }] = listInputs(ec2, aws.UpdateSecurityGroupRuleDescriptionsIngressCommand);

  IpPermissions[0].UserIdGroupPairs.push({ GroupId: 'sg-3' });
  const SecurityGroups = [{ GroupId: 'sg-1', Tags: named('nodes'), IpPermissions }];
  ec2.on(aws.DescribeSecurityGroupsCommand).resolves({ SecurityGroups });
  expect((await securityGroupRule.list(cloud)).map(({ name }) => name)).toEqual(['from-sg-2-ingress-all-0to0-nodes']);
});

test('a volume that the account encrypted unasked is no difference, but one that lacks encryption is refused', () => {
  const plan = (found, wanted) => {
    const inventory = new Map([['EBSVolume', [{ name: 'a', fields: { Encrypted: found }, outputs: { id: 'vol-1' } }]]]);
    return listChanges(makePlan([task(ebsVolume, 'a', () => ({ Encrypted: wanted }))], [ebsVolume], inventory));
  };
  expect(plan(true, false)).toEqual([]);
  expect(() => plan(false, true)).toThrow('Encrypted cannot change from false to true');
});

test.each([{}, { FromPort: 0, ToPort: 65_535 }])(
  'a rule for IP-in-IP has no ports, where EC2 lists %j',
  async (ports) => {
    const { cloud, ec2 } = mockCloud();
    const IpPermissions = [{ IpProtocol: '4', ...ports, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }];
    ec2.on(aws.DescribeSecurityGroupsCommand).resolves({
      SecurityGroups: [{ GroupId: 'sg-1', GroupName: 'nodes', Tags: named('nodes'), IpPermissions }],
    });
    expect((await securityGroupRule.list(cloud)).map(({ name }) => name)).toEqual([
      'from-10.0.0.0/8-ingress-4-0to0-nodes',
    ]);
  },
);
