import { readFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { AwsError } from '../../front/errors.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { EksCluster } from '../eks/eks-cluster.js';
import { BUCKET } from '../faults/account.js';

// No instance boots. The cases follow the worked example of docs/costs.md, in order.
const lab = await labForSuite({ boots: () => false });
const manual = await readFile(new URL('../../../../docs/costs.md', import.meta.url), 'utf8');
const cluster = new Cluster(lab, 'prod.example.com');
const { nodes, ...controlPlane } = cluster.groups;
const inference = {
  ...nodes,
  machineType: 'g5.xlarge',
  minSize: 2,
  maxSize: 6,
  subnets: ['private'],
  rootVolumeSize: 200,
  rootVolumeThroughput: 750,
  warmPool: { minSize: 3, maxSize: 3, spareNodes: 1 },
};
cluster.groups = { ...controlPlane, inference };
cluster.spec.subnets.push({ name: 'private', zone: 'us-east-1a', type: 'Private', cidr: '172.20.32.0/19' });
cluster.spec.clusterAutoscaler = { enabled: true };

const UPDATE = ['update', 'cluster', '--skip-checks'];
const json = async (subject, ...args) => JSON.parse((await subject.kwarm([...args, '-o', 'json'])).stdout);
const listPriceCalls = (since) => lab.calls.slice(since).filter(({ service }) => service === 'pricing');

/*
 * Control plane   t3.medium      730 h × 0.0416                        30.37
 *                 its volume     64 × 0.08                              5.12
 *                 its address    730 h × 0.005                          3.65
 *                 etcd           20 × 0.08                              1.60
 * Load balancers  two            2 × 730 h × 0.0225                    32.85
 *                 one address    730 h × 0.005                          3.65
 * NAT             gateway        730 h × 0.045                         32.85
 *                 its address    730 h × 0.005                          3.65
 * inference       two g5.xlarge  2 × 730 h × 1.006 = 2 × 734.38      1468.76
 *                 five volumes   5 × (200 × 0.08 + 625 × 0.04) = 5 × 41  205.00
 *                                                                    1787.50
 */
const TOTAL = 1787.5;

test('the first plan gives the whole cost, asking once for each thing, and the applied cluster costs just that', async () => {
  await cluster.store();
  const since = lab.calls.length;
  expect((await json(cluster, ...UPDATE, '--yes')).cost).toMatchObject({ currency: 'USD', monthlyChange: TOTAL });
  // Two instance types, gp3, addresses, load balancers, and NAT gateways on two pages.
  expect(listPriceCalls(since)).toHaveLength(7);

  const cost = await json(cluster, 'get', 'cost');
  expect(cost).toMatchObject({ monthly: TOTAL, pools: [{ secondsToWarm: null, refresh: null }] });
  expect(cost.notes[0]).toMatch(/refresh is unknown for inference: no instance has reported/);
});

test('with measured warming times, the costs match the worked example and the manual', async () => {
  const listWarming = () =>
    lab
      .instances(cluster.groupName('inference'))
      .filter(({ lifecycleStates }) => /^Warmed/.test(lifecycleStates.at(-1)));
  await until('the pool to launch', () => listWarming().length === 3);
  for (const [index, { id }] of listWarming().entries()) {
    const progress = { imagesPulled: 1, imagesWanted: 1, bootedAt: 0, secondsToWarm: [540, 600, 900][index] };
    await lab.aws.s3.putObject({
      Bucket: BUCKET,
      Key: `${cluster.name}/reports/latest/AROAEXAMPLE:${id}.json`,
      Body: JSON.stringify({ formatVersion: 1, group: 'inference', phase: 'warm', ...progress }),
    });
  }

  // The pool is a spare node and three volumes: 734.38 + 41 + 3 × 41. Running, it is 4 × (734.38 + 41).
  // A refresh runs three instances for the median, 600 s, which is half an hour at (734.38 + 41) / 730.
  expect((await json(cluster, 'get', 'cost')).pools).toMatchObject([
    { parked: 3, spareNodes: 1, monthly: 898.38, monthlyIfRunning: 3101.52, secondsToWarm: 600, refresh: 0.5311 },
  ]);
  expect(manual).toContain((await cluster.kwarm(['get', 'cost'])).stdout);
});

test('a plan that changes nothing priced asks for no price', async () => {
  Object.assign(inference, { maxSize: 7, nodeLabels: { tier: 'gold' } });
  await cluster.store();
  const since = lab.calls.length;
  const { changes, cost } = await json(cluster, ...UPDATE);
  expect(changes.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['AutoscalingGroup', 'LaunchTemplate']));
  expect({ cost, calls: listPriceCalls(since) }).toEqual({ cost: undefined, calls: [] });
});

test("a plan shows the change in cost, at the autoscaler's desired capacity", async () => {
  Object.assign(inference, { rootVolumeThroughput: 1000, rootVolumeIops: 4000 });
  await cluster.store();
  // Each of five volumes gains 250 × 0.04 + 1000 × 0.005 = 15.
  const sentence = 'Cost: +75.00 USD a month at list prices (inference +75.00).';
  expect((await cluster.kwarm([...UPDATE, '--summary'])).stdout).toContain(sentence);
  expect(manual).toContain(sentence);

  // With four in service there are seven volumes.
  await cluster.scale(4, 'inference');
  expect((await cluster.kwarm([...UPDATE, '-o', 'markdown'])).stdout).toContain('Cost: +105.00 USD');
});

test('without access to prices, `get cost` names the permission, and so does an update, which goes on', async () => {
  const end = lab.intercept(({ service, caller }, proceed) => {
    if (service !== 'pricing') return proceed();
    const message = `User: ${caller.arn} is not authorized to perform: pricing:GetProducts because no identity-based policy allows the pricing:GetProducts action`;
    throw new AwsError('AccessDeniedException', message);
  });
  onTestFinished(() => void end());
  const stderr = expect.stringContaining('Permission for pricing:GetProducts is missing');
  expect(await cluster.kwarm(['get', 'cost'], { reject: false })).toMatchObject({ exitCode: 1, stdout: '', stderr });
  const stdout = expect.stringContaining('Cost: the change is unknown.');
  expect(await cluster.kwarm([...UPDATE, '--yes'])).toMatchObject({ exitCode: 0, stdout, stderr });
  expect(await cluster.plan()).toEqual([]);
});

test('on EKS only the groups count, with the addresses that their subnets give, and the output says so', async () => {
  const guest = new EksCluster(lab, await lab.startEks('shop'));
  Object.assign(guest.groups.nodes, { minSize: 1, maxSize: 3, warmPool: { minSize: 2, maxSize: 2 } });
  await guest.store();
  // A t3.medium with its address, 30.37 + 3.65, and three volumes, 3 × 128 × 0.08 = 30.72.
  expect((await json(guest, ...UPDATE, '--yes')).cost.monthlyChange).toBe(64.74);
  const cost = await json(guest, 'get', 'cost');
  expect(cost).toMatchObject({ monthly: 64.74, pools: [{ group: 'nodes', monthly: 20.48, monthlyIfRunning: 88.52 }] });
  expect(cost.notes).toContainEqual(expect.stringContaining('Only what kwarm makes is counted'));
  expect(lab.calls.filter(({ error }) => error === 'NotModelledByTheLab')).toEqual([]);
});
