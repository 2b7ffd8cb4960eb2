import { afterAll, expect, onTestFinished, test } from 'vitest';
import { CALLER } from '../../autoscaler/autoscaler.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { Pods } from '../lifecycle/pods.js';
import { AutoscaledCluster, GROUP_LABEL, PATIENTLY } from './autoscaled-cluster.js';

const QUICK = ['--node-interval=0', '--post-drain-delay=0', '--validate-count=1'];
const APP = { [GROUP_LABEL]: 'app' };

// The first two cases follow one roll of three nodes: its canary, and then its surge of two.
const lab = await labForSuite();
const groups = {
  app: { maxSize: 6, rollingUpdate: { maxSurge: 2 } },
  bystander: {},
  labelled: { nodeLabels: { generation: 'first' }, warmPool: {} },
};
const cluster = new AutoscaledCluster(lab, 'changes.lab.test', groups, async () => {
  await cluster.deploy('app', APP, { replicas: 3 });
  await cluster.deploy('bystander', { [GROUP_LABEL]: 'bystander' });
  // Early, since the autoscaler takes a node for its template only after a minute.
  await cluster.deploy('first', { generation: 'first' });
  await Promise.all([cluster.ready('name=app', 3), cluster.ready('name=bystander'), cluster.ready('name=first')]);
});
let roll;
afterAll(() => void roll?.kill());

test('while a budget holds a roll, the autoscaler removes an idle node but not the surge node', async () => {
  const old = await cluster.ready('name=app', 3);
  await cluster.budget('app', 3);
  const flags = ['--yes', '--force', '--instance-group=app', ...QUICK];
  roll = cluster.kwarm(['rolling-update', 'cluster', ...flags], { reject: false });
  const surge = await duringRoll('the surge node', () => cluster.instances('app')[3]);
  const reads = () => cluster.autoscaler.calls('DescribeAutoScalingGroups').length;
  const before = reads();
  await duringRoll('the drain', async () => (await listCordoned()).length > 0);
  await duringRoll('the autoscaler to learn of the surge', () => reads() > before);

  // The surge node has been empty for longer than this one will be.
  const [bystander] = cluster.instances('bystander');
  await cluster.undeploy('bystander');
  await bystander.reaches('Terminated', { seconds: 240 });
  expect(cluster.scaledDown()).toEqual([bystander.id]);
  expect(listIds(cluster.inState('app', 'InService'))).toEqual(listIds([...old, surge]));
  expect(listIds(await cluster.ready('name=app', 3))).toEqual(listIds(old));
  await cluster.undeploy('first'); // For the last case.
}, 600_000);

test('a scale-up from a size that was read before a surge costs no serving node, and its pod gets one', async () => {
  const healthy = await new Pods(cluster).watch('{.status.currentHealthy}', 'pdb', 'app');
  const growth = holdResize(({ caller, params }) => caller.name !== CALLER && params.DesiredCapacity === 5);
  await cluster.budget('app', 2);
  await duringRoll('the second step', () => growth.params);
  const serving = await cluster.ready('name=app', 3);
  await cluster.budget('app', 3);

  // A new start makes it read the size now. Its call then arrives late, as one from its cache would.
  const scaleUp = holdResize(({ caller }) => caller.name === CALLER);
  await cluster.autoscaler.stop();
  await cluster.autoscaler.start();
  await cluster.deploy('extra', APP);
  expect(await duringRoll('the scale-up', () => scaleUp.params)).toMatchObject({ DesiredCapacity: 4 });
  growth.release();
  await duringRoll('the surge of two', () => cluster.inState('app', 'InService').length >= 5);
  const [extra] = await cluster.ready('name=extra');
  scaleUp.release();
  await duringRoll('the late call', () => cluster.sizesAskedFor('app').includes(4));
  await duringRoll('the drain', async () => (await listCordoned()).length > 0);
  expect(listIds(cluster.inState('app', 'InService'))).toEqual(expect.arrayContaining(listIds(serving)));

  await cluster.budget('app', 2);
  const { exitCode, stderr } = await roll;
  expect(exitCode, stderr).toBe(0);
  const hosts = [...(await cluster.ready('name=app', 3)), ...(await cluster.ready('name=extra'))];
  expect(listIds(hosts).filter((id) => listIds(cluster.instances('app').slice(0, 3)).includes(id))).toEqual([]);
  expect(Math.min(...healthy.map(Number))).toBe(2);
  expect(listScaledIn().filter((id) => listIds([...serving, extra]).includes(id))).toEqual([]);
  expect(await cluster.kubectl('get', 'nodes', '-o', 'jsonpath={..annotations}')).not.toContain('scale-down-disabled');
  expect(await cluster.plan()).toEqual([]);
}, 900_000);

test('after a label changes at size zero, a pod that asks for the new one runs', async () => {
  const [first] = cluster.instances('labelled').filter(({ lifecycleStates }) => lifecycleStates.includes('InService'));
  await first.reaches('Terminated', { seconds: 240 });
  await cluster.parked('labelled');

  cluster.groups.labelled.nodeLabels = { generation: 'second' };
  await cluster.apply();
  await cluster.deploy('second', { generation: 'second' });
  await cluster.ready('name=second');
  await expect.poll(() => cluster.inState('labelled', 'InService'), PATIENTLY).toHaveLength(1);
  expect(await cluster.kubectl('get', 'nodes', '--selector=generation=first', '-o', 'name')).toBe('');
  expect(cluster.sizesAskedFor('labelled')).toEqual([1, 1]);
}, 600_000);

/** Fails at once if the roll ends first. */
function duringRoll(what, probe) {
  const ended = roll.then(({ stderr }) => Promise.reject(new Error(`The roll ended before ${what}:\n${stderr}`)));
  return Promise.race([until(what, probe, { seconds: 240, every: 500 }), ended]);
}

async function listCordoned() {
  return (await cluster.get('nodes', `--selector=${GROUP_LABEL}=app`, '--field-selector=spec.unschedulable=true'))
    .items;
}

/** The instances that AWS has taken to meet a lower size. */
function listScaledIn() {
  return lab.cloud.groups
    .get(cluster.groupName('app'))
    .activities.filter(({ Cause }) => /out of service .* desired and actual capacity/.test(Cause))
    .map(({ Description }) => Description.split(' ').at(-1));
}

/** Delays these writes of `app`'s size until `release()`. `params` are those of the first. */
function holdResize(isHeld) {
  const hold = {};
  const released = new Promise((resolve) => (hold.release = resolve));
  const stop = lab.intercept(async (call, proceed) => {
    const { AutoScalingGroupName, DesiredCapacity } = call.params;
    if (AutoScalingGroupName === cluster.groupName('app') && DesiredCapacity !== undefined && isHeld(call)) {
      hold.params ??= call.params;
      await released;
    }
    return proceed();
  });
  onTestFinished(() => {
    stop();
    hold.release();
  });
  return hold;
}

function listIds(instances) {
  return instances.map(({ id }) => id);
}
