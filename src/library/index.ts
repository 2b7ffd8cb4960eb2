import { raceAbort } from '../api/abort.js';
import { listAssets as listClusterAssets } from '../operations/assets/list.js';
import { getClusterCost } from '../operations/cost/cluster-cost.js';
import { withLock } from '../operations/lock.js';
import { validateDraft, readFiles } from '../operations/manifests/load.js';
import { saveManifests } from '../operations/manifests/stored.js';
import { listScaleOuts as listClusterScaleOuts } from '../operations/pools/scale-outs.js';
import { createPoolLister } from '../operations/pools/status.js';
import { planPoolRoll } from '../operations/roll/warm-pools.js';
import { preview as previewFiles } from '../operations/update/preview.js';
import { readFileReplacement } from '../operations/update/replacement.js';
import { applyUpdate, planUpdate } from '../operations/update/update.js';
import { toPlainData, runOperation } from './call.js';
import { validateOptions } from './options.js';
import type { ApplyOptions, ApplyResult, Assets, ClusterOptions, Cost, FileOptions } from './types.js';
import type { Manifests, Plan, PlanOptions, PreviewOptions, WarmPoolStatus } from './types.js';
import type { RefreshOptions, RefreshResult, ScaleOutHistory, ScaleOutOptions } from './types.js';

export { KwarmError } from '../api/errors.js';
export { ManifestError, type Problem } from '../api/finding.js';
export type * from './types.js';

/** Reads and checks one cluster's manifests. A `ManifestError` holds every problem. */
export async function loadManifests(options: FileOptions): Promise<Manifests> {
  const { files } = validateOptions('loadManifests', options);
  return runOperation({}, async () => {
    const { cluster, groups, sshCredential, notices } = validateDraft(await readFiles(files));
    return { cluster, groups, sshCredential, notices };
  });
}

/** All that the nodes download. With `files` it uses no network, credentials or state. */
export async function listAssets(options?: Partial<FileOptions> & ClusterOptions): Promise<Assets> {
  const { files, ...common } = validateOptions('listAssets', options);
  return runOperation(common, (callOptions) => listClusterAssets({ ...callOptions, files }));
}

/** A plan that uses no network, credentials or state. */
export async function preview(options: PreviewOptions): Promise<Plan> {
  const { files, from } = validateOptions('preview', options);
  return runOperation({}, async () => toPublicPlan(await previewFiles({ files, from })));
}

/** Creates or replaces manifests in the state store, all or none, and gives their cluster's name. */
export async function storeManifests(options: FileOptions & ClusterOptions): Promise<string> {
  const { files, ...common } = validateOptions('storeManifests', options);
  return runOperation(common, async (callOptions) => {
    const saved = await saveManifests(await readFiles(files), { ...callOptions, mode: 'either' });
    return saved.cluster;
  });
}

/** Compares the stored manifests, or `files` over them, with AWS. */
export async function plan(options?: PlanOptions): Promise<Plan> {
  const { files, prune, ...common } = validateOptions('plan', options);
  return runOperation(common, async (callOptions) =>
    toPublicPlan(await planUpdate(callOptions, await readFileReplacement(files, prune))),
  );
}

/** Takes the cluster's lock, plans, and brings AWS in line with the stored manifests, or with `files` over them. */
export async function apply(options?: ApplyOptions): Promise<ApplyResult> {
  const {
    approve = () => true,
    cloudOnly = false,
    drainTimeout,
    files,
    prune,
    ...common
  } = validateOptions('apply', options);
  return runOperation(common, async (callOptions, fail) => {
    const isApproved = async (pending: Plan): Promise<boolean> => {
      try {
        // A caller in plain JavaScript may return anything.
        const answer: unknown = await raceAbort(Promise.resolve(approve(toPublicPlan(pending))), callOptions.signal);
        return answer === true;
      } catch (error) {
        fail(error);
        return false;
      }
    };
    const drain = { cloudOnly, ...(drainTimeout !== undefined && { drainTimeout }) };
    const draining = { ...callOptions, drain };
    const outcome = await applyUpdate(draining, isApproved, await readFileReplacement(files, prune));
    return { ...toPublicPlan(outcome), applied: outcome.applied };
  });
}

/** How ready each of the cluster's warm pools is. */
export async function listWarmPools(options?: ClusterOptions): Promise<WarmPoolStatus[]> {
  return runOperation(validateOptions('listWarmPools', options), async (callOptions) => {
    const list = await createPoolLister(callOptions);
    return list();
  });
}

/** What each pool and the whole cluster cost a month, from AWS's price list. */
export async function getCost(options?: ClusterOptions): Promise<Cost> {
  return runOperation(validateOptions('getCost', options), getClusterCost);
}

/** The instances that entered service in a period, with the hit rate and the times to Ready. */
export async function listScaleOuts(options?: ScaleOutOptions): Promise<ScaleOutHistory> {
  return runOperation(validateOptions('listScaleOuts', options), listClusterScaleOuts);
}

/** Takes the cluster's lock, and replaces the parked instances that are outdated or stale. */
export async function refreshWarmPools(options?: RefreshOptions): Promise<RefreshResult> {
  return runOperation(validateOptions('refreshWarmPools', options), async ({ dryRun, ...callOptions }) => {
    if (dryRun) return { instances: (await planPoolRoll(callOptions)).instances };
    return withLock(callOptions, 'rolling-update warmpool', async (locked) => {
      const pending = await planPoolRoll({ ...callOptions, ...locked });
      await pending.apply(locked.lock);
      return { instances: pending.instances };
    });
  });
}

function toPublicPlan({ changes, notices, impact, cost }: Plan): Plan {
  return {
    changes: changes.map(toPlainData),
    notices,
    impact: toPlainData(impact),
    ...(cost && { cost: toPlainData(cost) }),
  };
}
