import { KwarmError } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { formatSuggestion } from '../../api/reading/suggest.js';
import type { GroupRole } from '../../api/settings/group.js';
import { listBalancers } from '../../aws/autoscaling/balancers.js';
import { type AutoScalingInstance, inspectInstances } from '../../aws/autoscaling/instances.js';
import { type Group, isBeingDeleted, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import type { Node } from '../../kube/objects.js';
import { getInstanceId } from '../../kube/provider-id.js';
import { type GroupInstance, isStandbyOrDetached, isTerminating, isWarm } from '../../pool/instance.js';
import { hasPool, listSuspended, REFRESH_PROCESSES, whyOutdated } from '../../pool/snapshot.js';
import { findLaunchSuspension } from '../../pool/suspension.js';
import { observePool, type PoolNames } from '../../refresh/observe.js';
import { getTaggedGroupName, getTaggedGroupRole } from '../group-tags.js';
import { getInstanceIds, type GroupRollPlan } from './context.js';
import type { PendingWorkloads } from './workloads.js';

/** Which instances to replace. By default: the stale ones of every group, and the outdated ones of its pool. */
export interface RollSelection {
  groups?: string[];
  roles?: GroupRole[];
  /** Also those that are up to date. */
  force?: boolean;
  /** This one, and any that an unfinished roll has grown its group for. */
  instance?: string;
  /** Only warm instances. */
  isPoolOnly?: boolean;
  /** Pools are judged as if these had been published. */
  workloads?: PendingWorkloads;
}

export interface PlannedInstance {
  group: string;
  id: string;
  state: string;
  zone: string;
  reason: string;
}

const NEEDS_UPDATE = 'kops.k8s.io/needs-update';

/** Bastions come last, since the way to the API may lead through one. */
const ROLL_ORDER: GroupRole[] = ['ControlPlane', 'Node', 'Bastion'];

/**
 * Plans every group, in roll order. One with nothing to replace lists no instance. `followers` maps the instances that
 * an upgrade is about to make stale to the reason.
 */
export async function planGroupRolls(
  cloud: Cloud,
  { rolls = {} }: Pick<ClusterRecord, 'rolls'>,
  nodes: Node[],
  selection: RollSelection,
  followers = new Map<string, string>(),
): Promise<GroupRollPlan[]> {
  const groups = (await readOwnedGroups(cloud)).filter((group) => !isBeingDeleted(group));
  const names = groups.map(getTaggedGroupName);
  const unknown = selection.groups?.find((name) => !names.includes(name));
  if (unknown)
    throw new KwarmError(
      `The cluster has no group ${JSON.stringify(unknown)} on AWS; ${formatSuggestion(unknown, names)}`,
    );
  const annotatedIds = new Set(
    nodes.filter(({ metadata }) => metadata.annotations?.[NEEDS_UPDATE] !== undefined).map(getInstanceId),
  );

  const targets = await readEach(groups, async (group): Promise<GroupRollPlan[]> => {
    const [name, autoScalingGroup] = [getTaggedGroupName(group), group.AutoScalingGroupName];
    const role = getTaggedGroupRole(group);
    const present = (await inspectInstances(cloud, group)).filter(
      (instance) => !isTerminating(instance) && (isWarm(instance) || !selection.isPoolOnly),
    );
    const isChosen = selection.instance
      ? present.some(({ id }) => id === selection.instance)
      : selection.groups?.includes(name) !== false && selection.roles?.includes(role) !== false;
    if (!isChosen) return [{ name, autoScalingGroup, role, instances: [] }];

    const begun = rolls[autoScalingGroup];
    const forced = !selection.instance && (begun?.forced ?? selection.force);
    const whyReplace = ({ id, staleness }: AutoScalingInstance): string | undefined => {
      const unfinished = begun?.surge?.ids.includes(id) ? 'left by an unfinished roll' : undefined;
      if (selection.instance) return id === selection.instance ? 'asked for' : unfinished;
      const annotated = annotatedIds.has(id) ? `annotated with ${NEEDS_UPDATE}` : undefined;
      // An interrupted --force does not take the instances that it has launched.
      const isForced = begun?.forced ? begun.leaving.includes(id) : forced;
      return staleness ?? followers.get(id) ?? annotated ?? unfinished ?? (isForced ? 'forced' : undefined);
    };
    const due = present.flatMap((instance) => {
      const reason = whyReplace(instance);
      return reason ? [{ id: instance.id, state: instance.state, zone: instance.zone, reason }] : [];
    });
    const instances = due.filter((each) => !isStandbyOrDetached(each));
    const skipped = due
      .filter(isStandbyOrDetached)
      .map(({ id, state }) => `${id} of ${name} is ${state.name}, so it is left alone.`);
    const others = present.filter((instance) => !whyReplace(instance));
    const outdated =
      hasPool(group) && !selection.instance
        ? await listOutdated(cloud, { name, autoScalingGroup }, others, selection)
        : undefined;
    const obstacle = suspendedProcessError(group, [...instances, ...(outdated ?? [])]);
    return [
      { name, autoScalingGroup, role, instances, outdated, forced: forced || undefined, begun, obstacle, skipped },
    ];
  });
  if (selection.instance && !targets.some((target) => getInstanceIds(target).some((id) => id === selection.instance))) {
    const [skipped] = targets.flatMap((target) => target.skipped ?? []);
    throw new KwarmError(
      skipped ?? `The cluster has no instance ${selection.instance}. \`kwarm get instances\` lists them.`,
    );
  }
  return targets.sort(
    (a, b) => ROLL_ORDER.indexOf(a.role) - ROLL_ORDER.indexOf(b.role) || a.name.localeCompare(b.name),
  );
}

export function listPlannedInstances(targets: GroupRollPlan[]): PlannedInstance[] {
  return targets.flatMap(({ name: group, instances, outdated = [] }) =>
    [...instances, ...outdated].map(({ id, state, zone, reason }) => ({ group, id, state: state.name, zone, reason })),
  );
}

/** With one of these processes suspended, a terminated instance would not be replaced. */
export function suspendedProcessError(group: Group, instances: GroupInstance[]): string | undefined {
  if (instances.length === 0) return undefined;
  const suspended = listSuspended(group, [
    ...(instances.some(isWarm) ? REFRESH_PROCESSES : ['Launch', 'Terminate']),
    ...(listBalancers(group).length > 0 && !instances.every(isWarm) ? ['AddToLoadBalancer'] : []),
  ]);
  if (suspended.length === 0) return undefined;
  const suspension = findLaunchSuspension(group);
  if (suspension?.by === 'aws') return `${getTaggedGroupName(group)} cannot be rolled: ${suspension.message}.`;
  return (
    `${getTaggedGroupName(group)} cannot be rolled while it has ${suspended.join(' and ')} suspended. ` +
    'Change its suspendProcesses and update the cluster, or choose other groups with --instance-group.'
  );
}

async function listOutdated(
  cloud: Cloud,
  names: PoolNames,
  instances: AutoScalingInstance[],
  { workloads }: RollSelection,
): Promise<GroupRollPlan['instances']> {
  if (!instances.some(isWarm)) return [];
  const pool = await observePool(cloud, names, cloud.signal, workloads?.get(names.name));
  return instances.flatMap((instance) => {
    const { id, state, zone } = instance;
    const reason = pool.terminated.has(id) ? undefined : whyOutdated(pool, instance);
    return reason ? [{ id, state, zone, reason: `outdated: ${reason}` }] : [];
  });
}
