import { constants } from 'node:fs';
import { access, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Autoscaler } from '../lab/autoscaler/autoscaler.js';
import { workloadImage } from '../lab/content/images.js';
import { startLab } from '../lab/lab.js';
import { RunningCluster } from '../lab/suites/cluster/running-cluster.js';
import { until } from '../lab/until.js';
import { waterfall } from './chart.js';
import { measureEks } from './eks.js';
import { prepareFloor } from './floor.js';
import { timeDecision, timePod, waitForSpare, withOwnDefaults } from './pending.js';
import { sixImages, timeAgentPull, timeCtrPull } from './prepull.js';
import { kubectlFor, mid, scaleIn, timedJournal, timeScaleOut } from './span.js';

const { values: flags } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    chart: { type: 'string' },
    autoscaler: { type: 'string' },
    only: { type: 'string' },
  },
});
const ROUNDS = Number(flags.rounds);
if (!(ROUNDS >= 1)) throw new Error('--rounds takes a number from 1 up');
if (flags.only && flags.only !== 'eks') throw new Error('--only takes eks');
if (flags.only) {
  console.log(JSON.stringify({ rounds: ROUNDS, ...(await measureEks(ROUNDS)) }));
  process.exit();
}
const IDLE_AFTER_MS = 20_000;
/** For the last pod's sandbox to be torn down. */
const SETTLE_MS = 1500;
/** kubelet notices a started container only at its next relist. */
const RELIST_MS = 1000;
const fromCaller = (path) => resolve(process.env.INIT_CWD ?? '.', path);
const binary = flags.autoscaler && fromCaller(flags.autoscaler);
if (binary) await access(binary, constants.X_OK);

const lab = await startLab({ name: 'scale-out', boots: (group) => !group.startsWith('gpu.') });
const [BIG, SMALL] = ['big', 'small'].map((name) => `${lab.registry.host}/mirror/${name}:1`);
const six = await sixImages(lab);
const cluster = await createCluster();
const kubectl = kubectlFor(cluster.kubeconfig);
// It runs only for its own measurements, since it would act on the others' waiting pods.
const autoscaler = binary && new Autoscaler(lab, cluster, binary);
const timeFloor = await prepareFloor(lab, BIG);

const results = { rounds: ROUNDS, seconds: {} };
const rounds = [];
for (let round = 0; round < ROUNDS; round++) rounds.push(await timeRound(round + 1));
await reportRounds();
reportPulls(await timePulls());
if (autoscaler) reportSpares(await timeSpares());
await lab.stop();
report(await measureEks(ROUNDS));
console.log(JSON.stringify(results));

async function createCluster() {
  const made = new RunningCluster(lab, 'bench.lab.test');
  const { nodes } = made.groups;
  Object.assign(made.groups, { cold: { ...nodes }, six: { ...nodes } });
  if (binary) {
    made.groups.gpu = { ...nodes, machineType: 'g4dn.xlarge' };
    made.spec.clusterAutoscaler = { enabled: true, extraArgs: { 'leader-elect': false } };
  }
  nodes.warmPool = { enableLifecycleHook: true, additionalImages: [BIG] };
  made.content.images = {
    ...six,
    [BIG]: await workloadImage({ seed: 'big', megabytes: 2e9 / 2 ** 20 / 8, layers: 8 }),
  };
  await lab.push(BIG, made.content.images[BIG]);
  await made.up();
  return made;
}

/** A decision is mostly a wait on a timer, so each shares its time with another wait. */
async function timeRound(number) {
  const decide = (editFlags) =>
    autoscaler && timeDecision(lab, cluster, autoscaler, { group: 'gpu', image: BIG }, editFlags);
  const show = (what, seconds, ...more) => console.error(`Round ${number}: ${what} ${seconds} s`, ...more);

  const [instance, stock] = await Promise.all([fillPool(), decide(withOwnDefaults)]);
  const warm = await timeWarm(instance);
  show('warm', warm.seconds, warm.steps);
  const [warmMiB, decision] = await Promise.all([idleMemory(instance), decide()]);
  await scaleInWarm(instance, warm);
  const pending = autoscaler && (await timePending());
  if (pending) show(`stock ${stock} s, decision ${decision} s, pending`, pending.seconds, pending.steps);
  const floor = await timeFloor();
  const cold = await timeCold();
  show(`floor ${floor.seconds} s, cold`, cold.seconds, { idleMiB: { warm: warmMiB, cold: cold.idleMiB } });
  return { warm: { ...warm, idleMiB: warmMiB }, pending, floor, cold, stock, decision };
}

/** Lets the pool of `nodes` launch again, and gives its instance once that is parked. */
async function fillPool() {
  await lab.aws.autoScaling.resumeProcesses(launching());
  return parkedIn('nodes', 'Warmed:Stopped');
}

/** Leaves the pool empty, so that no instance warms during the next measurement. */
async function scaleInWarm(instance, { node }) {
  await lab.aws.autoScaling.suspendProcesses(launching());
  await scaleIn(lab, targetIn('nodes'), instance, node);
}

function launching() {
  return { AutoScalingGroupName: cluster.groupName('nodes'), ScalingProcesses: ['Launch'] };
}

async function parkedIn(group, state) {
  const find = () => lab.instances(cluster.groupName(group)).find((each) => each.terminatedAt === undefined);
  const instance = await until(`a launch in ${group}`, find);
  await instance.reaches(state, { seconds: 600 });
  return instance;
}

function targetIn(group) {
  return { kubectl, group: cluster.groupName(group), image: BIG, nodeSelector: { 'kops.k8s.io/instancegroup': group } };
}

async function timeWarm(instance) {
  const before = lab.registry.requests.length;
  const span = await timeScaleOut(lab, targetIn('nodes'));
  const registryRequests = lab.registry.requests.length - before;
  return { ...span, registryRequests, steps: await measureSteps(instance, span) };
}

async function timePending() {
  const [instance] = await Promise.all([fillPool(), autoscaler.start()]);
  const span = await timePod(lab, cluster, { group: 'nodes', image: BIG });
  await autoscaler.stop();
  const steps = {
    'The autoscaler calls AWS': (span.requested - span.created) / 1000,
    ...(await measureSteps(instance, span)),
  };
  await scaleInWarm(instance, span);
  return { ...span, steps };
}

async function timeCold() {
  const span = await timeScaleOut(lab, targetIn('cold'));
  const instance = lab.instances(cluster.groupName('cold')).at(-1);
  const result = { ...span, idleMiB: await idleMemory(instance) };
  await scaleIn(lab, targetIn('cold'), instance, span.node);
  return result;
}

async function timePulls() {
  const names = Object.keys(six);
  delete cluster.groups.nodes.warmPool;
  cluster.groups.six.warmPool = { enableLifecycleHook: true, poolState: 'Running', additionalImages: names };
  await cluster.apply();
  const instance = await parkedIn('six', 'Warmed:Running');
  const pairs = [];
  // These are short and noisy, so they get more rounds, and take turns to go first.
  for (let round = 0; round < ROUNDS * 2; round++) {
    const pair = {};
    const runs = Object.entries({ agent: timeAgentPull, ctr: timeCtrPull });
    for (const [kind, time] of round % 2 ? runs.toReversed() : runs) pair[kind] = await time(instance, names);
    console.error(`Pulls ${round + 1}: agent ${pair.agent.seconds.toFixed(2)} s, ctr ${pair.ctr.seconds} s`);
    pairs.push(pair);
  }
  return pairs;
}

/** The spare node's group is at its `maxSize`, so no refill takes the two cores from the pod. */
async function timeSpares() {
  await lab.push(SMALL, await workloadImage({ seed: 'small' }));
  const tainted = { ...cluster.groups.cold, taints: ['dedicated=bench:NoSchedule'] };
  Object.assign(cluster.groups, {
    idle: { ...tainted, minSize: 1 },
    spare: { ...tainted, warmPool: { spareNodes: 1 } },
  });
  await cluster.apply();
  await autoscaler.start();
  // Each wait ends at a relist, so with a fixed pause every pod would meet the same phase of it.
  const time = async (group, phase) => {
    await waitForSpare(cluster, 'spare');
    await sleep(SETTLE_MS + phase * RELIST_MS);
    const { seconds } = await timePod(lab, cluster, { group, image: SMALL });
    await kubectl('delete', 'pod', 'timed');
    return seconds;
  };
  const pairs = [];
  // The first pair waits for the nodes and pulls the image, and is not counted.
  for (let round = 0; round <= ROUNDS * 3; round++) {
    const pair = {};
    const order = round % 2 ? ['spare', 'idle'] : ['idle', 'spare'];
    for (const group of order) pair[group] = await time(group, round / (ROUNDS * 3));
    console.error(`Spare ${round}: spare ${pair.spare} s, idle ${pair.idle} s`);
    pairs.push(pair);
  }
  await autoscaler.stop();
  return pairs.slice(1);
}

async function reportRounds() {
  const seconds = (kind) => mid(rounds, (round) => round[kind].seconds);
  const idle = (kind) => mid(rounds, (round) => round[kind].idleMiB);
  const steps = (kind) =>
    Object.fromEntries(
      Object.keys(rounds[0][kind].steps).map((name) => [name, mid(rounds, (round) => round[kind].steps[name])]),
    );
  report({
    warmOverFloor: mid(rounds, ({ warm, floor }) => warm.seconds / floor.seconds),
    coldOverWarm: mid(rounds, ({ warm, cold }) => cold.seconds / warm.seconds),
    warmRegistryRequests: Math.max(...rounds.map(({ warm }) => warm.registryRequests)),
    agentIdleMiB: Math.max(idle('warm'), idle('cold')),
    idleMiB: { warm: idle('warm'), cold: idle('cold') },
    seconds: { warm: seconds('warm'), floor: seconds('floor'), cold: seconds('cold') },
    steps: steps('warm'),
  });
  if (autoscaler) {
    report({
      pendingOverWarm: mid(rounds, ({ pending, warm }) => pending.seconds / warm.seconds),
      stockOverDecision: mid(rounds, ({ stock, decision }) => stock / decision),
      seconds: {
        pending: seconds('pending'),
        stock: mid(rounds, ({ stock }) => stock),
        decision: mid(rounds, ({ decision }) => decision),
      },
      pendingSteps: steps('pending'),
    });
  }
  const title = `From a ${autoscaler ? 'pending pod to a Ready one' : 'scale-out request to a Ready pod'}, out of a Stopped pool`;
  if (flags.chart) await writeFile(fromCaller(flags.chart), waterfall(title, results.pendingSteps ?? results.steps));
}

function reportPulls(pairs) {
  report({
    prepullOverCtr: mid(pairs, ({ agent, ctr }) => agent.seconds / ctr.seconds),
    seconds: {
      prepull: mid(pairs, ({ agent }) => agent.seconds),
      prepullFlush: mid(pairs, ({ agent }) => agent.flushSeconds),
      ctr: mid(pairs, ({ ctr }) => ctr.seconds),
    },
  });
}

function reportSpares(pairs) {
  report({
    spareOverIdle: mid(pairs, ({ spare, idle }) => spare / idle),
    seconds: { spare: mid(pairs, ({ spare }) => spare), idle: mid(pairs, ({ idle }) => idle) },
  });
}

/** Prints figures at once too, so that a later failure does not lose them. */
function report(figures) {
  console.error(JSON.stringify(figures));
  Object.assign(results, figures, { seconds: { ...results.seconds, ...figures.seconds } });
}

async function measureSteps(instance, { requested, scheduled, ready }) {
  const journal = await timedJournal(instance);
  const at = (pattern) => journal.find(({ line }) => pattern.test(line)).time;
  const ends = {
    'Power on, until systemd starts the agent': at(/Started kwarm-agent/),
    'Node.js loads the agent': at(/Starting for the group/),
    'The controller admits the node': at(/Started kubelet/),
    'kubelet starts, until the pod is scheduled': scheduled,
    'The pod starts': ready,
  };
  const times = [requested, ...Object.values(ends)];
  return Object.fromEntries(Object.keys(ends).map((name, index) => [name, (times[index + 1] - times[index]) / 1000]));
}

async function idleMemory(instance) {
  await sleep(IDLE_AFTER_MS);
  const status = await instance.run('cat /proc/$(systemctl show --property MainPID --value kwarm-agent)/status');
  return Number(/VmRSS:\s+(\d+)/.exec(status)[1]) / 1024;
}
