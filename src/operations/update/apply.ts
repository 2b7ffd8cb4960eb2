import { isDeepStrictEqual } from 'node:util';
import { KwarmError, errorMessage } from '../../api/errors.js';
import { collectGarbage } from '../../aws/collect-garbage.js';
import { listChanges } from '../../engine/plan.js';
import { recordRevision } from '../../state/revisions.js';
import { applyOrThrow } from '../applying/apply.js';
import { markUnsettled, readBackChanges } from '../applying/read-lag.js';
import { claimConfigBase } from '../config-base-owner.js';
import { applyWithDrains, type DrainOptions } from '../drain/apply.js';
import { type ClusterLock, notify } from '../options.js';
import { pruneReports } from '../pools/prune-reports.js';
import { KWARM_VERSION } from '../versions/installation.js';
import type { Comparison, DesiredState } from './compare.js';
import { toRecordPins, toRevisionPins } from './pins/record.js';
import { getPlanner } from './planners.js';

/** Runs before any change, so that an apply that fails halfway can be finished, rolled back or deleted. */
export async function recordApply(
  wanted: DesiredState,
  comparison: Comparison,
  { mirror }: ClusterLock,
): Promise<void> {
  const { state, record, isNew, replacements, commitments } = wanted;
  const { cloud, modelContext, plan, checksums, resolved, isConfigBaseClaimed } = comparison;
  const manifests = replacements ?? record.manifests;
  if (isNew) await state.create(manifests, record.id);
  await state.update((latest) => {
    if (replacements && !isNew && !isDeepStrictEqual(latest.manifests, record.manifests)) {
      throw new KwarmError('Someone has just changed the manifests. Nothing was applied; look at the plan again.');
    }
    return {
      ...latest,
      manifests: replacements ?? latest.manifests,
      checksums: { ...checksums, ...latest.checksums },
      ...toRecordPins(latest, resolved),
      applied: { kwarmVersion: KWARM_VERSION, account: modelContext.facts.account, ...commitments },
      unsettled: listChanges(plan).length > 0 ? true : latest.unsettled,
    };
  });
  // Claim it after writing the record, or a deletion would not know of the claim.
  if (!isConfigBaseClaimed) await claimConfigBase(cloud, state);
  await mirror.attach();
  // Edits take no lock, so the copy may lack some even where this apply has nothing to record.
  await mirror.sync();
  await recordRevision(state, {
    appliedAt: new Date().toISOString(),
    kwarmVersion: KWARM_VERSION,
    manifests,
    ...toRevisionPins(resolved),
  });
}

/** Makes the changes, reads them back, and collects what nothing uses any more. */
export async function applyToAws(wanted: DesiredState, comparison: Comparison, options: DrainOptions): Promise<void> {
  const { plan, modelContext, cloud } = comparison;
  const result = await applyWithDrains({ ...wanted, ...comparison }, options);
  notify(options, getPlanner(modelContext.cluster).noticesAfter(plan, modelContext, result.outputs));
  const asNotice = (what: string) => (error: unknown) => {
    const cause = options.signal?.aborted ? 'interrupted' : errorMessage(error);
    notify(options, [`All changes were made, but ${what}: ${cause}`]);
    return undefined;
  };

  const settlement = await readBackChanges(plan, result, cloud, options).catch(asNotice('were not read back'));
  if (settlement?.isSettled === false)
    notify(options, ['AWS does not list all the changes yet, so a plan may still show some.']);
  await applyOrThrow({ tasks: [], removals: settlement?.duplicates ?? [] }, cloud, options);

  const inUse = [...result.outputs.values()].map(({ id }) => id);
  await Promise.all([collectGarbage(cloud, inUse), pruneReports(cloud)]).catch(
    asNotice('unused node configs or old reports were not collected'),
  );
  if (settlement?.isSettled) await markUnsettled(wanted.state, false);
}
