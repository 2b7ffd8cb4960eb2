import { DescribeLaunchTemplateVersionsCommand } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { TAGS } from '../../../src/api/names.js';
import { formatClusterCost } from '../../../src/cli/output/cost.js';
import { getCost } from '../../../src/library/index.js';
import { priceInventory } from '../../../src/operations/cost/cluster-cost.js';
import { ClusterState } from '../../../src/state/cluster-state.js';
import { openStore } from '../../../src/state/open-store.js';
import { awsError, listCalls } from '../../aws/mock-cloud.js';
import { manifests } from '../../manifests.js';
import { account } from '../update/account.js';
import { INSTANCE, inventoryWith, priceWorld, summarise, VOLUME } from './world.js';

const ADDRESS = 3.65;
const cents = (amount) => expect.closeTo(amount, 6);

function price(settings, { times = [], ...world } = {}) {
  return priceInventory(inventoryWith(settings), new Map([['nodes', times]]), priceWorld(world).cloud);
}

async function listInstances(settings, world) {
  return summarise((await price(settings, world)).lines.filter(({ item }) => !item.startsWith('gp3')));
}

describe('a pool', () => {
  const running = 3 * (INSTANCE + VOLUME + ADDRESS);

  test.each([
    ['Stopped', 3 * VOLUME],
    ['Hibernated', 3 * VOLUME],
    ['Running', running],
  ])('that is %s costs %d, beside the same instances kept running', async (PoolState, monthly) => {
    const { pools } = await price({ pool: { PoolState }, template: { AssociatePublicIP: true } });
    expect(pools).toMatchObject([{ parked: 3, monthly: cents(monthly), monthlyIfRunning: cents(running) }]);
  });

  test('holds what its prepared capacity leaves beside the instances in service', async () => {
    expect((await price({ desired: 4, pool: { MinSize: 0, MaxSize: undefined } })).pools[0].parked).toBe(6);
  });

  test('has its spare nodes counted in its own cost, and once in the total', async () => {
    const cost = await price({ desired: 3, pool: {}, spareNodes: 1 });
    expect(cost.monthly).toEqual(cents(3 * INSTANCE + 6 * VOLUME));
    expect(cost.pools).toMatchObject([{ spareNodes: 1, monthly: cents(INSTANCE + 4 * VOLUME) }]);
  });

  test('has no more spare nodes than its group has instances', async () => {
    expect(await listInstances({ desired: 1, pool: {}, spareNodes: 2 })).toEqual(['spare: 1 m5.large']);
  });

  test('that is being deleted is left out', async () => {
    expect((await price({ pool: { Status: 'PendingDelete' } })).pools).toEqual([]);
  });
});

describe('a refresh', () => {
  const perHour = (INSTANCE + VOLUME) / 730;

  test.each([
    [[3600, 100, 9000], 3600, 3 * perHour],
    [[1200, 2400], 1800, 1.5 * perHour],
    [[5], 5, (3 * perHour) / 60],
  ])('after warming times of %j runs each instance for the median, or a minute', async (times, secondsToWarm, cost) => {
    const { pools } = await price({ pool: {} }, { times });
    expect(pools).toMatchObject([{ secondsToWarm, refresh: expect.closeTo(cost, 4) }]);
  });

  test('that costs less than a cent is not shown as free', async () => {
    expect(formatClusterCost(await price({ pool: {} }, { times: [5] }))).toMatch(/^nodes +Stopped .* 5 s +<0\.01$/m);
  });

  test('is unknown until a warming time has been measured', async () => {
    const { pools, notes } = await price({ pool: {} });
    expect(pools).toMatchObject([{ secondsToWarm: null, refresh: null }]);
    expect(notes[0]).toContain('no instance has reported how long it took to warm');
  });
});

describe('a group with several types', () => {
  const mixed = { MixedInstanceOverrides: ['m5.large', 'c5.large', 'm5.xlarge'] };

  test('counts the types in service, and its first for the rest and for those that it no longer allows', async () => {
    expect(
      await listInstances({ desired: 4, group: mixed }, { running: ['c5.large', 't3.large', 'c5.large'] }),
    ).toEqual(['serving: 2 c5.large', 'serving: 2 m5.large']);
  });

  test.each([
    ['cheapest under lowest-price', { MixedOnDemandAllocationStrategy: 'lowest-price' }, 730 * 0.085],
    ['dearest with Spot', { MixedOnDemandAboveBase: 0 }, 730 * 0.192],
  ])('counts the %s', async (_, policy, monthly) => {
    expect((await price({ desired: 1, group: { ...mixed, ...policy } })).monthly).toEqual(cents(monthly + VOLUME));
  });

  test('that are only described counts what runs, and guesses nothing of the rest', async () => {
    const cost = await price({ group: { InstanceRequirements: { CPUMin: 2 } } }, { running: ['m5.large'] });
    expect(cost).toMatchObject({ monthly: null, monthlyAtLeast: cents(INSTANCE + 2 * VOLUME) });
    expect(cost.notes[0]).toContain('its type is not known until Auto Scaling has chosen one');
  });
});

test('instances of an earlier type count as their replacements, and a note says so', async () => {
  const { monthly, notes } = await price({}, { running: ['m5.large', 'g5.xlarge'] });
  expect(monthly).toEqual(cents(2 * (INSTANCE + VOLUME)));
  expect(notes[0]).toContain('nodes still runs g5.xlarge.');
});

test.each([
  ['maxPrice', { template: { SpotPrice: 0.01 } }],
  ['a mixed policy', { group: { MixedInstanceOverrides: ['m5.large'], MixedOnDemandAboveBase: 50 } }],
])('Spot by %s counts at the On-Demand price, and the output says so', async (_, settings) => {
  const cost = await price({ desired: 1, ...settings });
  expect(cost.monthly).toEqual(cents(INSTANCE + VOLUME));
  expect(formatClusterCost(cost)).toMatch(/m5\.large \(may be Spot\).*\nSpot instances count at the On-Demand price/s);
});

test.each([
  ['template', { template: { Tenancy: 'dedicated' } }, {}],
  ['VPC', {}, { tenancy: 'dedicated' }],
])('a dedicated %s gives dedicated instances', async (_, settings, world) => {
  expect(await listInstances(settings, world)).toEqual(['serving: 2 dedicated m5.large']);
});

test.each([
  [undefined, ['public'], ['serving: 2 public IPv4 address']],
  [undefined, ['private'], []],
  [undefined, ['public', 'private'], ['serving: 2 possible public IPv4 address']],
  [false, ['public'], []],
  [true, ['private'], ['serving: 2 public IPv4 address']],
])('a template that asks for an address: %s, in subnets %j, has %j', async (AssociatePublicIP, subnets, expected) => {
  expect((await listInstances({ subnets, template: { AssociatePublicIP } })).slice(1)).toEqual(expected);
});

test("a bastion's further volumes count, and two alike share a line", async () => {
  const Volumes = { a: { VolumeType: 'gp3', VolumeSize: 100 }, b: { VolumeType: 'st1', VolumeSize: 500 } };
  const { lines } = await price({ desired: 1, group: { Tags: { [TAGS.role]: 'bastion' } }, template: { Volumes } });
  expect(summarise(lines)).toEqual(['bastion: 1 m5.large', 'bastion: 2 gp3 100 GiB', 'bastion: 1 st1 500 GiB']);
});

test('a missing price makes its line and the total unknown, and the table gives what is known', async () => {
  const cost = await price({ pool: {}, template: { InstanceType: 'z9.huge' } }, { times: [100] });
  expect(cost).toMatchObject({ monthly: null, pools: [{ monthly: 24, monthlyIfRunning: null, refresh: null }] });
  expect(formatClusterCost(cost)).toMatch(/z9.huge +2 +unknown[^]*costs at least 40.00 USD[^]*no price for z9.huge/);
});

test('a group is priced by the template version that it launches, and is unknown if that is gone', async () => {
  const { cloud, ec2 } = priceWorld();
  const inventory = inventoryWith({ group: { LaunchTemplateVersion: '1' } });
  const BlockDeviceMappings = [{ Ebs: { VolumeType: 'gp2', VolumeSize: 10 } }];
  ec2
    .on(DescribeLaunchTemplateVersionsCommand)
    .resolvesOnce({
      LaunchTemplateVersions: [{ LaunchTemplateData: { InstanceType: 'c5.large', BlockDeviceMappings } }],
    })
    .rejects(awsError('InvalidLaunchTemplateId.VersionNotFound'));
  const { lines } = await priceInventory(inventory, new Map(), cloud);
  expect(summarise(lines)).toEqual(['serving: 2 c5.large', 'serving: 2 gp2 10 GiB']);
  const { monthly, notes } = await priceInventory(inventory, new Map(), cloud);
  expect([monthly, notes[0]]).toEqual([null, expect.stringContaining('launch template is gone')]);
});

test("the library's getCost needs an applied cluster, and on EKS reads no volume, gateway or address", async () => {
  const { ec2, pricing } = account();
  const options = { state: 's3://state', name: 'test.example.com' };
  const state = new ClusterState(await openStore(options.state), options.name);
  await state.create(manifests());
  await expect(getCost(options)).rejects.toThrow('has no instances yet');

  const applied = {
    kind: 'eks',
    region: 'us-east-1',
    configBase: 's3://state/base',
    eksName: 'prod',
    kwarmVersion: '0.2.0',
    account: '111111111111',
  };
  await state.update((record) => ({ ...record, applied }));
  const { notes, ...cost } = await getCost(options);
  expect(cost).toMatchObject({ monthly: 0, lines: [], pools: [] });
  expect(notes.at(-1)).toContain('Only what kwarm makes is counted');
  expect([...listCalls(ec2), ...listCalls(pricing)]).toEqual(['DescribeLaunchTemplates']);
});
