import { Type } from '@sinclair/typebox';
import { awsId, choice, flag, integer, list, matching, optional, section } from './field.js';

/** What a group buys: instance types, Spot, reservations, tenancy and credits. */

export const machineType = matching(/^[a-z0-9-]+\.[a-z0-9-]+$/, 'one EC2 instance type, such as t3.large');

const count = Type.Unsafe<string | number>({
  type: ['string', 'integer'],
  pattern: '^\\d{1,5}$',
  minimum: 0,
  maximum: 99_999,
  expected: 'a whole number',
});
const memory = matching(/^\d{1,6}(\.\d+)?[MGT]i?$/, 'an amount with its unit, such as 16Gi');

const InstanceRequirements = section({
  cpu: optional(section({ min: optional(count, 'Default 0.'), max: optional(count, 'Default: no limit.') }), 'vCPUs.'),
  memory: optional(
    section({ min: optional(memory, 'Default 0.'), max: optional(memory, 'Default: no limit.') }),
    'Memory.',
  ),
  excludedInstanceTypes: optional(
    list(matching(/^[a-zA-Z0-9.*-]{1,30}$/, 'an instance type, in which * stands for any text')),
    'Types to leave out, such as `g*`.',
  ),
});

const MixedInstancesPolicy = section({
  instances: optional(list(machineType), 'Up to 40 instance types to choose from. Default: `machineType`.'),
  instanceRequirements: optional(
    InstanceRequirements,
    "In place of `instances`: any type of this size that suits the image's architecture.",
  ),
  onDemandBase: optional(integer(0), 'How many instances are always On-Demand. Default 0.'),
  onDemandAboveBase: optional(integer(0, 100), 'The On-Demand percentage of the rest. Default 100.'),
  onDemandAllocationStrategy: optional(
    choice(['prioritized', 'lowest-price']),
    'Default `prioritized`, or `lowest-price` with `instanceRequirements`.',
  ),
  spotAllocationStrategy: optional(
    choice([
      'lowest-price',
      'capacity-optimized',
      'capacity-optimized-prioritized',
      'price-capacity-optimized',
      'diversified',
    ]),
    "Default `lowest-price`, which is AWS's. `diversified` is `lowest-price` with a pool for each type.",
  ),
  spotInstancePools: optional(integer(1, 20), 'How many pools `lowest-price` spreads over. Default 2.'),
});

const CapacityReservation = section(
  {
    id: optional(awsId('cr'), 'The one reservation to launch into.'),
    resourceGroupArn: optional(
      matching(/^arn:[\w-]+:resource-groups:[\w-]+:\d{12}:group\/[\w./-]{1,180}$/, "a resource group's ARN"),
      'In place of `id`: any reservation of this resource group. With neither, any open reservation that matches.',
    ),
    preference: optional(
      choice(['capacity-reservations-first', 'capacity-reservations-only', 'none']),
      'Default `capacity-reservations-first`, which falls back on ordinary On-Demand. `none` avoids even open reservations.',
    ),
  },
  // What eksctl and AWS's API call them.
  {
    instead: {
      capacityReservationID: 'id',
      capacityReservationId: 'id',
      capacityReservationPreference: 'preference',
      capacityReservationTarget: 'id',
    },
  },
);

export const purchasingFields = {
  machineType: optional(machineType, 'Default `t3.medium`, or `t3.micro` for a bastion.'),
  mixedInstancesPolicy: optional(MixedInstancesPolicy, 'Several instance types, and a share of Spot.'),
  maxPrice: optional(
    matching(/^\d*\.?\d+$/, 'a price in dollars an hour, such as "0.10"'),
    'Use Spot, up to this price.',
  ),
  capacityReservation: optional(CapacityReservation, 'On-Demand Capacity Reservations to launch into.'),
  capacityRebalance: optional(flag, 'Replace a Spot instance as soon as AWS sees it at risk. Default false.'),
  instanceInterruptionBehavior: optional(
    choice(['terminate', 'stop', 'hibernate']),
    'Only `terminate`: Auto Scaling refuses the others.',
  ),
  spotDurationInMinutes: optional(integer(0), 'Only 0: Auto Scaling refuses Spot with a duration.'),
  cpuCredits: optional(choice(['standard', 'unlimited']), "For T types. Default: the account's."),
  tenancy: optional(
    choice(
      ['default', 'dedicated'],
      [['host', 'with dedicated, the hardware is yours alone, but you do not choose the host']],
    ),
    "Default: the VPC's.",
  ),
};
