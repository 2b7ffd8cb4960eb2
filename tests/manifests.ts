import { formatDocuments } from '../src/api/reading/document.js';
import { readDraft } from '../src/api/reading/load.js';
import { validateForPlan } from '../src/operations/manifests/load.js';

const head = (kind, name) => ({ apiVersion: 'kops.k8s.io/v1alpha2', kind, metadata: { name } });

export function cluster(spec = {}, name = 'test.example.com') {
  const subnets = [{ name: 'a', zone: 'us-east-1a', type: 'Public', cidr: '10.0.32.0/19' }];
  return {
    ...head('Cluster', name),
    spec: {
      kubernetesVersion: '1.34.1',
      networkCIDR: '10.0.0.0/16',
      subnets,
      kubernetesApiAccess: ['203.0.113.0/24'],
      ...spec,
    },
  };
}

export function group(spec = {}, name = 'nodes') {
  return { ...head('InstanceGroup', name), spec: { role: 'Node', subnets: ['a'], minSize: 2, maxSize: 3, ...spec } };
}

export function controlPlane(spec = {}, name = 'control') {
  return group({ role: 'ControlPlane', minSize: 1, maxSize: 1, ...spec }, name);
}

/** A whole cluster, with these fields on the Cluster and on its one worker group. */
export function manifests(clusterSpec = {}, groupSpec = {}) {
  return [cluster(clusterSpec), controlPlane(), group(groupSpec)];
}

export function load(documents) {
  const text = typeof documents === 'string' ? documents : formatDocuments(documents);
  return validateForPlan(readDraft([{ name: 'm.yaml', text }]));
}

export function loadResolved(documents) {
  return load(documents).resolved;
}

/** The errors that loading gives, each as `path: message`. */
export function listManifestErrors(documents) {
  try {
    load(documents);
  } catch (error) {
    if (!error.problems) throw error;
    return error.problems.map(({ path, message }) => `${path}: ${message}`);
  }
  return [];
}
