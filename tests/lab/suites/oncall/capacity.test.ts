import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { AwsError } from '../../front/errors.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { EksCluster } from '../eks/eks-cluster.js';

const GPU_QUOTA = 'L-DB2E81BA';

// No instance boots, so the pool has no hook. The cases after the first follow one cluster, in order.
const lab = await labForSuite({ boots: () => false });
const { quotas, exhaustedTypes, groups } = lab.cloud;
const cluster = new EksCluster(lab, await lab.startEks('prod'));
const { nodes } = cluster.groups;
Object.assign(nodes, { machineType: 'g5.xlarge', maxSize: 2, warmPool: { minSize: 2, enableLifecycleHook: false } });

/** Runs the CLI, and also gives what it wrote to AWS, but for its lock. */
async function run(args, on = cluster) {
  const since = lab.calls.length;
  const { exitCode, all, stdout } = await on.kwarm(args, { reject: false, all: true });
  const writes = lab.calls
    .slice(since)
    .filter(
      ({ action, params }) => !/^(Describe|Get|Head|List)/.test(action) && !JSON.stringify(params).includes('lock'),
    )
    .map(({ action }) => action);
  return { exitCode, all, stdout, writes };
}

const update = async (...flags) => run(['update', 'cluster', '-f', await cluster.write(), ...flags]);
const refusal = (pattern) => ({ exitCode: 1, writes: [], all: expect.stringMatching(pattern) });
const success = (pattern) => ({ exitCode: 0, all: expect.stringMatching(pattern) });
const listParked = () => cluster.inState('Warmed:Stopped').map(({ id }) => id);
const waitUntilFull = () => until('a full pool', () => listParked().length === 2, { seconds: 40 });
const readLastError = async () => (await cluster.json('get', 'warmpools'))[0].lastError;

test("kwarm's own cluster is refused before any write, for a quota of 0 and for a zone that lacks the type", async () => {
  quotas.set(GPU_QUOTA, 0);
  const own = new Cluster(lab, 'quota.lab.test');
  own.spec.subnets.push({ name: 'e', zone: 'us-east-1e', type: 'Public', cidr: '172.20.32.0/19' });
  own.groups.gpu = { ...own.groups.nodes, machineType: 'g5.xlarge', minSize: 1 };
  own.groups.nodes.subnets = ['e'];
  await own.store();
  const result = await run(['update', 'cluster', '--yes'], own);
  expect(result).toMatchObject(refusal(/machineType: no instance of gpu .*--quota-code L-DB2E81BA.*--skip-checks/));
  expect(result.all).toMatch(/subnets: EC2 offers no t3.medium in us-east-1e.*--skip-checks/);
  expect((await run(['update', 'cluster', '--skip-checks'], own)).exitCode).toBe(0);
});

test('a pool on EKS is refused before any write for a quota of 0, unless the quota cannot be read', async () => {
  await cluster.store();
  expect(await run(['update', 'cluster', '--yes'])).toMatchObject(refusal(/no instance of nodes .*L-DB2E81BA/));
  onTestFinished(
    lab.intercept((call, proceed) => {
      if (call.service === 'servicequotas') throw new AwsError('AccessDeniedException', 'Denied by a policy');
      return proceed();
    }),
  );
  expect(await update()).toMatchObject(success(/Permission for servicequotas:GetServiceQuota is missing/));
});

test('a pool that can fill but not all wake is a notice, in the update and in its validation', async () => {
  quotas.set(GPU_QUOTA, 4);
  expect(await update('--yes')).toMatchObject(success(/1 of the 2 parked instances of nodes could start/));
  await waitUntilFull();
  const { stdout } = await run(['validate', 'warmpool', '-o', 'json']);
  expect(JSON.parse(stdout).groups[0].wake).toEqual({ wanted: 2, possible: 1 });
});

test('an unrelated update asks for no quota, and the refresh that it calls for warns of its surge', async () => {
  const since = lab.calls.length;
  nodes.nodeLabels = { team: 'ml' };
  expect(await update('--yes')).toMatchObject({ exitCode: 0 });
  expect(lab.calls.slice(since).filter(({ service }) => service === 'servicequotas')).toEqual([]);
  expect(await run(['rolling-update', 'warmpool'])).toMatchObject(success(/can warm 1 of 2 replacements at once/));
});

test('a shortage at wake is named, also once the pool has refilled, and a refresh costs nothing meanwhile', async () => {
  quotas.clear();
  exhaustedTypes.add('g5.xlarge');
  const [lost, kept] = listParked();
  await cluster.scale(1);
  await until('the failed wake', () => !listParked().includes(lost));
  await cluster.scale(0);
  expect(await run(['rolling-update', 'warmpool', '--yes'])).toMatchObject(refusal(/AWS lacks capacity/));
  expect(listParked()).toEqual([kept]);

  exhaustedTypes.clear();
  await waitUntilFull();
  expect(await readLastError()).toMatch(new RegExp(`parked instance ${lost} could not start .*AWS lacks capacity`));
});

test("AWS's suspension of launches shows, and an update resumes them", async () => {
  const group = groups.get(cluster.groupName());
  group.suspended.add('Launch');
  group.isSuspendedByAws = true;
  expect(await readLastError()).toMatch(/^AWS has suspended launches/);
  expect(await run(['validate', 'cluster'])).toMatchObject(refusal(/nodes +AWS has suspended launches/));
  expect(await update('--yes')).toMatchObject(success(/this update resumes them/));
  expect([...group.suspended]).toEqual([]);
});

test('a group launches into the reservation that takes up its quota, and gives it up again', async () => {
  const { CapacityReservation } = await lab.aws.ec2.createCapacityReservation({
    InstanceType: 'g5.xlarge',
    InstancePlatform: 'Linux/UNIX',
    AvailabilityZone: 'us-east-1a',
    InstanceMatchCriteria: 'targeted',
    InstanceCount: 1,
  });
  const { CapacityReservationId: id } = CapacityReservation;
  quotas.set(GPU_QUOTA, 4);
  const reserved = { ...nodes, warmPool: undefined, minSize: 1, maxSize: 1, capacityReservation: { id } };
  cluster.groups.reserved = reserved;
  expect(await update('--yes')).toMatchObject({ exitCode: 0 });
  expect(await cluster.plan()).toEqual([]);
  const instance = await lab.launched(cluster.groupName('reserved'));
  expect(lab.cloud.instances.get(instance.id).reservationId).toBe(id);

  delete reserved.capacityReservation;
  expect(await update('--yes')).toMatchObject(success(/no serving instance is replaced \(capacityReservation/));
  expect(await cluster.plan()).toEqual([]);
  expect(groups.get(cluster.groupName('reserved')).config.CapacityReservationSpecification).toEqual({
    CapacityReservationPreference: 'default',
  });
});
