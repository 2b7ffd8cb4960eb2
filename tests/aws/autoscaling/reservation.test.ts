import { DescribeWarmPoolCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { inspectInstances } from '../../../src/aws/autoscaling/instances.js';
import { getReservation, toReservationFields, toReservationRequest } from '../../../src/aws/autoscaling/reservation.js';
import { mockCloud } from '../mock-cloud.js';

test.for([
  { preference: 'none' },
  { preference: 'capacity-reservations-only' },
  { preference: 'capacity-reservations-first', id: 'cr-1' },
  { preference: 'capacity-reservations-only', resourceGroupArn: 'arn:group' },
])('%j reads back as it was sent, and its removal as nothing', (reservation) => {
  const fields = toReservationFields(reservation);
  expect(getReservation({ CapacityReservationSpecification: toReservationRequest(fields) })).toEqual(reservation);
  const removal = toReservationRequest({}, fields);
  expect(removal).toEqual({ CapacityReservationPreference: 'default' });
  expect(getReservation({ CapacityReservationSpecification: removal })).toBeUndefined();
});

test('a group that never had one is sent none', () => {
  expect(toReservationRequest({}, {})).toBeUndefined();
});

test('another target makes parked instances stale, and none that serves', async () => {
  const { cloud, autoScaling, ec2 } = mockCloud();
  const LaunchTemplate = { LaunchTemplateId: 'lt-1', Version: '1' };
  const tag = (Value) => (Value ? [{ Key: 'kwarm/capacity-reservation', Value }] : []);
  const member = (InstanceId, LifecycleState = 'Warmed:Stopped') => ({ InstanceId, LifecycleState, LaunchTemplate });
  const targets = { serving: 'cr-1', old: 'cr-1', without: undefined, current: 'cr-2' };
  const Instances = Object.entries(targets).map(([InstanceId, target]) => ({ InstanceId, Tags: tag(target) }));
  ec2.on(DescribeInstancesCommand).resolves({ Reservations: [{ Instances }] });
  autoScaling
    .on(DescribeWarmPoolCommand)
    .resolves({ Instances: ['old', 'without', 'current', 'unlisted'].map((id) => member(id)) });
  const group = {
    LaunchTemplate,
    Tags: tag('cr-2'),
    Instances: [member('serving', 'InService')],
    WarmPoolConfiguration: {},
  };
  const stale = (await inspectInstances(cloud, group)).filter(({ staleness }) => staleness);
  expect(stale).toMatchObject([
    { id: 'old', staleness: 'launched for the capacity reservation cr-1' },
    { id: 'without', staleness: 'launched for no capacity reservation' },
  ]);
});
