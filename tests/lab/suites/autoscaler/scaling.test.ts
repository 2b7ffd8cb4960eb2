import { expect, test } from 'vitest';
import { CALLER } from '../../autoscaler/autoscaler.js';
import { findPriority } from '../../autoscaler/stand-in/expanders.js';
import { resultAnswer } from '../../front/answers.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { AutoscaledCluster, GROUP_LABEL, PATIENTLY, WHOLE_NODE } from './autoscaled-cluster.js';

const SPARE = 'kwarm/spare-of=spare';
const ONE_PARKED = { minSize: 1, maxSize: 1 };

// Each case has its own groups. For a minute after a scale-up, the autoscaler still expects a node that is there.
const lab = await labForSuite({ boots: (group) => !/^(gpu|cold)\./.test(group) });
const cluster = new AutoscaledCluster(lab, 'scaling.lab.test', {
  gpu: { machineType: 'g4dn.xlarge' },
  zero: { warmPool: {} },
  burst: { maxSize: 3, warmPool: { maxSize: 1 } },
  // By least waste of memory, `cold` would win. The two types have the same CPUs.
  warm: { maxSize: 20, nodeLabels: { either: 'yes' }, machineType: 't3.large', warmPool: ONE_PARKED },
  cold: { maxSize: 20, nodeLabels: { either: 'yes' } },
  spare: { maxSize: 2, warmPool: { spareNodes: 1 } },
});

test('a pod that asks for a GPU is not held for 30 seconds', async () => {
  await cluster.deploy('gpu', { [GROUP_LABEL]: 'gpu' }, { limits: { 'nvidia.com/gpu': 1 } });
  const { lifecycle } = await lab.launched(cluster.groupName('gpu'));
  const [{ metadata }] = (await cluster.get('pods', '--selector=name=gpu')).items;
  expect(lifecycle[0].time).toBeLessThan(Date.parse(metadata.creationTimestamp) + 30_000);
});

test('a pending pod scales a group from zero, out of the pool', async () => {
  const parked = await cluster.parked('zero');
  const before = lab.registry.requests.length;
  await cluster.deploy('zero', { [GROUP_LABEL]: 'zero' });
  expect(await cluster.ready('name=zero')).toMatchObject([{ id: parked.id }]);
  expect(cluster.sizesAskedFor('zero')).toEqual([1]);
  expect(lab.registry.requests.slice(before).filter(({ client }) => client === parked.address)).toEqual([]);
  await cluster.undeploy('zero'); // For the last case.
});

test('a burst takes what the pool has, and launches the rest and no more', async () => {
  const parked = await cluster.parked('burst');
  await cluster.deploy('burst', { [GROUP_LABEL]: 'burst' }, { replicas: 2 });
  const [first, second] = await cluster.ready('name=burst', 2);
  expect(first.id).toBe(parked.id);
  expect(second.lifecycleStates[0]).toBe('Pending');
  expect(Math.max(...cluster.sizesAskedFor('burst'))).toBe(2);
  expect(cluster.instances('burst')).toHaveLength(2);
});

test('the group with a parked instance is chosen ten times in ten, and no longer once its pool is empty', async () => {
  const parked = await cluster.parked('warm');
  const choices = recordChoices(['warm', 'cold']);
  const choose = async (replicas) => {
    const before = choices.length;
    await cluster.deploy('either', { either: 'yes' }, { replicas, limits: { ...WHOLE_NODE, memory: '1Gi' } });
    return until('a choice', () => choices[before]);
  };
  await expect.poll(isWarmRankedFirst, PATIENTLY).toBe(true);
  for (let replicas = 1; replicas <= 10; replicas++) await choose(replicas);
  expect(new Set(choices)).toEqual(new Set(['warm']));

  // Its replacement never parks.
  lab.hold(cluster.groupName('warm'), 'Warmed:Pending');
  await lab.aws.ec2.terminateInstances({ InstanceIds: [parked.id] });
  await expect.poll(isWarmRankedFirst, PATIENTLY).toBe(false);
  expect(await choose(11)).toBe('cold');
  await cluster.undeploy('either');
});

test('a pod takes the spare node, and the pool refills it', async () => {
  const [spare] = await cluster.ready(SPARE);
  const parked = await cluster.parked('spare');
  await cluster.deploy('taker', { [GROUP_LABEL]: 'spare' });
  expect(await cluster.ready('name=taker')).toMatchObject([{ id: spare.id }]);
  expect(await cluster.ready(SPARE)).toMatchObject([{ id: parked.id }]);
  await expect
    .poll(() => cluster.poolStatus('spare'), PATIENTLY)
    .toMatchObject({ spareNodes: { wanted: 1, ready: 1 } });
  expect(cluster.sizesAskedFor('spare')).toEqual([1, 2]);
});

test('the node that nothing needs any more is scaled down, and no other', async () => {
  const [unneeded] = cluster.instances('zero');
  await unneeded.reaches('Terminated', { seconds: 240 });
  expect(cluster.scaledDown()).toEqual([unneeded.id]);
  expect(cluster.desiredCapacity('zero')).toBe(0);
  expect(await cluster.plan()).toEqual([]);
});

/** The controller takes a few seconds to notice a change of the pool. */
async function isWarmRankedFirst() {
  const { data } = await cluster.get('configmap', 'cluster-autoscaler-priority-expander', '--namespace=kube-system');
  const [warm, cold] = ['warm', 'cold'].map((group) => findPriority(data.priorities, cluster.groupName(group)));
  return warm > cold;
}

/** Lists which of these groups the autoscaler grows. Its calls succeed without effect, so that nothing has to boot. */
function recordChoices(groups) {
  const choices = [];
  lab.intercept((call, proceed) => {
    const group = groups.find((each) => cluster.groupName(each) === call.params.AutoScalingGroupName);
    if (!group || call.caller.name !== CALLER || call.action !== 'SetDesiredCapacity') return proceed();
    choices.push(group);
    return resultAnswer(call, undefined);
  });
  return choices;
}
