import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { formatPlanCost } from '../../../src/cli/output/cost.js';
import { formatPlanData } from '../../../src/cli/output/plan-data.js';
import { formatPlanMarkdown, formatSummaryMarkdown } from '../../../src/cli/output/plan-markdown.js';
import { makePlan } from '../../../src/engine/plan.js';
import { task } from '../../../src/engine/task.js';
import { plan } from '../../../src/library/index.js';
import { PRICED_RESOURCES } from '../../../src/operations/cost/footprint.js';
import { pricePlan } from '../../../src/operations/cost/plan-cost.js';
import { ClusterState } from '../../../src/state/cluster-state.js';
import { openStore } from '../../../src/state/open-store.js';
import { awsError, listCalls } from '../../aws/mock-cloud.js';
import { account, mirroredManifests } from '../update/account.js';
import { INSTANCE, inventoryWith, priceWorld, summarise, VOLUME } from './world.js';

const NODE = INSTANCE + VOLUME;
const REQUIREMENTS = { MixedInstanceOverrides: [], InstanceRequirements: { CPUMin: 2 } };

/** Prices the plan that takes the group from one set of `inventoryWith`'s settings to another. Null is no group. */
function priceChange(before, after, { cloud } = priceWorld()) {
  const [inventory, wanted] = [before, after].map((settings) => (settings ? inventoryWith(settings) : new Map()));
  const tasks = PRICED_RESOURCES.flatMap((resource) =>
    (wanted.get(resource.kind) ?? []).map(({ name, fields }) =>
      task(resource, name, (read) => {
        if (resource.kind !== 'AutoscalingGroup') return fields;
        const template = tasks.find((each) => each.resource.kind === 'LaunchTemplate');
        return {
          ...fields,
          LaunchTemplate: read.link(template),
          LaunchTemplateVersion: read.output(template, 'version'),
        };
      }),
    ),
  );
  return pricePlan({ plan: makePlan(tasks, PRICED_RESOURCES, inventory), inventory, cloud });
}

test.each([
  ['a new group starts at its minimum', null, { pool: {} }, NODE + 3 * VOLUME],
  ['a new group gains its spare nodes', null, { pool: {}, spareNodes: 2 }, 2 * NODE + 3 * VOLUME],
  ['a deleted group saves all that it has now', { desired: 5, pool: {} }, null, -5 * NODE - 3 * VOLUME],
  ['a larger volume is paid for on every instance', { desired: 5 }, { template: { RootVolumeSize: 200 } }, 5 * VOLUME],
  ['another type replaces each instance', {}, { template: { InstanceType: 'm5.xlarge' } }, 2 * INSTANCE],
  ['a higher minimum adds only the shortfall', { desired: 4 }, { group: { MinSize: 5 } }, NODE],
  ['a lower maximum removes only the excess', { desired: 4 }, { group: { MaxSize: 3 } }, -NODE],
  ['a Running pool adds its instances', { pool: {} }, { pool: { PoolState: 'Running' } }, 3 * INSTANCE],
  ['a pool that loses its maximum fills to the group', { pool: {} }, { pool: { MaxSize: undefined } }, 5 * VOLUME],
  ['more spare nodes are more nodes', { pool: {}, spareNodes: 1 }, { pool: {}, spareNodes: 3 }, 2 * NODE],
  ['a public subnet adds addresses', {}, { subnets: ['public'] }, 2 * 3.65],
])('%s', async (_, before, after, change) => {
  expect(await priceChange(before, after)).toMatchObject({
    cost: { monthlyChange: expect.closeTo(change, 6) },
    notices: [],
  });
});

test.each([
  ['nothing', {}, {}],
  ['a lower minimum, which leaves the desired capacity alone', { desired: 4, group: { MinSize: 4 } }, {}],
  ['a higher maximum', {}, { group: { MaxSize: 20 } }],
  ['user data', {}, { template: { UserData: 'new' } }],
])('a change of %s reads neither prices nor the network', async (_, before, after) => {
  const world = priceWorld();
  expect(await priceChange(before, after, world)).toEqual({ notices: [] });
  expect([...listCalls(world.pricing), ...listCalls(world.ec2)]).toEqual([]);
});

test.each([
  ['Stopped to Hibernated', { pool: {} }, { pool: { PoolState: 'Hibernated' } }],
  ['a spare node in a full group', { desired: 10, pool: {} }, { pool: {}, spareNodes: 1 }],
])('%s costs the same, and asks for no price', async (_, before, after) => {
  const world = priceWorld();
  expect(await priceChange(before, after, world)).toEqual({ notices: [] });
  expect(listCalls(world.pricing)).toEqual([]);
});

test('only what changes is priced, so a missing price elsewhere does no harm', async () => {
  const template = { InstanceType: 'z9.huge' };
  const { cost } = await priceChange({ template }, { template: { ...template, RootVolumeSize: 150 } });
  expect(cost.monthlyChange).toBe(8);
  expect(summarise(cost.lines)).toEqual(['serving: -2 gp3 100 GiB', 'serving: 2 gp3 150 GiB']);
});

test.each([
  ['a type with no price', {}, { template: { InstanceType: 'z9.huge' } }, 'no price for z9.huge'],
  ['a new group with requirements', null, { group: REQUIREMENTS }, 'until Auto Scaling has chosen'],
  ['a move to requirements', {}, { group: REQUIREMENTS }, 'until Auto Scaling has chosen'],
])('%s makes the change unknown, and says why', async (_, before, after, reason) => {
  const { cost } = await priceChange(before, after, priceWorld({ running: ['m5.large', 'm5.large'] }));
  expect(cost.monthlyChange).toBeNull();
  expect(formatPlanCost(cost, String)).toMatch(new RegExp(`^Cost: the change is unknown\\. .*${reason}`));
});

test('a price list that cannot be read is a notice, but an interrupt ends the plan', async () => {
  const world = priceWorld();
  world.pricing.rejects(awsError('AccessDeniedException', 'Denied.'));
  expect(await priceChange({}, { pool: {} }, world)).toMatchObject({
    cost: { monthlyChange: null, lines: [{ use: 'parked', count: 3, monthly: null }] },
    notices: ['The change in cost is unknown. Denied.'],
  });
  const cloud = { ...world.cloud, signal: AbortSignal.abort(new Error('Interrupted')) };
  await expect(priceChange({}, { pool: {} }, { cloud })).rejects.toThrow('Interrupted');
});

test('an endpoint that is not a URL is a notice, which names the setting', async () => {
  const world = priceWorld();
  world.pricing.restore();
  vi.stubEnv('AWS_ENDPOINT_URL_PRICING', '127.0.0.1');
  expect(await priceChange({}, { pool: {} }, world)).toMatchObject({
    cost: { monthlyChange: null },
    notices: [expect.stringMatching(/pricing:GetProducts failed: its endpoint is not a URL.*AWS_ENDPOINT_URL/)],
  });
});

test("the library's plan has the cost, and so has each of its printed forms", async () => {
  account();
  const [state, name] = ['s3://state', 'a.example.com'];
  await new ClusterState(await openStore(state), name).create(await mirroredManifests(name));
  const planned = await plan({ state, name });
  // An m5.large with 64 GiB and an address, etcd's 20 GiB, and two load balancers, one with an address.
  expect(planned.cost.monthlyChange).toBeCloseTo(70.08 + 5.12 + 3.65 + 1.6 + 32.85 + 3.65, 6);
  const sentence = 'Cost: +116.95 USD a month at list prices (`control` +78.85, load-balancer +36.50, etcd +1.60).';
  for (const format of [formatPlanMarkdown, formatSummaryMarkdown]) expect(format(planned)).toContain(sentence);
  for (const format of ['json', 'yaml'])
    expect(parse([...formatPlanData(format, planned)].join('')).cost).toEqual(planned.cost);
});

test('the sentence names the five largest parts', () => {
  const lines = [1, -7, 3, 4, 5, 6, 2].map((monthly, index) => ({ group: `g${index}`, monthly }));
  expect(formatPlanCost({ currency: 'CNY', monthlyChange: 14, lines, notes: [] }, String)).toBe(
    'Cost: +14.00 CNY a month at list prices (g1 -7.00, g5 +6.00, g4 +5.00, g3 +4.00, g2 +3.00, and 2 more).',
  );
});
