import * as aws from '@aws-sdk/client-ec2';
import { GetServiceQuotaCommand, ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import { mockClient } from 'aws-sdk-client-mock';
import { onTestFinished } from 'vitest';
import { mockCloud } from '../../aws/mock-cloud.js';

export const [G, G_SPOT, STANDARD] = ['L-DB2E81BA', 'L-3819A6DF', 'L-1216C47A'];
export const TYPES = new Map(
  Object.entries({ 't3.medium': 2, 'm5.xlarge': 4, 'g5.xlarge': 4 }).map(([name, vcpus]) => [name, { vcpus }]),
);
const SELF = '111122223333';

export function reservation(more = {}) {
  return {
    CapacityReservationId: 'cr-1',
    OwnerId: SELF,
    State: 'active',
    InstanceType: 'g5.xlarge',
    AvailabilityZone: 'us-east-1a',
    InstanceMatchCriteria: 'targeted',
    TotalInstanceCount: 2,
    AvailableInstanceCount: 2,
    ...more,
  };
}

/** A running g5.xlarge, in this Auto Scaling group if one is given. */
export function running(InstanceId, group = undefined, more = {}) {
  const Tags = group && [{ Key: 'aws:autoscaling:groupName', Value: `${group}.test.example.com` }];
  return { InstanceId, InstanceType: 'g5.xlarge', Tags, ...more };
}

/** Adds quotas, which are ample unless given, and what counts against them to a mock of AWS. */
export function mockAccount({ limits = {}, instances = [], reservations = [] } = {}, mocks = mockCloud()) {
  const quotas = mockClient(ServiceQuotasClient);
  onTestFinished(() => quotas.restore());
  quotas.on(GetServiceQuotaCommand).callsFake(({ QuotaCode }) => ({ Quota: { Value: limits[QuotaCode] ?? 1000 } }));
  mocks.ec2
    .on(aws.DescribeInstancesCommand, { Filters: [{ Name: 'instance-state-name', Values: ['running'] }] })
    .resolves({ Reservations: [{ Instances: instances }] });
  mocks.ec2.on(aws.DescribeCapacityReservationsCommand).resolves({ CapacityReservations: reservations });
  mocks.ec2.on(aws.DescribeInstanceTypesCommand).resolves({
    InstanceTypes: Object.entries({ 'g5.xlarge': 4, 'g6.4xlarge': 16 }).map(([InstanceType, DefaultVCpus]) => ({
      InstanceType,
      VCpuInfo: { DefaultVCpus },
    })),
  });
  Object.assign(mocks.cloud, { region: 'us-east-1', sts: { config: {}, send: async () => ({ Account: SELF }) } });
  return { ...mocks, quotas };
}
