import { errorMessage } from '../../api/errors.js';
import type { SpareNodeReport, SpareNodes } from '../../api/formats/spare-nodes.js';
import { SYSTEM_NAMESPACE } from '../../api/settings/addons.js';
import type { Log } from '../../clients/journal.js';
import type { Kube, Path } from '../../kube/client.js';
import { isLive, isReady, type Node, NODES, objectPath, type Pod, podPath } from '../../kube/objects.js';
import { getInstanceId } from '../../kube/provider-id.js';
import { whyClosed, whyUnschedulable } from '../../kube/schedulable.js';
import { SPARE_LABEL } from '../../kube/spare-nodes.js';
import { whyPodNotReady } from '../../kube/validation.js';
import type { PoolContents } from '../published-pools.js';
import { buildDeployment, type DaemonSet, type Deployment, PRIORITY_CLASS } from './placeholders.js';

export interface SyncContext {
  kube: Kube;
  log: Pick<Log, 'info'>;
  signal: AbortSignal;
}

type GroupReport = SpareNodeReport['groups'][string];

const SELECTOR = `?labelSelector=${encodeURIComponent(SPARE_LABEL)}`;
const DEPLOYMENTS: Path<Deployment[]> = `/apis/apps/v1/namespaces/${SYSTEM_NAMESPACE}/deployments`;
const DAEMON_SETS: Path<DaemonSet[]> = '/apis/apps/v1/daemonsets';
const PRIORITY_CLASSES: Path<object[]> = '/apis/scheduling.k8s.io/v1/priorityclasses';
const PRIORITY_CLASS_PATH = objectPath(PRIORITY_CLASSES, PRIORITY_CLASS.metadata.name);

export const PLACEHOLDERS: Path<Pod[]> = `/api/v1/namespaces/${SYSTEM_NAMESPACE}/pods${SELECTOR}`;

/** Gives each group the placeholders that it asks for, and reports on them. One group's failure holds up no other. */
export async function syncSpareNodes(context: SyncContext, pools: PoolContents): Promise<SpareNodeReport['groups']> {
  const { kube, signal } = context;
  const wanted = [...pools].flatMap(([group, content]) =>
    content?.spareNodes ? { group, spare: content.spareNodes } : [],
  );
  const remaining = await removeUnwanted(context, pools);
  if (wanted.length === 0) {
    if (remaining === 0) await kube.delete(PRIORITY_CLASS_PATH, signal);
    return {};
  }
  const [daemonSets, pods] = await Promise.all([kube.list(DAEMON_SETS, signal), kube.list(PLACEHOLDERS, signal)]);
  const groups: SpareNodeReport['groups'] = {};
  for (const { group, spare } of wanted) {
    const refusal = await applyDeployment(context, group, spare, daemonSets).catch(errorMessage);
    const own = pods.filter((pod) => isLive(pod) && pod.metadata.labels?.[SPARE_LABEL] === group);
    const report = await reviewPlaceholders(context, own);
    groups[group] = refusal ? { ...report, error: refusal } : report;
  }
  return groups;
}

/** Why a placeholder must leave the Node. A taint that only discourages pods would let its successor come straight back. */
export function whyBarred(node: Node): string | undefined {
  const taints = node.spec.taints?.filter(({ effect }) => effect !== 'PreferNoSchedule');
  return whyClosed({ ...node, spec: { ...node.spec, taints } });
}

/** Gives the number of Deployments that stay. */
async function removeUnwanted({ kube, log, signal }: SyncContext, pools: PoolContents): Promise<number> {
  const deployments = await kube.list<Deployment>(DEPLOYMENTS + SELECTOR, signal);
  const unwanted = deployments.filter(({ metadata }) => {
    const group = metadata.labels?.[SPARE_LABEL] ?? '';
    const content = pools.get(group);
    // Content that cannot be read may well ask for spare nodes.
    return content ? !content.spareNodes : !pools.has(group);
  });
  for (const { metadata } of unwanted) {
    await kube.delete(objectPath(DEPLOYMENTS, metadata.name), signal);
    log.info(`Removed ${metadata.name}, whose group has no spare nodes any more`);
  }
  return deployments.length - unwanted.length;
}

/** Gives the reason where Kubernetes cannot make the pods. */
async function applyDeployment(
  { kube, log, signal }: SyncContext,
  group: string,
  spare: SpareNodes,
  daemonSets: DaemonSet[],
): Promise<string | undefined> {
  if (!(await kube.get(PRIORITY_CLASS_PATH, signal))) await kube.create(PRIORITY_CLASSES, PRIORITY_CLASS, signal);
  const deployment = buildDeployment(group, spare, daemonSets);
  const path = objectPath(DEPLOYMENTS, deployment.metadata.name);
  if (!(await kube.get(path, signal))) {
    await kube.create(DEPLOYMENTS, deployment, signal);
    log.info(`Created ${deployment.metadata.name}, which holds the spare nodes of ${group}`);
    return undefined;
  }
  // The API server stores nothing where a patch changes nothing.
  const { status } = await kube.patch(path, deployment, signal);
  return status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
}

/** Deletes those on a node that is closed to new pods, so that they ask for another. */
async function reviewPlaceholders({ kube, log, signal }: SyncContext, pods: Pod[]): Promise<GroupReport> {
  const report: GroupReport = { ready: [] };
  for (const pod of pods) {
    const node = pod.spec.nodeName && (await kube.get(objectPath(NODES, pod.spec.nodeName), signal));
    if (!node) continue;
    const { name } = node.metadata;
    const closed = whyBarred(node);
    if (closed) {
      await kube.delete(podPath(pod), signal);
      log.info(`Gave up the spare node ${name}, which ${closed}`);
    } else if (isReady(pod) && !whyUnschedulable(node)) report.ready.push(getInstanceId(node) ?? name);
    else if (isFailing(pod)) report.error = `the placeholder on ${name}: ${whyPodNotReady(pod)}`;
  }
  return report;
}

/** kubelet gives a message only where something has gone wrong. */
function isFailing({ status }: Pod): boolean {
  return status.containerStatuses?.some(({ state }) => state?.waiting?.message) ?? false;
}
