import { CompleteLifecycleActionCommand, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeWarmPoolCommand, RecordLifecycleActionHeartbeatCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand } from '@aws-sdk/client-ec2';
import { resolveManifests } from '../../../src/api/resolved/resolve.js';
import { systemClock } from '../../../src/clients/clock.js';
import { createGracefulShutdownLoop } from '../../../src/controller/terminations/graceful-shutdown.js';
import { createHookPollerLoop } from '../../../src/controller/terminations/hook-poller.js';
import { createNoticeResponseLoop } from '../../../src/controller/terminations/notice-responses.js';
import { createOutOfServiceLoop } from '../../../src/controller/terminations/out-of-service.js';
import { KubeError } from '../../../src/kube/client.js';
import { buildTerminations } from '../../../src/model/node-config/terminations.js';
import { awsError, mockCloud } from '../../aws/mock-cloud.js';
import { merge } from '../../kube/merge-patch.js';
import { cluster, controlPlane } from '../../manifests.js';
import { fakeTime, recordingLog, untilTestEnds } from '../../nodeup/fakes.js';

export const ID = 'i-1';

/** One worker with one pod, as Kubernetes and AWS show it to a controller. Tests change its fields. */
export function world(nodeTerminationHandler = undefined, moreContext = {}) {
  const pass = fakeTime();
  const state = {
    node: {
      metadata: { name: ID, uid: 'first', labels: {}, annotations: {} },
      spec: { providerID: `aws:///us-east-1a/${ID}` },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    },
    pods: [{ metadata: { name: 'app', namespace: 'ns' }, spec: {}, status: { phase: 'Running' } }],
    attachments: [],
    isGuarded: false,
    evictions: [],
    events: [],
    lifecycle: 'InService',
    /** What a read that lags shows in its place. */
    shownLifecycle: undefined,
    power: 'running',
    launchedAt: 0,
    /** Each heartbeat and result that the hook has taken. */
    answers: [],
    log: recordingLog(),
    pass,
    set(type, status, more = {}) {
      const others = state.node.status.conditions.filter((each) => each.type !== type);
      state.node.status.conditions = [...others, { type, status, ...more }];
    },
    notify: (reason) => state.set('KwarmInstanceNotice', reason ? 'True' : 'False', { reason }),
    signs: () =>
      state.node.status.conditions
        .filter(({ type, status }) => status === 'True' && /Maintenance|Drain|Shutdown/.test(type))
        .map(({ type }) => type),
    taints: () => (state.node.spec.taints ?? []).map(({ key }) => key),
    /** Ends the controller, and starts another that knows nothing. */
    failOver() {
      term.abort();
      term = lead({ ...context, settings }, ending);
    },
  };
  const resolved = resolveManifests({ cluster: cluster({ nodeTerminationHandler }), groups: [controlPlane()] });
  const { terminationHandler } = resolved.cluster;
  const settings = terminationHandler && buildTerminations(terminationHandler);
  const context = {
    clusterId: 'id',
    ...createAws(state),
    kube: createKube(state),
    clock: systemClock,
    log: state.log,
    ...moreContext,
  };
  const ending = untilTestEnds();
  let term = lead({ ...context, settings }, ending);
  return Object.assign(state, { handle: { kube: context.kube, name: ID, signal: ending } });
}

/** Runs the loops as `runNodeLoops` does, on the test's clock. */
function lead(context, ending) {
  const term = new AbortController();
  const signal = AbortSignal.any([ending, term.signal]);
  const follow = async (loop) => {
    for (let [seen, due] = [undefined, 0]; ;) {
      await context.clock.sleep(500, signal);
      const nodes = await context.kube.list('/api/v1/nodes');
      const states = new Map(nodes.map((node) => [ID, loop.getState(node)]));
      if (states.get(ID) === seen && Date.now() < due) continue;
      seen = states.get(ID);
      await loop.sync(signal, states);
      due = Date.now() + (loop.interval?.() ?? 60_000);
    }
  };
  for (const loop of [
    createHookPollerLoop(context),
    createNoticeResponseLoop(context),
    createOutOfServiceLoop(context),
    createGracefulShutdownLoop(context.kube),
  ]) {
    follow(loop).catch((error) => signal.aborted || Promise.reject(error));
  }
  return term;
}

function createKube(state) {
  const find = (path) => (path.includes('/nodes/') ? state.node : path.includes('/pods/') ? state.pods[0] : undefined);
  return {
    get: async (path) => structuredClone(find(path)),
    async list(path) {
      if (path.includes('volumeattachments')) return state.attachments;
      return structuredClone(path.includes('/pods') ? state.pods : [state.node].filter(Boolean));
    },
    patch: async (path, patch) => merge(find(path), patch),
    setCondition: async (_path, { type, status, ...more }) => state.set(type, status, more),
    async create(path, object) {
      if (path.endsWith('/events')) state.events.push(object.reason);
      if (!path.endsWith('/eviction')) return;
      if (state.isGuarded) throw new KubeError(429, 'The disruption budget app needs 1');
      state.evictions.push(object.deleteOptions);
      state.pods = [];
    },
    async delete(path) {
      if (path.includes('/nodes/')) state.node = undefined;
      else state.pods = [];
    },
  };
}

function createAws(state) {
  const { cloud, autoScaling, ec2 } = mockCloud();
  state.ec2 = ec2;
  const members = (isWarm) => {
    const LifecycleState = state.shownLifecycle ?? state.lifecycle;
    return LifecycleState.startsWith('Warmed:') === isWarm ? [{ InstanceId: ID, LifecycleState }] : [];
  };
  const answer = async ({ LifecycleActionResult: result }) => {
    if (!state.lifecycle.endsWith(':Wait')) throw awsError('ValidationError', 'No active Lifecycle Action found');
    state.answers.push(result ?? 'heartbeat');
    if (result) state.lifecycle = state.lifecycle.replace('Wait', 'Proceed');
  };
  autoScaling.on(DescribeAutoScalingGroupsCommand).callsFake(() => ({
    AutoScalingGroups: [{ AutoScalingGroupName: 'nodes', Instances: members(false), WarmPoolConfiguration: {} }],
  }));
  autoScaling.on(DescribeWarmPoolCommand).callsFake(() => ({ Instances: members(true) }));
  autoScaling.on(CompleteLifecycleActionCommand).callsFake(answer);
  autoScaling.on(RecordLifecycleActionHeartbeatCommand).callsFake(answer);
  ec2.on(DescribeInstancesCommand).callsFake(() => {
    const instance = { InstanceId: ID, State: { Name: state.power }, LaunchTime: new Date(state.launchedAt) };
    return { Reservations: [{ Instances: state.power ? [instance] : [] }] };
  });
  return { autoScaling: cloud.autoScaling, ec2: cloud.ec2 };
}
