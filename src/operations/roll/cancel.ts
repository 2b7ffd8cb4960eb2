import { KwarmError, errorMessage } from '../../api/errors.js';
import { register } from '../../aws/autoscaling/balancers.js';
import { readGroupWithInstances } from '../../aws/autoscaling/instances.js';
import { withEmptyCache } from '../../aws/cloud.js';
import { forEachSettled } from '../../clients/concurrency.js';
import { type ClusterOptions, notify } from '../options.js';
import { getInstanceIds, type RollSession, type GroupRollPlan } from './context.js';
import { releaseProtection, undoStaleScaleIn } from './protection.js';
import { getDrainer } from './retrying-kube.js';

const CLEAN_UP_MS = 60_000;

/** Puts the remaining nodes back in service after a failure, and gives the error to throw for it. */
export async function cancelAfterFailure(
  roll: RollSession,
  targets: GroupRollPlan[],
  { error, operation }: { error: unknown; operation: 'roll' | 'update' | 'deletion' },
  options: ClusterOptions,
): Promise<KwarmError> {
  const cleanUp = startCleanUp(roll);
  const uncordon = forEachSettled(targets, (target) =>
    cancelReplacement(cleanUp, target, [...new Set([...getInstanceIds(target), ...(target.begun?.leaving ?? [])])]),
  );
  const warnOnFailure = (work: Promise<void>, state: string): Promise<void> =>
    work.catch((cause: unknown) => notify(options, [`Some nodes may still be ${state}: ${errorMessage(cause)}`]));
  await Promise.all([
    warnOnFailure(uncordon, 'cordoned, or out of their load balancers'),
    warnOnFailure(allowScaleIn(cleanUp, targets), 'protected from scale-in'),
  ]);
  // With nowhere else for the pods to go, a budget can never be met.
  const alternative = operation === 'deletion' ? ', or pass --cloudonly to skip the drain' : '';
  const message = roll.signal.aborted
    ? 'Interrupted. Run the command again to carry on.'
    : `${errorMessage(error)}\nThe ${operation} has stopped, and the remaining nodes serve as before. Fix the cause, and run it again${alternative}.`;
  return new KwarmError(message, { cause: error });
}

/** The roll's signal may be what was aborted, and its cache may hold the read that failed. */
function startCleanUp(roll: RollSession): RollSession {
  const signal = AbortSignal.timeout(CLEAN_UP_MS);
  return { ...roll, cloud: { ...withEmptyCache(roll.cloud), signal }, signal };
}

function allowScaleIn(roll: RollSession, targets: GroupRollPlan[]): Promise<void> {
  const releaseNodes = async (): Promise<void> => getDrainer(roll)?.releaseNodes(roll.signal);
  const releaseInstances = async (): Promise<void> => {
    const { rolls = {} } = await roll.state.read();
    for (const target of targets.filter(({ autoScalingGroup }) => rolls[autoScalingGroup]?.protected)) {
      await undoStaleScaleIn(roll, target);
      await releaseProtection(roll, target);
    }
  };
  return forEachSettled([releaseNodes, releaseInstances], (step) => step());
}

/** Uncordons and re-registers instances that stay after all. One that is already terminating stays cordoned. */
export async function cancelReplacement(
  roll: RollSession,
  { autoScalingGroup }: GroupRollPlan,
  ids: string[],
): Promise<void> {
  const { cloud, state, signal } = roll;
  if (ids.length === 0) return;
  // AWS being out of reach may be why the roll stopped, and must not leave a node cordoned.
  const staying = await readGroupWithInstances(cloud, autoScalingGroup).then(
    ({ live }) => {
      const present = new Set(getInstanceIds({ instances: live }));
      return ids.filter((id) => present.has(id));
    },
    () => ids,
  );
  const uncordon = async (): Promise<void> => getDrainer(roll)?.uncordon(staying, signal);
  const reregister = async (): Promise<void> => {
    const { withdrawn = {} } = (await state.read()).rolls?.[autoScalingGroup] ?? {};
    for (const id of staying) for (const balancer of withdrawn[id] ?? []) await register(cloud, balancer, id);
  };
  await forEachSettled([uncordon, reregister], (step) => step());
}
