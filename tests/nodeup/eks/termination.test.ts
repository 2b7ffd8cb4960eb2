import { expect, test } from 'vitest';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { KubeError } from '../../../src/kube/client.js';
import { OwnNode } from '../../../src/nodeup/eks/own-node.js';
import { terminate } from '../../../src/nodeup/eks/termination.js';
import { LifecycleHook } from '../../../src/nodeup/lifecycle/lifecycle-hook.js';
import { merge } from '../../kube/merge-patch.js';
import { FakeGroup } from '../fake-group.js';
import { fakeTime, recordingLog, untilTestEnds } from '../fakes.js';
import { NAME } from './fake-eks-machine.js';

const BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';
const RESPONSES = { Termination: 'drain', SpotInterruption: 'drain', MaintenanceDue: 'drain' };
const LET_GO = ['Terminating:Wait CONTINUE'];
const DUE = { 'events/maintenance/scheduled': '[{"NotBefore":"soon"}]' };

test('a terminating node cordons itself, leaves the load balancers, evicts its pods, and then goes', async () => {
  const { api, group, pass, scaleIn } = instance();
  scaleIn();
  await pass(4);
  expect(api.node).toMatchObject({ metadata: { labels: { [BALANCERS]: '' } }, spec: { unschedulable: true } });
  expect({ pods: api.pods.length, answers: group.answers }).toEqual({ pods: 2, answers: [] });
  await pass(6);
  const pods = api.pods.map(({ metadata }) => metadata.name);
  expect({ pods, answers: group.answers, denied: api.denied }).toEqual({ pods: ['cni'], answers: LET_GO, denied: [] });
});

test('the hook is kept alive while a budget holds, and then while a volume is attached', async () => {
  const { api, group, pass, scaleIn } = instance();
  api.isGuarded = true;
  api.node.status.volumesAttached = [{ name: 'data' }];
  scaleIn();
  await pass(600);
  api.isGuarded = false;
  await pass(30);
  expect({ state: group.state, pods: api.pods.length }).toEqual({ state: 'Terminating:Wait', pods: 1 });
  api.node.status.volumesAttached = [];
  await pass(3);
  expect({ answers: group.answers, denied: api.denied }).toEqual({ answers: LET_GO, denied: [] });
});

test('a budget holds the instance for 15 minutes in all, across a restart of the agent', async () => {
  const { api, group, pass, scaleIn, startAgent } = instance();
  api.isGuarded = true;
  const first = scaleIn();
  await pass(600);
  first.abort();
  startAgent();
  await pass(295);
  expect(group.answers).toEqual([]);
  await pass(10);
  expect({ answers: group.answers, event: api.events.at(-1) }).toEqual({ answers: LET_GO, event: 'DrainTimedOut' });
});

test('an API that is gone holds the instance for two minutes', async () => {
  const { api, group, pass, scaleIn } = instance();
  api.isDown = true;
  scaleIn();
  await pass(115);
  expect(group.answers).toEqual([]);
  await pass(10);
  expect(group.answers).toEqual(LET_GO);
});

test.each(['Terminating:Wait', 'Warmed:Terminating:Wait'])(
  'an instance that never joined leaves %s without the API',
  async (state) => {
    const { api, group, pass, startAgent } = instance({ hasJoined: false });
    api.isDown = true;
    group.wait(state);
    startAgent();
    await pass(1);
    expect(group.answers).toEqual([`${state} CONTINUE`]);
  },
);

test('an instance whose Node is gone goes as soon as the hook holds it', async () => {
  const { api, group, pass, startAgent } = instance();
  api.node = undefined;
  group.state = 'Terminating';
  startAgent();
  await pass(30);
  group.wait('Terminating:Wait');
  await pass(11);
  expect(group.answers).toEqual(LET_GO);
});

test('a Spot notice drains the node', async () => {
  const { api, notices, pass, serve } = instance();
  serve();
  notices['spot/instance-action'] = '{"action":"terminate"}';
  await pass(15);
  expect({ pods: api.pods.length, denied: api.denied }).toEqual({ pods: 1, denied: [] });
});

test.each([
  ['uncordons a node that it cordoned', undefined],
  ["leaves someone else's cordon", true],
])('a scheduled event that is withdrawn %s', async (_, unschedulable) => {
  const { api, notices, pass, serve } = instance();
  api.node.spec = { unschedulable, taints: [{ key: 'kwarm/maintenance-planned' }] };
  Object.assign(notices, DUE);
  const first = serve();
  await pass(15);
  expect(api.node.spec.unschedulable).toBe(true);
  first.abort();
  notices['events/maintenance/scheduled'] = '[]';
  serve();
  await pass(6);
  const { spec, metadata } = api.node;
  expect({ cordon: spec.unschedulable, labels: metadata.labels, denied: api.denied }).toEqual({
    cordon: unschedulable,
    labels: {},
    denied: [],
  });
});

function instance({ hasJoined = true } = {}) {
  const pass = fakeTime();
  const group = new FakeGroup('kwarm-drain');
  group.hookTimeout = 300;
  const api = nodeApi();
  const notices = {};
  const log = recordingLog();
  const context = {
    config: { terminations: { responses: RESPONSES } },
    host: { exists: () => hasJoined, read: async () => `NODEADM_KUBELET_ARGS=--v=2 --hostname-override=${NAME}` },
    metadata: { read: async (path) => notices[path] },
    clock,
    log,
  };
  const { autoScaling, metadata } = group;
  const hook = new LifecycleHook({ name: 'kwarm-drain', group: 'nodes', autoScaling, metadata, clock, log });
  const run = (stage) => {
    const agent = new AbortController();
    const signal = AbortSignal.any([untilTestEnds(), agent.signal]);
    stage(new OwnNode(context, api.kube), signal).catch((error) => signal.aborted || Promise.reject(error));
    return agent;
  };
  const startAgent = () => run((node, signal) => terminate({ ...context, signal }, node, hook));
  const serve = () => run((node, signal) => node.notices.relayEc2Notices(signal, () => node.respond(signal)));
  const scaleIn = () => (group.wait('Terminating:Wait'), startAgent());
  return { api, group, notices, pass, startAgent, scaleIn, serve };
}

/** The API as a node sees it. It denies what the node authorizer and NodeRestriction deny. */
function nodeApi() {
  const pod = (name, kind) => ({
    metadata: { name, namespace: 'ns', uid: name, ownerReferences: [{ kind, controller: true }] },
    spec: {},
    status: { phase: 'Running' },
  });
  const own = `/api/v1/nodes/${NAME}`;
  const allow = (isAllowed, call) => {
    if (api.isDown) throw new Error('cannot reach the API');
    if (isAllowed) return;
    api.denied.push(call);
    throw new KubeError(403, call);
  };
  const kube = {
    async get(path) {
      allow(path === own, `get ${path}`);
      return structuredClone(api.node);
    },
    async list(path) {
      allow(path === `/api/v1/pods?fieldSelector=spec.nodeName%3D${NAME}`, `list ${path}`);
      return structuredClone(api.pods);
    },
    async patch(path, patch) {
      allow(path === own && patch.spec?.taints === undefined, `patch ${path}`);
      merge(api.node, patch);
    },
    async setCondition(path, condition) {
      allow(path === own, `patch ${path}/status`);
      const others = api.node.status.conditions.filter(({ type }) => type !== condition.type);
      api.node.status.conditions = [...others, { ...condition, lastTransitionTime: new Date().toISOString() }];
    },
    async create(path, object) {
      allow(/\/(events|eviction)$/.test(path), `create ${path}`);
      if (path.endsWith('/events')) api.events.push(object.reason);
      else if (api.isGuarded) throw new KubeError(429, 'The disruption budget needs 1');
      else api.pods = api.pods.filter(({ metadata }) => metadata.name !== object.metadata.name);
    },
  };
  const node = {
    metadata: { name: NAME, labels: {} },
    spec: {},
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  };
  const api = { kube, node, pods: [pod('app', 'ReplicaSet'), pod('cni', 'DaemonSet')], events: [], denied: [] };
  return api;
}
