import { setTimeout as sleep } from 'node:timers/promises';
import { DELETION_CANDIDATE, GPU_LABEL, hasTaint, setTaint, TO_BE_DELETED } from './nodes.js';
import { belongsToNode, getAmount, GPU, place, selects, sumRequests } from './scheduling.js';
import { copyNode } from './templates.js';

const ANNOTATION = 'cluster-autoscaler.kubernetes.io/';
const REPLICATORS = ['Job', 'ReplicaSet', 'ReplicationController', 'StatefulSet'];
const EVICTION = { retryAfter: 10_000, timeout: 120_000 };

/** Finds the ready nodes that nothing needs, and removes them once that has lasted. */
export class ScaleDown {
  #context;
  /** Each by the node's name. */
  #unneededSince = new Map();
  #blockedAt = new Map();
  #deleting = new Map();

  /** `context` is `{ flags, kube, groups, log, signal }`. */
  constructor(context) {
    this.#context = context;
  }

  /** Gives whether it has begun a deletion, which goes on in the background. */
  async run(nodes, budgets, { isCoolingDown }) {
    const { flags, kube } = this.#context;
    const unneeded = this.#listUnneeded(nodes, budgets);
    const since = ({ metadata }) => this.#unneededSince.get(metadata.name) ?? Date.now();
    this.#unneededSince = new Map(unneeded.map((node) => [node.metadata.name, since(node)]));

    const isDue = (node) => !isCoolingDown && Date.now() - since(node) > flags['scale-down-unneeded-time'];
    const before = this.#deleting.size;
    for (const node of unneeded) {
      if (isDue(node) && this.#canShrink(node.group)) await this.#startDeletion(node);
    }
    for (const node of nodes.filter(({ metadata }) => !this.#deleting.has(metadata.name))) {
      const effect = unneeded.includes(node) ? 'PreferNoSchedule' : undefined;
      if (hasTaint(node, TO_BE_DELETED) || hasTaint(node, DELETION_CANDIDATE) === Boolean(effect)) continue;
      await setTaint(kube, node, DELETION_CANDIDATE, { effect });
    }
    return this.#deleting.size > before;
  }

  #listUnneeded(nodes, budgets) {
    const { flags } = this.#context;
    let destinations = nodes;
    return nodes
      .filter((node) => this.#isCandidate(node))
      .filter((node) => {
        const { name } = node.metadata;
        const others = destinations.filter(({ metadata }) => metadata.name !== name).map(copyNode);
        const pods = listMovable(destinations.find(({ metadata }) => metadata.name === name));
        const canGo = pods.every((pod) => !blocksDrain(pod, budgets, flags) && place(pod, others));
        if (canGo) destinations = others;
        else this.#blockedAt.set(name, Date.now());
        return canGo;
      });
  }

  #isCandidate(node) {
    const { flags } = this.#context;
    const { name, labels, annotations } = node.metadata;
    const use = (resource) => sumRequests(node.pods, resource) / getAmount(node.status.allocatable, resource);
    return (
      node.group?.DesiredCapacity > node.group?.MinSize &&
      node.readiness === 'ready' &&
      !hasTaint(node, TO_BE_DELETED) &&
      annotations?.[`${ANNOTATION}scale-down-disabled`] !== 'true' &&
      Date.now() > (this.#blockedAt.get(name) ?? -Infinity) + flags['unremovable-node-recheck-timeout'] &&
      (GPU_LABEL in labels
        ? use(GPU) < 0.5
        : Math.max(use('cpu'), use('memory')) < flags['scale-down-utilization-threshold'])
    );
  }

  #canShrink({ name, DesiredCapacity, MinSize }) {
    return DesiredCapacity - [...this.#deleting.values()].filter((group) => group === name).length > MinSize;
  }

  async #startDeletion(node) {
    const { flags, kube, log } = this.#context;
    const { name } = node.metadata;
    const cordons = flags['cordon-node-before-terminating'];
    log(`Removing ${name}`);
    await setTaint(kube, node, TO_BE_DELETED, { effect: 'NoSchedule', cordons });
    this.#deleting.set(name, node.group.name);
    void this.#delete(node)
      .catch((error) => {
        log(`Cannot remove ${name}: ${error.message}`);
        return setTaint(kube, node, TO_BE_DELETED, { cordons });
      })
      .catch((error) => log(`Cannot untaint ${name}: ${error.message}`))
      .finally(() => this.#deleting.delete(name));
  }

  /** Once the node is tainted, no annotation saves it. Only a pod does, by landing on a node that was empty. */
  async #delete(node) {
    const { flags, kube, groups, signal } = this.#context;
    const path = `/api/v1/pods?fieldSelector=spec.nodeName%3D${node.metadata.name}`;
    const readPods = async () => listMovable({ pods: await kube.list(path) });
    await sleep(flags['node-delete-delay-after-taint'], undefined, { signal });
    const pods = await readPods();
    if (pods.length > 0 && listMovable(node).length === 0) throw new Error('it is no longer empty');
    await Promise.all(pods.map((pod) => this.#evict(pod)));
    while ((await readPods()).length > 0) await sleep(1000, undefined, { signal });
    await groups.terminate(node);
  }

  async #evict({ metadata: { name, namespace } }) {
    const { kube, signal } = this.#context;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    const deadline = Date.now() + EVICTION.timeout;
    for (; ; await sleep(EVICTION.retryAfter, undefined, { signal })) {
      try {
        return await kube.send('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction);
      } catch (error) {
        if (error.status === 404) return;
        if (Date.now() > deadline) throw error;
      }
    }
  }
}

function listMovable({ pods }) {
  return pods.filter((pod) => !belongsToNode(pod) && !['Succeeded', 'Failed'].includes(pod.status.phase));
}

function blocksDrain({ metadata, spec }, budgets, flags) {
  const isSafe = metadata.annotations?.[`${ANNOTATION}safe-to-evict`];
  if (isSafe === 'true') return false;
  const own = budgets.filter(
    (budget) => budget.metadata.namespace === metadata.namespace && selects(budget.spec.selector, metadata.labels),
  );
  const isLocal = ({ hostPath, emptyDir }) => hostPath || (emptyDir && emptyDir.medium !== 'Memory');
  return (
    isSafe === 'false' ||
    !REPLICATORS.includes(metadata.ownerReferences?.[0]?.kind) ||
    (flags['skip-nodes-with-system-pods'] && metadata.namespace === 'kube-system' && own.length === 0) ||
    (flags['skip-nodes-with-local-storage'] && spec.volumes?.some(isLocal)) ||
    own.some(({ status }) => status.disruptionsAllowed < 1)
  );
}
