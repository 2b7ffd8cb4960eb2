import { errorMessage, KwarmError } from '../../api/errors.js';
import type { Kube } from '../../kube/client.js';
import { findApi, getControlPlane } from '../access/api-access.js';
import { createAdminClient } from '../access/kubernetes-api.js';
import { checkSurges } from '../capacity/surges.js';
import { type ClusterOptions, notify } from '../options.js';
import { connectToInspect } from '../pools/inspect.js';
import { rejectOlderKwarm } from '../versions/installation.js';
import { DEFAULT_ROLL_SETTINGS, getInstanceIds, type GroupRollPlan } from './context.js';
import { listPlannedInstances, planGroupRolls } from './group-plans.js';
import { refreshPool } from './pool.js';
import type { PendingRoll } from './roll.js';
import { planWorkloadImages, publishWorkloadImages } from './workloads.js';

export interface PoolRollOptions extends ClusterOptions {
  groups?: string[];
  /** How long to wait without progress, in milliseconds. */
  validationTimeout?: number;
}

/** Finds the stale and outdated instances of the pools. `apply` refreshes all pools at once, and drains nothing. */
export async function planPoolRoll(options: PoolRollOptions): Promise<PendingRoll> {
  const { groups, signal = new AbortController().signal, onEvent } = options;
  const { cloud, applied } = await connectToInspect(options);
  rejectOlderKwarm({ applied });
  const controlPlane = getControlPlane(applied);
  const workloads = await planWorkloadImages(cloud, () => connectToApi(options), options);
  const planned = await planGroupRolls(cloud, {}, [], { groups, isPoolOnly: true, workloads });
  const targets = planned.filter(({ outdated }) => outdated);
  const withoutPool = groups?.find((group) => !targets.some(({ name }) => name === group));
  if (withoutPool) throw new KwarmError(`${withoutPool} has no warm pool on AWS. \`kwarm get warmpools\` lists them.`);
  const obstacles = targets.flatMap(({ obstacle }) => obstacle ?? []);
  if (!options.lock) notify(options, obstacles);
  notify(options, await checkSurges(cloud, targets));

  const { validationTimeout = DEFAULT_ROLL_SETTINGS.validationTimeout } = options;
  const settings = { ...DEFAULT_ROLL_SETTINGS, validationTimeout };
  const reportProgress = (message: string): void => onEvent?.({ type: 'progress', message });
  const refresh = (target: GroupRollPlan): Promise<string[]> =>
    refreshPool({ cloud, controlPlane, settings, signal, reportProgress }, target, {
      ids: getInstanceIds(target),
      outdated: true,
    }).then(
      () => [],
      (error: unknown) => [errorMessage(error)],
    );
  const apply = async (): Promise<void> => {
    if (obstacles.length > 0) throw new KwarmError(obstacles.join('\n'));
    await publishWorkloadImages(cloud, workloads, reportProgress);
    const errors = (await Promise.all(targets.map(refresh))).flat();
    if (errors.length === 0) return;
    if (signal.aborted) throw new KwarmError('Interrupted. Run the command again to carry on.');
    throw new KwarmError(`${errors.join('\n')}\nNo pool has fewer parked instances. Fix the cause, and run it again.`);
  };
  return { cluster: cloud.clusterName, instances: listPlannedInstances(targets), skipsSome: false, apply };
}

async function connectToApi(options: ClusterOptions): Promise<{ kube: Kube; hint?: string }> {
  const api = await findApi(options);
  return { kube: createAdminClient(api), hint: api.hint };
}
