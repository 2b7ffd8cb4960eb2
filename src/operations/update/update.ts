import { errorMessage } from '../../api/errors.js';
import { resolveClusterName } from '../../api/reading/load.js';
import { pricePlan } from '../cost/plan-cost.js';
import { type DrainOptions, rejectUndrainable } from '../drain/apply.js';
import { type LockOptions, withLock } from '../lock.js';
import { listChangedManifests } from '../manifests/revisions.js';
import { type ClusterLock, type ClusterOptions, notify, openCluster } from '../options.js';
import { applyToAws, recordApply } from './apply.js';
import { compareWithAws, type PlanOptions, readDesiredState, type DesiredState } from './compare.js';
import type { GroupImpact } from './impact/impact.js';
import type { Observed } from './observed.js';
import { unlessEmpty } from './pins/record.js';
import { summarisePlan, type UpdateSummary } from './plan-summary.js';
import type { PreflightResults } from './preflight/preflight.js';
import type { FileReplacement, Replacement } from './replacement.js';

export interface UpdatePlan extends UpdateSummary {
  cluster: string;
  groups: GroupImpact[];
  /** The stored manifests that an apply adds, changes or removes, as `Kind/name`. */
  changedManifests: string[];
}

/** A plan against AWS, and the means to carry it out. */
export interface PendingPlan extends UpdatePlan {
  apply(lock: ClusterLock): Promise<void>;
}

/** Plans under the cluster's lock, and applies that plan if `approve` agrees. */
export async function applyUpdate(
  given: LockOptions & DrainOptions,
  approve: (plan: UpdatePlan) => boolean | Promise<boolean>,
  files?: FileReplacement,
): Promise<UpdatePlan & { applied: boolean }> {
  const options = withClusterName(given, files);
  const preflights: PreflightResults = new Map();
  await validateFirstApply({ ...options, preflights }, files);
  return withLock({ ...options, mayCreate: files !== undefined }, 'update cluster', async (locked) => {
    const pending = await planUpdate({ ...locked, preflights }, files);
    const applied = await approve(pending);
    if (applied) await pending.apply(locked.lock);
    return { ...pending, applied };
  });
}

/** Compares the stored manifests, or their replacement, with AWS. Every refusal comes from here, before any write. */
export async function planUpdate(given: PlanOptions, replacement?: Replacement): Promise<PendingPlan> {
  const options = withClusterName(given, replacement);
  const wanted = await readDesiredState(options, replacement);
  const { state, record, isNew, manifests, replacements } = wanted;
  const comparison = await compareWithAws(wanted, options);
  const { drains, modelContext } = comparison;
  if (!options.lock && replacement?.from !== 'files') await tryToStoreLookups(wanted, comparison, options);
  const priced = options.skipCost ? undefined : await pricePlan(comparison, modelContext.cluster.vpc.id);
  const notices = [...manifests.notices, ...comparison.notices, ...(priced?.notices ?? [])];
  if (isNew && !options.lock)
    notices.push(
      `${state.name} is not in ${state.store.location} yet. An apply adds it, with an id other than this plan's.`,
    );
  return {
    ...summarisePlan(comparison, modelContext, notices, { drains, cloudOnly: options.drain?.cloudOnly }),
    cost: priced?.cost,
    cluster: state.name,
    groups: comparison.impact,
    changedManifests: replacements ? listChangedManifests(record.manifests, replacements) : [],
    async apply(lock) {
      options.signal?.throwIfAborted();
      await rejectUndrainable({ ...wanted, ...comparison }, options);
      await recordApply(wanted, comparison, lock);
      await applyToAws(wanted, comparison, options);
    },
  };
}

function withClusterName<T extends ClusterOptions>(options: T, replacement?: Replacement): T {
  if (replacement?.from !== 'files') return options;
  return { ...options, name: resolveClusterName(replacement.draft, options.name) };
}

/** A first apply may find another tool's resources. This rejects them before anything is written, even the lock. */
async function validateFirstApply(options: PlanOptions, files?: FileReplacement): Promise<void> {
  const state = await openCluster(options);
  if ((await state.find())?.applied) return;
  await planUpdate({ ...options, onEvent: undefined, skipCost: true }, files).catch(async (error: unknown) => {
    // If another apply has begun meanwhile, this plan has seen half of its work.
    if (!(await state.find())?.applied) throw error;
  });
}

/** Stores the lookups, so that the apply does what this plan shows. Someone who only plans may lack write access. */
async function tryToStoreLookups(
  { state, replacements }: DesiredState,
  { checksums, resolved }: Observed,
  options: ClusterOptions,
): Promise<void> {
  const images = replacements ? {} : resolved.freshImages;
  if (Object.keys({ ...checksums, ...images }).length === 0) return;
  try {
    await state.update((latest) => ({
      ...latest,
      checksums: { ...checksums, ...latest.checksums },
      machineImages: unlessEmpty({ ...images, ...latest.machineImages }),
    }));
  } catch (error) {
    notify(options, [`The hashes and images that were looked up are not kept until an apply: ${errorMessage(error)}`]);
  }
}
