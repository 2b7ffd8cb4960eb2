import { setImmediate } from 'node:timers/promises';
import { KubeError } from '../../../src/kube/client.js';
import { releaseHolds } from '../../../src/kube/scale-down.js';
import { rolling } from './rolling.js';

export const DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
export const TO_BE_DELETED = { key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' };
const GPU = { 'nvidia.com/gpu': '1' };
const [LAUNCH_SECONDS, JOIN_SECONDS, CACHE_SECONDS, TAINT_SECONDS] = [8, 4, 60, 5];

/**
 * The group `nodes`, whose every pod fills a node, with AWS, the scheduler and the autoscaler acting once a second.
 * `harm` lists each eviction with nowhere to go, and each serving node that AWS has taken. A budget refuses evictions
 * until `blockedUntil`, and the autoscaler removes a node that has been empty for `unneeded` seconds.
 */
export function autoscaled({ size, idle = 0, max = 20, maxSurge = 1, unneeded = Infinity, cacheAge = 0 }) {
  const live = Array.from({ length: size }, (_, index) => `${index + 1}a`);
  const world = Object.assign(rolling({ nodes: { live } }, { rollingUpdate: { maxSurge } }), {
    seconds: 0,
    nodes: new Map(),
    pods: [],
    harm: [],
    blockedUntil: 0,
    onSecond() {},
  });
  const group = Object.assign(world.groups.nodes, { max });
  let podCount = 0;
  world.addPod = ({ priority = 0, workload = 'app' } = {}) =>
    world.pods.push({
      metadata: {
        name: `pod${++podCount}`,
        uid: podCount,
        namespace: 'ns',
        creationTimestamp: formatTime(world),
        ownerReferences: [{ kind: 'Job', name: workload, controller: true }],
      },
      spec: { priority, containers: [{ resources: { requests: GPU } }] },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
  world.pending = () => world.pods.filter(({ spec }) => !spec.nodeName);
  world.isBusy = (id) => world.pods.some(({ spec }) => spec.nodeName === id && spec.priority >= 0);
  world.schedule = () => schedule(world);

  const acts = [actAsAws(world, group), world.schedule, actAsAutoscaler(world, group, { unneeded, cacheAge })];
  world.pass = (seconds) => {
    for (let left = seconds; left > 0; left--) {
      world.seconds++;
      world.onSecond(world.seconds);
      for (const act of acts) act();
    }
  };
  const clock = {
    now: () => world.seconds * 1000,
    date: () => new Date(clock.now()),
    // Calls take no time, so one drain's sleep must not fall between another's check and its eviction.
    sleep: (milliseconds) => setImmediate().then(() => world.pass(Math.ceil(milliseconds / 1000))),
  };
  world.cloud.clock = clock;
  const kube = (world.kube = apiServer(world));
  /** What the controller does. */
  world.expireHolds = () =>
    releaseHolds({ kube, clock, signal: new AbortController().signal }, [...world.nodes.values()], 'expired');
  world.run = (options = {}) =>
    world.roll({ ...options, settings: { validationTimeout: 300_000, ...options.settings } });
  world.killWhen = makeMortal(world);
  world.holds = () => ({
    annotated: [...world.nodes].flatMap(([id, { metadata }]) => (metadata.annotations?.[DISABLED] ? id : [])),
    protected: group.members.flatMap(({ id, isProtected }) => (isProtected ? id : [])),
  });

  for (const id of live) join(world, id);
  for (let count = idle; count < size; count++) world.addPod();
  world.schedule();
  return world;
}

function formatTime({ seconds }) {
  return new Date(seconds * 1000).toISOString();
}

function join(world, name) {
  world.nodes.set(name, {
    metadata: { name, creationTimestamp: formatTime(world) },
    spec: { providerID: `aws:///us-east-1a/${name}` },
    status: { allocatable: { ...GPU, pods: '110' }, conditions: [{ type: 'Ready', status: 'True' }] },
  });
}

function isTainted({ spec }) {
  return spec.taints?.some(({ key }) => key === TO_BE_DELETED.key);
}

/** A pod takes the node of one with a lower priority. */
function schedule(world) {
  for (const pod of world.pods) if (!world.member(pod.spec.nodeName)) delete pod.spec.nodeName;
  const findPod = (id) => world.pods.find(({ spec }) => spec.nodeName === id);
  for (const { spec } of world.pending()) {
    const [id] =
      [...world.nodes].findLast(
        ([id, node]) =>
          world.member(id) &&
          !node.spec.unschedulable &&
          !isTainted(node) &&
          (findPod(id)?.spec.priority ?? -Infinity) < spec.priority,
      ) ?? [];
    if (!id) continue;
    delete findPod(id)?.spec.nodeName;
    spec.nodeName = id;
  }
}

/** A scale-in takes the oldest instance that is not protected. */
function actAsAws(world, group) {
  const { fill } = world;
  world.fill = () => {
    const before = group.members.length;
    fill(group);
    for (const member of group.members.slice(before)) Object.assign(member, { state: 'Pending', at: world.seconds });
  };
  return () => {
    world.fill();
    for (const member of group.members) {
      const age = world.seconds - member.at;
      if (age === LAUNCH_SECONDS) Object.assign(member, { state: 'InService', isUnwatched: world.isDead });
      if (age === LAUNCH_SECONDS + JOIN_SECONDS) join(world, member.id);
      member.isUnwatched &&= world.isDead;
    }
    for (const id of world.nodes.keys()) if (!world.member(id)) world.nodes.delete(id);
    const taken = group.members.length > group.desired && group.members.find(({ isProtected }) => !isProtected);
    if (!taken) return;
    // Nothing protects an instance that enters service after the roll has been killed.
    if (world.isBusy(taken.id) && !taken.isUnwatched) world.harm.push(`AWS took ${taken.id}`);
    world.remove(taken.id, false);
  };
}

/** It knows the group's sizes from a cache, and reads the annotation only when it chooses a node. */
function actAsAutoscaler(world, group, { unneeded, cacheAge }) {
  const cache = { desired: group.desired, max: group.max };
  const [emptySince, taintedAt] = [new Map(), new Map()];
  const scaleUp = () => {
    const upcoming = Math.max(0, cache.desired - world.nodes.size);
    const wanted = Math.min(cache.desired + world.pending().length - upcoming, cache.max);
    if (wanted <= cache.desired || wanted > group.max) return;
    group.desired = cache.desired = wanted;
    world.log.push(`autoscaler sets ${wanted}`);
  };
  const scaleDown = (id, node) => {
    const isEmpty = !world.pods.some(({ spec }) => spec.nodeName === id);
    if (isTainted(node)) {
      if (!taintedAt.has(id)) taintedAt.set(id, world.seconds);
      if (world.seconds - taintedAt.get(id) < TAINT_SECONDS || !isEmpty || !world.member(id)) return;
      cache.desired--;
      world.remove(id, true);
    } else if (!isEmpty || node.metadata.annotations?.[DISABLED] === 'true') emptySince.delete(id);
    else if (!emptySince.has(id)) emptySince.set(id, world.seconds);
    else if (world.seconds - emptySince.get(id) >= unneeded)
      node.spec.taints = [...(node.spec.taints ?? []), TO_BE_DELETED];
  };
  return () => {
    if ((world.seconds + cacheAge) % CACHE_SECONDS === 0)
      Object.assign(cache, { desired: group.desired, max: group.max });
    scaleUp();
    for (const [id, node] of world.nodes) scaleDown(id, node);
  };
}

function apiServer(world) {
  const nodeAt = (path) => world.nodes.get(path.split('/').at(-1));
  const merge = (object, patch) => {
    for (const [key, value] of Object.entries(patch)) {
      if (value === null) delete object[key];
      else if (value?.constructor === Object) merge((object[key] ??= {}), value);
      else if (value !== undefined) object[key] = value;
    }
  };
  const list = (path) => {
    if (path.endsWith('nodes')) return [...world.nodes.values()];
    if (path.includes('spec.nodeName')) return world.pods.filter(({ spec }) => path.endsWith(`%3D${spec.nodeName}`));
    return path.endsWith('pods') ? world.pods : [];
  };
  return {
    list: async (path) => structuredClone(list(path)),
    get: async (path) => structuredClone(nodeAt(path)),
    patch: async (path, patch) => merge(nodeAt(path) ?? {}, patch),
    delete: async (path) => void world.nodes.delete(path.split('/').at(-1)),
    async setCondition(path, condition) {
      const status = nodeAt(path)?.status ?? { conditions: [] };
      status.conditions = [...status.conditions.filter(({ type }) => type !== condition.type), condition];
    },
    async create(path, { metadata: { name } }) {
      if (!path.endsWith('/eviction')) return;
      if (world.seconds < world.blockedUntil) throw new KubeError(429, 'a budget is in the way');
      const { metadata, spec } = world.pods.find((pod) => pod.metadata.name === name);
      metadata.creationTimestamp = formatTime(world);
      const from = spec.nodeName;
      delete spec.nodeName;
      world.schedule();
      if (!spec.nodeName && spec.priority >= 0) world.harm.push(`${name} was evicted with nowhere to go`);
      world.note(`evict from ${from}`);
    },
  };
}

/** Gives a function that runs a roll, all of whose calls fail from the first before which `isDue` holds. */
function makeMortal(world) {
  let isDue = () => false;
  const guard = (target, verbs) =>
    new Proxy(target, {
      get: (_, verb) =>
        verbs.test(String(verb))
          ? async (...args) => {
              if ((world.isDead ||= isDue())) throw new KubeError(403, 'killed');
              return target[verb](...args);
            }
          : target[verb],
    });
  world.kube = guard(world.kube, /create|patch|delete|setCondition/);
  world.state = guard(world.state, /update/);
  world.cloud.autoScaling = guard(world.cloud.autoScaling, /^(update|terminate|set)/);
  world.cloud.clock = guard(world.cloud.clock, /sleep/);
  const { run } = world;
  world.run = (options) => (([world.isDead, isDue] = [false, () => false]), run(options));
  return async (condition) => {
    [world.isDead, isDue] = [false, condition];
    await run().catch((error) => {
      if (!world.isDead) throw error;
    });
  };
}
