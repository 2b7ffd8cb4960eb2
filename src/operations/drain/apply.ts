import type { ImmutableFields } from '../../api/formats/cluster-record.js';
import type { Manifests } from '../../api/manifest.js';
import { type Cloud, withEmptyCache } from '../../aws/cloud.js';
import { forEachSettled } from '../../clients/concurrency.js';
import type { ApplyResult } from '../../engine/apply.js';
import type { Plan } from '../../engine/plan.js';
import { isWarm } from '../../pool/instance.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { type AccessOptions, getControlPlane } from '../access/api-access.js';
import { applyOrThrow } from '../applying/apply.js';
import type { ClusterOptions } from '../options.js';
import { cancelAfterFailure } from '../roll/cancel.js';
import {
  createRollContext,
  type NodeAccess,
  type RollContext,
  type RollSession,
  type RollSettings,
  startSession,
} from '../roll/context.js';
import { getDrainer } from '../roll/retrying-kube.js';
import type { GroupImpact } from '../update/impact/impact.js';
import { findNodeAccess } from './access.js';
import { splitPlanAroundDrain } from './split-plan.js';
import type { GroupDrain } from './plan.js';
import { removeSurplus, type ShrinkingGroup, toRollPlan } from './remove.js';
import { replaceInRemovedSubnets } from './replace.js';
import { waitForTerminatingNodes } from './terminating.js';

export interface DrainOptions extends AccessOptions {
  /** For the nodes that an update takes away. */
  drain?: Partial<RollSettings>;
}

/** An update, with the instances that it takes away. */
export interface DrainingUpdate {
  plan: Plan<Cloud>;
  drains: GroupDrain[];
  impact: GroupImpact[];
  cloud: Cloud;
  commitments: ImmutableFields;
  state: ClusterState;
  manifests: Manifests;
}

/** Rejects an update that removes nodes and has no way to drain them. Call it before any write. */
export async function rejectUndrainable(update: DrainingUpdate, options: DrainOptions): Promise<void> {
  const takesNodes = update.drains.some(
    ({ role, removed, replaced }) => role === 'Node' && ![...removed, ...replaced].every(isWarm),
  );
  if (takesNodes) await findNodeAccess(createDrainContext(update, options), options);
}

/** Applies the plan, and sees out the instances that it takes from the groups and their pools. */
export async function applyWithDrains(update: DrainingUpdate, options: DrainOptions): Promise<ApplyResult> {
  const { plan, drains, impact, cloud, commitments } = update;
  const result = await (drains.length > 0 ? applyAroundDrains(update, options) : applyOrThrow(plan, cloud, options));
  const shrunk = impact.filter(({ pool }) => pool === 'shrinks');
  await forEachSettled(shrunk, (each) => getControlPlane(commitments).releaseTrimmed(cloud, each.autoScalingGroup));
  return result;
}

/** A failure puts the nodes that are left back in service. */
export async function removeInstances(
  roll: RollContext,
  drains: GroupDrain[],
  findAccess: () => Promise<NodeAccess>,
  options: ClusterOptions,
  operation: 'update' | 'deletion' = 'update',
): Promise<void> {
  // The session starts only once an instance has to go, since finding access to the Nodes takes time and may fail.
  let session: RollSession | undefined;
  const getSession = async (): Promise<RollSession> => (session ??= startSession(roll, await findAccess()));
  try {
    const shrinking = drains.filter((drain): drain is ShrinkingGroup => drain.limit !== undefined);
    await removeSurplus(roll, shrinking, getSession);
    for (const drain of drains) if (drain.isMoving) await replaceInRemovedSubnets(roll, drain, getSession);
    const deleted = drains.flatMap((each) =>
      each.role === 'Node' && each.limit === 'deleted' ? each.autoScalingGroup : [],
    );
    await waitForTerminatingNodes(roll, deleted, getSession);
    if (session) await getDrainer(session)?.releaseNodes(roll.signal);
  } catch (error) {
    const { rolls = {} } = await roll.state.read().catch(() => ({ rolls: undefined }));
    const targets = drains.map((drain) => ({
      ...toRollPlan(drain),
      instances: [...drain.removed, ...drain.replaced].map((instance) => ({ ...instance, reason: '' })),
      begun: rolls[drain.autoScalingGroup],
    }));
    throw await cancelAfterFailure(
      session ?? startSession(roll, { via: 'none' }),
      targets,
      { error, operation },
      options,
    );
  }
}

/** Makes every change that harms no node, then drains and terminates the instances that go, and then makes the rest. */
async function applyAroundDrains(update: DrainingUpdate, options: DrainOptions): Promise<ApplyResult> {
  const { plan, drains, cloud } = update;
  const held = await splitPlanAroundDrain(plan, drains, cloud);
  const result = await applyOrThrow(held.beforeDrain, cloud, options);
  const roll = createDrainContext(update, options);
  // Access is checked again, since the changes so far may have opened the API to this machine, or closed it.
  await removeInstances(roll, drains, () => findNodeAccess(roll, options), options);
  for (const drain of drains) await held.release(drain);
  await applyOrThrow(held.afterDrain, cloud, options);
  return result;
}

function createDrainContext(update: DrainingUpdate, options: DrainOptions): RollContext {
  const { cloud, commitments, state, manifests } = update;
  const controlPlane = getControlPlane(commitments);
  // The apply has made the inventory's cached reads stale.
  return createRollContext({ cloud: withEmptyCache(cloud), controlPlane, state, manifests }, options.drain, options);
}
