import * as scaling from '@aws-sdk/client-auto-scaling';
import { onTestFinished, vi } from 'vitest';
import { KubeError } from '../../../src/kube/client.js';
import { eksControlPlane } from '../../../src/operations/access/eks/control-plane.js';
import * as kubernetesApi from '../../../src/operations/access/kubernetes-api.js';
import { awsError } from '../../aws/mock-cloud.js';
import { rolling } from '../roll/rolling.js';

export const CALLER = 'arn:aws:sts::111111111111:assumed-role/dev/me';
export const APPLIED = {
  ...{ kind: 'eks', kwarmVersion: '0.1.0', account: '111111111111' },
  ...{ region: 'us-east-1', configBase: 's3://bucket/c.io', eksName: 'prod' },
};
const READY = { type: 'Ready', status: 'True' };

export const nodeName = (id) => `ip-${id}.ec2.internal`;

/** AWS's clients for an EKS cluster `prod`. Without `world.eks` it is gone. */
export function mockEks(world) {
  world.eks = {
    ...{ name: 'prod', status: 'ACTIVE', version: '1.34', endpoint: 'https://127.0.0.1:1' },
    certificateAuthority: { data: btoa('ca') },
    resourcesVpcConfig: { vpcId: 'vpc-1' },
    kubernetesNetworkConfig: { serviceIpv4Cidr: '10.100.0.0/16' },
  };
  const findCluster = () => world.eks ?? Promise.reject(awsError('ResourceNotFoundException'));
  return {
    region: 'us-east-1',
    eksName: 'prod',
    eks: {
      config: { region: async () => 'us-east-1' },
      describeCluster: async () => ({ cluster: await findCluster() }),
      async *paginateListAccessEntries() {
        yield await findCluster();
      },
    },
    sts: {
      config: { credentials: async () => ({ accessKeyId: 'testing', secretAccessKey: 'testing' }) },
      send: async () => ({ Arn: CALLER }),
    },
  };
}

/**
 * A fleet in someone's EKS cluster, which has the Node of `foreign` besides. Nodes have private DNS names, and outlast
 * their instances. `written` has the path of every write, `denied` the resources that the caller may not change,
 * `blocked` the pods that a budget holds, and `failure` what every call throws.
 */
export function guest(groups) {
  const world = rolling(groups);
  Object.assign(world, { controlPlane: eksControlPlane, record: { applied: APPLIED }, nodes: new Map(), pods: [] });
  Object.assign(world, { written: [], denied: [], blocked: [], failure: undefined });
  Object.assign(world.cloud, mockEks(world));
  const joined = new Set();
  world.join = (id) => {
    joined.add(id);
    const node = {
      metadata: { name: nodeName(id) },
      spec: { providerID: `aws:///us-east-1a/${id}` },
      status: { allocatable: { cpu: '1', pods: '10' }, conditions: [READY] },
    };
    return world.nodes.set(nodeName(id), node).get(nodeName(id));
  };
  world.addPod = (name, id, { kind = 'Job', owner = name, isReady = true, labels = {}, ...spec } = {}) =>
    world.pods.push({
      metadata: {
        name,
        uid: name,
        labels,
        namespace: 'kube-system',
        ownerReferences: [{ kind, name: owner, controller: true }],
      },
      spec: { nodeName: id && nodeName(id), ...spec },
      status: { phase: 'Running', conditions: isReady ? [READY] : [] },
    });
  const joinAll = () => {
    for (const id of Object.keys(world.groups).flatMap(world.live)) {
      if (joined.has(id)) continue;
      world.join(id);
      world.onJoin?.(id);
    }
  };
  world.foreign = world.join('foreign');
  joinAll();
  world.kube = serveApi(world, joinAll);
  const spy = vi.spyOn(kubernetesApi, 'createAdminClient').mockReturnValue(world.kube);
  onTestFinished(() => spy.mockRestore());

  const setSuspended = (isSuspended) => (input) => {
    const SuspendedProcesses = isSuspended ? input.ScalingProcesses.map((ProcessName) => ({ ProcessName })) : [];
    Object.assign(world.groups[input.AutoScalingGroupName].fields, { SuspendedProcesses });
  };
  world.autoScaling.on(scaling.SuspendProcessesCommand).callsFake(setSuspended(true));
  world.autoScaling.on(scaling.ResumeProcessesCommand).callsFake(setSuspended(false));
  return world;
}

function serveApi(world, joinAll) {
  const nodeAt = (path) => world.nodes.get(path.split('/').at(-1));
  const merge = (object, patch) => {
    for (const [key, value] of Object.entries(patch)) {
      if (value === null) delete object[key];
      else if (value?.constructor === Object) merge((object[key] ??= {}), value);
      else if (value !== undefined) object[key] = value;
    }
  };
  const calls = {
    list(path) {
      if (path.endsWith('nodes')) return [...world.nodes.values()];
      if (path.includes('spec.nodeName')) return world.pods.filter(({ spec }) => path.endsWith(`%3D${spec.nodeName}`));
      return path.endsWith('pods') ? world.pods : [];
    },
    get: (path) => (path.endsWith('/coredns') ? { spec: { template: { metadata: {}, spec: {} } } } : nodeAt(path)),
    patch: (path, patch) => merge(nodeAt(path) ?? {}, patch),
    delete: (path) => world.nodes.delete(path.split('/').at(-1)),
    setCondition(path, condition) {
      const { status } = nodeAt(path);
      status.conditions = [...status.conditions.filter(({ type }) => type !== condition.type), condition];
    },
    create(path, { metadata, spec }) {
      if (path.endsWith('reviews')) {
        const { resource, subresource = resource } = spec.resourceAttributes;
        return { status: { allowed: !world.denied.includes(subresource) } };
      }
      if (!path.endsWith('/eviction')) return undefined;
      if (world.blocked.includes(metadata.name)) throw new KubeError(429, 'a budget is in the way');
      world.pods = world.pods.filter((pod) => pod.metadata.name !== metadata.name);
      return void world.note(`evict ${metadata.name}`);
    },
  };
  const serve = (verb) => async (path, body) => {
    if (world.failure) throw world.failure;
    joinAll();
    if (!['get', 'list'].includes(verb) && !path.endsWith('reviews')) world.written.push(path);
    return structuredClone(calls[verb](path, body));
  };
  return Object.fromEntries(Object.keys(calls).map((verb) => [verb, serve(verb)]));
}
