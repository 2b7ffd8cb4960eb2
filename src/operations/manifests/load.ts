import { checkCompleteness } from '../../api/checks/manifests.js';
import { checkViability } from '../../api/checks/viability.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { isCluster, isGroup, type Manifests } from '../../api/manifest.js';
import { nameDocument } from '../../api/reading/document.js';
import {
  assembleManifests,
  type Draft,
  createDraft,
  isDraftValid,
  type LoadedManifests,
  type ManifestsCheck,
  readDraft,
} from '../../api/reading/load.js';
import { isMapping } from '../../api/values/mapping.js';
import { checkAgainstCatalog } from '../../assets/checks/catalog.js';
import { readSources } from './sources.js';

export type StoredManifest = ClusterRecord['manifests'][number];

export async function readFiles(paths: string[]): Promise<Draft> {
  return readDraft(await readSources(paths));
}

/** Checks manifests that may still lack their control plane. */
export function validateDraft(draft: Draft, more: ManifestsCheck[] = []): LoadedManifests {
  return assembleManifests(draft, [checkAgainstCatalog, ...more]);
}

/** Checks manifests that a plan is to be made from. */
export function validateForPlan(draft: Draft): LoadedManifests {
  return validateAsApplied(draft, [checkViability]);
}

/** Checks manifests that were already applied, which may predate the rules of `checkViability`. */
export function validateAsApplied(draft: Draft, more: ManifestsCheck[] = []): LoadedManifests {
  // A group with an error of its own may be missing from the count.
  return validateDraft(draft, isDraftValid(draft) ? [checkCompleteness, ...more] : more);
}

/** For manifests that come from no file. Errors give their lines as `kwarm get -o yaml` prints them. */
export function toDraft(manifests: StoredManifest[]): Draft {
  const copies = structuredClone(manifests);
  for (const copy of copies) nameDocument(copy, getStoredTitle(copy));
  return createDraft(copies);
}

export function getStoredTitle({ kind, metadata }: StoredManifest): string {
  return `${String(kind)}/${String(isMapping(metadata) ? metadata.name : '')}`;
}

/** Copies that have passed their schemas, and no other check. */
export function parseStoredManifests(stored: StoredManifest[]): Manifests | undefined {
  const { manifests, findings } = toDraft(stored);
  const cluster = manifests.find(isCluster);
  const isValid = findings.every(({ severity }) => severity !== 'error');
  return cluster && isValid ? { cluster, groups: manifests.filter(isGroup) } : undefined;
}
