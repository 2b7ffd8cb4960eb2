import { DescribeInstanceTypeOfferingsCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { throwOnErrors } from '../../../../src/api/reading/document.js';
import { checkMachines, lookUpMachines } from '../../../../src/operations/update/lookups/machines.js';
import { mockCloud } from '../../../aws/mock-cloud.js';
import { loadResolved, manifests } from '../../../manifests.js';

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
  return [...checkMachines(loaded, await lookUpMachines(loaded, cloud))]
    .filter(({ path }) => path[1] === 'subnets')
    .map(({ severity, message }) => `${severity}: ${message}`);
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

const machines = {
  offerings: new Map(),
  images: new Map([['ami-1', { architecture: 'x86_64', rootSize: 10 }]]),
  types: new Map([
    ['m5.large', { architectures: ['x86_64'], memoryMiB: 8192, hibernates: true }],
    ['g5.xlarge', { architectures: ['x86_64'], memoryMiB: 16_384, hibernates: false }],
    ['m7g.large', { architectures: ['arm64'], memoryMiB: 8192, hibernates: true }],
  ]),
};
const check = (spec) => {
  const { cluster, groups } = loadResolved(manifests({}, { image: 'ami-1', machineType: 'm5.large', ...spec }));
  return throwOnErrors([...checkMachines({ cluster, groups: groups.slice(1) }, machines)]);
};
const warmPool = { poolState: 'Hibernated' };

test('a pool that can hibernate passes', () => {
  expect(check({ warmPool, rootVolumeSize: 18 })).toEqual([]);
});

test.each([
  [{ image: 'ami-2' }, 'spec.image: us-east-1 has no image ami-2'],
  [{ machineType: 'm5.lrage' }, 'spec.machineType: us-east-1 offers no instance type'],
  [
    { mixedInstancesPolicy: { instances: ['m5.large', 'm7g.large'] } },
    'instances[1]: m7g.large is arm64, but the image is x86_64',
  ],
  [{ rootVolumeSize: 8 }, "spec.rootVolumeSize: must be at least the image's 10 GiB"],
  [{ warmPool, machineType: 'g5.xlarge' }, 'spec.warmPool.poolState: g5.xlarge cannot hibernate'],
  [{ warmPool, rootVolumeSize: 17 }, 'spec.rootVolumeSize: must be at least 18 GiB'],
  [{ warmPool, rootVolumeEncryption: false }, 'spec.rootVolumeEncryption: must be true'],
])('%j is refused before AWS would fail to launch it', (spec, error) => {
  expect(() => check(spec)).toThrow(error);
});
