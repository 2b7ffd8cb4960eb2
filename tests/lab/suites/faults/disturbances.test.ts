import { expect, onTestFinished, test } from 'vitest';
import { AwsError } from '../../front/errors.js';
import { DROP } from '../../front/server.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { identifyCall, isWrite, listKeys, storedCluster, wholeAccount } from './account.js';
import { denyWhatIsNew, lagReads } from './lag.js';

const lab = await labForSuite({ boots: () => false, pageLimit: 100 });
const before = await wholeAccount(lab);
const UPDATE = ['update', 'cluster', '--yes'];
const THROTTLING = { ec2: ['RequestLimitExceeded', 503], s3: ['SlowDown', 503], ssm: ['ThrottlingException', 400] };
const callsSince = (mark, action) => lab.calls.slice(mark).filter((call) => call.action === action && !call.error);

function disturb(interceptor) {
  const end = lab.intercept(interceptor);
  onTestFinished(() => void end());
  return end;
}

test('with 30% of calls throttled, some failing, and the first answer to every write lost, nothing is left over', async () => {
  const cluster = await storedCluster(lab, 'storm.lab.test');
  const answered = new Set();
  const streaks = new Map();
  const tally = { calls: 0, throttled: 0 };
  const storm = async (call, proceed) => {
    // Of 20 calls, 7 are throttled and one fails. None is refused a fourth time running, which keeps the pauses short.
    const streak = streaks.get(identifyCall(call)) ?? 0;
    const lot = streak < 3 ? (tally.calls * 7) % 20 : Infinity;
    streaks.set(identifyCall(call), lot <= 7 ? streak + 1 : 0);
    tally.calls++;
    tally.throttled += Number(lot < 7);
    const [code, status] = THROTTLING[call.service] ?? ['Throttling', 400];
    if (lot < 7) throw new AwsError(code, 'Rate exceeded', status);
    if (lot === 7) throw new AwsError('InternalError', 'An internal error has occurred', 500);
    const answer = await proceed();
    if (!isWrite(call) || answer.status >= 400 || answered.has(identifyCall(call))) return answer;
    answered.add(identifyCall(call));
    return DROP;
  };

  const calm = disturb(storm);
  const { stderr } = await cluster.kwarm(UPDATE);
  calm();
  // The request for a VPC has no token, so its retry made a second one.
  expect(stderr).toContain(`Deleted VPC/${cluster.name}`);
  expect(await cluster.plan()).toEqual([]);

  const calmAgain = disturb(storm);
  await cluster.delete();
  calmAgain();
  expect(tally.throttled / tally.calls).toBeGreaterThan(0.3);
  expect(await wholeAccount(lab)).toEqual(before);
});

test('of two applies at once while AWS lags, one waits and then finds nothing to do', async () => {
  const cluster = await storedCluster(lab, 'lag.lab.test');
  const mark = lab.calls.length;
  const [lag, denial] = [lagReads(lab, 1500), denyWhatIsNew(lab, 200)];
  onTestFinished(() => void (lag.end(), denial.end()));
  const runs = await Promise.all([1, 2].map(() => cluster.kwarm([...UPDATE, '--lock-timeout', '5m'])));
  expect(runs.filter(({ stdout }) => stdout.includes('No changes need to be applied'))).toHaveLength(1);
  expect(callsSince(mark, 'CreateVpc')).toHaveLength(1);
  expect(lag.served).toBeGreaterThan(0);
  expect([...denial.codes]).toEqual(
    expect.arrayContaining(['InvalidVpcID.NotFound', 'NoSuchEntity', 'ValidationError']),
  );

  denial.end();
  await cluster.delete();
  lag.end();
  expect(await wholeAccount(lab)).toEqual(before);
});

test('where reads lag for longer than kwarm waits, the next apply deletes the second VPC', async () => {
  const cluster = await storedCluster(lab, 'twice.lab.test');
  const attempt = () => cluster.kwarm([...UPDATE, '--read-lag', '0'], { reject: false });
  const lag = lagReads(lab, 600_000);
  onTestFinished(() => void lag.end());
  const relent = disturb((call, proceed) => {
    if (!isWrite(call) || call.service === 's3' || call.action === 'CreateVpc') return proceed();
    throw new AwsError('UnauthorizedOperation', 'You are not authorized.', 403);
  });
  await attempt();
  relent();
  expect((await attempt()).stderr).toContain('AWS does not list all the changes yet');
  lag.end();
  expect(await cluster.plan()).toMatchObject([{ action: 'delete', kind: 'VPC' }]);
  expect((await attempt()).exitCode).toBe(0);
  expect(await cluster.plan()).toEqual([]);
});

test("another tool's VPC of the same name is refused before any write", async () => {
  const cluster = await storedCluster(lab, 'kops.lab.test');
  const Tags = [{ Key: 'KubernetesCluster', Value: cluster.name }];
  await lab.aws.ec2.createVpc({ CidrBlock: '10.0.0.0/16', TagSpecifications: [{ ResourceType: 'vpc', Tags }] });
  const mark = lab.calls.length;
  await expect(cluster.kwarm(UPDATE)).rejects.toThrow('These belong to a kOps cluster');
  expect(lab.calls.slice(mark).filter(isWrite)).toEqual([]);
});

test('Ctrl-C, a denial and expired credentials each stop an apply cleanly, and the next one finishes', async () => {
  const cluster = await storedCluster(lab, 'stops.lab.test');
  const attempt = () => cluster.kwarm([...UPDATE, '--read-lag', '0'], { reject: false });
  const mark = lab.calls.length;

  let answer;
  const endHold = disturb(async ({ action }, proceed) => {
    if (action === 'CreateVpc') await new Promise((resolve) => (answer = resolve));
    return proceed();
  });
  const first = attempt();
  let said = '';
  first.stderr.on('data', (text) => (said += text));
  await until('the request for the VPC', () => answer);
  expect((await attempt()).stderr).toMatch(/is locked by \S+@\S+ \(`kwarm update cluster`, since /);
  first.kill('SIGINT');
  await until('the apply to take the signal', () => said.includes('Stopping'));
  endHold();
  answer();
  const { exitCode, stderr } = await first;
  expect(stderr).toContain(`Created VPC/${cluster.name}`);
  expect(stderr).toContain(`Interrupted with ${stderr.match(/^Created /gm).length} changes made`);
  expect({ exitCode, createSubnetCalls: callsSince(mark, 'CreateSubnet') }).toEqual({
    exitCode: 1,
    createSubnetCalls: [],
  });
  expect(await listKeys(lab, cluster)).not.toContain('lock.json');

  const endDenial = disturb(({ action }, proceed) => {
    if (action === 'CreateSubnet') throw new AwsError('UnauthorizedOperation', 'You are not authorized.', 403);
    return proceed();
  });
  expect((await attempt()).stderr.match(/Permission for ec2:CreateSubnet is missing/g)).toHaveLength(1);
  endDenial();

  let hasExpired = false;
  const renew = disturb(({ action }, proceed) => {
    hasExpired ||= action === 'CreateSubnet';
    if (hasExpired) throw new AwsError('ExpiredToken', 'The security token included in the request is expired');
    return proceed();
  });
  const expired = (await attempt()).stderr;
  expect(expired.slice(expired.indexOf('Error:')).match(/credentials have expired/g)).toHaveLength(1);
  renew();

  expect((await attempt()).stderr).toContain('Took over the lock');
  expect(await cluster.plan()).toEqual([]);
  expect(callsSince(mark, 'CreateVpc')).toHaveLength(1);
});
