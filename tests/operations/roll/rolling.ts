import { expect } from 'vitest';
import { withEmptyCache } from '../../../src/aws/cloud.js';
import { kubeadmControlPlane } from '../../../src/operations/access/kubeadm/control-plane.js';
import { DEFAULT_ROLL_SETTINGS } from '../../../src/operations/roll/context.js';
import { planRollWithContext } from '../../../src/operations/roll/roll.js';
import { cluster } from '../../manifests.js';
import { fleet } from './fleet.js';

const STATIC_PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

/** Every instance in service but a bastion is a Node, with no pod to evict. It is Ready unless its id starts with `bad`. */
function createKube(world) {
  const ids = () =>
    Object.values(world.groups).flatMap(({ name, role }) => (role === 'bastion' ? [] : world.live(name)));
  // A Node that the roll has marked outlasts its instance, until it is deleted.
  const nodes = () => [...new Set([...ids(), ...Object.keys(world.signals)])].map(findNode);
  const findNode = (name) => {
    const ready = { type: 'Ready', status: name.startsWith('bad') ? 'False' : 'True' };
    return {
      metadata: { name },
      spec: { providerID: `aws:///us-east-1a/${name}` },
      status: { conditions: [ready, ...Object.values(world.signals[name] ?? {})] },
    };
  };
  const listPods = (id) =>
    STATIC_PODS.map((name) => ({
      metadata: { namespace: 'kube-system', name: `${name}-${id}` },
      spec: { nodeName: id },
      status: {},
    }));
  const nameIn = (path) => path.split('/').at(-1);
  return {
    list: async (path) => (path.endsWith('nodes') ? nodes() : path.endsWith('pods') ? ids().flatMap(listPods) : []),
    get: async (path) => (ids().includes(nameIn(path)) ? findNode(nameIn(path)) : undefined),
    create: async () => {},
    patch: async () => {},
    async setCondition(path, condition) {
      const name = nameIn(path);
      (world.signals[name] ??= {})[condition.type] = condition;
      if (condition.type !== 'DrainInProgress' || condition.status !== 'True') return;
      world.drained.push(name);
      await world.onDrain?.(name);
    },
    delete: async (path) => (delete world.signals[nameIn(path)], world.removed.push(nameIn(path))),
  };
}

/** A fleet with a cluster on it. `plan`, `roll` and `reasons` take the command's options. */
export function rolling(groups, { rollingUpdate = {}, versions = undefined } = {}) {
  const world = Object.assign(fleet(groups, versions), {
    controlPlane: kubeadmControlPlane,
    record: {},
    drained: [],
    removed: [],
    notices: [],
    signals: {},
    manifests: { cluster: cluster({ rollingUpdate }), groups: [] },
  });
  world.kube = createKube(world);
  world.state = { read: async () => world.record, update: async (change) => (world.record = change(world.record)) };
  /** The instances that are still there, and bear a roll's signals. */
  world.marked = () =>
    Object.keys(world.signals).filter(
      (id) => world.member(id) && Object.values(world.signals[id]).some(({ status }) => status === 'True'),
    );
  world.plan = ({ settings = {}, ...options } = {}) => {
    const roll = {
      // As for each command, nothing has been read yet.
      cloud: withEmptyCache(world.cloud),
      controlPlane: world.controlPlane,
      state: world.state,
      manifests: world.manifests,
      settings: { ...DEFAULT_ROLL_SETTINGS, validationTimeout: 9000, ...settings },
      signal: new AbortController().signal,
      planUpdate: async () => world.update,
      reportProgress: (message) => world.onProgress?.(message),
    };
    const onEvent = ({ message }) => world.notices.push(message);
    const access = settings.cloudOnly ? { via: 'none' } : (world.access ?? { via: 'api', kube: world.kube });
    return planRollWithContext(roll, access, { name: 'c.io', record: world.record }, { ...options, onEvent });
  };
  world.roll = async (options = undefined) => (await world.plan(options)).apply();
  world.reasons = async (options = undefined) =>
    Object.fromEntries((await world.plan(options)).instances.map(({ id, reason }) => [id, reason]));
  /** Runs a roll that ends, with no chance to clear its signals, once the log has this line. */
  world.killAt = async (line, options = undefined) => {
    let signals;
    world.after = (latest) => {
      if (latest !== line) return;
      [world.after, signals] = [() => {}, structuredClone(world.signals)];
      throw new Error('killed');
    };
    await expect(world.roll(options)).rejects.toThrow('killed');
    world.signals = signals;
  };
  return world;
}
