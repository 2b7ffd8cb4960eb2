import { expect, test } from 'vitest';
import { listManifestErrors, manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const subnets = ['a', 'b'].map((name, index) => ({
  name,
  zone: `us-east-1${name}`,
  type: 'Public',
  cidr: `10.0.${32 * (index + 1)}.0/19`,
}));
const BOTH = { subnets: ['a', 'b'] };

test.each([
  [{}, []],
  [BOTH, ['AZRebalance']],
  [{ ...BOTH, suspendProcesses: ['HealthCheck'] }, ['AZRebalance', 'HealthCheck']],
  [{ ...BOTH, suspendProcesses: ['AZRebalance'] }, ['AZRebalance']],
  [{ ...BOTH, zoneRebalance: true }, []],
])('a worker group with %j suspends %j', (spec, suspended) => {
  const { SuspendProcesses = [] } = planManifests(manifests({ subnets }, spec)).fields(
    'AutoscalingGroup/nodes.test.example.com',
  );
  expect(SuspendProcesses).toEqual(suspended);
});

test('rebalancing cannot be both asked for and suspended', () => {
  expect(listManifestErrors(manifests({}, { zoneRebalance: true, suspendProcesses: ['AZRebalance'] }))).toEqual([
    expect.stringContaining('contradicts zoneRebalance'),
  ]);
});
