import { DescribeInstanceTypeOfferingsCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { findOfferings } from '../../../src/aws/compute/machine-type.js';
import { checkZones } from '../../../src/operations/capacity/zones.js';
import { mockCloud } from '../../aws/mock-cloud.js';
import { loadResolved, manifests } from '../../manifests.js';

const subnets = [
  { name: 'a', zone: 'us-east-1a', type: 'Public', cidr: '10.0.32.0/19' },
  { name: 'e', zone: 'us-east-1e', type: 'Public', cidr: '10.0.64.0/19' },
];
const InstanceTypeOfferings = [
  { InstanceType: 'm5.large', Location: 'us-east-1b' },
  { InstanceType: 'm5.large', Location: 'us-east-1a' },
  { InstanceType: 'm4.large', Location: 'us-east-1e' },
];

async function listFindings(spec) {
  const { cloud, ec2 } = mockCloud();
  ec2
    .on(DescribeInstanceTypeOfferingsCommand, { LocationType: 'availability-zone' })
    .resolves({ InstanceTypeOfferings });
  const loaded = loadResolved(manifests({ subnets }, { machineType: 'm5.large', ...spec }));
  const group = loaded.groups.find(({ name }) => name === 'nodes');
  return [...checkZones(group, await findOfferings(group.machineTypes, cloud))].map(
    ({ severity, message }) => `${severity}: ${message}`,
  );
}

test.each([
  [{ subnets: ['a'] }, []],
  [
    { subnets: ['e'] },
    ['error: EC2 offers no m5.large in us-east-1e; choose another type, or a subnet in us-east-1a or us-east-1b'],
  ],
  [{ subnets: ['a', 'e'] }, ["notice: EC2 offers no m5.large in us-east-1e, so the group's launches there will fail"]],
  [{ subnets: ['a', 'e'], mixedInstancesPolicy: { instances: ['m5.large', 'm4.large'] } }, []],
  [{ subnets: ['e'], machineType: 'm5.lrage' }, []],
])("a group's types are checked against its zones: %j", async (spec, findings) => {
  expect(await listFindings(spec)).toEqual(findings);
});
