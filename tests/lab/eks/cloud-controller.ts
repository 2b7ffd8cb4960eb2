/** Stands in for what EKS runs beside its API server: the cloud controller, and the approver of kubelets' certificates. */
import { setTimeout as sleep } from 'node:timers/promises';
import { findPodRange } from './add-ons.js';

const NODES = '/api/v1/nodes';
const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';

/** Runs until the signal. */
export async function runCloudController(cloud, cluster, signal) {
  const { api } = cluster;
  const follow = async (path, handle) => {
    // After a conflict, the change that caused it comes next.
    for (;;)
      for await (const object of api.watch(`${path}?resourceVersion=0`)) await handle(object).catch(unlessOvertaken);
  };
  const sweep = async () => {
    for (; ; await sleep(1000, undefined, { signal })) await deleteGoneNodes(cloud, api).catch(unlessOvertaken);
  };
  await Promise.all([
    follow(NODES, (node) => initializeNode(cloud, cluster, node)),
    follow(REQUESTS, (request) => approveServing(api, request)),
    sweep(),
  ]).catch((error) => {
    if (!signal.aborted) throw error;
  });
}

async function initializeNode(cloud, { api }, node) {
  const instance = findInstance(cloud, node);
  if (!instance || !node.spec.taints?.some(({ key }) => key === UNINITIALIZED)) return;
  routePods(cloud, instance);
  const path = `${NODES}/${node.metadata.name}`;
  const addresses = [
    { type: 'InternalIP', address: instance.address },
    ...['InternalDNS', 'Hostname'].map((type) => ({ type, address: instance.dnsName })),
  ];
  const { metadata, spec } = await api.send('PUT', `${path}/status`, {
    ...node,
    status: { ...node.status, addresses },
  });
  Object.assign(metadata.labels, {
    'node.kubernetes.io/instance-type': instance.type,
    'topology.kubernetes.io/region': cloud.region,
    'topology.kubernetes.io/zone': instance.subnet.AvailabilityZone,
  });
  await api.send('PUT', path, {
    metadata,
    spec: { ...spec, taints: spec.taints.filter(({ key }) => key !== UNINITIALIZED) },
  });
}

/** In place of the secondary addresses that the VPC CNI would ask EC2 for. */
function routePods(cloud, instance) {
  const range = findPodRange(instance.address);
  Object.assign(instance, { secondaryRange: range, sourceDestCheck: false });
  cloud.routes.set(range, { DestinationCidrBlock: range, instance });
}

async function approveServing(api, request) {
  const { metadata, spec, status } = request;
  const isNodes = spec.username.startsWith('system:node:') && spec.groups.includes('system:nodes');
  if (spec.signerName !== 'kubernetes.io/kubelet-serving' || !isNodes || status.conditions) return;
  const conditions = [{ type: 'Approved', status: 'True', reason: 'AutoApproved' }];
  await api.send('PUT', `${REQUESTS}/${metadata.name}/approval`, { ...request, status: { conditions } });
}

/** The cloud controller asks only about Nodes that are not Ready, and a stopped instance is not gone. */
async function deleteGoneNodes(cloud, api) {
  for (const node of await api.list(NODES)) {
    const isReady = node.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    if (!isReady && findInstance(cloud, node)?.state === 'terminated')
      await api.send('DELETE', `${NODES}/${node.metadata.name}`);
  }
}

function findInstance(cloud, { spec }) {
  return cloud.instances.get(spec.providerID?.split('/').at(-1));
}

function unlessOvertaken(error) {
  if (![404, 409].includes(error.status)) throw error;
}
