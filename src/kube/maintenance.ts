import { EXCLUDE_FROM_BALANCERS } from '../api/names.js';
import { getActor } from './actors.js';
import { patchLatest, type NodeHandle, recordEvent } from './nodes.js';
import { TERMINATING_TAINT } from './notice.js';
import { type Condition, findCondition, objectPath, type Node, NODES, findTaint } from './objects.js';

/**
 * The conditions, taints and labels that announce a node's maintenance. Each records kwarm as its owner, so that it can
 * be undone.
 */

const CONDITIONS = {
  MaintenancePlanned: 'The instance is going to be taken out of service',
  MaintenanceInProgress: 'The instance is being taken out of service',
  DrainInProgress: 'Its pods are being evicted',
  Drained: 'Only DaemonSet and static pods remain',
  GracefulNodeShutdownInProgress: 'kubelet is stopping its pods for a shutdown',
};
const MAINTENANCE = ['MaintenancePlanned', 'MaintenanceInProgress', 'DrainInProgress', 'Drained'];

/** The start of the reason of every condition that kwarm writes. */
const REASON_PREFIX = 'Kwarm';
const ROLL = `${REASON_PREFIX}Replacement`;
/** Annotations that say which of these kwarm has set. */
const OWNS = {
  cordon: 'kwarm/owns-cordon',
  label: 'kwarm/owns-load-balancer-exclusion',
};

/** Comes before the cordon, so that storage operators can act early, and a scale-in takes this node's pods first. */
export async function announceMaintenance(node: NodeHandle): Promise<void> {
  await setConditionTrue(node, 'MaintenancePlanned');
  await getActor(node).discouragePods(node);
}

/** Unless told otherwise, it also takes the node out of Services' load balancers. */
export async function cordon(node: NodeHandle, { staysInLoadBalancers = false } = {}): Promise<void> {
  // A node that was uncordoned since its last drain has new pods, and once cordoned would still look drained.
  const current = await node.kube.get(objectPath(NODES, node.name), node.signal);
  if (!current?.spec.unschedulable) await setConditionsFalse(node, ['Drained']);
  await patchLatest(node, objectPath(NODES, node.name), ({ metadata: { labels = {} }, spec }) => ({
    metadata: {
      labels: staysInLoadBalancers ? {} : { [EXCLUDE_FROM_BALANCERS]: labels[EXCLUDE_FROM_BALANCERS] ?? '' },
      annotations: {
        ...(!spec.unschedulable && { [OWNS.cordon]: '' }),
        ...(!staysInLoadBalancers && !(EXCLUDE_FROM_BALANCERS in labels) && { [OWNS.label]: '' }),
      },
    },
    spec: { unschedulable: true },
  }));
}

/** Makes a condition true, with an Event. One that someone else has made true stays theirs. */
export async function setConditionTrue(handle: NodeHandle, type: keyof typeof CONDITIONS): Promise<void> {
  const { kube, name, signal, cause } = handle;
  const node = await kube.get(objectPath(NODES, name), signal);
  if (!node || findCondition(node, type)?.status === 'True') return;
  const message = CONDITIONS[type];
  const condition = { type, status: 'True', reason: cause ? REASON_PREFIX + cause : ROLL, message };
  await kube.setCondition(objectPath(NODES, name), condition, signal);
  await recordEvent(handle, 'Normal', type, message);
}

export async function setConditionsFalse({ kube, name, signal }: NodeHandle, types: string[]): Promise<void> {
  const node = await kube.get(objectPath(NODES, name), signal);
  for (const { type, reason } of node ? listOwnTrueConditions(node, types) : []) {
    const condition = { type, status: 'False', reason, message: '' };
    await kube.setCondition(objectPath(NODES, name), condition, signal);
  }
}

/** The conditions that kwarm has made true for something that AWS does, as opposed to a roll. */
export function listAwsMaintenanceConditions(node: Node): string[] {
  return listOwnTrueConditions(node, MAINTENANCE).flatMap(({ type, reason }) => (reason === ROLL ? [] : type));
}

/** Whether `clearMaintenance` has anything to undo. */
export function hasMaintenanceMarks(node: Node): boolean {
  const { annotations = {} } = node.metadata;
  return listOwnTrueConditions(node, MAINTENANCE).length > 0 || OWNS.cordon in annotations || OWNS.label in annotations;
}

export function isRolling(node: Node): boolean {
  return listOwnTrueConditions(node, ['MaintenanceInProgress']).some(({ reason }) => reason === ROLL);
}

function listOwnTrueConditions({ status }: Node, types: string[]): Condition[] {
  const conditions = status?.conditions ?? [];
  return conditions.filter(
    (each) => types.includes(each.type) && each.status === 'True' && each.reason?.startsWith(REASON_PREFIX),
  );
}

/** For a roll that stops. A node that AWS is terminating meanwhile stays cordoned. */
export async function cancelRollMaintenance(handle: NodeHandle): Promise<void> {
  const node = await handle.kube.get(objectPath(NODES, handle.name), handle.signal);
  if (
    node &&
    (findTaint(node, TERMINATING_TAINT) ?? listAwsMaintenanceConditions(node).includes('MaintenanceInProgress'))
  )
    return;
  await clearMaintenance(handle);
}

/** Undoes all that kwarm has written about the node's maintenance, and nothing else. */
export async function clearMaintenance(node: NodeHandle): Promise<void> {
  await patchLatest(node, objectPath(NODES, node.name), ({ metadata: { annotations = {} } }) => ({
    metadata: {
      labels: OWNS.label in annotations ? { [EXCLUDE_FROM_BALANCERS]: null } : {},
      annotations: { [OWNS.cordon]: null, [OWNS.label]: null },
    },
    spec: OWNS.cordon in annotations ? { unschedulable: null } : {},
  }));
  await getActor(node).welcomePods(node);
  // The conditions go last, since they tell the controller that there is still something to undo.
  await setConditionsFalse(node, MAINTENANCE);
}
