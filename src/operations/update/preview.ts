import { KwarmError } from '../../api/errors.js';
import type { LoadedManifests } from '../../api/reading/load.js';
import { AssetBuilder } from '../../assets/builder.js';
import { planOffline } from '../../engine/offline-plan.js';
import { UNKNOWN } from '../../engine/values.js';
import { type ModelContext, type Facts, offlineFacts } from '../../model/context.js';
import { buildAllContent } from '../../model/group/content.js';
import { resolveStateLocation } from '../../state/store.js';
import { resolveConfigBase, rejectExposedKeys } from '../config-base.js';
import { validateAsApplied, validateForPlan, readFiles } from '../manifests/load.js';
import { readBundleHashes } from '../versions/installation.js';
import { computeImpact } from './impact/impact.js';
import { summarisePlan, type UpdateSummary } from './plan-summary.js';
import { getPlanner } from './planners.js';
import { validateImmutableFields } from './refusals/immutable-fields.js';
import { rejectUnsafeChanges } from './refusals/unsafe-changes.js';
import { rejectSeveralMembersAtOnce } from './refusals/spot-share.js';

export interface PreviewOptions {
  files: string[];
  /** Manifests to take as applied. Without them, the account is taken as empty. */
  from?: string[];
  /** Decides only where nodes would read from. It is not opened. */
  state?: string;
}

/** A plan that needs no network, credentials or state. */
export async function preview({ files, from = [], state }: PreviewOptions): Promise<UpdateSummary> {
  if (files.includes('-') && from.includes('-'))
    throw new KwarmError('Standard input can stand for -f or for --from, not both.');
  const wanted = validateForPlan(await readFiles(files));
  const applied = from.length > 0 ? validateAsApplied(await readFiles(from)) : undefined;
  const [name, oldName = name] = [wanted.cluster.metadata.name, applied?.cluster.metadata.name];
  if (name !== oldName)
    throw new KwarmError(`--from is for cluster ${oldName}, and -f for ${name}. A cluster cannot be renamed.`);

  const hashes = await readBundleHashes();
  const old = applied && buildOfflineContext(applied, hashes, state);
  const modelContext = buildOfflineContext(wanted, hashes, state, old);
  rejectExposedKeys(wanted.cluster, resolveStateLocation(state), modelContext.facts.configBase);
  const planner = getPlanner(modelContext.cluster);
  const commitments = ({ cluster, facts }: ModelContext) => getPlanner(cluster).commitments(cluster, facts.configBase);
  validateImmutableFields(modelContext.cluster, old && commitments(old), commitments(modelContext));
  const previewed = planner.preview(modelContext, old);
  const plan = planOffline(
    planner.model(previewed.modelContext),
    old ? planner.model(planner.preview(old).modelContext) : [],
  );
  const impact = computeImpact(plan, planner.explain);
  rejectSeveralMembersAtOnce(impact);
  rejectUnsafeChanges(plan, modelContext);
  return summarisePlan({ plan, impact }, previewed.modelContext, [...wanted.notices, ...previewed.notices]);
}

function buildOfflineContext(
  { cluster, resolved }: LoadedManifests,
  bundles: Facts['bundles'],
  state?: string,
  applied?: ModelContext,
): ModelContext {
  const stateStore = resolveStateLocation(state);
  const { url: configBase, ownBucket } = resolveConfigBase(cluster, stateStore, UNKNOWN);
  const publishedContent = new Map(applied && buildAllContent(applied));
  const facts = offlineFacts(resolved.cluster, { configBase, stateStore, ownBucket, bundles, publishedContent });
  return { ...resolved, facts, assets: new AssetBuilder(resolved) };
}
