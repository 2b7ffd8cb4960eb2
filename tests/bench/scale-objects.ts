/** Nodes, pods and leases with the fields, and so the size, that they have in a running cluster. */
import { createHash, randomUUID } from 'node:crypto';

export const NAMESPACES = Array.from({ length: 10 }, (_, index) => `team-${index}`);

const [HOUR_AGO, NOW] = [3_600_000, 0].map((age) => new Date(Date.now() - age).toISOString().replace(/\.\d+/, ''));
const hash = (text, length = 64) => createHash('sha256').update(text).digest('hex').slice(0, length);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function buildNode({ id, address, dnsName, type, subnet }) {
  const zone = subnet.AvailabilityZone;
  const capacity = { cpu: '8', memory: '32386544Ki', pods: '110', 'ephemeral-storage': '128965612Ki' };
  const condition = (name, status, reason, message) => ({
    ...{ type: name, status, reason, message },
    ...{ lastHeartbeatTime: NOW, lastTransitionTime: HOUR_AGO },
  });
  const labels = {
    'kubernetes.io/arch': 'amd64',
    'kubernetes.io/hostname': id,
    'kubernetes.io/os': 'linux',
    'node.kubernetes.io/instance-type': type,
    'topology.kubernetes.io/region': zone.slice(0, -1),
    'topology.kubernetes.io/zone': zone,
  };
  const annotations = { 'csi.volume.kubernetes.io/nodeid': JSON.stringify({ 'ebs.csi.aws.com': id }) };
  return buildObject(
    ['v1', 'Node'],
    { name: id, labels, annotations },
    { providerID: `aws:///${zone}/${id}` },
    {
      capacity,
      allocatable: capacity,
      conditions: [
        ...['Memory', 'Disk', 'PID'].map((name) =>
          condition(`${name}Pressure`, 'False', `KubeletHasSufficient${name}`, `kubelet has sufficient ${name}`),
        ),
        condition('Ready', 'True', 'KubeletReady', 'kubelet is posting ready status'),
      ],
      addresses: [
        { type: 'InternalIP', address },
        { type: 'InternalDNS', address: dnsName },
      ],
      nodeInfo: {
        ...{ machineID: hash(id, 32), systemUUID: randomUUID(), bootID: randomUUID(), kubeletVersion: 'v1.34.3' },
        ...{ kernelVersion: '6.8.0-1031-aws', osImage: 'Ubuntu 24.04.3 LTS', operatingSystem: 'linux' },
        ...{ containerRuntimeVersion: 'containerd://2.1.4', architecture: 'amd64' },
      },
      images: times(30, (index) => ({
        names: [`@sha256:${hash(`${index}`)}`, ':v1.2.3'].map((end) => `registry.example.com/app-${index}${end}`),
        sizeBytes: 100_000_000 + index,
      })),
    },
  );
}

export function buildLease({ id }) {
  const spec = { holderIdentity: id, leaseDurationSeconds: 40, renewTime: NOW.replace('Z', '.000000Z') };
  return buildObject(['coordination.k8s.io/v1', 'Lease'], { name: id, namespace: 'kube-node-lease' }, spec);
}

/** Three of DaemonSets, and the others of Deployments. */
export function buildWorkerPods(instance, count) {
  return times(count, (index) => {
    const suffix = hash(`${instance.id} ${index}`, 10);
    if (index < 3) return buildSystemPod(instance, `daemon-${index}-${suffix}`, ['DaemonSet', `daemon-${index}`]);
    const app = parseInt(suffix, 16) % 100;
    const metadata = { namespace: NAMESPACES[app % NAMESPACES.length], name: `app-${app}-${suffix}` };
    return buildPod(instance, metadata, ['ReplicaSet', `app-${app}`], { priority: 0 });
  });
}

export function buildControlPlanePods(instance) {
  return ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) =>
    buildSystemPod(instance, `${name}-${instance.id}`, ['Node', instance.id]),
  );
}

function buildSystemPod(instance, name, owner) {
  const spec = { priorityClassName: 'system-node-critical', priority: 2_000_001_000 };
  return buildPod(instance, { namespace: 'kube-system', name }, owner, spec);
}

function buildPod({ id, address }, metadata, [kind, owner], spec) {
  const image = `registry.example.com/${owner}:v1.2.3`;
  const token = `kube-api-access-${hash(metadata.name, 5)}`;
  const volumeMounts = [{ name: token, mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', readOnly: true }];
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  const container = {
    ...{ name: 'main', image, volumeMounts, livenessProbe: probe, readinessProbe: probe },
    env: times(8, (index) => ({ name: `SETTING_${index}`, value: hash(`${owner} ${index}`, 24) })),
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '512Mi' } },
  };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
  ];
  const tolerations = ['not-ready', 'unreachable'].map((name) => ({
    ...{ key: `node.kubernetes.io/${name}`, operator: 'Exists' },
    ...{ effect: 'NoExecute', tolerationSeconds: 300 },
  }));
  const containerStatus = {
    ...{ name: 'main', image, volumeMounts, ready: true, started: true, state: { running: { startedAt: HOUR_AGO } } },
    imageID: `registry.example.com/${owner}@sha256:${hash(owner)}`,
    containerID: `containerd://${hash(metadata.name)}`,
  };
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return buildObject(
    ['v1', 'Pod'],
    {
      ...metadata,
      labels: { 'app.kubernetes.io/name': owner, 'pod-template-hash': hash(owner, 10) },
      ownerReferences: [{ apiVersion: 'apps/v1', kind, name: owner, uid: hash(owner, 36), controller: true }],
    },
    {
      ...{ ...spec, nodeName: id, serviceAccountName: 'default', containers: [container], tolerations },
      volumes: [{ name: token, projected: { sources } }],
      // No kubelet runs to confirm that an evicted pod has stopped.
      terminationGracePeriodSeconds: 0,
    },
    {
      ...{ phase: 'Running', hostIP: address, podIP: address, startTime: HOUR_AGO, qosClass: 'Burstable' },
      conditions: conditions.map((type) => ({ type, status: 'True', lastTransitionTime: HOUR_AGO })),
      containerStatuses: [containerStatus],
    },
  );
}

function buildObject([apiVersion, kind], metadata, spec, status = undefined) {
  const { labels, annotations } = metadata;
  const managedFields = Object.entries({ controller: { metadata: { labels, annotations }, spec }, kubelet: { status } })
    .map(([manager, owned]) => ({ manager, fieldsV1: describeFields(owned) }))
    .map((entry) => ({ ...entry, operation: 'Update', apiVersion, time: HOUR_AGO, fieldsType: 'FieldsV1' }));
  const generated = { uid: randomUUID(), creationTimestamp: HOUR_AGO, managedFields };
  return { apiVersion, kind, metadata: { ...metadata, ...generated }, spec, status };
}

/** In the notation of `managedFields`, where a list's items are known by their name or type. */
function describeFields(value) {
  if (typeof value !== 'object') return {};
  const entries = Array.isArray(value)
    ? value.flatMap(({ name, type }, index) => ((name ?? type) ? [[`k:${JSON.stringify({ name, type })}`, index]] : []))
    : Object.keys(value).flatMap((key) => (value[key] === undefined ? [] : [[`f:${key}`, key]]));
  return Object.fromEntries(entries.map(([label, key]) => [label, describeFields(value[key])]));
}
