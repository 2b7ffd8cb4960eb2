import { KwarmError, errorMessage } from '../../api/errors.js';
import { resolveRollLimits } from '../../api/settings/rolling-update.js';
import { type Node, NODES } from '../../kube/objects.js';
import { findHoldExpiry } from '../../kube/scale-down.js';
import { type AccessOptions, type ApiAccess, findApi } from '../access/api-access.js';
import { createAdminClient } from '../access/kubernetes-api.js';
import { checkSurges } from '../capacity/surges.js';
import { validateDraft, toDraft } from '../manifests/load.js';
import { type ClusterLock, notify } from '../options.js';
import { planUpdate } from '../update/update.js';
import { rejectOlderKwarm } from '../versions/installation.js';
import { cancelAfterFailure } from './cancel.js';
import {
  createRollContext,
  type NodeAccess,
  type RollSession,
  type RollSettings,
  startSession,
  type GroupRollPlan,
} from './context.js';
import { rollControlPlane } from './control-plane.js';
import { applyOptOut } from './opt-out.js';
import { cleanUpEarlierRun } from './resume.js';
import { getDrainer } from './retrying-kube.js';
import { listPlannedInstances, planGroupRolls, type PlannedInstance, type RollSelection } from './group-plans.js';
import { findUpgrade, type UpgradeContext } from './upgrade.js';
import { waitUntilReady } from './waiting.js';
import { rollWorkers } from './workers.js';
import { planWorkloadImages, publishWorkloadImages } from './workloads.js';

export type { RollSettings, RollSelection };

export interface PendingRoll {
  cluster: string;
  /** In the order in which their groups are rolled. */
  instances: PlannedInstance[];
  /** Whether some instances are due, and will stay all the same. A notice names them. */
  skipsSome: boolean;
  apply(lock: ClusterLock): Promise<void>;
}

type RollOptions = AccessOptions & RollSelection & { settings?: Partial<RollSettings> };

const NO_API = 'To replace instances without draining, pass --cloudonly.';

/** Finds the instances to replace. `apply` replaces them, and carries on with what an earlier roll left. */
export async function planRoll(options: RollOptions): Promise<PendingRoll> {
  const api = await findApi(options);
  const { cloud, controlPlane, state, record } = api;
  rejectOlderKwarm(record);
  const context = createRollContext(
    { cloud, controlPlane, state, manifests: validateDraft(toDraft(record.manifests)) },
    options.settings,
    options,
  );
  const access: NodeAccess = context.settings.cloudOnly
    ? { via: 'none' }
    : { via: 'api', kube: createAdminClient(api) };
  return planRollWithContext(
    { ...context, planUpdate: () => planUpdate({ ...options, skipChecks: true, skipCost: true }) },
    access,
    api,
    options,
  );
}

/** Like `planRoll`, with the context and the access to Nodes passed in. */
export async function planRollWithContext(
  context: UpgradeContext,
  access: NodeAccess,
  { name, record }: Pick<ApiAccess, 'name' | 'record'>,
  options: RollOptions,
): Promise<PendingRoll> {
  const { cloud, state, manifests } = context;
  const roll = startSession(context, access);
  const isWholeCluster = !options.groups && !options.roles && !options.instance;
  const nodes = await listNodes(roll, async () =>
    (await planGroupRolls(cloud, record, [], {})).some(({ role, begun }) => role === 'ControlPlane' && begun),
  );
  const upgrade = await findUpgrade({ cloud, state, record, manifests }, isWholeCluster, options);
  const workloads =
    access.via === 'api' && !options.instance
      ? await planWorkloadImages(cloud, () => Promise.resolve(access), options)
      : undefined;
  const select = async (followers?: Map<string, string>): Promise<GroupRollPlan[]> => {
    const found = await planGroupRolls(cloud, record, nodes, { ...options, workloads }, followers);
    // An instance that is named is replaced even if its group has opted out of rolls.
    return options.instance ? found : found.map((target) => applyOptOut(manifests, target));
  };
  let targets = await select(upgrade?.followers);
  const instances = listPlannedInstances(targets);
  const obstacles = targets.flatMap(({ obstacle }) => obstacle ?? []);
  if (!options.lock) notify(options, obstacles);
  const skipped = targets.flatMap((target) => target.skipped ?? []);
  const getMaxSurge = (group: string, inService: number): number =>
    resolveRollLimits(
      manifests.cluster,
      manifests.groups.find(({ metadata }) => metadata.name === group),
      inService,
    ).surge;
  notify(options, [...skipped, ...(await checkSurges(cloud, targets, getMaxSurge))]);

  const replaceAll = async (lock: ClusterLock): Promise<void> => {
    await upgrade?.begin();
    const members = targets.filter(({ role }) => role === 'ControlPlane');
    for (const target of members) await cleanUpEarlierRun(roll, target);
    await rollControlPlane(roll, members);
    if (upgrade) {
      await upgrade.release(context, lock);
      // Workers that were launched meanwhile have the old release too.
      targets = await select();
    }
    for (const target of targets) {
      if (target.role === 'ControlPlane' || (listPlannedInstances([target]).length === 0 && !target.begun)) continue;
      const session = target.role === 'Bastion' ? startSession(context, { via: 'none' }) : roll;
      await cleanUpEarlierRun(session, target);
      await rollWorkers(session, target);
    }
    // A killed update may have left holds on groups that need no roll.
    if (nodes.some((node) => findHoldExpiry(node) !== undefined)) await getDrainer(roll)?.releaseNodes(roll.signal);
  };

  const apply = async (lock: ClusterLock): Promise<void> => {
    if (obstacles.length > 0) throw new KwarmError(obstacles.join('\n'));
    // Also for warm instances alone: their group's Nodes are held, and a scale-out may take one into service.
    if (instances.length > 0) await rejectUndrainableRoll(roll);
    if (workloads) await publishWorkloadImages(cloud, workloads, roll.reportProgress);
    try {
      await replaceAll(lock);
    } catch (error) {
      throw await cancelAfterFailure(roll, targets, { error, operation: 'roll' }, options);
    }
  };
  return { cluster: name, instances, skipsSome: skipped.length > 0, apply };
}

async function rejectUndrainableRoll({ access, controlPlane, cloud, signal }: RollSession): Promise<void> {
  const reason = access.via === 'api' && (await controlPlane.whyCannotDrain(access.kube, cloud, signal));
  if (reason) throw new KwarmError(`No node can be drained: ${reason}. ${NO_API}`);
}

/** If an earlier roll ended while replacing the only member, the API is unavailable for a while, so this waits. */
async function listNodes(roll: RollSession, isMemberComing: () => Promise<boolean>): Promise<Node[]> {
  const { access, signal } = roll;
  if (access.via !== 'api') return [];
  let nodes: Node[] = [];
  const attempt = async (): Promise<string | undefined> => {
    try {
      nodes = await access.kube.list(NODES, signal);
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      return `${errorMessage(error)}. ${NO_API}`;
    }
  };
  const apiError = await attempt();
  if (apiError && !(await isMemberComing())) throw new KwarmError(`No node can be drained: ${apiError}`);
  if (apiError) await waitUntilReady(roll, "the new member's API", attempt);
  return nodes;
}
