import type { ClusterRecord, ImmutableFields } from '../../api/formats/cluster-record.js';
import type { Pins } from '../../api/formats/pins.js';
import { mayHoldCluster } from '../../api/reading/load.js';
import type { Cloud } from '../../aws/cloud.js';
import { listResources } from '../../aws/resources.js';
import { sortInUseFirst } from '../../engine/duplicates.js';
import { listChanges, findForeign, makePlan, type Plan } from '../../engine/plan.js';
import { type ClusterState, createRecord, kopsConflictError } from '../../state/cluster-state.js';
import { waitForEarlierWrites, readUncached } from '../applying/read-lag.js';
import { validateConfigBase } from '../config-base-owner.js';
import { rejectExposedKeys, resolveStoredConfigBase } from '../config-base.js';
import { connect } from '../connect.js';
import type { DrainOptions } from '../drain/apply.js';
import { type GroupDrain, planDrains } from '../drain/plan.js';
import { type ClusterOptions, openCluster } from '../options.js';
import { rejectDuplicateClusterName, rejectStaleStore } from '../recovery/refusals.js';
import { rejectChangedDefaults } from '../versions/changed-defaults.js';
import { rejectOlderKwarm } from '../versions/installation.js';
import { createWaitContext } from '../wait-context.js';
import { rejectAddonRemovals } from './helm-releases.js';
import { computeImpact, type GroupImpact } from './impact/impact.js';
import { observe } from './observe.js';
import type { Observed } from './observed.js';
import type { Planner } from './planner.js';
import { getPlanner } from './planners.js';
import { type PreflightResults, runPreflightOnce } from './preflight/preflight.js';
import { validateImmutableFields } from './refusals/immutable-fields.js';
import { rejectUnsafeChanges } from './refusals/unsafe-changes.js';
import { rejectQuorumRisk, rejectSeveralMembersAtOnce } from './refusals/spot-share.js';
import { checkVolumeEncryption } from './refusals/volume-key.js';
import { chooseManifests, type ChosenManifests, type Replacement } from './replacement.js';
import { resolveWithAws } from './resolve.js';
import { listResumeNotices } from './suspensions.js';

export type PlanOptions = DrainOptions & {
  /** A first apply plans twice, and the second plan takes over the results of the first one's checks. */
  preflights?: PreflightResults;
  /** For a plan that nobody is shown. */
  skipCost?: boolean;
};

/** What the state store, or a replacement of its manifests, asks for. */
export interface DesiredState extends ChosenManifests {
  state: ClusterState;
  record: ClusterRecord;
  /** The cluster is not in the store yet, and its record exists only here. */
  isNew: boolean;
  /** Those of the revision that a rollback restores. */
  pins?: Pins;
  commitments: ImmutableFields;
}

/** How AWS differs from the desired state. */
export interface Comparison extends Observed {
  cloud: Cloud;
  plan: Plan<Cloud>;
  impact: GroupImpact[];
  drains: GroupDrain[];
  isConfigBaseClaimed: boolean;
}

/** Reads the desired state, and runs every check that does not need AWS. */
export async function readDesiredState(options: ClusterOptions, replacement?: Replacement): Promise<DesiredState> {
  const state = await openCluster(options);
  const { record, isNew } = await readOrCreateRecord(state, replacement);
  rejectOlderKwarm(record);
  const { manifests, replacements } = chooseManifests(record.manifests, replacement);
  const configBase = resolveStoredConfigBase(manifests.cluster, state, record);
  rejectExposedKeys(manifests.cluster, state.store.location, configBase);
  const { cluster } = manifests.resolved;
  const planner = getPlanner(cluster);
  const commitments = planner.commitments(cluster, configBase);
  const applied =
    record.applied && ((await planner.recallCommitments?.(state, record.applied, commitments)) ?? record.applied);
  validateImmutableFields(cluster, applied, commitments);
  await rejectChangedDefaults(state, record, manifests);
  const pins = replacement?.from === 'revision' ? replacement.pins : undefined;
  return { state, record, isNew, replacements, pins, manifests, commitments };
}

/** Makes the plan, and refuses one that would do harm. It writes nothing. */
export async function compareWithAws(wanted: DesiredState, options: PlanOptions): Promise<Comparison> {
  const { state, record, manifests, commitments } = wanted;
  const connection = await connect(state, record, commitments, createWaitContext(options));
  const isConfigBaseClaimed = await validateConfigBase(connection.cloud, state);
  if (!wanted.isNew) await rejectStaleStore(state, connection.cloud);
  if (!record.applied) await rejectDuplicateClusterName(state, connection.cloud);
  const resolved = await resolveWithAws(manifests, connection.cloud);
  const planner: Planner = getPlanner(resolved.cluster);
  await waitForEarlierWrites(state, options);
  // The apply reuses this Cloud, whose cache holds the reads that the plan was made from.
  const observed = await readUncached(connection.cloud, options, async (cloud) => ({
    ...(await observe(resolved, record, { ...connection, cloud }, options, wanted.pins)),
    cloud,
  }));
  const { modelContext, inventory, cloud } = observed;
  const plan = makePlan(planner.model(modelContext), listResources(resolved.cluster.kind), sortInUseFirst(inventory));
  const impact = computeImpact(plan, planner.explain);
  rejectSeveralMembersAtOnce(impact);
  rejectUnsafeChanges(plan, modelContext);
  await rejectAddonRemovals(listChanges(plan), cloud);
  const foreign = (await findForeign(plan, cloud)).join(', ');
  if (foreign)
    throw kopsConflictError(`These belong to a kOps cluster or another kwarm cluster of the same name: ${foreign}`);
  await rejectQuorumRisk(impact, cloud);
  const notices = [
    ...observed.notices,
    ...(await checkVolumeEncryption(plan, cloud)),
    ...(await listResumeNotices(modelContext, cloud)),
  ];
  const drains = await planDrains({ plan, impact }, modelContext, record, cloud);
  if (!options.skipChecks) notices.push(...(await runPreflightOnce({ ...observed, plan, impact }, state, options)));
  return { ...observed, notices, plan, impact, drains, isConfigBaseClaimed };
}

async function readOrCreateRecord(
  state: ClusterState,
  replacement?: Replacement,
): Promise<Pick<DesiredState, 'record' | 'isNew'>> {
  if (replacement?.from !== 'files' || !mayHoldCluster(replacement.draft) || (await state.find()))
    return { record: await state.read(), isNew: false };
  await state.rejectKopsState();
  return { record: createRecord([]), isNew: true };
}
