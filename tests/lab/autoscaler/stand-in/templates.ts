import { DELETION_CANDIDATE, isStartupTaint, TO_BE_DELETED } from './nodes.js';
import { belongsToNode, fits, GPU } from './scheduling.js';

const TAG = 'k8s.io/cluster-autoscaler/node-template/';
const STABLE_AFTER = 60_000;
const PASSING_TAINT =
  /^(node\.kubernetes\.io|node\.cloudprovider\.kubernetes\.io|status-taint\.cluster-autoscaler\.kubernetes\.io)\//;

/** The autoscaler assumes this pod on each node that it knows only from tags. */
const KUBE_PROXY = {
  metadata: { namespace: 'kube-system', labels: { component: 'kube-proxy', tier: 'node' } },
  spec: { containers: [{ resources: { requests: { cpu: '100m' } } }] },
};

/** What a group's next node is expected to be: like one that it has, else like the last that it had, else its tags. */
export class Templates {
  #flags;
  #cache = new Map();

  constructor(flags) {
    this.#flags = flags;
  }

  /** Call it for every group in every loop, since this is also what fills the cache. */
  choose(group, nodes, daemonSets) {
    const model = nodes.find((node) => node.group === group && isStable(node));
    if (model) this.#cache.set(group.name, { node: model, time: Date.now() });
    const cached = this.#cache.get(group.name);
    const isCached = model || (cached && Date.now() - cached.time < this.#flags['node-info-cache-expire-time']);
    const { metadata, spec, status, pods } = isCached ? cached.node : buildFromTags(group);
    const taints = spec.taints?.filter(({ key }) => this.#isLasting(key));
    const template = { metadata: { labels: metadata.labels }, spec: { taints }, status, pods: [] };
    const daemons = daemonSets.map(toPod).filter((pod) => fits(pod, template));
    return { ...template, pods: isCached ? pods.filter(belongsToNode) : [...pods, ...daemons] };
  }

  #isLasting(key) {
    const known = [TO_BE_DELETED, DELETION_CANDIDATE, ...this.#flags['status-taint']];
    return !known.includes(key) && !PASSING_TAINT.test(key) && !isStartupTaint(key, this.#flags);
  }
}

/** A copy that pods can be added to. */
export function copyNode(node) {
  return { ...node, pods: [...node.pods] };
}

function toPod({ metadata: { namespace }, spec: { template } }) {
  return { ...template, metadata: { ...template.metadata, namespace } };
}

function isStable({ readiness, spec, status }) {
  const since = Date.parse(status.conditions.find(({ type }) => type === 'Ready')?.lastTransitionTime);
  return readiness === 'ready' && !spec.unschedulable && Date.now() - since > STABLE_AFTER;
}

function buildFromTags({ Tags, AvailabilityZones: [zone], machine }) {
  const read = (kind) =>
    Tags.filter(({ Key }) => Key.startsWith(`${TAG}${kind}/`)).map(({ Key, Value }) => [
      Key.slice(`${TAG}${kind}/`.length),
      Value,
    ]);
  const capacity = {
    cpu: machine.VCpuInfo.DefaultVCpus,
    memory: `${machine.MemoryInfo.SizeInMiB}Mi`,
    [GPU]: (machine.GpuInfo?.Gpus ?? []).reduce((sum, { Count }) => sum + Count, 0),
    ...Object.fromEntries(read('resources')),
  };
  const labels = {
    'kubernetes.io/arch': machine.ProcessorInfo.SupportedArchitectures[0] === 'arm64' ? 'arm64' : 'amd64',
    'kubernetes.io/os': 'linux',
    'node.kubernetes.io/instance-type': machine.InstanceType,
    'topology.kubernetes.io/region': zone.slice(0, -1),
    'topology.kubernetes.io/zone': zone,
    ...Object.fromEntries(read('label')),
  };
  const taints = read('taint').map(([key, text]) => ({ key, value: text.split(':')[0], effect: text.split(':')[1] }));
  return { metadata: { labels }, spec: { taints }, status: { capacity, allocatable: capacity }, pods: [KUBE_PROXY] };
}
