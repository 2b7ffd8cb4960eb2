import { DescribeCapacityReservationsCommand, DescribeInstancesCommand } from '@aws-sdk/client-ec2';
import { GetAWSDefaultServiceQuotaCommand, GetServiceQuotaCommand } from '@aws-sdk/client-service-quotas';
import { describe, expect, test } from 'vitest';
import { checkCapacity } from '../../../src/operations/capacity/check.js';
import { NOTHING_NEW } from '../../../src/operations/capacity/demand.js';
import { findVcpuQuota } from '../../../src/operations/capacity/vcpu-quotas.js';
import { awsError, listInputs } from '../../aws/mock-cloud.js';
import { cluster, controlPlane, group, listManifestErrors, loadResolved, manifests } from '../../manifests.js';
import { G, G_SPOT, mockAccount, reservation, running, STANDARD, TYPES } from './mock-account.js';

const NEW = { hasNewPurchase: true, hasHigherMinimum: true, hasLargerPool: true };
const ONLY = 'capacity-reservations-only';
const sized = (minSize, maxSize, more = {}) => ({ minSize, maxSize, rollingUpdate: { maxSurge: 0 }, ...more });
const pooled = (size, pool = {}) => sized(0, size, { warmPool: { minSize: size, refreshSurge: 1, ...pool } });

/** Checks groups of g5.xlarge. `serving` has the ids in service, by group. */
async function check(
  specs,
  account,
  { concern = NEW, serving = {}, arrange = () => {}, stop = new AbortController() } = {},
) {
  const mocks = mockAccount(account);
  arrange(mocks);
  const groups = Object.entries(specs).map(([name, spec]) => group({ machineType: 'g5.xlarge', ...spec }, name));
  const onAws = Object.entries(serving).map(([name, ids]) => ({
    AutoScalingGroupName: `${name}.test.example.com`,
    Instances: ids.map((InstanceId) => ({ InstanceId, LifecycleState: 'InService' })),
  }));
  const { findings, wakes } = await checkCapacity(
    {
      manifests: loadResolved([cluster(), controlPlane(), ...groups]),
      machines: { types: TYPES, images: new Map() },
      onAws,
      concerns: new Map(Object.keys(specs).flatMap((name) => (name === 'other' ? [] : [[name, concern]]))),
    },
    { ...mocks.cloud, signal: stop.signal },
  );
  return {
    ...mocks,
    wakes: Object.fromEntries(wakes),
    summary: findings.map(({ severity, path }) => `${severity} ${path.slice(1).join('.')}`),
    text: findings.map(({ message }) => message).join('\n'),
  };
}

test.for([
  ['inf2.xlarge', 'On-Demand', 'L-1945791B'],
  ['im4gn.large', 'On-Demand', STANDARD],
  ['trn1.2xlarge', 'Spot', 'L-6B0D517C'],
  ['dl1.24xlarge', 'On-Demand', 'L-6E869C2A'],
  ['vt1.3xlarge', 'On-Demand', G],
  ['gr6.4xlarge', 'Spot', G_SPOT],
  ['u-6tb1.metal', 'On-Demand', 'L-43DA4232'],
  ['hpc7g.4xlarge', 'Spot', undefined],
  ['mac2.metal', 'On-Demand', undefined],
])('%s as %s counts against %s', ([type, market, code]) => {
  expect(findVcpuQuota(type, market)?.code).toBe(code);
});

test('a quota of 0 is an error that gives its code, and a request that covers the whole group', async () => {
  const { summary, text } = await check({ gpu: pooled(3) }, { limits: { [G]: 0 } });
  expect(summary).toEqual(['error machineType']);
  expect(text).toBe(
    'no instance of gpu can launch: the On-Demand G and VT quota (L-DB2E81BA) is 0 vCPUs, and one g5.xlarge has 4. ' +
      'To ask for more: `aws service-quotas request-service-quota-increase --region us-east-1 --service-code ec2 ' +
      '--quota-code L-DB2E81BA --desired-value 12`',
  );
});

const mixed = (more) => ({ mixedInstancesPolicy: { instances: ['g5.xlarge', 'm5.xlarge'], ...more } });
const foreign = (more) => ({ limits: { [G]: 8 }, instances: [running('i-x', undefined, more)] });

test.for([
  ['a group that fits exactly', sized(2, 2), { limits: { [G]: 8 } }, []],
  ['a minimum that does not fit', sized(3, 3), { limits: { [G]: 8 } }, ['error minSize']],
  ['a maximum that does not fit', sized(1, 3), { limits: { [G]: 8 } }, ['notice maxSize']],
  ['an empty group with no quota', sized(0, 1), { limits: { [G]: 0 } }, ['notice maxSize']],
  [
    "no room for a roll's surge",
    sized(2, 2, { rollingUpdate: {} }),
    { limits: { [G]: 8 } },
    ['notice rollingUpdate.maxSurge'],
  ],
  ['a pool that fills one by one', pooled(2), { limits: { [G]: 4 } }, ['notice warmPool', 'notice maxSize']],
  ['a pool with no room to warm', pooled(1), { ...foreign(), limits: { [G]: 4 } }, ['error warmPool']],
  [
    'a Running pool that leaves no room for its refresh',
    pooled(2, { poolState: 'Running', minSize: 0 }),
    { limits: { [G]: 8 } },
    ['notice warmPool.refreshSurge'],
  ],
  ["someone else's instance", sized(2, 2), foreign(), ['error minSize']],
  [
    'one of a type that no group has',
    sized(1, 1),
    { ...foreign({ InstanceType: 'g6.4xlarge' }), limits: { [G]: 16 } },
    ['error minSize'],
  ],
  ['one of another family', sized(2, 2), foreign({ InstanceType: 'm5.xlarge' }), []],
  ['one that is Spot', sized(2, 2), foreign({ InstanceLifecycle: 'spot' }), []],
  ['one in a Capacity Block', sized(2, 2), foreign({ InstanceLifecycle: 'capacity-block' }), []],
  ['Spot with no On-Demand quota', sized(1, 1, { maxPrice: '1' }), { limits: { [G]: 0 } }, []],
  ['Spot with no Spot quota', sized(1, 1, { maxPrice: '1' }), { limits: { [G_SPOT]: 0 } }, ['error machineType']],
  ['another type to fall back on', sized(2, 2, mixed()), { limits: { [G]: 0 } }, []],
  ['two types that fit only together', sized(2, 2, mixed()), { limits: { [G]: 4, [STANDARD]: 4 } }, []],
  [
    'two types with no quota',
    sized(1, 1, mixed()),
    { limits: { [G]: 0, [STANDARD]: 0 } },
    ['error mixedInstancesPolicy.instances.0'],
  ],
  [
    'a Spot share above the base',
    sized(1, 2, mixed({ instances: ['g5.xlarge'], onDemandBase: 1, onDemandAboveBase: 0 })),
    { limits: { [G_SPOT]: 0 } },
    ['notice maxSize'],
  ],
  [
    'types that AWS picks',
    sized(1, 1, { mixedInstancesPolicy: { instanceRequirements: {} } }),
    { limits: { [G]: 0 } },
    [],
  ],
])('%s is judged as EC2 would', async ([, gpu, account, expected]) => {
  expect((await check({ gpu }, account)).summary).toEqual(expected);
});

describe('groups that share a quota', () => {
  const limits = { [G]: 8 };

  test('are refused if their minimums do not fit together', async () => {
    const { summary, text } = await check({ a: sized(2, 2), b: sized(1, 1) }, { limits });
    expect(summary).toEqual(['error minSize']);
    expect(text).toMatch(/^b can have 0 of the 1 .* is 8 vCPUs, 8 of them taken.* --desired-value 12`$/);
  });

  test('leave it to the one that has no other type', async () => {
    expect((await check({ a: sized(2, 2, mixed()), b: sized(2, 2) }, { limits })).summary).toEqual([]);
  });

  test('give the notice to the one that changes', async () => {
    const { text } = await check({ gpu: sized(0, 2), other: sized(0, 1) }, { limits });
    expect(text).toMatch(/^if the cluster's other groups do the same, gpu can grow to 1 of its 2 instances: [^\n]*$/);
  });

  test('may take over the room of a deleted one, with a notice', async () => {
    const account = { limits, instances: [running('i-1', 'old')] };
    const { summary, text } = await check({ gpu: sized(2, 2) }, account, { serving: { old: ['i-1'] } });
    expect(summary).toEqual(['notice minSize']);
    expect(text).toContain('until the instances that this update removes are gone');
  });

  test('may take over the room that a lower maximum frees, and no more', async () => {
    const account = { limits, instances: [running('i-1', 'other'), running('i-2', 'other')] };
    const judge = async (size) =>
      (await check({ gpu: sized(size, size), other: sized(1, 1) }, account, { serving: { other: ['i-1', 'i-2'] } }))
        .summary;
    expect([await judge(1), await judge(2)]).toEqual([['notice minSize'], ['error minSize']]);
  });
});

describe('a group that exists', () => {
  const account = { limits: { [G]: 8 }, instances: [running('i-1', 'gpu'), running('i-2', 'gpu')] };

  test('needs no room for the instances that it has', async () => {
    expect((await check({ gpu: sized(2, 2) }, account, { serving: { gpu: ['i-1', 'i-2'] } })).summary).toEqual([]);
  });

  test('is told if its nodes cannot all become a larger type', async () => {
    const small = {
      limits: { [STANDARD]: 4 },
      instances: ['i-1', 'i-2'].map((id) => running(id, 'gpu', { InstanceType: 't3.medium' })),
    };
    const { text } = await check({ gpu: sized(2, 2, { machineType: 'm5.xlarge' }) }, small, {
      serving: { gpu: ['i-1', 'i-2'] },
    });
    expect(text).toMatch(/^1 of the 2 instances of gpu could be replaced/);
  });

  test('is not refused for a minimum that it already had', async () => {
    const { summary } = await check({ gpu: sized(3, 4) }, account, {
      concern: NOTHING_NEW,
      serving: { gpu: ['i-1', 'i-2'] },
    });
    expect(summary).toEqual(['notice minSize']);
  });

  test('has room to wake where its own instances are warming now', async () => {
    const { wakes } = await check({ gpu: { ...pooled(2), maxSize: 3, warmPool: { minSize: 2 } } }, account, {
      serving: { gpu: ['i-1'] },
    });
    expect(wakes).toEqual({ gpu: { wanted: 2, possible: 1 } });
  });
});

describe('a reservation', () => {
  const targeting = (more = {}, size = sized(2, 2)) => ({
    gpu: { ...size, capacityReservation: { id: 'cr-1', ...more } },
  });
  const holding = (more) => ({ limits: { [G]: 8 }, reservations: [reservation(more)] });

  test.for([
    ['is unused, and closed to the group', { gpu: sized(2, 2) }, holding(), ['error minSize']],
    ['is open to the group', { gpu: sized(2, 2) }, holding({ InstanceMatchCriteria: 'open' }), []],
    [
      'is open, but avoided',
      { gpu: sized(2, 2, { capacityReservation: { preference: 'none' } }) },
      holding({ InstanceMatchCriteria: 'open' }),
      ['error minSize'],
    ],
    ['is targeted', targeting(), holding(), []],
    ['has ended', { gpu: sized(2, 2) }, holding({ State: 'expired' }), []],
    ['another account shares', targeting(), { ...holding({ OwnerId: '999999999999' }), limits: { [G]: 0 } }, []],
    [
      'is all that a larger group may use',
      targeting({ preference: ONLY }, sized(1, 3)),
      { reservations: [reservation()] },
      ['notice maxSize'],
    ],
    [
      'is required, but not there',
      { gpu: sized(1, 1, { capacityReservation: { preference: ONLY } }) },
      {},
      ['error machineType'],
    ],
    ['is not active yet', targeting(), holding({ State: 'scheduled' }), ['notice capacityReservation.id']],
  ])('that %s is counted as EC2 would', async ([, specs, account, expected]) => {
    expect((await check(specs, account)).summary).toEqual(expected);
  });

  test.for([
    [{ CapacityReservationId: 'cr-2' }, "is not among this account's in us-east-1"],
    [{ State: 'cancelled' }, 'is cancelled'],
    [{ InstanceType: 'g6.4xlarge' }, 'is for g6.4xlarge, and the group launches g5.xlarge'],
    [{ AvailabilityZone: 'us-east-1b' }, 'is in us-east-1b'],
    [{ InstancePlatform: 'Windows' }, 'is for Windows'],
    [{ InstancePlatform: 'SUSE Linux' }, "is for SUSE Linux, and the group's image is Linux/UNIX"],
    [{ Tenancy: 'dedicated' }, 'has dedicated tenancy'],
    [{ ReservationType: 'capacity-block' }, 'is a Capacity Block'],
  ])('with %j is refused', async ([fields, message]) => {
    expect(await check(targeting(), holding(fields))).toMatchObject({
      summary: ['error capacityReservation.id'],
      text: expect.stringContaining(`cr-1 ${message}`),
    });
  });

  test('beside a Stopped pool warns of its cost and of its end', async () => {
    const { text } = await check(targeting({}, pooled(1)), holding({ EndDate: new Date('2027-02-01') }));
    expect(text).toMatch(/cancels what the pool saves\n.*cannot start .* 2027-02-01/);
  });

  test('that cannot be read refuses nothing', async () => {
    const arrange = ({ ec2 }) => ec2.on(DescribeCapacityReservationsCommand).rejects(awsError('Denied', 'no access'));
    expect(await check(targeting(), { limits: { [G]: 0 } }, { arrange })).toMatchObject({
      summary: ['notice machineType'],
      text: expect.stringContaining('no access'),
    });
  });

  const arn = (region) => `arn:aws:resource-groups:${region}:111122223333:group/gpus`;
  test.for([
    [{ capacityReservation: { id: 'cr-1', resourceGroupArn: arn('us-east-1') } }, 'id: cannot be used together'],
    [{ capacityReservation: { resourceGroupArn: arn('eu-west-1') } }, "must be in the cluster's region"],
    [{ capacityReservation: { id: 'cr-1', preference: 'none' } }, 'none avoids every reservation'],
    [{ capacityReservation: {}, maxPrice: '1' }, 'all Spot'],
    [{ capacityReservation: { id: 'r-1' } }, 'starts with "cr-"'],
  ])('in %j is refused without AWS', ([spec, message]) => {
    expect(listManifestErrors(manifests({}, spec))).toEqual([expect.stringContaining(message)]);
  });
});

describe('asking AWS', () => {
  test('reads each quota once, and only those of the groups in question', async () => {
    const { quotas } = await check({
      a: sized(1, 1),
      b: sized(1, 1),
      other: sized(1, 1, { machineType: 'm5.xlarge' }),
    });
    expect(listInputs(quotas, GetServiceQuotaCommand)).toEqual([{ ServiceCode: 'ec2', QuotaCode: G }]);
  });

  test("takes AWS's default where the account has no value of its own", async () => {
    const arrange = ({ quotas }) => {
      quotas.on(GetServiceQuotaCommand).rejects(awsError('NoSuchResourceException'));
      quotas.on(GetAWSDefaultServiceQuotaCommand).resolves({ Quota: { Value: 0 } });
    };
    expect((await check({ gpu: sized(1, 1) }, {}, { arrange })).summary).toEqual(['error machineType']);
  });

  test('names the permission of a call that does not answer, and promises no wake', async () => {
    const stop = new AbortController();
    const arrange = ({ quotas }) => quotas.on(GetServiceQuotaCommand).callsFake(() => new Promise(() => stop.abort()));
    const { summary, text, wakes } = await check({ gpu: pooled(1) }, {}, { arrange, stop });
    expect({ summary, wakes }).toEqual({ summary: ['notice machineType'], wakes: {} });
    expect(text).toContain('servicequotas:GetServiceQuota did not answer in time');
  });

  test('still refuses a quota of 0 where the instances cannot be listed', async () => {
    const arrange = ({ ec2 }) =>
      ec2
        .on(DescribeInstancesCommand, { Filters: [{ Name: 'instance-state-name', Values: ['running'] }] })
        .rejects(awsError('Throttling'));
    const { summary } = await check({ gpu: sized(1, 1) }, { limits: { [G]: 0 } }, { arrange });
    expect(summary).toEqual(['error machineType', 'notice machineType']);
  });
});
