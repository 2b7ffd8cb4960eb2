import { DescribeInstanceTypeOfferingsCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { planOffline } from '../../../../src/engine/offline-plan.js';
import { computeImpact } from '../../../../src/operations/update/impact/impact.js';
import { quotaCheck, zoneCheck } from '../../../../src/operations/update/preflight/capacity.js';
import { manifests } from '../../../manifests.js';
import { buildModelContext, buildTasks } from '../../../model/plans.js';
import { G, G_SPOT, mockAccount, TYPES } from '../../capacity/mock-account.js';

const GPU = { machineType: 'g5.xlarge', minSize: 1, maxSize: 2 };
const pool = (more) => ({ warmPool: { minSize: 1, maxSize: 1, ...more } });

/** An update in an account with no GPU quota, whose zone has lost the type. */
async function update(before, after) {
  const { cloud, ec2, quotas } = mockAccount({ limits: { [G]: 0, [G_SPOT]: 0 } });
  const InstanceTypeOfferings = [{ InstanceType: 'g5.xlarge', Location: 'us-east-1b' }];
  ec2.on(DescribeInstanceTypeOfferingsCommand).resolves({ InstanceTypeOfferings });
  const [old, documents] = [before, { ...before, ...after }].map((spec) => manifests({}, { ...GPU, ...spec }));
  const plan = planOffline(buildTasks(documents), buildTasks(old));
  const context = {
    cloud,
    plan,
    impact: computeImpact(plan),
    modelContext: buildModelContext(documents),
    machines: { types: TYPES, images: new Map() },
    signal: new AbortController().signal,
  };
  const findings = [...(await zoneCheck.run(context)), ...(await quotaCheck.run(context))];
  return { severities: findings.map(({ severity }) => severity), calls: ec2.calls().length + quotas.calls().length };
}

test.for([
  ['nothing', {}, {}],
  ['a label', {}, { nodeLabels: { a: 'b' } }],
  ['a larger disk', {}, { rootVolumeSize: 200 }],
  ['lower sizes', { minSize: 2, maxSize: 4 }, { minSize: 1, maxSize: 2 }],
  ['a Spot price', { maxPrice: '1' }, { maxPrice: '2' }],
  ['the end of a pool', pool(), { warmPool: undefined }],
  ['an image that waits for a roll', pool(), pool({ additionalImages: ['a.io/b:1'] })],
  ['a minimum while launches are suspended', { suspendProcesses: ['Launch'] }, { minSize: 2 }],
])('an update of %s asks nothing', async ([, before, after]) => {
  expect(await update(before, after)).toEqual({ severities: [], calls: 0 });
});

test.for([
  ['another type', { machineType: 't3.medium' }, { machineType: 'g5.xlarge' }],
  ['a move to Spot', {}, { maxPrice: '1' }],
  ['a higher minimum', {}, { minSize: 2 }],
  ['a new pool', { minSize: 0 }, pool()],
  ['a larger pool', { minSize: 0, ...pool() }, pool({ maxSize: 2 })],
])('%s is refused, by the zone and by the quota', async ([, before, after]) => {
  expect((await update(before, after)).severities).toEqual(['error', 'error']);
});

test.for([
  ['a higher maximum', {}, { maxSize: 3 }],
  ['a higher maximum that the pool follows', { warmPool: {} }, { maxSize: 3 }],
  ['resuming launches', { suspendProcesses: ['Launch'] }, { suspendProcesses: [] }],
  [
    'an image that the controller refreshes',
    pool({ refresh: 'Automatic' }),
    pool({ refresh: 'Automatic', additionalImages: ['a.io/b:1'] }),
  ],
])('%s is only a notice', async ([, before, after]) => {
  expect((await update(before, after)).severities).toEqual(['notice']);
});
