import { expect, test } from 'vitest';
import { throwOnErrors } from '../../../../src/api/reading/document.js';
import { checkMachines } from '../../../../src/operations/update/lookups/machines.js';
import { loadResolved, manifests } from '../../../manifests.js';

const machines = {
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
