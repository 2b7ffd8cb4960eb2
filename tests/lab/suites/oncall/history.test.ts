import { readFile } from 'node:fs/promises';
import { afterAll, expect, test, vi } from 'vitest';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { EXAMPLES, promtool, startPrometheus } from './prometheus.js';

const [APP, MISSING] = ['example.com/app:1', 'example.com/missing:1'];
/** The controller collects every 30 seconds. */
const NEXT_ROUND = { timeout: 75_000, interval: 1000 };

// The cases follow one cluster, in order.
const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'history.lab.test');
const json = async (...args) => JSON.parse((await cluster.kwarm([...args, '-o', 'json'])).stdout);
const brokenLaunches = { AutoScalingGroupName: cluster.groupName('broken'), ScalingProcesses: ['Launch'] };
let prometheus, warm, cold, history;

afterAll(() => prometheus?.stop());

test('promtool accepts the shipped rules, and their tests pass', async () => {
  expect((await promtool(['check', 'rules', `${EXAMPLES}/alerts.yaml`])).all).toContain('SUCCESS');
  expect((await promtool(['test', 'rules', `${EXAMPLES}/alerts.test.yaml`])).all).toContain('SUCCESS');
});

test('Prometheus finds the controller, whose gauges agree with `get warmpools` and whose counters are at 0', async () => {
  cluster.content.images = { [APP]: await workloadImage({ seed: 'app' }), [MISSING]: null };
  const { nodes } = cluster.groups;
  // Its launches wait until the controller is there to count them.
  const brokenPool = { minSize: 1, maxSize: 1, additionalImages: [MISSING] };
  cluster.groups.broken = { ...nodes, suspendProcesses: ['Launch'], warmPool: brokenPool };
  Object.assign(nodes, { maxSize: 2, warmPool: { maxSize: 1, additionalImages: [APP] } });
  await cluster.apply('--skip-checks');
  warm = await lab.launched(cluster.groupName());
  await warm.reaches('Warmed:Stopped', { seconds: 180 });
  await cluster.exportKubeconfig();
  const readAddress = () => cluster.kubectl('get', 'nodes', '-o', 'jsonpath={..addresses}');
  await expect.poll(readAddress, { timeout: 180_000, interval: 2000 }).toContain('InternalIP');
  prometheus = await startPrometheus(cluster);

  await expect
    .poll(() => prometheus.query('kwarm_pool_instances > 0', 'group', 'state'), NEXT_ROUND)
    .toEqual({ 'nodes ready': 1 });
  // A scrape may fall between the gauges of two groups.
  await vi.waitFor(expectGaugesToAgree, NEXT_ROUND);
  expect({
    leaders: await prometheus.query('kwarm_controller_leader', 'instance'),
    scaleOuts: await prometheus.query('sum by (group) (kwarm_scaleouts_total)', 'group'),
  }).toEqual({ leaders: { [cluster.controlPlane().id]: 1 }, scaleOuts: { nodes: 0, broken: 0 } });
});

test('after a warm and a cold scale-out, the history, the labels and the Events agree', async () => {
  await cluster.scale(2);
  await lab.aws.autoScaling.resumeProcesses(brokenLaunches);
  await warm.reaches('InService');
  cold = lab.instances(cluster.groupName()).find(({ id }) => id !== warm.id);
  await cold.reaches('InService');
  const read = async () => (history = await json('get', 'scaleouts', '--since', '1h')).scaleOuts;
  const row = (instance, more) => expect.objectContaining({ instance: instance.id, outcome: 'ready', ...more });
  await expect.poll(read, { interval: 2000 }).toEqual(
    expect.arrayContaining([
      row(warm, { group: 'nodes', start: 'warm', missing: [] }),
      row(cold, {
        start: 'cold',
        missing: expect.arrayContaining([`${lab.registry.host}/mirror/example.com-app:1`]),
        secondsToFetch: expect.any(Number),
      }),
    ]),
  );
  expect(history).toMatchObject({
    groups: [{ group: 'nodes', count: 2, hitRate: 0.5, coveringPoolSize: 2, isRefillAssumed: false }],
    notices: [],
  });

  const { items: events } = await cluster.get('events', '--field-selector=source=kwarm');
  for (const { instance, start, at, secondsToReady } of history.scaleOuts) {
    const { metadata, status } = await cluster.get('node', instance);
    const reasons = events.filter(({ involvedObject }) => involvedObject.name === instance).map(({ reason }) => reason);
    expect({ label: metadata.labels['kwarm/start'], reasons }).toEqual({
      label: start,
      reasons: [start === 'warm' ? 'WarmStart' : 'ColdStart'],
    });
    // The clock runs from Auto Scaling's launch to Kubernetes's own time, which is in whole seconds.
    const launch = [warm, cold].find(({ id }) => id === instance).lifecycle.find(({ state }) => state === 'Pending');
    const readyAt = Date.parse(status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime);
    expect(Math.abs(Date.parse(at) - launch.time)).toBeLessThan(1000);
    expect(Date.parse(at) + secondsToReady * 1000).toBeGreaterThan(readyAt - 100);
  }
  expect((await cluster.kwarm(['get', 'scaleouts'])).stdout).toMatch(/\nnodes +1 +1 +0 +50% .* 2$/);
});

test('the shipped alert fires for the pool that cannot warm, and for no other', async () => {
  const readCauses = () => prometheus.query('kwarm_abandoned_launches_total >= 2', 'group', 'into', 'cause');
  // The second launch has yet to boot and fail, before a round can count it.
  await expect
    .poll(readCauses, { ...NEXT_ROUND, timeout: 180_000 })
    .toEqual({ 'broken pool image': expect.any(Number) });
  await lab.aws.autoScaling.suspendProcesses(brokenLaunches);
  const readFiring = () => prometheus.query('ALERTS{alertname="KwarmPoolCannotWarm", alertstate="firing"}', 'group');
  await expect.poll(readFiring, NEXT_ROUND).toEqual({ broken: 1 });
});

test("Prometheus has the history's scale-outs and their times", async () => {
  const readCounts = () => prometheus.query('kwarm_scaleouts_total > 0', 'group', 'start', 'outcome');
  await expect.poll(readCounts, NEXT_ROUND).toEqual({ 'nodes warm ready': 1, 'nodes cold ready': 1 });
  expect(await prometheus.query('kwarm_scaleout_duration_seconds_sum{group="nodes"}', 'start')).toEqual(
    Object.fromEntries(history.scaleOuts.map(({ start, secondsToReady }) => [start, secondsToReady])),
  );
  expect(await prometheus.query('increase(kwarm_scaleouts_total[10m]) >= 1', 'start')).toEqual({
    warm: expect.any(Number),
    cold: expect.any(Number),
  });
});

test("a worker may scrape the controller, promtool accepts its metrics, and the dashboard's queries run", async () => {
  const text = await warm.run(`curl -fsS --max-time 10 http://${cluster.controlPlane().address}:3985/metrics`);
  expect(text).toContain('kwarm_controller_leader 1');
  expect((await promtool(['check', 'metrics'], `${text}\n`)).all).toBe('');

  const { panels } = JSON.parse(await readFile(`${EXAMPLES}/dashboard.json`, 'utf8'));
  const results = [];
  for (const { expr } of panels.flatMap(({ targets }) => targets))
    results.push(await prometheus.query(expr.replaceAll('$group', '.+').replaceAll(/\$__\w+/g, '10m')));
  // The first is the hit rate.
  expect(results[0]).toEqual({ '': expect.closeTo(0.5) });
});

test("an agent's restart in service is no new entry", async () => {
  const countWrites = () =>
    lab.calls.filter(({ caller, params }) => caller === warm.id && params?.Key?.includes('/scaleouts/')).length;
  const before = countWrites();
  await warm.run('systemctl restart kwarm-agent.service');
  await expect.poll(countWrites).toBeGreaterThan(before);
  const { scaleOuts, notices } = await json('get', 'scaleouts');
  expect({ scaleOuts, notices }).toEqual({ scaleOuts: history.scaleOuts, notices: [] });
});

async function expectGaugesToAgree() {
  const pools = await json('get', 'warmpools');
  const states = ['ready', 'outdated', 'stale', 'warming'];
  expect({
    wanted: await prometheus.query('kwarm_pool_wanted_instances', 'group'),
    instances: await prometheus.query('kwarm_pool_instances', 'group', 'state'),
  }).toEqual({
    wanted: Object.fromEntries(pools.map(({ group, wanted }) => [group, wanted])),
    instances: Object.fromEntries(pools.flatMap((pool) => states.map((each) => [`${pool.group} ${each}`, pool[each]]))),
  });
}
