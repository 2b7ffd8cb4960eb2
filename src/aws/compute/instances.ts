import type { Instance } from '@aws-sdk/client-ec2';
import { collect } from '../../clients/aws/paging.js';
import { type Cloud, cachedRead } from '../cloud.js';
import { buildOwnerFilter, type Tags, parseTags } from '../tags.js';

/** What an instance was launched with, which Auto Scaling does not report. */
export interface Ec2Instance {
  id: string;
  tags: Tags;
  profile?: string;
  securityGroups: string[];
  subnet?: string;
  isSpot: boolean;
  /** When it was first launched. EC2's own `LaunchTime` moves whenever a stopped instance starts. */
  launchedAt?: Date;
}

/** The cluster's instances, parked ones included. */
export const ownedInstances = cachedRead(async (cloud: Cloud): Promise<Map<string, Ec2Instance>> => {
  const alive = { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] };
  // Without a page size, EC2 describes every instance in one answer, which may time out.
  const pages = cloud.ec2.paginateDescribeInstances(
    { Filters: [...buildOwnerFilter(cloud), alive] },
    { pageSize: 250 },
  );
  const instances = await collect(pages, ({ Reservations = [] }) =>
    Reservations.flatMap(({ Instances = [] }) => Instances.map(toEc2Instance)),
  );
  return new Map(instances.map((instance) => [instance.id, instance]));
});

function toEc2Instance(instance: Instance): Ec2Instance {
  const { InstanceId: id = '', Tags, IamInstanceProfile, SecurityGroups = [], NetworkInterfaces = [] } = instance;
  return {
    id,
    tags: parseTags(Tags),
    profile: IamInstanceProfile?.Arn?.split('/').at(-1),
    securityGroups: SecurityGroups.flatMap(({ GroupId }) => GroupId ?? []),
    subnet: instance.SubnetId,
    isSpot: instance.InstanceLifecycle === 'spot',
    launchedAt: NetworkInterfaces.find(({ Attachment }) => Attachment?.DeviceIndex === 0)?.Attachment?.AttachTime,
  };
}
